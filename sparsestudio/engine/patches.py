"""Training patches, and the cosine basis of the space that they live in."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .errors import InputError

FLAT = 0.004  # a patch is flat below this deviation, as a share of its image's range
DRAWS = 12  # rounds of drawing before making do with the patches found


@cache
def cosine_matrix(size: int) -> np.ndarray:
    """The orthonormal DCT-II, one frequency to a row."""
    rows = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@cache
def zero_mean_basis(size: int) -> np.ndarray:
    """Orthonormal rows that span the size×size patches of mean zero."""
    return np.kron(cosine_matrix(size), cosine_matrix(size))[1:]


def sample_patches(
    planes: Sequence[np.ndarray], size: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Up to `count` random patches of grey planes whose range is about 1, one to a row.

    Each has mean zero and length one. Flat patches are passed over, because scaling them up
    would teach the model rounding noise.
    """
    windows = [sliding_window_view(p, (size, size)) for p in planes if min(p.shape) >= size]
    if not windows:
        raise InputError(f"Training needs an image of at least {size}×{size} pixels.")
    areas = np.array([window.shape[0] * window.shape[1] for window in windows])
    found: list[np.ndarray] = []
    for _ in range(DRAWS):
        missing = count - sum(map(len, found))
        if missing <= 0:
            break
        shares = rng.multinomial(missing * 5 // 4 + 100, areas / areas.sum())
        for window, share in zip(windows, shares, strict=True):
            rows, columns = (rng.integers(side, size=share) for side in window.shape[:2])
            patches = window[rows, columns].reshape(share, size * size)
            patches -= patches.mean(axis=1, keepdims=True)
            lengths = np.linalg.norm(patches, axis=1)
            lively = lengths > FLAT * size  # also False for a patch that holds NaN
            found.append(patches[lively] / lengths[lively, None])
    patches = np.concatenate(found)
    if len(patches) == 0:
        raise InputError("The training images are flat, so there is nothing to learn from them.")
    return patches[rng.permutation(len(patches))[:count]]
