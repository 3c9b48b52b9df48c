"""What a figure shows, as plain values. Rows and columns put parts together, to any depth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Literal

import numpy as np

from .colours import SERIES

type Values = Sequence[float] | np.ndarray
type Style = Literal["title", "section", "heading", "plain", "note"]
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])  # its outline, as a line


@dataclass(frozen=True)
class Scale:
    """Which values some colours stand for."""

    low: float
    high: float
    colours: np.ndarray | str = "viridis"  # rows of red, green and blue, or a colour map's name
    label: str = ""


@dataclass(frozen=True)
class Chart:
    """What all charts have: the names of their axes, and which of those are logarithmic."""

    across: str
    up: str
    log: bool = field(default=False, kw_only=True)
    log_across: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Curves(Chart):
    """Named curves. `x` is for all of them, or for each by its name; or else they count from 1."""

    curves: Mapping[str, Values]
    x: Values | Mapping[str, Values] | None = None
    span: tuple[float | None, float | None] = (None, None)  # up; None suits the values
    marks: Sequence[tuple[float, str]] = ()  # named vertical lines


@dataclass(frozen=True)
class Stems(Chart):
    """Lines for the values that count, and dots for those that count as zero."""

    values: np.ndarray
    is_zero: np.ndarray


@dataclass(frozen=True)
class Points(Chart):
    """Points that are coloured by a third value."""

    x: np.ndarray
    y: np.ndarray
    values: np.ndarray
    scale: Scale


@dataclass(frozen=True)
class Matrix(Chart):
    """Values as coloured cells, whose rows and columns are named or else counted from 1."""

    values: np.ndarray
    scale: Scale
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()


@dataclass(frozen=True)
class Shape:
    """Rows of (x, y), and how they are drawn. Shapes of one name share a colour; the rest are grey."""

    points: np.ndarray
    name: str = ""
    style: Literal["line", "dashes", "area", "cloud", "dots", "rings"] = "line"


@dataclass(frozen=True)
class Diagram(Chart):
    """Shapes on axes of fixed `spans`, perhaps over `cells` that fill those from the bottom row up."""

    shapes: Sequence[Shape]
    spans: tuple[tuple[float, float], tuple[float, float]]
    is_to_scale: bool = False  # whether a circle must look like one
    cells: np.ndarray | None = None
    scale: Scale | None = None
    first_colour: int = 0  # lets a lone shape keep clear of the colours beside it, or match one

    @property
    def colours(self) -> dict[str, str]:
        """The colour of each name, given in the order in which the names appear."""
        names = dict.fromkeys(shape.name for shape in self.shapes if shape.name)
        return dict(zip(names, islice(cycle(SERIES), self.first_colour, None), strict=False))


@dataclass(frozen=True)
class Gram:
    """The cosines between atoms."""

    cosines: np.ndarray


@dataclass(frozen=True)
class Atoms:
    """A mosaic of (count, height, width), perhaps with colours; (count, length) is drawn as curves."""

    atoms: np.ndarray
    peak: float = 0  # shown as white; 0 gives each atom its own
    faded: Sequence[int] = ()


@dataclass(frozen=True)
class Picture:
    """Pixels as they are to be seen: uint8 grey, RGB or RGBA."""

    pixels: np.ndarray
    lines: Sequence[tuple[np.ndarray, str]] = ()  # rows of (x, y) in pixels, and a colour
    scale: Scale | None = None
    ruler: tuple[float, str] | None = None  # a scale bar's length in pixels, and its text


@dataclass(frozen=True)
class Table:
    """Rows of text, of which the first heads the columns."""

    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Text:
    """A paragraph. Only if it `has_formulas` is anything between dollar signs set as TeX."""

    text: str
    style: Style = "plain"
    has_formulas: bool = False


@dataclass(frozen=True)
class Equation:
    """A formula on a line of its own, with a colour for each of its terms."""

    tex: str
    colours: Mapping[str, str]


@dataclass(frozen=True)
class Key:
    """Names, each in its colour."""

    colours: Mapping[str, str]


@dataclass(frozen=True)
class Titled:
    """A part under a heading, with a short note beside that."""

    title: str
    part: Part
    note: str = ""


@dataclass(frozen=True)
class Row:
    """Parts side by side, with equal shares of the width unless those are given."""

    parts: Sequence[Part]
    shares: Sequence[float] = ()


@dataclass(frozen=True)
class Column:
    """Parts one above another. Text takes the height that it needs, and plots share the rest."""

    parts: Sequence[Part]


type Part = Chart | Gram | Atoms | Picture | Table | Text | Equation | Key | Titled | Row | Column
