"""Orthogonal least squares: a pursuit whose every atom is the one that lowers the error most.

OMP takes the atom that is most like the residual. This also counts how much of an atom is new,
and so needs fewer of them. It is also called order-recursive matching pursuit.
"""

import numpy as np

from .algebra import ROWS, product
from .vectors import (
    LANES,
    aligned_zeros,
    broadcast,
    compiler,
    inlined,
    load,
    maximum,
    round_up,
    store,
    where_less,
)

DEPENDENT = 1e-4  # an atom with less than this share of new energy is never taken
ROUNDING = 1e-6  # the share of a signal's energy that float32 cannot tell from none


@inlined
def _best(left: np.ndarray, start: int, novelties: np.ndarray, lanes: np.ndarray) -> tuple:
    """The atom that would explain most, and the energy that it would."""
    gains = places = broadcast(0.0)
    for at in range(0, len(novelties), LANES):
        share, novelty = load(left, start + at), load(novelties, at)
        gain = where_less(novelty, DEPENDENT, 0.0, share * share / maximum(novelty, DEPENDENT))
        places, gains = where_less(gains, gain, at, places), maximum(gain, gains)
    store(lanes, 0, gains)
    store(lanes, LANES, places)
    # The bits of positive floats sort as they do, so one maximum finds a gain and its lane.
    bits, key = lanes.view(np.int32), np.int64(0)
    for lane in range(LANES):
        key = max(key, np.int64(bits[lane]) * LANES + lane)
    return int(lanes[LANES + key % LANES]) + key % LANES, lanes[key % LANES]


@compiler(fastmath={"reassoc", "contract", "nsz"})
def _pursue(
    signals: np.ndarray, transposed: np.ndarray, gram: np.ndarray, error: float,
    room: np.ndarray, atoms: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Fills `atoms` and `values`. `room` has a row for each of their columns, and ROWS + 1 more."""
    (length, width), most = transposed.shape, atoms.shape[1]
    directions, left, novelties = room[:most], room[most : most + ROWS], room[-1]
    block, units = np.zeros((ROWS, length), np.float32), np.ones(ROWS)
    offsets, lanes = np.arange(length) * width, np.empty(2 * LANES, np.float32)
    for first in range(0, len(signals), ROWS):
        present = min(ROWS, len(signals) - first)
        for row in range(present):  # at length one, no signal's units can overflow float32
            energy = 0.0
            for k in range(length):
                energy += np.float64(signals[first + row, k]) ** 2
            units[row] = np.sqrt(energy) if energy > 0 else 1.0
            inverse = 1 / units[row]
            for k in range(length):
                block[row, k] = signals[first + row, k] * inverse
        for at in range(0, width, LANES):
            correlations = product(block, 0, transposed, offsets, at)
            for row in range(ROWS):
                store(left, row * width + at, correlations[row])
        for row in range(present):
            n, start, used, energy = first + row, row * width, 0, 1.0
            tolerance = max((error / units[row]) ** 2, ROUNDING)
            for at in range(0, width, LANES):
                store(novelties, at, broadcast(1.0))
            while used < most and energy > tolerance:
                atom, gain = _best(left, start, novelties, lanes)
                if gain < ROUNDING**2:
                    break
                scale = np.float32(1) / np.sqrt(novelties[atom])
                share = left[row, atom] * scale
                atoms[n, used], values[n, used] = atom, share
                directions[used, atom] = 1 / scale
                energy -= gain
                used += 1
                if used == most or energy <= tolerance:
                    break
                for at in range(0, width, LANES):  # Dᵀq for the orthonormalised atom q
                    new = load(gram, atom * width + at)
                    for i in range(used - 1):
                        new -= directions[i, atom] * load(directions, i * width + at)
                    new *= scale
                    store(directions, (used - 1) * width + at, new)
                    store(left, start + at, load(left, start + at) - share * new)
                    store(novelties, at, load(novelties, at) - new * new)
            for i in range(used - 1, -1, -1):
                for later in range(i + 1, used):
                    values[n, i] -= directions[i, atoms[n, later]] * values[n, later]
                values[n, i] /= directions[i, atoms[n, i]]
            for i in range(used):
                values[n, i] *= units[row]


class LeastSquaresPursuit:
    """Codes signals over atoms of length one. Both are given one to a row."""

    def __init__(self, atoms: np.ndarray) -> None:
        count, length = atoms.shape
        self.transposed = aligned_zeros(length, round_up(count))
        self.transposed[:, :count] = atoms.T
        self.gram = aligned_zeros(count, round_up(count))
        self.gram[:] = atoms.astype(float) @ self.transposed

    def __call__(
        self, signals: np.ndarray, most: int, error: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each signal's atoms (−1: none) and coefficients: up to `most`, until within `error`."""
        signals = np.require(signals, "f4" if signals.dtype == "f4" else "f8", ["C", "W", "A"])
        atoms = np.full((len(signals), most), -1, np.int32)
        values = np.zeros(atoms.shape, np.float32)
        room = aligned_zeros(most + ROWS + 1, self.gram.shape[1])
        _pursue(signals, self.transposed, self.gram, float(error), room, atoms, values)
        return atoms, values
