"""The two halves of a round in the search for a blur: a sketch of the sharp picture, and the
kernel that turns this sketch into the blurred one.
"""

import numpy as np
from scipy import fft, ndimage

from ..core.convolution import Convolution, frequency_response

STIFFEST, STIFFENING = 30, 3  # of the weight that ties a sketch to its slopes
STEPS = 30
RIDGE, SMOOTHING = 0.15, 0.8  # on a kernel, against the sketch's power; and on its slopes
FAINTEST, LIGHTEST = 0.04, 0.05


def _slopes(x: np.ndarray) -> np.ndarray:
    return np.stack([np.roll(x, -1, axis) - x for axis in (0, 1)])


def slope_power(grid: tuple[int, ...]) -> np.ndarray:
    """∇ᵀ∇ over half a spectrum."""
    down, across = np.sin(np.pi * fft.fftfreq(grid[0])), np.sin(np.pi * fft.rfftfreq(grid[1]))
    return (4 * down[:, None] ** 2 + 4 * across**2).astype(np.float32)


def sketch(blur: Convolution, y: np.ndarray, price: float, last: np.ndarray | None) -> np.ndarray:
    """The x that minimises ‖k ∗ x − y‖² + price · ‖∇x‖₀: flat areas between sharp edges.

    A blurred edge has many slopes and a sharp one few, so this prior prefers the true kernel to
    none. Where y was not observed, it is taken from the `last` sketch.
    """
    roughness = slope_power(y.shape)
    if last is None:
        last = y + blur.solve(y - blur.apply(y), 1 / (0.01 * roughness + 1e-5), 3)
    x = np.where(blur.observed, y, fft.irfft2(fft.rfft2(last) * blur.response))
    data, stiffness = fft.rfft2(x) * blur.response.conj(), 2 * price
    while stiffness < STIFFEST:
        slopes = _slopes(x)
        down, across = slopes * ((slopes**2).sum(axis=0) > price / stiffness)
        edges = fft.rfft2(np.roll(down, 1, 0) - down + np.roll(across, 1, 1) - across)
        x = fft.irfft2((data + stiffness * edges) / (blur.power + stiffness * roughness))
        stiffness *= STIFFENING
    return x


def _around_zero(spectrum: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    return fft.irfft2(spectrum)[np.ix_(*(np.arange(-reach, reach + 1) for reach in reaches))]


def within_sum(values: np.ndarray, most: float) -> np.ndarray:
    """The nearest array that is not negative, and sums to at most so much."""
    falling = -np.sort(-values[values > 0])
    lowered = np.max((falling.cumsum() - most) / np.arange(1, len(falling) + 1), initial=0)
    return (values - float(lowered)).clip(0)


def fitted(
    psf: np.ndarray, blur: Convolution, x: np.ndarray, y: np.ndarray, most: float
) -> np.ndarray:
    """The k ≥ 0 of `psf`'s shape that minimises ‖∇(k ∗ x − y)‖² where `blur` observes y.

    Elsewhere y counts as what `psf` makes of x. That keeps the equations those of a convolution,
    so the steps work on arrays of twice the kernel's size, and not on the picture. A sketch lacks
    contrast, which a kernel would make up for by a haze; so its sum is at `most` so much.
    """
    reaches, slopes, seen = np.array(psf.shape) // 2, _slopes(x), blur.observed
    slopes[0, -1] = slopes[1, :, -1] = 0
    spectra = fft.rfft2(slopes)
    is_seen = seen * np.roll(seen, -1, 0) * np.roll(seen, -1, 1)
    misses = fft.rfft2((_slopes(y) - fft.irfft2(spectra * blur.response)) * is_seen)
    pull = _around_zero((spectra.conj() * misses).sum(axis=0), reaches)
    likeness = _around_zero((abs(spectra) ** 2).sum(axis=0), 2 * reaches)

    grid = tuple(2 * fft.next_fast_len(side, real=True) for side in psf.shape)
    prior = RIDGE * likeness.max() * (1 + SMOOTHING * slope_power(grid))
    curvature = frequency_response(likeness, grid).real + prior

    def times(response: np.ndarray, k: np.ndarray) -> np.ndarray:
        return fft.irfft2(response * fft.rfft2(k, grid))[: len(k), : k.shape[1]]

    pull, step = pull - times(prior, psf), 1 / (curvature.max() + 1e-12)
    k = ahead = psf
    for turn in range(STEPS):  # projected gradient, with Nesterov's momentum
        last, k = k, within_sum(ahead - step * (times(curvature, ahead - psf) - pull), most)
        ahead = k + (k - last) * (turn / (turn + 3))
    return k


def without_haze(psf: np.ndarray) -> np.ndarray:
    """A kernel without what is faint against its peak, or lies apart and weighs little."""
    smooth = ndimage.gaussian_filter(psf, 0.8)
    parts, _ = ndimage.label(smooth > FAINTEST * smooth.max(), np.ones((3, 3)))
    weights = np.bincount(parts.ravel(), psf.ravel())
    psf = psf * ((parts > 0) & (weights[parts] >= LIGHTEST * weights[1:].max()))
    return psf / psf.sum()
