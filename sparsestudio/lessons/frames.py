"""What a demonstration is, and what it shows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np

from ..engine.core.runs import Run
from ..engine.core.settings import Settings
from ..files.figures import parts
from ..files.figures.colours import SERIES
from ..workflows.display import Display
from ..workflows.sources import Source


@dataclass(frozen=True)
class Panel:
    """One plot of a frame. Each kind has a view in `VIEWS` of `ui/lessons/panels.py`."""

    title: str
    key: Mapping[str, str] = field(default_factory=dict, kw_only=True)  # names, and their colours

    def colours(self) -> Mapping[str, str]:
        """The colour of each thing that it names, which a formula's terms can take."""
        return self.key

    def aspect(self) -> float | None:
        """How many times as wide as high it is; None if it fills whatever room it gets."""
        return 1

    def printed(self) -> parts.Part:
        """The panel as part of a figure."""
        raise NotImplementedError


@dataclass(frozen=True)
class PicturePanel(Panel):
    """A picture in a frame, with the values that are shown as black and white."""

    pixels: np.ndarray  # grey or RGB
    levels: tuple[float, float] = (0, 255)
    colour_map: str = "grey"
    paths: Sequence[np.ndarray] = ()  # lines of (x, y) over it

    def aspect(self) -> float:
        return self.pixels.shape[1] / len(self.pixels)

    def printed(self) -> parts.Picture:
        pixels = Display(*self.levels).bytes_of(self.pixels)
        if self.colour_map != "grey":
            from matplotlib import colormaps

            pixels = colormaps[self.colour_map](pixels, bytes=True)
        return parts.Picture(pixels, list(zip(self.paths, SERIES, strict=False))[::-1])


@dataclass(frozen=True)
class Atoms(Panel):
    """A panel that shows atoms as a mosaic."""

    atoms: np.ndarray

    def aspect(self) -> None:
        return None

    def printed(self) -> parts.Atoms:
        return parts.Atoms(self.atoms)


@dataclass(frozen=True)
class Gram(Panel):
    """A panel that shows the cosines between all atoms."""

    cosines: np.ndarray

    def printed(self) -> parts.Gram:
        return parts.Gram(self.cosines)


@dataclass(frozen=True)
class Curves(Panel):
    """A panel that plots named curves over `x`. `axes` are the labels across and up."""

    axes: tuple[str, str]
    curves: Mapping[str, Any]
    x: Any = None
    log: bool = False

    def colours(self) -> Mapping[str, str]:
        return dict(zip(self.curves, cycle(SERIES)))

    def aspect(self) -> None:
        return None

    def printed(self) -> parts.Curves:
        return parts.Curves(*self.axes, self.curves, self.x, log=self.log)


@dataclass(frozen=True)
class Frame:
    """What a demonstration shows at one moment: its panels, and a few numbers."""

    panels: Sequence[Panel]
    figures: Mapping[str, float]  # shown over the panels
    progress: float = 1.0

    def colours(self) -> dict[str, str]:
        """The colour of each thing that a panel names. Of two, the earlier panel's counts."""
        return {name: c for panel in self.panels[::-1] for name, c in panel.colours().items()}

    def readings(self) -> dict[str, str]:
        """The figures, as they are written."""
        return {name: written(number) for name, number in self.figures.items()}


def written(number: float) -> str:
    """A number with about four figures."""
    text = f"{number:.0f}" if 1e3 <= abs(number) < 1e7 else f"{number:.4g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−")


@dataclass(frozen=True)
class Opening:
    """Where a lesson's step leads on to: a workspace, with a model or method, and settings."""

    workspace: str
    model: str
    task: str = "denoise"
    values: Mapping[str, Any] = field(default_factory=dict)
    sample: str = "Clean grey"
    start: str = ""  # for training: a model to go on from, and what to learn from
    sources: Sequence[Source] = ()
    page: str = "inspect"  # of Explore


@dataclass(frozen=True)
class Demo:
    """A demonstration: its controls, the run that makes its frames, and where it leads on to."""

    settings: type[Settings]
    run: Callable[[Any], Run[Frame]]  # it accepts new settings between frames
    opening: Callable[[Any], Opening]


def restarting(frames: Callable[[Any], Iterator[Frame] | Frame]) -> Callable[[Any], Run[Frame]]:
    """Turns a function that makes frames into a run, which begins anew when a control moves."""

    def run(settings: Settings) -> Run[Frame]:
        while True:
            made = frames(settings)
            for frame in [made] if isinstance(made, Frame) else made:
                if changed := (yield frame):
                    settings = changed
                    break

    return run
