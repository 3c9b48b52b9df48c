"""An even sample of a plane's blocks, on which everything about its noise is measured."""

import numpy as np

from ..core.image import Plane
from .noise import BLOCK


def sample_lines(shape: tuple[int, ...], side: int, count: int, grid: int = 1) -> list[np.ndarray]:
    """The rows and the columns of about `count` evenly spread blocks, which begin on that grid."""
    spacing = max(side, np.sqrt(shape[0] * shape[1] / count))
    firsts = (np.linspace(0, n - side, int(np.ceil(n / spacing))).astype(int) for n in shape)
    return [((first // grid * grid)[:, None] + np.arange(side)).ravel() for first in firsts]


def as_blocks(values: np.ndarray, side: int) -> np.ndarray:
    """From (..., rows, columns) on sampled lines to (block, ..., side, side)."""
    cells = values.reshape(*values.shape[:-2], -1, side, values.shape[-1] // side, side)
    return np.moveaxis(cells, (-4, -2), (0, 1)).reshape(-1, *values.shape[:-2], side, side)


def finest_detail(blocks: np.ndarray) -> np.ndarray:
    """The second difference along both axes, which leaves white noise as strong as it is."""
    return np.diff(np.diff(blocks, 2, axis=-2), 2, axis=-1) / 6


def lively_blocks(
    plane: Plane, count: int = 1024, corner: tuple[int, int] | None = None
) -> np.ndarray:
    """About `count` blocks as (block, channel, row, column), less those that have holes or are
    exactly flat: padding and clipping say nothing about the noise. With a `corner`, they begin a
    multiple of 8 pixels from there.
    """
    if min(plane.shape) < BLOCK:
        return np.empty((0, plane.channels, BLOCK, BLOCK), np.float32)
    top, left = corner or (0, 0)
    for tried in (count, 16 * count):  # a small subject on an empty ground needs a closer look
        lines = sample_lines(
            (plane.shape[0] - top, plane.shape[1] - left), BLOCK, tried, 8 if corner else 1
        )
        window = np.ix_(lines[0] + top, lines[1] + left)
        blocks, known = as_blocks(plane.read(window), BLOCK), as_blocks(plane.known(window), BLOCK)
        blocks = blocks[known.all(axis=(1, 2)) & (np.ptp(blocks[:, 0], axis=(1, 2)) > 0)]
        if len(blocks) >= count // 8 or plane.shape[0] * plane.shape[1] <= count * BLOCK**2:
            break
    return blocks[:: 1 if tried == count else len(blocks) // count + 1].clip(-20, 20)
