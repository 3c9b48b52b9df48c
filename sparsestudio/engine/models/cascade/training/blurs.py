"""Random blurs, and what they could be mistaken for."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import affine_transform, gaussian_filter

from ....restoring import blur_kernels
from ....restoring.blur_kernels import shake


class Mistake(NamedTuple):
    """A kernel that is assumed, the true one, and how far apart they are and are feared to be."""

    assumed: np.ndarray
    true: np.ndarray
    error: float
    doubt: float


def random_kernel(rng: np.random.Generator, longest: float) -> np.ndarray:
    """A straight motion, a shake, a Gaussian or a disc, of up to about that many pixels."""
    kind, size = rng.random(), rng.random() ** 1.35
    if kind < 0.2:
        return blur_kernels.motion(2 + size**1.3 * longest, rng.uniform(0, 180))
    if kind < 0.6:
        return shake(rng, 1.5 + size**1.2 * longest / 2.4)
    if kind < 0.84:
        return blur_kernels.gaussian(0.4 * (longest / 3.6) ** size)
    return blur_kernels.disc(0.8 * (longest / 2.4) ** size)


def misshapen(psf: np.ndarray, error: float, side: int, rng: np.random.Generator) -> np.ndarray:
    """A kernel that `psf` could be mistaken for: stretched, turned, and sharper or softer."""
    if not error:
        return psf
    size = min(int(1.4 * max(psf.shape) + 6) | 1, side - 1)
    scale, stretch, turn, shear = error * rng.uniform(-1, 1, 4) * (0.3, 0.12, 0.15, 0.08)
    matrix = np.exp(scale) * np.array([[1 + stretch, shear - turn], [shear + turn, 1 - stretch]])
    offset = np.floor_divide(psf.shape, 2) - matrix @ np.full(2, size // 2)
    true = affine_transform(psf, matrix, offset, (size, size), order=1, mode="grid-constant")
    blotches = gaussian_filter(rng.standard_normal(true.shape), 1.5)
    true = true ** np.exp(0.5 * error * rng.uniform(-1, 1)) * np.exp(1.5 * error * blotches)
    true = gaussian_filter(true, error * max(rng.uniform(-1, 1), 0))
    return true / true.sum()


def nearly_known(rng: np.random.Generator, side: int) -> Mistake:
    """A kernel that was measured, typed or found. Almost half are exact."""
    psf, doubt = random_kernel(rng, 0.62 * side), rng.uniform(0.1, 1) * (rng.random() < 0.55)
    error = doubt * rng.random() ** 0.5
    return Mistake(psf, misshapen(psf, error, side, rng), error, doubt)
