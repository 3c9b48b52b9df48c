"""What a stack shows of its camera and its light: the floor, the noise and the brightest parts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import scipy  # which loads its parts when they are first used

BINS = 12  # of brightness, in each of which the noise is measured
NEAR = 16  # pixels; light that falls further from its source is haze


@dataclass(frozen=True)
class Exposure:
    """In the stack's own units. At `light` above the floor, the variance is dark + gain · light."""

    floor: float  # the camera's offset, with any even glow
    peak: float  # of the brightest parts, above the floor
    gain: float
    dark: float

    def relative_deviation(self, shares: np.ndarray) -> np.ndarray:
        """The noise's standard deviation at those shares of the peak, as a share of it too."""
        return np.sqrt(self.dark / self.peak**2 + self.gain / self.peak * shares)

    def noisier(self, factor: float) -> Exposure:
        """With so many times the noise."""
        return replace(self, gain=self.gain * factor**2, dark=self.dark * factor**2)

    def in_own_units(self, shares: np.ndarray) -> np.ndarray:
        """From shares of the peak above the floor."""
        return self.floor + self.peak * shares.astype(float)

    @property
    def photons(self) -> float:
        """How many would give the brightest parts the ratio of signal to noise that they have."""
        return self.peak**2 / max(self.dark + self.gain * self.peak, 1e-6 * self.peak**2)


def measure_exposure(parts: Iterable[np.ndarray], psf: np.ndarray) -> Exposure:
    """From some boxes of a stack, as (Z, Y, X) with NaN where nothing was measured."""
    samples = [_samples(part) for part in parts]
    means, squares, broad, peaks = (np.concatenate(each) for each in zip(*samples, strict=True))
    if not means.size:
        return Exposure(0, 1, 0, 0)
    lowest, peak = float(np.quantile(broad if broad.size else means, 0.02)), float(peaks.max())
    # Haze lifts even the darkest place above the floor.
    near = (slice(max(side // 2 - NEAR, 0), side // 2 + NEAR + 1) for side in psf.shape[1:])
    haze = min(1 - float(psf[:, *near].sum() / psf.sum()), 0.5)
    floor = max(lowest - haze / (1 - haze) * (float(means.mean()) - lowest), min(lowest, 0))
    return Exposure(floor, peak - floor if peak > floor else 1, *_noise_law(means - floor, squares))


def _samples(part: np.ndarray) -> tuple[np.ndarray, ...]:
    """Local means with the squares of the noise there, broader means, and the greatest mean."""
    known = np.isfinite(part)
    filled = np.where(known, part, 0)

    def mean(*sides: int) -> np.ndarray:
        share = scipy.ndimage.uniform_filter(known.astype(part.dtype), sides)
        return scipy.ndimage.uniform_filter(filled, sides) / share.clip(1e-3)

    # No lens passes what a second difference along all axes leaves, so that is noise.
    noise, inner = part, [slice(None)] * 3
    for axis in np.flatnonzero(np.array(part.shape) > 2):
        noise, inner[axis] = np.diff(noise, 2, axis) / 6**0.5, slice(1, -1)
    is_usable, local = np.isfinite(noise), mean(3, 3, 3)
    broad = mean(5, 11, 11)[::2, ::3, ::3][known[::2, ::3, ::3]]
    peaks = np.array([local.max(where=known, initial=-np.inf)])
    return local[*inner][is_usable], noise[is_usable] ** 2, broad, peaks


def _noise_law(light: np.ndarray, squares: np.ndarray) -> tuple[float, float]:
    """The gain and the dark variance: a line through the variances at several brightnesses."""
    roots = np.sqrt(light.clip(0))
    bins = (roots * (BINS / (roots.max() * 1.001 or 1))).astype(int)
    counts = np.bincount(bins)
    used = counts > 0
    levels, variances = (np.bincount(bins, each)[used] / counts[used] for each in (light, squares))
    if not variances.any():
        return 0, 0
    # Each is known to within its sampling error, and the law itself to a tenth.
    trust = 1 / ((variances + 1e-3 * variances.mean()) * np.sqrt(8 / counts[used] + 0.01))
    gain, dark = scipy.optimize.nnls(np.c_[levels.clip(0) * trust, trust], variances * trust)[0]
    return float(gain), float(dark)
