"""A task, resolved against one plane: the plain problem of each tile, and the way back to pixels."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..core.holes import read_filled
from ..core.image import OUTLIER, Plane, Window, nearest
from ..core.settings import Settings, setting
from ..measuring.noise import Noise
from ..measuring.noise_meter import measure_noise
from ..restoring.degradations import Degradation
from ..restoring.problem import Problem
from .neighbours import Neighbours

FAINTEST = 1e-5  # noise below this share of the range is no noise
NOISE_REACH = 6  # deviations


def extremes(plane: Plane) -> tuple[float, float]:
    """The least and the greatest value that is known."""
    measured = plane.colours[plane.known()]
    return (float(measured.min()), float(measured.max())) if measured.size else (0.0, 0.0)


@dataclass(frozen=True, kw_only=True, eq=False)
class NoiseSettings(Settings):
    """How much noise to remove, which every task is told."""

    measures_noise: ClassVar[bool] = True  # False: without `sigma`, the input is taken as clean

    sigma: float | None = setting(
        None,
        "Noise",
        "The noise's standard deviation, in the image's own units.",
        symbol="σ", limits=(0, math.inf),
    )  # fmt: skip
    strength: float = setting(
        1.0, "Strength", "Raising it removes more noise, and more detail with it.", span=(0, 3)
    )
    colour_strength: float = setting(
        1.0, "Colour strength", "Raising it removes more of the coloured blotches.", span=(0, 3)
    )

    @property
    def is_noisy(self) -> bool:
        """Whether there is any noise to remove."""
        return self.measures_noise if self.sigma is None else self.sigma > 0

    @property
    def strengths(self) -> tuple[float, float]:
        """For brightness, and for colour."""
        return self.strength, self.strength * self.colour_strength


class Observation:
    """A plane, with the degradation and the noise that a task takes it to have.

    A task that reads or finishes a plane in its own way overrides the methods below. They keep
    what they measure on the plane, so that it outlasts a change of the settings.
    """

    trusts_clean_pixels = True  # without noise, what is known stays as it is
    neighbours: Neighbours | None = None  # the planes of its stack that help with it

    def __init__(self, plane: Plane, degradation: Degradation, settings: NoiseSettings) -> None:
        self.plane, self.degradation, self.settings = plane, degradation, settings
        self.shape = degradation.result_shape(plane.shape)

    def measured_noise(self) -> Noise:
        """The noise that is found in the plane, whatever the settings say."""
        return self.plane.measured(measure_noise)

    def measured_sigma(self) -> float:
        """That noise as one figure, in the image's own units."""
        return self.measured_noise().sigma * self.plane.levels[1]

    def automatic(self) -> dict[str, float]:
        """What the task's own settings come to on this plane, where they are left out."""
        return {}

    def assumed_noise(self) -> Noise:
        """The noise that was given, or else the noise that is measured."""
        if (sigma := self.settings.sigma) is None:
            return self.measured_noise()
        return Noise.white(min(sigma / self.plane.levels[1], OUTLIER), self.plane.channels)

    @cached_property
    def noise(self) -> Noise | None:
        """What is to be removed: the assumed noise, times the strengths."""
        if not self.settings.is_noisy:
            return None
        noise = self.assumed_noise().scaled(*self.settings.strengths)
        return noise if noise.sigma > FAINTEST else None

    def bounds(self) -> tuple[float, float]:
        """Black and white as models see them: the limits of a type of integers. Floats are taken
        to lie from 0 to 1, or else to 255, unless they go further than noise could carry them.
        """
        (low, span), dtype = self.plane.levels, self.plane.samples.dtype
        if dtype.kind in "ui":
            black, white = float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)
        else:
            least, most = self.plane.measured(extremes)
            reach = NOISE_REACH * span * (self.noise.sigma if self.noise else 0)
            black = 0 if least >= -reach else -math.inf
            white = next(each for each in (1, 255, math.inf) if most <= each + reach)
        return (black - low) / span, (white - low) / span

    def read(self, window: Window) -> np.ndarray:
        """A window of the plane as models see it, with what is not known filled in."""
        return read_filled(self.plane, window)

    def bounded(self, values: np.ndarray) -> np.ndarray:
        """What a model is given of what was read. The rest bypasses it."""
        return values.clip(-OUTLIER, OUTLIER)

    def parted(self, problem: Problem) -> tuple[Problem, np.ndarray | None]:
        """What a model is given of a tile; and what bypasses it, to be added to its solution."""
        raw = problem.observed
        if np.array_equal(raw, observed := self.bounded(raw)):
            return problem, None
        return replace(problem, observed=observed), problem.degradation.spread_out(raw - observed)

    def posed(self, problem: Problem, window: Window, margin: int) -> Problem:
        """A tile's problem, with whatever the task adds to it. `window` includes the margin."""
        return problem

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        """A model's solution, with the task's last touches."""
        return values

    def in_own_units(self, values: np.ndarray, window: Window) -> np.ndarray:
        """A window of the result, back in the plane's units and with its channels last."""
        return self.plane.in_own_units(values)

    def stays_missing(self, window: Window) -> np.ndarray:
        """In a window of the result: the missing pixels that the task does not fill."""
        return self.plane.is_missing(nearest(self.plane.shape, self.shape, window))

    def kept(self, window: Window) -> np.ndarray | None:
        """The pixels of a window that stay bit for bit, or None if the size changes."""
        if self.shape != self.plane.shape:
            return None
        kept = self.plane.known(window) & (self.noise is None and self.trusts_clean_pixels)
        return kept if self.plane.alpha is None else kept | (self.plane.alpha[window] == 0)

    def is_untouched(self, window: Window) -> bool:
        """Whether all pixels of a window stay as they are."""
        return bool(np.all(self.kept(window)))
