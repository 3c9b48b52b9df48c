"""A dictionary as the Kronecker product of its factors, which is never formed.

A factor is (atoms, length). There is one for an unstructured dictionary, and one for each axis of
a separable one. Signals are (pixel, signal) and codes are (signal, atom): that way every factor
costs one large matrix product, which also brings the next axis to the front.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

Factors = Sequence[np.ndarray]


def count_of(factors: Factors) -> int:
    """How many atoms the whole dictionary has."""
    return math.prod(map(len, factors))


def analyse(factors: Factors, signals: np.ndarray) -> np.ndarray:
    """The inner products of signals with every atom: Dᵀs."""
    count = signals.shape[-1]
    for factor in factors:
        signals = signals.reshape(factor.shape[1], -1).T @ factor.T
    return signals.reshape(count, -1)


def synthesise(factors: Factors, codes: np.ndarray) -> np.ndarray:
    """The signals that codes add up to: Dx."""
    count = len(codes)
    for factor in reversed(factors):
        codes = factor.T @ codes.reshape(-1, len(factor)).T
    return codes.reshape(-1, count)


def atoms_at(factors: Factors, indices: np.ndarray) -> np.ndarray:
    """Forms the atoms at these `indices` only, one to a row."""
    places = np.unravel_index(indices, [len(factor) for factor in factors])
    rows = [factor[place] for factor, place in zip(factors, places, strict=True)]
    return reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(indices), -1), rows)


def overcomplete_dct(size: int, count: int) -> np.ndarray:
    """Cosines of `count` frequencies; all but the constant one have mean zero."""
    rows = np.cos(np.pi * np.outer(np.arange(count), np.arange(size) + 0.5) / count)
    rows[1:] -= rows[1:].mean(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
