"""Hot and dead pixels: single values that their neighbours know nothing of.

Optics spread every real point a little, so a star lifts the pixels beside it, and a line goes on
through two of them. Arrays here are (..., channel, height, width), as `Plane.read` gives them.
"""

import numpy as np

from ..core.image import OPPONENT, Window
from .noise import BLOCK

AROUND = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (1, -1), (-1, 1)])
PLAIN, LIKELY = 6.0, 1.6  # how far an outlier stands out, in spreads of its neighbours
MOST_CROWDED = 2.5  # the variance of their count in a block, over its mean; chance gives 1
LEAST_HEIGHT = 0.08  # as a share of the range
COMMON = 1.5e-4  # with this share of plain outliers, the likely ones are taken too


def _found(
    values: np.ndarray, sigma: np.ndarray | float, spreads: float, stuck: float = np.nan
) -> tuple[Window, np.ndarray, np.ndarray]:
    """Among grey or R, G and B: the places of outliers, what their neighbours suggest instead, and
    whether those are exactly even. A pixel at the `stuck` value need only stand out at all.
    """
    padded = np.pad(values, [(0, 0)] * (values.ndim - 2) + [(1, 1), (1, 1)], "reflect")
    cross = (
        padded[..., :-2, 1:-1]
        + padded[..., 2:, 1:-1]
        + padded[..., 1:-1, :-2]
        + padded[..., 1:-1, 2:]
    )
    least = np.broadcast_to(np.maximum(4 * sigma, LEAST_HEIGHT), values.shape)
    *outer, rows, columns = places = np.nonzero(np.abs(values - cross / 4) > least)
    around = padded[*outer, rows + 1 + AROUND[:, :1], columns + 1 + AROUND[:, 1:]]
    own, ordered, least = values[places], np.sort(around, axis=0), least[places]
    # It may have one twin among its neighbours. A stuck one may have two, unless they make a line.
    is_twin = abs(around - stuck) < 1e-3
    is_stuck = (abs(own - stuck) < 1e-3) & ~(is_twin[::2] & is_twin[1::2]).any(axis=0)
    low, high = np.where(is_stuck, ordered[[2, -3]], ordered[[1, -2]])
    gap = np.maximum(own - high, low - own)

    # How far the four nearest are drawn towards it, beyond the corners.
    height = own - np.median(around[4:], axis=0)
    lift = (np.median(around[:4], axis=0) - np.median(around[4:], axis=0)) * np.sign(height)
    stands_out = (gap > np.maximum(spreads * (high - low), least)) & (
        lift < 0.1 * abs(height) + least / 4
    )
    is_outlier = stands_out | (is_stuck & (gap > least / 2))
    around = around.clip(low, high)
    guess = (around[:4].sum(axis=0) / 2 - around[4:].sum(axis=0) / 4).clip(low, high)
    return tuple(each[is_outlier] for each in places), guess[is_outlier], (high == low)[is_outlier]


def _mixed(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The matrix applied to each pixel's colours; grey stays as it is."""
    if values.shape[-3] == 1:
        return values
    *outer, height, width = values.shape
    return (matrix.astype("f4") @ values.reshape(*outer, height * width)).reshape(values.shape)


def _in_rgb(values: np.ndarray) -> np.ndarray:
    return _mixed(3 * OPPONENT.T, values)


def outlier_share(blocks: np.ndarray, sigma: np.ndarray | float) -> float:
    """The share of pixels that are outliers, or 0 if plain ones are rare."""
    if not blocks.size:
        return 0.0
    inner = np.pad(np.ones(np.subtract(blocks.shape[-2:], 2), bool), 1)
    blocks = _in_rgb(blocks)
    found = [_found(blocks, 1.5 * sigma, spreads) for spreads in (PLAIN, LIKELY)]
    # On an exactly even ground, it may be a dot in a drawing, or a lone photon.
    plain, likely = (np.sum(inner[places[-2:]] & ~is_even) for places, _, is_even in found)
    # Glints, fine texture and the tail of the noise give many likely ones for each that is plain.
    is_common = plain >= max(COMMON * blocks.size, 0.3 * likely, 3)
    # A sensor's faults lie anywhere; the dots of text and dithering crowd into some blocks.
    counts = np.bincount(found[1][0][0], minlength=len(blocks))
    is_scattered = counts.var() < MOST_CROWDED * counts.mean()
    return float(counts.sum() / blocks.size) if is_common and is_scattered else 0.0


def without_outliers(values: np.ndarray, sigma: np.ndarray | float, are_common: bool) -> np.ndarray:
    """The values with each outlier replaced. `sigma` is the noise in one pixel's grey, R, G or B."""
    if min(values.shape[-2:]) < 3:
        return values
    mended = (given := _in_rgb(values)).copy()
    places, guesses, is_even = _found(mended, sigma, PLAIN if are_common else 2 * PLAIN)
    levels, counts = np.unique(mended[places].round(3), return_counts=True)
    # Where they are rare, one within the picture's range may as well be a full stop or a glint.
    is_sure = are_common | (~is_even & (abs(mended[places] - 0.5) > 0.6))
    mended[places] = np.where(is_sure, guesses, mended[places])
    stuck = levels[counts.argmax()] if counts.max(initial=0) > 2 + 0.3 * counts.sum() else np.nan
    for _ in range(3 * are_common):  # some hide others
        places, guesses, is_even = _found(mended, sigma, LIKELY, stuck)
        mended[places] = guesses
    return values + _mixed(OPPONENT, mended - given)


def rough_sigma(blocks: np.ndarray) -> np.ndarray:
    """For each block and channel: its noise, from steps between pixels that outliers do not sway."""
    steps = np.sort(
        np.abs(np.diff(_in_rgb(blocks))).reshape(*blocks.shape[:2], 1, BLOCK * (BLOCK - 1))
    )
    return steps[..., int(0.75 * steps.shape[-1]), None] / 1.63
