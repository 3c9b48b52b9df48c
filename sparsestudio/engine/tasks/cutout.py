"""One tile of an observation: from pixels to a problem, and from an estimate back to pixels."""

import numpy as np

from ..core.image import Plane, enlarged, to_dtype
from ..restoring.degradations import Degradation
from ..restoring.problem import Estimate, Problem
from ..restoring.tiles import Tile
from .observation import Observation


class Cutout:
    """A tile with its margin. What models must not see bypasses them: highlights, alpha and holes."""

    def __init__(self, observation: Observation, tile: Tile, margin: int) -> None:
        self.observation, self.tile = observation, tile
        self.window = tile.widened(margin, observation.shape)
        degradation, self.source = observation.degradation.within(self.window)
        problem = Problem(
            degradation,
            observation.read(self.source),
            observation.noise,
            window=self.window,
            wanted=tile.inside(self.window),
            bounds=observation.bounds,
        )
        problem, bypass = observation.parted(problem)
        self.problem = observation.posed(problem, self.window, margin)
        self.outliers = 0 if bypass is None else self._core(bypass)

    def _core(self, values: np.ndarray) -> np.ndarray:
        return self.problem.degradation.framed(values)[..., *self.problem.wanted]

    def colours(self, estimate: Estimate) -> np.ndarray:
        """The tile in the plane's units, as floats with their channels last."""
        values = self._core(self.observation.polished(estimate.values, self.problem))
        colours = self.observation.in_own_units(values + self.outliers, self.tile.window)
        is_positive = self.observation.plane.measured(Plane.is_never_negative)
        return colours.clip(0) if is_positive else colours

    def pixels(self, estimate: Estimate, dtype: np.dtype) -> np.ndarray:
        """The tile as it goes into the result."""
        observation, plane, window = self.observation, self.observation.plane, self.tile.window
        samples = to_dtype(self.colours(estimate), dtype)
        if plane.no_data is not None:
            _step_off(samples, plane)
        if (stays := observation.stays_missing(window)).any():
            samples[stays] = enlarged(plane.colours, observation.shape, window)[stays]
        if (kept := observation.kept(window)) is not None:
            samples[kept] = plane.colours[window][kept]
        if plane.alpha is None:
            return samples
        if kept is not None:
            return np.dstack([samples, plane.alpha[window]])
        alpha = _enlarged_alpha(plane.alpha[self.source], self.problem.degradation)
        return np.dstack([samples, self._core(alpha)])


def _step_off(samples: np.ndarray, plane: Plane) -> None:
    """Moves results that happen to equal the no-data value one step towards the data."""
    (low, span), hit = plane.levels, samples == plane.no_data
    towards = np.full_like(samples[hit], low + span / 2)
    if samples.dtype.kind == "f":
        samples[hit] = np.nextafter(samples[hit], towards)
    else:
        samples[hit] = np.where(towards >= samples[hit], samples[hit] + 1, samples[hit] - 1)


def _enlarged_alpha(alpha: np.ndarray, degradation: Degradation) -> np.ndarray:
    peak = float(alpha.max())  # counting from here keeps what is opaque exactly opaque
    smooth = degradation.start(alpha - peak) + peak
    return to_dtype(smooth.clip(alpha.min(), peak), alpha.dtype)
