"""Restoring a depth map: what differs from restoring a picture."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from ...core.image import Image, Plane, Window, enlarged
from ...measuring.depth import (
    depth_plane,
    depth_sigma,
    guide_channels,
    is_point_sampled,
    large_holes,
    nearest_fill,
)
from ...measuring.noise import Noise
from ...measuring.noise_meter import measure_noise
from ...restoring.degradations import Degradation, Shrink
from ...restoring.problem import Problem
from ...restoring.restoration import Restoration
from ...restoring.sampling import Sampling
from ..task import Depth
from .surfaces import bounded, settled

NOISY_GUIDE = 0.02  # as a share of the guide's range; the models were trained to ignore less


def interpolated(plane: Plane, shape: tuple[int, int], method: str) -> np.ndarray:
    """For comparison, as (height, width, 1): by nearest, which keeps the holes, or by bicubic."""
    if method == "nearest":
        return enlarged(plane.colours[..., :1], shape)
    depth = depth_plane(plane)
    smooth = Shrink(shape, plane.shape).start(nearest_fill(depth))
    return depth.in_own_units(smooth)[..., :1].astype(np.float32)


def left_open(plane: Plane, task: Depth) -> np.ndarray:
    """The samples in holes that are too wide to be filled."""
    return (
        np.zeros(plane.shape, bool)
        if task.max_hole is None
        else large_holes(plane.known(), task.max_hole)
    )


def filled_pixels(depth: Image, task: Depth) -> np.ndarray:
    """At the guide's size: True where the result stands in for a hole."""
    plane = depth_plane(depth.planes[0])
    return enlarged(
        ~plane.known() & ~left_open(plane, task),
        task.degradation(depth.shape).result_shape(depth.shape),
    )


class DepthRestoration(Restoration):
    task: Depth

    def _planes(self) -> list[Plane]:
        return [plane.measured(depth_plane) for plane in self.image.planes]

    def measured_noise(self, plane: Plane) -> Noise:
        return Noise.white(plane.measured(depth_sigma), 1)

    def _degradation(self, plane: Plane) -> Degradation:
        return Sampling(self.shape, plane.measured(Plane.known), plane.measured(is_point_sampled))

    def _read(self, plane: Plane, window: Window) -> np.ndarray:
        return plane.measured(nearest_fill)[:, *window]

    def _with_context(self, problem: Problem, index: int, window: Window) -> Problem:
        guide, sigma = self.task.guide_plane, self.task.guide_sigma
        noise = (
            guide.measured(measure_noise)
            if sigma is None
            else Noise.white(sigma / guide.levels[1], guide.channels)
        )
        is_noisy = noise.sigma > (NOISY_GUIDE if sigma is None else 0)
        return replace(
            problem, guide=guide_channels(guide, window), guide_noise=noise if is_noisy else None
        )

    def _polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        assert isinstance(problem.degradation, Sampling)
        depth = bounded(values[0], problem.observed[0], problem.degradation)
        return settled(depth, problem.noise.sigma if problem.noise else 0)[None]

    def _in_own_units(self, plane: Plane, values: np.ndarray, window: Window) -> np.ndarray:
        """No distance is outside those that were measured, so none can turn into a hole."""
        depth = plane.in_own_units(values).clip(*plane.measured(_extremes))
        if self.task.max_hole is not None:
            is_open = enlarged(self._left_open(plane), self.shape, window)
            depth[is_open] = enlarged(plane.colours, self.shape, window)[is_open]
        return depth

    def _stays_no_data(self, plane: Plane, window: Window) -> np.ndarray:
        """Depth fills holes, apart from the widest."""
        stays = self._left_open(plane) & plane.measured(Plane.is_no_data)
        return enlarged(stays, self.shape, window)

    @cached_property
    def _left_open(self) -> Callable[[Plane], np.ndarray]:
        return cache(partial(left_open, task=self.task))


def _extremes(plane: Plane) -> tuple[float, float]:
    measured = plane.colours[plane.known()]
    return float(measured.min()), float(measured.max())
