"""What demonstrations in two dimensions share: directions, axes, and clouds of signals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..engine.core.settings import Settings
from ..files.figures.parts import Diagram, Shape
from .drawings import Handle

FAR = 20.0  # beyond any view


def direction(degrees: ArrayLike) -> np.ndarray:
    """The vector of length one at each angle, anticlockwise from the first axis."""
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=-1)


def angle_of(x: float, y: float) -> float:
    """The angle of the line from zero through a point, from 0 to 180 degrees."""
    return float(np.degrees(np.arctan2(y, x)) % 180)


def line_through(point: ArrayLike, along: ArrayLike) -> np.ndarray:
    """The ends of a line that crosses the whole view."""
    return np.add(point, np.outer([-FAR, FAR], np.asarray(along)))


def turning(settings: Settings, name: str, reach: float = 1.0) -> Handle:
    """A handle that turns a line about zero, and so sets the angle of that name."""
    point = reach * direction(getattr(settings, name))
    return Handle(point.tolist(), type(settings), lambda x, y: {name: round(angle_of(x, y))})


def plane(axes: tuple[str, str], reach: float, shapes: Sequence[Shape]) -> Diagram:
    """Shapes around zero, at the same scale across and up, over a cross of the two axes."""
    cross = [Shape(line_through((0, 0), each)) for each in np.eye(2)]
    return Diagram(*axes, [*cross, *shapes], ((-reach, reach),) * 2, is_to_scale=True)


def cloud(degrees: Sequence[float], count: int, noise: float) -> np.ndarray:
    """Signals that are each a multiple of one of some directions, with noise."""
    rng = np.random.default_rng(0)
    sizes = rng.uniform(0.25, 1.3, count) * rng.choice([-1, 1], count)
    signals = sizes[:, None] * direction(np.resize(degrees, count))
    return (signals + noise * rng.standard_normal(signals.shape)).astype(np.float32)
