"""What a demonstration is, and what it shows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.runs import Run
from ..engine.core.settings import Settings


@dataclass(frozen=True)
class PicturePanel:
    """A picture in a frame, with the values that are shown as black and white."""

    title: str
    pixels: np.ndarray  # grey or RGB
    levels: tuple[float, float] = (0, 255)
    colour_map: str = "grey"
    paths: Sequence[np.ndarray] = ()  # lines of (x, y) over it


@dataclass(frozen=True)
class Atoms:
    """A panel that shows atoms as a mosaic."""

    title: str
    atoms: np.ndarray


@dataclass(frozen=True)
class Gram:
    """A panel that shows the cosines between all atoms."""

    title: str
    cosines: np.ndarray


@dataclass(frozen=True)
class Curves:
    """A panel that plots named curves over `x`. `axes` are the labels across and up."""

    title: str
    axes: tuple[str, str]
    curves: Mapping[str, Any]
    x: Any = None
    log: bool = False


Panel = PicturePanel | Atoms | Gram | Curves


@dataclass(frozen=True)
class Frame:
    """What a demonstration shows at one moment: its panels, and a few numbers."""

    panels: Sequence[Panel]
    figures: Mapping[str, float]  # shown under the controls
    progress: float = 1.0


@dataclass(frozen=True)
class Opening:
    """Where a lesson's step leads on to: a workspace, with a model or method, and settings."""

    workspace: str
    model: str
    task: str = "denoise"
    values: Mapping[str, Any] = field(default_factory=dict)
    sample: str = "Clean grey"
    start: str = ""  # for training: a model to go on from, and what to learn from
    sources: Sequence[Path] = ()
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
