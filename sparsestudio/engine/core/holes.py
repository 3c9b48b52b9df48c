"""A smooth start for pixels that are not known, consistent from one tile to the next."""

import numpy as np

from .image import Plane, Window
from .pyramid import fill

COARSE = 8  # the whole image is solved at this reduction; finer levels are solved in each tile


def _padded(array: np.ndarray, multiple: int) -> np.ndarray:
    widths = [(0, -side % multiple) for side in array.shape[-2:]]
    return np.pad(array.astype(np.float32), [(0, 0)] * (array.ndim - 2) + widths)


def _block_sums(array: np.ndarray, side: int) -> np.ndarray:
    array = _padded(array, side)
    rows = array.reshape(*array.shape[:-2], -1, side, array.shape[-1]).sum(axis=-2)
    return rows.reshape(*rows.shape[:-1], -1, side).sum(axis=-1)


def coarse_solve(plane: Plane) -> np.ndarray:
    """The plane at 1/COARSE of its size with every hole filled, read a strip at a time."""
    height, width = plane.shape
    rows = COARSE * max(1, 2**16 // width)
    strips = [(slice(top, top + rows), slice(None)) for top in range(0, height, rows)]
    sums = np.concatenate([_block_sums(plane.read(strip), COARSE) for strip in strips], axis=-2)
    counts = np.concatenate([_block_sums(plane.known(strip), COARSE) for strip in strips], axis=-2)
    return _solved(sums, counts)


def smoothly_filled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(channels, height, width), filled as far as the share of a pixel that is `known` is below 1."""
    return _solved(values * known, known)


def has_wide_gap(known: np.ndarray) -> bool:
    """Whether a window has a hole so wide that its smooth fill must come from the whole image."""
    return not _block_sums(known, 4 * COARSE).all()


def _solved(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    side = 1 << min(counts.shape).bit_length()
    mean = sums.sum(axis=(1, 2), keepdims=True) / max(counts.sum(), 1)
    top_counts = _block_sums(counts, side)
    top = np.where(top_counts > 0, _block_sums(sums, side) / np.maximum(top_counts, 1), mean)
    solved = fill(_padded(sums, side), _padded(counts, side), top.astype(np.float32), np)
    return solved[:, : counts.shape[0], : counts.shape[1]]


def read_filled(plane: Plane, window: Window) -> np.ndarray:
    """Reads a window of a plane as `Plane.read` does, and fills what is not known smoothly."""
    if plane.known(window).all():
        return plane.read(window)
    rows, columns = (slice(part.start // COARSE, -(-part.stop // COARSE)) for part in window)
    top, left = rows.start * COARSE, columns.start * COARSE
    aligned = (slice(top, rows.stop * COARSE), slice(left, columns.stop * COARSE))
    filled = fill(
        _padded(plane.read(aligned), COARSE),
        _padded(plane.known(aligned), COARSE),
        plane.measured(coarse_solve)[:, rows, columns],
        np,
    )
    down, across = window
    return filled[:, down.start - top : down.stop - top, across.start - left : across.stop - left]
