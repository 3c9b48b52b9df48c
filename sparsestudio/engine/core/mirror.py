"""Padding by reflection on the last two axes, with its true adjoint."""

from typing import Any

import numpy as np


def _twins(side: int, width: int) -> list[tuple[int, int]]:
    """The (outer, inner) pairs of lines that hold the same pixels, along one padded axis."""
    sources = np.pad(np.arange(width, width + side), width, "symmetric").tolist()
    return [(line, source) for line, source in enumerate(sources) if line != source]


class Mirror:
    """Pads pictures of one `shape` by `widths` rows and columns, reflected at the border."""

    def __init__(self, shape: tuple[int, ...], widths: tuple[int, int]) -> None:
        axes = list(zip(shape, widths, strict=True))
        self.inner: Any = (..., *(slice(width, width + side) for side, width in axes))
        self.padded_shape = tuple(side + 2 * width for side, width in axes)
        self.rows, self.columns = (_twins(side, width) for side, width in axes)

    def apply(self, image: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Writes the padded picture into `out`, which has `padded_shape`, and returns it."""
        out[self.inner] = image
        for line, source in self.columns:
            out[..., line] = out[..., source]
        for line, source in self.rows:
            out[..., line, :] = out[..., source, :]
        return out

    def adjoint(self, padded: np.ndarray) -> np.ndarray:
        """Folds the border back, in place, and returns a view of the inside."""
        for line, source in self.rows:
            padded[..., source, :] += padded[..., line, :]
        for line, source in self.columns:
            padded[..., source] += padded[..., line]
        return padded[self.inner]
