"""Padding by reflection on the last two axes, with its true adjoint."""

from typing import Any

import numpy as np


class Mirror:
    def __init__(self, shape: tuple[int, ...], widths: tuple[int, int]) -> None:
        self.inner: Any = (
            ...,
            *(slice(w, w + side) for side, w in zip(shape, widths, strict=True)),
        )
        self.padded_shape = tuple(side + 2 * w for side, w in zip(shape, widths, strict=True))
        # For each axis, the (outer, inner) pairs of lines that hold the same pixels.
        self.rows, self.columns = (
            [(line, source) for line, source in enumerate(sources) if line != source]
            for sources in (
                np.pad(np.arange(w, w + side), w, "symmetric").tolist()
                for side, w in zip(shape, widths, strict=True)
            )
        )

    def apply(self, image: np.ndarray, out: np.ndarray) -> np.ndarray:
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
