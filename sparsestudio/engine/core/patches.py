"""Training patches, and the cosine basis of the space that they live in."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .errors import InputError
from .image import Image, Plane

FLAT = 0.004  # a patch is flat below this deviation, as a share of its image's range
WILD = 1e4  # times the range: a pixel beyond it would outweigh all others, or overflow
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
    images: Sequence[Image | Plane],
    size: int,
    count: int,
    rng: np.random.Generator,
    slices: int = 1,
    unit_length: bool = True,
    in_colour: bool = False,
) -> np.ndarray:
    """Up to `count` random patches of the images' brightness without their means, one to a row.

    Flat patches are passed over, because scaling them up would teach the model rounding noise.
    `in_colour`, a row holds (size, size, RGB), and each channel loses its own mean.
    """
    shape = (size, size, 3) if in_colour else (slices, size, size)
    volumes = _colours(images) if in_colour else [v for i in images for v in _volumes(i, slices)]
    large_enough = [tamed(each) for each in volumes if np.greater_equal(each.shape, shape).all()]
    windows = [sliding_window_view(volume, shape) for volume in large_enough]
    if not windows:
        kind = "an image" if slices == 1 else f"a stack of {slices} or more slices, each"
        raise InputError(f"Training needs {kind} of at least {size}×{size} pixels.")
    areas = np.array([np.prod(window.shape[:3]) for window in windows], int)
    found: list[np.ndarray] = []
    for _ in range(DRAWS):
        missing = count - sum(map(len, found))
        if missing <= 0:
            break
        shares = rng.multinomial(missing * 5 // 4 + 100, areas / areas.sum())
        if areas.sum() <= count:  # take each once
            shares = areas
        for window, area, share in zip(windows, areas, shares, strict=True):
            places = np.arange(area) if shares is areas else rng.integers(area, size=share)
            corners = np.unravel_index(places, window.shape[:3])
            patches = window[corners]
            patches -= patches.mean(axis=(1, 2) if in_colour else (1, 2, 3), keepdims=True)
            patches = patches.reshape(share, np.prod(shape))
            lengths = np.linalg.norm(patches, axis=1, keepdims=True)
            lively = lengths[:, 0] > FLAT * size  # also False for a patch that holds NaN
            found.append(patches[lively] / (lengths[lively] if unit_length else 1))
        if shares is areas:
            break
    patches = np.concatenate(found)
    if len(patches) == 0:
        raise InputError("The training images are flat, so there is nothing to learn from them.")
    return patches[rng.permutation(len(patches))[:count]]


def tamed(values: np.ndarray) -> np.ndarray:
    """Marks as missing, in place, the values that lie wildly outside their range of about 1."""
    values[np.abs(values) > WILD] = np.nan
    return values


def _colours(images: Sequence[Image | Plane]) -> list[np.ndarray]:
    """The planes that are in colour, with a range of about 1, and NaN where they are not known."""
    planes = [p for each in images for p in ([each] if isinstance(each, Plane) else each.planes)]
    if not (planes := [plane for plane in planes if plane.channels == 3]):
        raise InputError("Colour atoms need pictures in colour, and these are grey.")
    scaled = ((p.colours - p.levels[0]) / p.levels[1] for p in planes)
    return [
        tamed(np.where(plane.known()[..., None], rgb, np.nan)).astype(np.float32)
        for plane, rgb in zip(planes, scaled, strict=True)
    ]


def _volumes(image: Image | Plane, slices: int) -> list[np.ndarray]:
    """As (slices, height, width); the slices of a stack share one range."""
    if isinstance(image, Plane):
        return [image.brightness()[None]]
    if slices == 1:
        return [plane.brightness()[None] for plane in image.planes]
    stacks = dict.fromkeys(tuple(image.stack_through(index)) for index in range(len(image.planes)))
    return [
        np.array([image.planes[i].brightness(image.planes[stack[0]].levels) for i in stack])
        for stack in stacks
    ]
