"""Richardson–Lucy's rounds, made quick by momentum and by a sharper way back from the data.

    x ← z · (1 + B((y − Hz) / (Hz + b)) / Hᵀ1),   z = x + β (x − x_before)

y is the stack above its floor, H the blur, and b stands for the noise in the dark. B is Hᵀ with the
frequencies that the lens weakens raised. x reaches beyond the stack, whose light may come from there.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy  # which loads its parts when they are first used

from .exposure import Exposure

DAMPING = 0.6  # B raises a weak frequency by at most 1 + 1 / DAMPING
LEAST_SEEN = 0.2  # of a voxel's light; full steps where the stack sees less would swing
BEYOND = 2  # slices above and below the stack that may hold light


def cut_to(psf: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """As much of a kernel as acts within a volume, so scaled that a point in its middle keeps its light."""

    def middle(reaches: list[int]) -> np.ndarray:
        pairs = zip(psf.shape, reaches, strict=True)
        return psf[*(slice(max(s // 2 - reach, 0), s // 2 + reach + 1) for s, reach in pairs)]

    caught = middle([shape[0] // 2, shape[1], shape[2]]).sum()
    return middle([side - 1 for side in shape]) / caught


def rounds_for(psf: np.ndarray, exposure: Exposure) -> int:
    """About twice as many as would be best without refining: more with blur, and with photons."""
    shape = [scipy.fft.next_fast_len(max(side, 24), real=True) for side in psf.shape]
    power = np.abs(scipy.fft.rfftn((psf / psf.sum()).astype(np.float32), shape)) ** 2
    z, y, x = np.ix_(
        scipy.fft.fftfreq(shape[0]), scipy.fft.fftfreq(shape[1]), scipy.fft.rfftfreq(shape[2])
    )
    structures = np.exp(-2 * np.pi**2 * (z**2 + y**2 + x**2))  # the spectrum of a voxel-sized spot
    loss = np.average(-np.log(power + 0.01 / exposure.photons), weights=structures)
    return int(np.clip(round(2.1 * math.exp(0.34 * loss) * exposure.photons**0.1), 8, 90))


class Rounds:
    """The deconvolution of `light`: a box above its floor, as shares of the peak, NaN where unknown."""

    def __init__(self, light: np.ndarray, psf: np.ndarray, exposure: Exposure) -> None:
        self.exposure, self.count = exposure, rounds_for(psf, exposure)
        psf = cut_to(psf, light.shape)
        self.inside = tuple(map(slice, light.shape))
        self.shape = tuple(
            scipy.fft.next_fast_len(side + max(across // 2, 2 * BEYOND), real=True)
            for side, across in zip(light.shape, psf.shape, strict=True)
        )
        kernel = np.zeros(self.shape, np.float32)
        kernel[*map(slice, psf.shape)] = psf
        self.blur = scipy.fft.rfftn(
            np.roll(kernel, [-(side // 2) for side in psf.shape], (0, 1, 2))
        )
        adjoint, whole = self.blur.conj(), float(psf.sum())
        self.back = adjoint * ((1 + DAMPING) / (np.abs(adjoint) / whole + DAMPING))
        self.sharpness = float(np.linalg.norm(psf)) / whole

        self.known, self.light = np.isfinite(light), np.nan_to_num(light)
        self.steps = 1 / self._filtered(self.known.astype(np.float32), adjoint).clip(LEAST_SEEN)
        level = float(np.abs(self.light).sum() / max(self.known.sum(), 1)) + 1e-6
        self.x = np.maximum(self._filtered(self.light, adjoint) * self.steps, 0.05 * level)
        self.x[len(light) + BEYOND : -BEYOND] *= 1e-3
        # Without limits, noise that is the same everywhere would make for tiny steps, and none
        # for wild ones.
        shot = exposure.gain * exposure.peak
        self.pedestal = min(max(exposure.dark / shot, 0.02), 0.1) if shot else 0.1
        self._earlier: list[np.ndarray] = []

    def __iter__(self) -> Iterator[np.ndarray]:
        """Does the rounds, and yields each one's estimate."""
        before, streak, misfit = self.x, 0, math.inf
        for done in range(1, self.count + 1):
            z = self.x - before
            z *= max(streak - 1, 0) / (streak + 2)
            z += self.x
            np.maximum(z, 0.3 * self.x + 1e-9, out=z)
            self.expected = self._filtered(z, self.blur, self.light.shape).clip(0)
            unexplained = self.known * (self.light - self.expected)
            ratios = unexplained / (self.expected + self.pedestal)
            earlier, misfit = misfit, float(np.vdot(ratios, unexplained))
            streak = streak + 1 if misfit < 1.05 * earlier else 0  # or the momentum has overshot
            factors = self._filtered(ratios, self.back) * self.steps
            factors += 1
            before, self.x = self.x, z * factors.clip(0.2, 4, out=factors)
            if done in (self.count // 4, self.count // 2):
                self._earlier.append(self.x[self.inside].copy())
            yield self.x[self.inside]
        self.all_light = z[self.inside] + unexplained

    def evidence(self) -> np.ndarray:
        """What refining starts from, as channels: the local level of light; then, as shares of it,
        the estimate half-way, what was added before and after, and how rough it ends; then the
        noise, the blur and the number of rounds, as logarithms of about unit size.
        """
        (early, middle), last = self._earlier, self.x[self.inside]
        expected = self.expected + self.pedestal
        noise = self.exposure.relative_deviation(expected) / expected + 1e-3
        level = scipy.ndimage.gaussian_filter(middle, 1.5, truncate=2) + 0.01
        shares = middle, middle - early, last - middle, last - scipy.ndimage.uniform_filter(last, 3)
        logarithms = np.log(noise) / 2 + 1, math.log(self.sharpness) + 3, math.log(self.count) - 3
        channels = level, *(each / level for each in shares), *logarithms
        return np.stack(np.broadcast_arrays(*channels), dtype=np.float32)

    def _filtered(
        self, volume: np.ndarray, transfer: np.ndarray, wanted: tuple[int, ...] = ()
    ) -> np.ndarray:
        """A circular convolution, or a corner of it. Going axis by axis skips lines of padding."""
        shape, wanted = self.shape, wanted or self.shape
        spectrum = scipy.fft.rfft(volume, shape[2])
        for axis in (1, 0):
            spectrum = scipy.fft.fft(spectrum, shape[axis], axis, overwrite_x=True)
        spectrum *= transfer
        spectrum = scipy.fft.ifft(spectrum, axis=0, overwrite_x=True)[: wanted[0]]
        spectrum = scipy.fft.ifft(spectrum, axis=1, overwrite_x=True)[:, : wanted[1]]
        return scipy.fft.irfft(spectrum, shape[2])[..., : wanted[2]]
