"""Filtering four neighbouring rows with fewer products, after Toom and Cook.

A filter of r taps needs 4r products for four results. Taken as polynomials, both it and the
signal are fixed by their values at r + 3 points, where one product each is enough:

    results = values(4)ᵀ [(values(r) filter) ⊙ (values(r + 3)⁻ᵀ signal)]
"""

from functools import cache

import numpy as np

from .algebra import ROWS


def point_count(taps: int) -> int:
    """At how many points a filter with that many taps is multiplied."""
    return taps + ROWS - 1


@cache
def values(terms: int, points: int) -> np.ndarray:
    """The matrix from a polynomial's coefficients to its values. The points are evenly spread
    directions, not numbers, which keeps rounding errors from growing more than three- or fourfold.
    """
    angles, powers = np.pi * np.arange(points)[:, None] / points, np.arange(terms)
    return np.cos(angles) ** powers[::-1] * np.sin(angles) ** powers


@cache
def signals_to_points(points: int) -> np.ndarray:
    """The matrix that takes as many pixels of a signal to the points."""
    return np.linalg.inv(values(points, points)).T.astype(np.float32, order="C")


def filters_at_points(filters: np.ndarray, stride: int) -> np.ndarray:
    """From (atom, channel, height, width) to (point, atom, line). A line is one of the signals down
    the picture that a filter sees: a column, a channel, and a row modulo the stride.
    """
    atoms, channels, height, width = filters.shape
    taps = height // stride
    lines = filters.reshape(atoms, channels, taps, stride, width).transpose(2, 0, 4, 1, 3)
    return np.tensordot(values(taps, point_count(taps)), lines.reshape(taps, atoms, -1), 1)
