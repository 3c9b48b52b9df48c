"""What the deblurring network is told about a blur, in restoring and in training alike.

It starts from the Wiener estimate for a typical photograph, and works in units of that
estimate's expected error. Each stage pulls towards the data through a Wiener filter of its own.
"""

from typing import Any

import numpy as np

from ...core.convolution import Convolution
from ...core.pyramid import Array
from ...restoring.degradations import KERNEL_NOISE

TYPICAL_SLOPE = 0.08  # between neighbouring pixels of a photograph, as a share of its range
RINGS = np.array([0.04, 0.1, 0.2, 0.4])  # in cycles per pixel
BLUR_CONDITIONS = 4 + 3 * len(RINGS)
START_ROUNDS = 8


def frequency_tables(grid: tuple[int, ...]) -> np.ndarray:
    """Over half a spectrum: a photograph's power, then the weights that sum up a filter.

    Those give its mean on each ring, and how it differs between directions there.
    """
    frequency = np.fft.rfftfreq(grid[1]) + 1j * np.fft.fftfreq(grid[0])[:, None]
    radius = np.abs(frequency).clip(1 / 128)
    slopes = 4 * (np.sin(np.pi * frequency.real) ** 2 + np.sin(np.pi * frequency.imag) ** 2)
    rings = np.exp(-5 * np.log(radius / RINGS[:, None, None]) ** 2)
    rings[..., 0] /= 2  # every other column stands for its twin too
    rings /= rings.sum(axis=(1, 2), keepdims=True)
    turn = 2 * (frequency / radius) ** 2
    power = TYPICAL_SLOPE**2 / slopes.clip((2 * np.pi / 128) ** 2)
    return np.concatenate([power[None], rings, rings * turn.real, rings * turn.imag], dtype="f4")


class Deconvolution:
    """A blurred picture as the network takes it: a start, a unit, conditions and a misfit."""

    def __init__(
        self, blur: Convolution, y: Array, sigma: Array, doubt: Array, tables: Array, xp: Any
    ) -> None:
        """`y` goes on smoothly where it is not observed. `doubt` is 0 for an exact kernel, and 1
        for one that may be a third too large. `sigma` includes KERNEL_NOISE times that; both have
        the shape (..., 1, 1, 1).
        """
        weight = tables[0] / sigma**2
        lost = 1 / (1 + weight * blur.power)
        self.unit = (tables[0] * lost).mean(axis=(-2, -1), keepdims=True) ** 0.5
        self.start = y + blur.solve(y - blur.apply(y), weight, START_ROUNDS)
        scales = xp.concatenate([self.unit / 0.03, (3 * sigma / self.unit) ** 0.7], axis=-3)
        passed = ((1 - 2 * lost) * tables[1:]).sum(axis=(-2, -1))
        doubts = 2 * xp.concatenate([doubt, KERNEL_NOISE * doubt / sigma], axis=-3)
        self.conditions = xp.concatenate(
            [xp.log(scales[..., 0, 0]), passed, doubts[..., 0, 0]], axis=-1
        )
        self._blur, self._weight, self._xp = blur, (self.unit / sigma) ** 2, xp
        self._residual = (y * blur.observed - blur.apply(self.start)) / self.unit

    def misfit(self, change: Array, trust: Array) -> Array:
        """The part of a change to the start that the data contradicts, for each channel's trust."""
        weight = self._weight * self._xp.exp(2 * trust)
        return self._blur.wiener(self._blur.apply(change) - self._residual, weight)
