"""A white sheet that is measured in millimetres from its top left corner, and text on it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

INCH, POINT = 25.4, 25.4 / 72
INK, GREY, RULE = "#000000", "#555555", "#b4b4b4"
LEADING = 1.3
BASELINE = 0.27  # how far it lies below a line's middle, in lines


class Crowded(Exception):
    """The parts of a figure need more room than they have."""


@dataclass(frozen=True)
class Box:
    """A part of the sheet."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> Box:
        """What is left inside some margins."""
        width, height = self.width - left - right, self.height - top - bottom
        if min(width, height) <= 0:
            raise Crowded
        return Box(self.left + left, self.top + top, width, height)

    def fitted(self, aspect: float) -> Box:
        """The largest box in its top left corner that is `aspect` times as high as wide."""
        width = min(self.width, self.height / aspect)
        return Box(self.left, self.top, width, width * aspect)


@dataclass(frozen=True)
class Font:
    """A size and look of type, which measures and breaks text."""

    points: float
    weight: str = "normal"
    colour: str = INK
    has_formulas: bool = False

    @property
    def line(self) -> float:
        """The distance between lines."""
        return LEADING * self.points * POINT

    def width(self, text: str) -> float:
        """The length of one line of text."""
        return _size(text, self)[0]

    def reach(self, text: str) -> tuple[float, float]:
        """The room that one line takes above and below its middle, which a tall formula adds to."""
        _, height, descent = _size(text, self)
        above, below = height - descent - BASELINE * self.line, descent + BASELINE * self.line
        air = 0.1 * self.line * self.has_formulas
        return max(above + air, self.line / 2), max(below + air, self.line / 2)

    def wrapped(self, text: str, width: float) -> list[str]:
        """The lines into which a text breaks."""
        return [line for each in text.splitlines() for line in self._lines(each, width)]

    def _lines(self, paragraph: str, width: float) -> Iterator[str]:
        if (
            " · " in paragraph and not self.has_formulas and self.width(paragraph) > width
        ):  # a list, of one item to a line
            yield from self.wrapped(paragraph.replace(" · ", "\n"), width)
            return
        line, words = "", r"(?:\\\$|\$[^$]*\$|\S)+\s*" if self.has_formulas else r"\S+ *"
        for word in re.findall(words, paragraph):
            is_long = self.width(word.rstrip()) > width
            if is_long and self.has_formulas and "$" in word:
                raise Crowded
            for piece in word if is_long else [word]:
                if line and self.width((line + piece).rstrip()) > width:
                    yield line.rstrip()
                    line = ""
                line += piece
        yield line.rstrip()


@lru_cache(4096)
def _size(text: str, font: Font) -> list[float]:
    face = FontProperties(size=font.points, weight=font.weight)
    is_formula = font.has_formulas and text.count("$") > 1
    sizes = text_to_path.get_text_width_height_descent(text, face, is_formula)
    return [POINT * each for each in sizes]


class Sheet:
    """A matplotlib figure, on which things are placed by their boxes."""

    def __init__(self, width: float, height: float, font: Font) -> None:
        self.width, self.height, self.font = width, height, font
        self.figure = Figure((width / INCH, height / INCH), facecolor="white")

    def write(self, text: str, x: float, y: float, font: Font | None = None, **how: Any) -> None:
        """Sets one line of text, whose middle is at the height `y`; or if it is turned, at `x`."""
        font = font or self.font
        drop = BASELINE * font.line
        x, y = (x + drop, y) if "rotation" in how else (x, y + drop)
        self.figure.text(
            x / self.width, 1 - y / self.height, text, size=font.points, weight=font.weight,
            color=font.colour, parse_math=font.has_formulas, rotation_mode="anchor", **how,
        )  # fmt: skip

    def axes(self, box: Box, is_bare: bool = False) -> Axes:
        """Axes that fill a box. Bare ones have no frame and no ticks."""
        if min(box.width, box.height) < 1:
            raise Crowded
        left, width = box.left / self.width, box.width / self.width
        axes = self.figure.add_axes(
            (left, 1 - box.bottom / self.height, width, box.height / self.height)
        )
        if is_bare:
            axes.set_axis_off()
        return axes

    def rule(self, left: float, right: float, y: float, **how: Any) -> None:
        """Draws a horizontal line."""
        across = left / self.width, right / self.width
        self.figure.add_artist(Line2D(across, [1 - y / self.height] * 2, **how))

    def fill(self, outline: Path, x: float, y: float, size: float, colour: str) -> None:
        """Fills an outline whose y runs upwards, with its origin at `x` and `y`."""
        placing = Affine2D().scale(size).translate(x, self.height - y).scale(1 / INCH)
        transform = placing + self.figure.dpi_scale_trans
        self.figure.add_artist(PathPatch(outline, color=colour, linewidth=0, transform=transform))
