"""How a depth sensor sees a scene: coarse samples, some of which are missing."""

from functools import cached_property, lru_cache

import numpy as np

from ..core.image import Window
from .degradations import Decimation

JACOBI_ROUNDS = 5  # neighbouring samples overlap by a tenth, so each round halves the error


class AxisSampling:
    """Sampling along one axis, from `size` pixels to `count` samples that lie `step` apart.

    A sample is a single pixel, or else the mean under a Gaussian of deviation step / 3, which also
    stands in well for a box.
    """

    def __init__(
        self, size: int, count: int, first_centre: float, step: float, is_point: bool
    ) -> None:
        centres, pixels = first_centre + step * np.arange(count), np.arange(size) + 0.5
        if is_point:
            centres = np.floor(centres + 1e-6).clip(0, size - 1) + 0.5
        distances = (pixels - centres[:, None]) / step
        bells = np.exp(-np.minimum(4.5 * distances**2, 40)) * (abs(distances) < 2)
        down = distances == 0 if is_point else bells
        down = down / down.sum(axis=1, keepdims=True)
        up = np.column_stack([np.interp(pixels, centres, sample) for sample in np.eye(count)])
        self.down, self.up = down.astype(np.float32), up.astype(np.float32)
        self.planar = self.up.copy()  # like `up`, but a slope goes on beyond the outer samples
        if count > 1:
            for end, inner in ((0, 1), (-1, -2)):
                beyond = ((pixels - centres[end]) / (centres[end] - centres[inner])).clip(0)
                self.planar[:, [end, inner]] += np.outer(beyond, [1, -1])
        self.overlaps = self.down @ self.down.T
        lift = up @ np.linalg.inv(down @ up)  # smooth, and down · lift = I
        self.lift = np.where(abs(lift) > 1e-9, lift, 0).astype(np.float32)  # denormals are slow


_axis_sampling = lru_cache(32)(AxisSampling)


class Sampling(Decimation):
    """Coarse samples of a depth map, as single points or as means, where they are `known`."""

    kind = "depth"

    def __init__(
        self,
        large: tuple[int, int],
        known: np.ndarray,
        is_point: bool,
        window: Window | None = None,
    ) -> None:
        """`known` covers all samples, also for the map on a window."""
        super().__init__(large, (known.shape[0], known.shape[1]), window)
        self.all_known, self.is_point = known, is_point or large == known.shape

    @cached_property
    def known(self) -> np.ndarray:
        """1 for each of the window's samples that was measured, and 0 for the others."""
        return self.all_known[self.samples].astype(np.float32)

    @cached_property
    def axes(self) -> tuple[AxisSampling, ...]:
        return tuple(_axis_sampling(*self.spacing(axis), self.is_point) for axis in (0, 1))

    def apply(self, x: np.ndarray) -> np.ndarray:
        return super().apply(x) * self.known

    def adjoint(self, y: np.ndarray) -> np.ndarray:
        return super().adjoint(y * self.known)

    def misfit(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.apply(x) - y * self.known

    def lifted(self, y: np.ndarray) -> np.ndarray:
        """A smooth picture whose samples are y."""
        return self.axes[0].lift @ y @ self.axes[1].lift.T

    def spread(self) -> Sampling:
        return Sampling(self.large, self.all_known, False, self.window)

    def through(self, y: np.ndarray) -> np.ndarray:
        """A smooth picture that agrees with the known samples."""
        start = self.start(y)
        return start - self.lifted(self.misfit(start, y))

    def nearness(self) -> np.ndarray:
        """How near each pixel is to data: 1 on a known sample, less between them, 0 in holes."""
        return self.axes[0].up ** 2 @ self.known @ self.axes[1].up.T ** 2

    def pull(self, x: np.ndarray, y: np.ndarray, weight: float) -> np.ndarray:
        """x + Aᵀu, where (AAᵀ + I/weight) u = y − Ax on the known samples."""
        rows, columns = (axis.overlaps for axis in self.axes)
        wanted = -self.misfit(x, y)
        share = self.known / (np.outer(rows.diagonal(), columns.diagonal()) + 1 / weight)
        u = share * wanted
        for _ in range(0 if self.is_point else JACOBI_ROUNDS):
            u += 0.9 * share * (wanted - rows @ u @ columns - u / weight)
        return x + self.adjoint(u)

    def margin(self, usual: int) -> int:
        return max(usual, 32)

    def on(self, window: Window) -> Sampling:
        return Sampling(self.large, self.all_known, self.is_point, window)
