"""Halving, doubling and smooth filling, over the last two axes of NumPy arrays or tensors."""

from typing import Any

Array = Any  # only slicing and arithmetic are used, so that training shares this code


def halve(x: Array) -> Array:
    """The mean of each 2×2 block; both sides must be even."""
    rows = x[..., ::2, :] + x[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) * 0.25


def double(x: Array, xp: Any) -> Array:
    """Bilinear interpolation to twice the size; `xp` is numpy or torch."""
    for _ in range(2):
        above = xp.concatenate([x[..., :1, :], x[..., :-1, :]], axis=-2)
        below = xp.concatenate([x[..., 1:, :], x[..., -1:, :]], axis=-2)
        pairs = xp.stack([0.75 * x + 0.25 * above, 0.75 * x + 0.25 * below], axis=-2)
        x = pairs.reshape(*x.shape[:-2], -1, x.shape[-1]).swapaxes(-1, -2)
    return x


def box_mean(x: Array, xp: Any) -> Array:
    """The mean of the 5×5 pixels around each; past the frame, the last line is repeated."""
    for _ in range(2):
        first, last, count = x[..., :1, :], x[..., -1:, :], x.shape[-2]
        padded = xp.concatenate([first, first, x, last, last], axis=-2)
        x = sum(padded[..., shift : shift + count, :] for shift in range(5))
        x = x.swapaxes(-1, -2) * 0.2
    return x


def fill(sums: Array, weights: Array, coarsest: Array, xp: Any) -> Array:
    """A smooth picture from known pixels, given as `sums` = weights · values.

    Each level keeps its own mean where it has enough known pixels, and takes the coarser
    level's elsewhere, down to the size of `coarsest`, which has no holes.
    """
    if weights.shape[-1] == coarsest.shape[-1]:
        return coarsest
    smooth = double(fill(halve(sums) * 4, halve(weights) * 4, coarsest, xp), xp)
    return (sums + smooth * (1 - weights).clip(0, None)) / weights.clip(1, None)
