"""How a depth map is read and finished, where that differs from a picture."""

from dataclasses import replace

import numpy as np

from ...core.image import Plane, Window, enlarged
from ...measuring.depth import (
    depth_sigma,
    guide_channels,
    is_point_sampled,
    large_holes,
    nearest_fill,
)
from ...measuring.noise import Noise
from ...measuring.noise_meter import measure_noise
from ...restoring.problem import Problem
from ...restoring.sampling import Sampling
from ..observation import NoiseSettings, Observation, extremes
from .surfaces import bounded, settled

NOISY_GUIDE = 0.02  # as a share of the guide's range; the models were trained to ignore less


class DepthObservation(Observation):
    """A depth map with its guide. It is filled from the nearest sample, and keeps surfaces apart."""

    def __init__(
        self,
        depth: Plane,
        settings: NoiseSettings,
        guide: Plane,
        guide_sigma: float | None,
        max_hole: float | None,
    ) -> None:
        known, is_point = depth.measured(Plane.known), depth.measured(is_point_sampled)
        super().__init__(depth, Sampling(guide.shape, known, is_point), settings)
        self.guide, self.guide_sigma = guide, guide_sigma
        self.left_open = depth.measured(large_holes, max_hole)

    def measured_noise(self) -> Noise:
        return Noise.white(self.plane.measured(depth_sigma), 1)

    def read(self, window: Window) -> np.ndarray:
        return self.plane.measured(nearest_fill)[:, *window]

    def posed(self, problem: Problem, window: Window, margin: int) -> Problem:
        guide, sigma = self.guide, self.guide_sigma
        noise = (
            guide.measured(measure_noise)
            if sigma is None
            else Noise.white(sigma / guide.levels[1], guide.channels)
        )
        is_noisy = noise.sigma > (NOISY_GUIDE if sigma is None else 0)
        return replace(
            problem, guide=guide_channels(guide, window), guide_noise=noise if is_noisy else None
        )

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        assert isinstance(problem.degradation, Sampling)
        depth = bounded(values[0], problem.observed[0], problem.degradation)
        return settled(depth, problem.noise.sigma if problem.noise else 0)[None]

    def in_own_units(self, values: np.ndarray, window: Window) -> np.ndarray:
        """No distance is outside those that were measured, so none can turn into a hole."""
        depth = self.plane.in_own_units(values).clip(*self.plane.measured(extremes))
        if (is_open := enlarged(self.left_open, self.shape, window)).any():
            depth[is_open] = enlarged(self.plane.colours, self.shape, window)[is_open]
        return depth

    def stays_missing(self, window: Window) -> np.ndarray:
        """Depth fills holes, apart from the widest."""
        return super().stays_missing(window) & enlarged(self.left_open, self.shape, window)
