"""Point-spread functions. Each sums to one, and has its centre at shape // 2."""

import math
from typing import Any

import numpy as np

from ..core.errors import InputError

MAX_SIDE = 255
SMALLEST_CROP = 9  # of a bead; a smaller kernel has no rim to speak of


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


def shake(rng: np.random.Generator, reach: float) -> np.ndarray:
    """The wandering path of a hand-held camera."""
    from scipy.ndimage import gaussian_filter, gaussian_filter1d

    speeds = gaussian_filter1d(rng.standard_normal((2, 1000)), rng.uniform(20, 150))
    path = speeds.cumsum(axis=1)
    path -= path.mean(axis=1, keepdims=True)
    psf = along(*path * (reach / np.abs(path).max()))
    return gaussian_filter(np.pad(psf, 2), rng.uniform(0, 0.7))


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


def centred(psf: np.ndarray, room: int = 0) -> np.ndarray:
    """A kernel moved by whole pixels to where its centroid is its centre, with `room` around it."""
    places = np.argwhere(psf)
    weights = psf[*places.T]
    places -= np.rint(weights @ places / weights.sum()).astype(int)
    reaches = abs(places).max(axis=0) + room
    moved = np.zeros(2 * reaches + 1, psf.dtype)
    moved[*(places + reaches).T] = weights
    return moved


def centroid(psf: np.ndarray) -> np.ndarray:
    """Along each axis, from the kernel's centre."""
    return np.tensordot(np.indices(psf.shape), psf, psf.ndim) / psf.sum() - np.array(psf.shape) // 2


def balanced(psf: np.ndarray) -> np.ndarray:
    """A kernel whose centroid is exactly its centre, so that it moves no picture."""
    from scipy.ndimage import shift

    roomy = centred(psf, 1)
    moved = shift(roomy, -centroid(roomy).round(3), mode="grid-constant")
    moved *= moved > 1e-4 * moved.max()
    return centred(moved / moved.sum())


def _without_ground(psf: np.ndarray) -> np.ndarray | None:
    """The light of a photographed bead; None unless the array's rim is an even offset or noise."""
    from scipy.ndimage import binary_dilation, binary_propagation, uniform_filter

    rim = psf[np.pad(np.zeros([side - 2 for side in psf.shape], bool), 1, constant_values=True)]
    ground = np.median(rim)
    noise, height = 1.5 * np.median(abs(rim - ground)), psf.max() - ground
    # A kernel that was only cut off still falls towards its corners, and noise does not.
    is_even = noise <= 2 * np.median(abs(np.diff(psf[0], 2))) + 1e-3 * ground
    is_plain = np.quantile(rim, 0.9) < ground + 0.1 * height
    if not (is_even and is_plain and abs(ground) + noise > 1e-4 * height):
        return None
    smooth = uniform_filter(psf - ground, 3)
    is_lit = smooth > max(3 * noise / 3 ** (psf.ndim / 2), 1e-4 * height)
    bead = binary_propagation(smooth == smooth.max(), mask=is_lit)
    return ((psf - ground) * binary_dilation(bead)).clip(0)


def checked(psf: Any, dimensions: tuple[int, ...] = (2,)) -> np.ndarray:
    """A user's kernel as floats. Refuses one that is no blur, or is too large.

    Its centre is shape // 2, unless it is plainly elsewhere: in the corner, as Fourier transforms
    have it; between two pixels; or wherever a bead lay in its crop.
    """
    psf = np.asarray(psf)
    if psf.ndim not in dimensions or psf.dtype.kind not in "buif" or not np.isfinite(psf).all():
        raise InputError("A blur kernel is a picture or a Z stack of finite numbers.")
    psf = psf.astype(float)
    if not psf.sum() > 1e-3 * np.abs(psf).sum():
        raise InputError("A blur kernel's values must add up to more than zero.")
    if _extent(turned := np.fft.fftshift(psf)) < _extent(psf) / 2:
        psf = turned
    if min(psf.shape) >= SMALLEST_CROP and (bead := _without_ground(psf)) is not None:
        psf = balanced(bead)
    elif not all(side % 2 for side in psf.shape) and np.allclose(psf, np.flip(psf), 0.01):
        psf = balanced(psf)
    if max(shape := trimmed(psf).shape) > MAX_SIDE:
        raise InputError(
            f"The blur kernel is {shape[-1]}×{shape[-2]} pixels; the limit is {MAX_SIDE}×{MAX_SIDE}."
        )
    return psf


def _extent(psf: np.ndarray) -> float:
    """The variance of where the brighter part of a kernel lies."""
    light = (psf - np.median(psf) - 0.1 * np.ptp(psf)).clip(0).ravel() + 1e-30
    places = np.indices(psf.shape).reshape(psf.ndim, -1)
    return float(np.sum(np.average((places.T - places @ light / light.sum()) ** 2, 0, light)))
