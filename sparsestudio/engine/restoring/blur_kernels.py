"""Point-spread functions. Each sums to one, and has its centre at shape // 2."""

import math
from typing import Any

import numpy as np

from ..core.errors import InputError

MAX_SIDE = 255


def gaussian(deviation: float) -> np.ndarray:
    """A Gaussian blur with that standard deviation in pixels, cut off at 3.5 deviations."""
    reach = math.ceil(3.5 * deviation)
    line = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return np.outer(line, line) / line.sum() ** 2


def disc(radius: float) -> np.ndarray:
    """The blur of a lens out of focus: each pixel's share of a disc, counted on 8×8 points."""
    side = 2 * math.ceil(radius) + 1
    points = (np.arange(8 * side) + 0.5) / 8 - side / 2
    inside = np.hypot(points[:, None], points) <= radius
    return trimmed(inside.reshape(side, 8, side, 8).sum(axis=(1, 3)) / inside.sum())


def motion(length: float, angle: float) -> np.ndarray:
    """The blur of a straight movement by `length` pixels, at `angle` degrees anticlockwise."""
    steps = ((np.arange(4000) + 0.5) / 4000 - 0.5) * length
    return along(steps * -math.sin(math.radians(angle)), steps * math.cos(math.radians(angle)))


def along(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The blur of a movement along any path, which is given as points at equal times."""
    reach = math.ceil(np.abs([rows, columns]).max()) + 1
    pixels = np.arange(-reach, reach + 1)[:, None]
    down, across = (np.maximum(0, 1 - np.abs(line.round(9) - pixels)) for line in (rows, columns))
    return trimmed(down @ across.T / len(rows))


def trimmed(psf: np.ndarray) -> np.ndarray:
    """A kernel without its frame of zeros, which would only widen margins. The centre stays put."""
    while psf.shape[0] > 2 and not psf[[0, -1]].any():
        psf = psf[1:-1]
    while psf.shape[1] > 2 and not psf[:, [0, -1]].any():
        psf = psf[:, 1:-1]
    return psf


def checked(psf: Any) -> np.ndarray:
    """A user's kernel as floats. Refuses one that is no blur, or is too large."""
    psf = np.asarray(psf)
    if psf.ndim != 2 or psf.dtype.kind not in "buif" or not np.isfinite(psf).all():
        raise InputError("A blur kernel is a two-dimensional array of finite numbers.")
    psf = psf.astype(float)
    if not psf.sum() > 1e-3 * np.abs(psf).sum():
        raise InputError("A blur kernel's values must add up to more than zero.")
    if max(shape := trimmed(psf).shape) > MAX_SIDE:
        raise InputError(
            f"The blur kernel is {shape[1]}×{shape[0]} pixels; the limit is {MAX_SIDE}×{MAX_SIDE}."
        )
    return psf
