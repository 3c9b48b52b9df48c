"""Resizing and smoothing maps of (count, height, width), which are mirrored at their edges."""

import numpy as np

from .vectors import inlined, kernel


@inlined
def _mirrored(place: int, length: int) -> int:
    while not 0 <= place < length:
        place = -1 - place if place < 0 else 2 * length - 1 - place
    return place


@kernel
def pool(maps: np.ndarray, out: np.ndarray) -> None:
    """Fills `out` with the means of 2×2 values."""
    count, height, width = maps.shape
    for index in range(count):
        for row in range(out.shape[1]):
            upper, lower = maps[index, 2 * row], maps[index, min(2 * row + 1, height - 1)]
            for x in range(width // 2):
                total = upper[2 * x] + lower[2 * x] + (upper[2 * x + 1] + lower[2 * x + 1])
                out[index, row, x] = np.float32(0.25) * total
            if width % 2:
                out[index, row, -1] = np.float32(0.5) * (upper[-1] + lower[-1])


@kernel
def smooth(maps: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    """Adds to `out` the maps, filtered along both axes."""
    (count, height, width), reach = maps.shape, len(taps) // 2
    line = np.empty(width + 2 * reach, np.float32)
    for index in range(count):
        for row in range(height):
            line[:] = 0
            for tap in range(len(taps)):
                source = _mirrored(row + tap - reach, height)
                for x in range(width):
                    line[np.uintp(x + reach)] += taps[tap] * maps[index, source, x]
            for x in range(reach):
                line[x] = line[reach + _mirrored(x - reach, width)]
                line[reach + width + x] = line[reach + _mirrored(width + x, width)]
            for tap in range(len(taps)):
                for x in range(width):
                    out[index, row, x] += taps[tap] * line[np.uintp(x + tap)]


@kernel
def enlarge(maps: np.ndarray, out: np.ndarray, factor: int) -> None:
    """Fills `out` by bilinear interpolation between the centres of cells of that side."""
    count, height, width = maps.shape
    line = np.empty(width + 2, np.float32)
    for index in range(count):
        for row in range(out.shape[1]):
            above, down = divmod(2 * row + 1 + factor, 2 * factor)
            upper, lower = maps[index, max(above - 1, 0)], maps[index, min(above, height - 1)]
            for x in range(width):
                line[x + 1] = upper[x] + np.float32(down / (2 * factor)) * (lower[x] - upper[x])
            line[0], line[-1] = line[1], line[-2]
            for phase in range(factor):
                left, rest = divmod(2 * phase + 1 + factor, 2 * factor)
                across = np.float32(rest / (2 * factor))
                for x in range((out.shape[2] - phase + factor - 1) // factor):
                    first, second = line[x + left], line[x + left + 1]
                    out[index, row, x * factor + phase] = first + across * (second - first)
