"""Maps with one value for each square cell of a picture, over the last two axes of float32 arrays."""

from functools import cache

import numpy as np

from ..kernels.cells import enlarge, pool, smooth


def padded(values: np.ndarray, multiple: int) -> np.ndarray:
    """Mirrored at the bottom and the right, up to sides that are a multiple of something."""
    widths = [(0, -side % multiple) for side in values.shape[-2:]]
    if widths == [(0, 0), (0, 0)]:
        return values
    return np.pad(values, [(0, 0)] * (values.ndim - 2) + widths, "symmetric")


def halved(values: np.ndarray, times: int = 1) -> np.ndarray:
    """The means of cells whose side is 2 to that power."""
    for _ in range(times):
        *outer, height, width = values.shape
        maps, values = _as_maps(values), np.empty((*outer, -(-height // 2), -(-width // 2)), "f4")
        pool(maps, _as_maps(values))
    return values


def pyramid(values: np.ndarray, levels: int) -> list[np.ndarray]:
    """The values, and their halvings."""
    return [values, *pyramid(halved(values), levels - 1)] if levels > 1 else [values]


def interpolated(cells: np.ndarray, side: int, shape: tuple[int, ...]) -> np.ndarray:
    """Smoothly back to the height and width from which cells of that side were made."""
    out = np.empty((*cells.shape[:-2], *shape[-2:]), np.float32)
    enlarge(_as_maps(cells), _as_maps(out), side)
    return out


def repeated(cells: np.ndarray, side: int) -> np.ndarray:
    """Each value, over the whole of its cell."""
    return cells.repeat(side, axis=-1).repeat(side, axis=-2)


@cache
def gaussian(deviation: float) -> np.ndarray:
    """The taps of a filter."""
    reach = round(2.2 * deviation)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return (taps / taps.sum()).astype(np.float32)


def smoothed(values: np.ndarray, deviation: float) -> np.ndarray:
    """Filtered by a Gaussian."""
    out = np.zeros(values.shape, np.float32)
    smooth(_as_maps(values), gaussian(deviation), _as_maps(out))
    return out


def _as_maps(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32).reshape(-1, *values.shape[-2:])
