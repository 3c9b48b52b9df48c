"""Signals that are not pictures: the rows of a matrix."""

from typing import Any

import numpy as np

from .errors import InputError

MAX_LENGTH, MAX_ENTRIES = 2048, 2**27
STRIP = 8  # no picture is taken to be so many times longer than it is wide
UNRELATED = 0.1  # the correlation of neighbours, below which they show no picture


def real_array(values: Any, what: str) -> np.ndarray:
    """Any table of finite real numbers as an array. `what` names it in a refusal."""
    if np.ma.is_masked(values):
        raise InputError(f"{what} hold masked values.")
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except ValueError:
        raise InputError(f"{what} must all have one length.") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"{what} must be real numbers, not {array.dtype}.")
    if array.size and not np.isfinite([array.min(), array.max()]).all():
        row = np.argwhere(~np.isfinite(np.atleast_2d(array)))[0, 0]
        raise InputError(f"{what} hold NaN or infinity, first in number {row + 1}.")
    return array


class Signals:
    """Things to learn from, as (count, length). Square patches may be (count, side, side).

    `truth` holds the atoms that planted signals were made from.
    """

    def __init__(self, values: Any, name: str = "array", truth: np.ndarray | None = None) -> None:
        if np.prod(getattr(values, "shape", ()), dtype=float) > MAX_ENTRIES:
            raise InputError(f"Signals may have {MAX_ENTRIES} entries in all; take a part of them.")
        values = real_array(values, "The signals")
        if values.ndim not in (2, 3) or not values.size:
            raise InputError(f"Signals are (count, length), not of shape {values.shape}.")
        are_patches = values.ndim == 3 and 1 < values.shape[1] == values.shape[2] <= 32
        self.values = values if are_patches else values.reshape(len(values), -1)
        self.name, self.truth = name, truth
        self.remark, self.lie_in = "", "rows"  # how they were read
        if not 2 <= self.values[0].size <= MAX_LENGTH:
            raise InputError(
                f"A signal has 2 to {MAX_LENGTH} values, not {self.values[0].size}. "
                "Each row is taken for one signal."
            )

    def __str__(self) -> str:
        count, *shape = self.values.shape
        return f"{count} " + (
            f"signals of length {shape[0]}"
            if len(shape) == 1
            else "patches of {}×{}".format(*shape)
        )


def looks_like_signals(array: np.ndarray) -> bool:
    """Whether an array is a matrix rather than a picture: a strip, or with unrelated neighbours."""
    if array.ndim != 2 or array.dtype.kind not in "uif" or min(array.shape) < 2:
        return False
    if max(array.shape) >= STRIP * min(array.shape):
        return True
    if array.dtype.kind == "u":  # what cameras give, however noisy it is
        return False
    part = np.nan_to_num(array[:: len(array) // 256 + 1].astype(float), posinf=0, neginf=0)
    down = np.nan_to_num(array[:, :: array.shape[1] // 256 + 1].astype(float), posinf=0, neginf=0)
    return _are_unrelated(part) or _are_unrelated(down.T)


def _are_unrelated(lines: np.ndarray) -> bool:
    """Whether the values of a line say nothing about their neighbours."""
    low, high = np.quantile(lines, [0.01, 0.99])
    lines = lines.clip(low, high) if low < high else lines  # a few hot pixels are not to decide
    lines = lines / (np.abs(lines).max() or 1)
    lines -= lines.mean(axis=1, keepdims=True)
    return bool(abs(np.sum(lines[:, 1:] * lines[:, :-1])) < UNRELATED * np.sum(lines**2) - 1e-12)
