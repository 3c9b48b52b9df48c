"""What a demonstration is, and what it shows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.runs import Run
from ..engine.core.settings import Settings
from ..files import samples
from ..files.pictures.reading import read_picture


@dataclass(frozen=True)
class PicturePanel:
    title: str
    pixels: np.ndarray  # grey or RGB
    levels: tuple[float, float] = (0, 255)
    colour_map: str = "grey"
    paths: Sequence[np.ndarray] = ()  # lines of (x, y) over it


@dataclass(frozen=True)
class Atoms:
    title: str
    atoms: np.ndarray


@dataclass(frozen=True)
class Gram:
    title: str
    cosines: np.ndarray


@dataclass(frozen=True)
class Curves:
    title: str
    axes: tuple[str, str]
    curves: Mapping[str, Any]
    x: Any = None
    log: bool = False


Panel = PicturePanel | Atoms | Gram | Curves


@dataclass(frozen=True)
class Frame:
    panels: Sequence[Panel]
    figures: Mapping[str, float]  # shown under the controls
    progress: float = 1.0


@dataclass(frozen=True)
class Opening:
    """Where work goes on: a workspace, with a model or method, and settings."""

    workspace: str
    model: str
    task: str = "denoise"
    values: Mapping[str, Any] = field(default_factory=dict)
    sample: str = "Clean grey"
    start: str = ""  # for training: a model to go on from, and what to learn from
    sources: Sequence[Path] = ()


@dataclass(frozen=True)
class Demo:
    settings: type[Settings]
    run: Callable[[Any], Run[Frame]]  # it accepts new settings between frames
    opening: Callable[[Any], Opening]


def restarting(frames: Callable[[Any], Iterator[Frame] | Frame]) -> Callable[[Any], Run[Frame]]:
    """For a demonstration that begins anew when a control moves."""

    def run(settings: Settings) -> Run[Frame]:
        while True:
            made = frames(settings)
            for frame in [made] if isinstance(made, Frame) else made:
                if changed := (yield frame):
                    settings = changed
                    break

    return run


@cache
def sample(name: str) -> np.ndarray:
    return read_picture(samples.FOLDER / name).image.pixels.astype(np.float32)


def portrait() -> np.ndarray:
    return sample("training/camera.png")[60:220, 160:320]


def noisy(clean: np.ndarray, sigma: float) -> np.ndarray:
    return clean + sigma * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
