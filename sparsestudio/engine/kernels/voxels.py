"""A layer of a convolutional network on a volume."""

import numpy as np

from .algebra import ROWS, product
from .vectors import LANES, light_kernel, maximum, round_up, spaced, store


@light_kernel
def _convolve(
    weights: np.ndarray, source: np.ndarray, offsets: np.ndarray, least: float, target: np.ndarray
) -> None:
    length = target.shape[1]
    for start in range(0, length, LANES):
        for row in range(0, len(weights), ROWS):
            sums = product(weights, row, source, offsets, start)
            for i in range(ROWS):
                store(target, (row + i) * length + start, maximum(sums[i], least))


def convolve(volume: np.ndarray, weights: np.ndarray, is_rectified: bool) -> np.ndarray:
    """Correlates (inputs, Z, Y, X) with (outputs, inputs, n, n, n), where zeros lie around it."""
    (outputs, inputs, side), shape = weights.shape[:3], volume.shape[1:]
    padded = [length + side - 1 for length in shape]
    size, strides = int(np.prod(padded)), [padded[1] * padded[2], padded[2], 1]
    source = np.zeros((inputs, spaced(size + 2 * LANES + side * padded[2])), np.float32)
    inner = (slice(side // 2, side // 2 + length) for length in shape)
    source[:, :size].reshape(inputs, *padded)[:, *inner] = volume
    taps = strides @ np.indices((side,) * 3).reshape(3, -1)
    offsets = (np.arange(inputs)[:, None] * source.shape[1] + taps).ravel()
    matrix = np.zeros((round_up(outputs, ROWS), offsets.size), np.float32)
    matrix[:outputs] = weights.reshape(outputs, -1)
    length = shape[0] * strides[0]
    target = np.empty((len(matrix), round_up(length)), np.float32)
    _convolve(matrix, source, offsets, 0.0 if is_rectified else -np.inf, target)
    return target[:outputs, :length].reshape(outputs, shape[0], *padded[1:])[
        ..., : shape[1], : shape[2]
    ]
