"""What passes between a task and a model: a plain problem, and estimates of its solution."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.image import EVERYTHING, Window
from ..measuring.noise import Noise
from .degradations import Degradation


@dataclass(frozen=True)
class Problem:
    """One tile to restore, as `Plane.read` gives it; pixels that are unknown are filled smoothly."""

    degradation: Degradation
    observed: np.ndarray
    noise: Noise | None  # None: the observation is clean
    tuning: Mapping[str, Any] = field(default_factory=dict)  # the model's settings, where set
    with_cost: bool = False
    window: Window = EVERYTHING  # where the tile and its margin lie in the result
    wanted: Window = EVERYTHING  # the tile without its margin
    guide: np.ndarray | None = None  # three channels at the result's size
    guide_noise: Noise | None = None
    doubt: float = 0.0  # in a blur, from 0 to 1; what it may cause counts among the noise
    slab: np.ndarray | None = None  # with neighbouring slices, as (channel, slice, height, width)
    slab_index: int = 0
    # Black and white, which take a pass over the whole plane to find.
    bounds: Callable[[], tuple[float, float]] = lambda: (-np.inf, np.inf)


@dataclass(frozen=True)
class Estimate:
    """A solution so far. Its picture may be a function, if it is costly and seldom looked at."""

    picture: np.ndarray | Callable[[], np.ndarray]
    terms: Mapping[str, float] = field(default_factory=dict)  # of the cost, for each pixel

    @property
    def values(self) -> np.ndarray:
        """The picture as (channel, height, width)."""
        return self.picture() if callable(self.picture) else self.picture
