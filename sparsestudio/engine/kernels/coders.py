"""Two exact ways to a signal's sparse code, which work on the atoms' Gram matrix.

Each signal is brought to length one first, so that no units can overflow float32.
"""

from collections.abc import Callable

import numpy as np

from .algebra import ROWS
from .vectors import (
    LANES,
    Vector,
    aligned_zeros,
    as_bits,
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


kernel = compiler(fastmath={"reassoc", "contract", "nsz"})


@inlined
def _correlate(
    signals: np.ndarray,
    transposed: np.ndarray,
    block: np.ndarray,
    units: np.ndarray,
    left: np.ndarray,
) -> None:
    """Writes the lengths of up to ROWS signals to `units`, and Dᵀs over that to `left`."""
    length, width = transposed.shape
    for row in range(len(signals)):
        energy = 0.0
        for k in range(length):
            energy += np.float64(signals[row, k]) ** 2
        units[row] = np.sqrt(energy) if energy > 0 else 1.0
        inverse = 1 / units[row]
        for k in range(length):
            block[row, k] = signals[row, k] * inverse
    for at in range(0, width, LANES):
        a = b = c = d = broadcast(0.0)
        for k in range(length):
            values = load(transposed, k * width + at)
            a, b = a + block[0, k] * values, b + block[1, k] * values
            c, d = c + block[2, k] * values, d + block[3, k] * values
        for row, sums in enumerate((a, b, c, d)):
            store(left, row * width + at, sums)


@inlined
def _largest(gains: Vector, starts: Vector, lanes: np.ndarray) -> tuple:
    """The place and size of the largest gain, from each lane's largest and where its vector starts."""
    store(lanes, 0, as_bits(gains))
    store(lanes, LANES, as_bits(starts))
    # The bits of positive floats sort as they do, so one maximum finds a gain and its lane.
    key = np.int64(0)
    for lane in range(LANES):
        key = max(key, np.int64(lanes[lane]) * LANES + lane)
    best = key & (LANES - 1)
    start, gain = np.int32(lanes[LANES + best]), np.int32(lanes[best])
    return int(start.view(np.float32)) + best, gain.view(np.float32)


@inlined
def _gain(share: Vector, novelty: Vector) -> Vector:
    """The energy that atoms would explain, given their correlations and their new parts' energy."""
    return where_less(novelty, DEPENDENT, 0.0, share * share / maximum(novelty, DEPENDENT))


@kernel
def _pursue(
    signals: np.ndarray, transposed: np.ndarray, gram: np.ndarray, error: float,
    room: np.ndarray, atoms: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Fills `atoms` and `values`. `room` has a row for each of their columns, and ROWS + 1 more."""
    (length, width), most = transposed.shape, atoms.shape[1]
    directions, left, novelties = room[:most], room[most : most + ROWS], room[-1]
    block, units = np.zeros((ROWS, length), np.float32), np.ones(ROWS)
    lanes, overlaps = np.empty(2 * LANES, np.int32), np.empty(most, np.float32)
    for first in range(0, len(signals), ROWS):
        _correlate(signals[first : first + ROWS], transposed, block, units, left)
        for row in range(min(ROWS, len(signals) - first)):
            n, start, used, energy = first + row, row * width, 0, 1.0
            tolerance = max((error / units[row]) ** 2, ROUNDING)
            gains = starts = broadcast(0.0)
            for at in range(0, width, LANES):
                store(novelties, at, broadcast(1.0))
                new = load(left, start + at) * load(left, start + at)
                starts, gains = where_less(gains, new, at, starts), maximum(new, gains)
            while energy > tolerance:
                atom, gain = _largest(gains, starts, lanes)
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
                for i in range(used - 1):
                    overlaps[i] = directions[i, atom]
                gains = starts = broadcast(0.0)
                for at in range(0, width, LANES):  # Dᵀq for the orthonormalised atom q
                    new = load(gram, atom * width + at)
                    for i in range(used - 1):
                        new -= overlaps[i] * load(directions, i * width + at)
                    new *= scale
                    rest, novelty = (
                        load(left, start + at) - share * new,
                        load(novelties, at) - new * new,
                    )
                    store(directions, (used - 1) * width + at, new)
                    store(left, start + at, rest)
                    store(novelties, at, novelty)
                    new = _gain(rest, novelty)
                    starts, gains = where_less(gains, new, at, starts), maximum(new, gains)
            for i in range(used - 1, -1, -1):
                for later in range(i + 1, used):
                    values[n, i] -= directions[i, atoms[n, later]] * values[n, later]
                values[n, i] /= directions[i, atoms[n, i]]
            for i in range(used):
                values[n, i] *= units[row]


@inlined
def _extended(inverse: np.ndarray, gram: np.ndarray, active: np.ndarray, used: int) -> bool:
    """Grows the inverse of the active atoms' Gram matrix by the next one, unless that is dependent."""
    last, novelty = inverse[used], 1.0
    for i in range(used):
        inverse[-1, i] = gram[active[used], active[i]]
    for i in range(used):
        entry = 0.0
        for j in range(used):
            entry += inverse[i, j] * inverse[-1, j]
        last[i] = -entry
        novelty -= entry * inverse[-1, i]
    if novelty < DEPENDENT / 10:
        return False
    last[used] = 1
    for i in range(used):
        inverse[i, used], factor = 0, last[i] / novelty
        for j in range(used + 1):
            inverse[i, j] += factor * last[j]
    for j in range(used + 1):
        last[j] /= novelty
    return True


@inlined
def _reduced(inverse: np.ndarray, gone: int, used: int) -> None:
    """Takes an atom out of that inverse, and moves the last one into its place."""
    for i in range(used):
        if i != gone:
            factor = inverse[i, gone] / inverse[gone, gone]
            for j in range(used):
                inverse[i, j] -= factor * inverse[gone, j]
    for j in range(used):
        inverse[gone, j] = inverse[used - 1, j]
    for i in range(used):
        inverse[i, gone] = inverse[i, used - 1]


@kernel
def _follow_path(
    signals: np.ndarray, transposed: np.ndarray, gram: np.ndarray, lam: float,
    room: np.ndarray, atoms: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Lowers the threshold to `lam`. Between an atom's coming or going, the code moves straight."""
    (length, width), most = transposed.shape, atoms.shape[1]
    left, slopes, is_free = room[:ROWS], room[ROWS], room[ROWS + 1]
    block, units = np.zeros((ROWS, length), np.float32), np.ones(ROWS)
    lanes, inverse = np.empty(2 * LANES, np.int32), np.empty((most + 1, most))
    signs, pace = np.empty(most), np.empty(most, np.float32)
    for first in range(0, len(signals), ROWS):
        _correlate(signals[first : first + ROWS], transposed, block, units, left)
        for row in range(min(ROWS, len(signals) - first)):
            active, code, start = atoms[first + row], values[first + row], row * width
            level, goal, used = 1.001, max(lam / units[row], ROUNDING), 0
            for at in range(0, width, LANES):
                store(is_free, at, broadcast(1.0))
            for _ in range(8 * most + 8):
                for i in range(used):
                    entry = 0.0
                    for j in range(used):
                        entry += inverse[i, j] * signs[j]
                    pace[i] = entry
                rates = starts = broadcast(0.0)
                for at in range(0, width, LANES):  # how soon each correlation meets the threshold
                    slope, rest = broadcast(0.0), load(left, start + at)
                    for i in range(used):
                        slope += pace[i] * load(gram, active[i] * width + at)
                    store(slopes, at, slope)
                    above = (1.0 - slope) / maximum(level - rest, 1e-9)
                    rate = maximum(above, (1.0 + slope) / maximum(level + rest, 1e-9))
                    rate = maximum(rate, 0.0) * load(is_free, at)
                    starts, rates = where_less(rates, rate, at, starts), maximum(rate, rates)
                atom, rate = _largest(rates, starts, lanes)
                step, gone = max(level - goal, 0.0), -1
                is_coming = rate * step > 1 and used < most
                step = 1 / rate if is_coming else step
                for i in range(used):
                    if pace[i] * signs[i] < 0 and abs(code[i]) < step * abs(pace[i]):
                        step, gone = abs(code[i] / pace[i]), i
                for i in range(used):
                    code[i] += step * pace[i]
                for at in range(0, width, LANES):
                    store(left, start + at, load(left, start + at) - step * load(slopes, at))
                level -= step
                if gone >= 0:
                    _reduced(inverse, gone, used)
                    is_free[active[gone]], used = 1, used - 1
                    active[gone], code[gone], signs[gone] = active[used], code[used], signs[used]
                elif is_coming:
                    active[used], code[used], signs[used] = atom, 0, np.sign(left[row, atom])
                    is_free[atom] = 0
                    used += _extended(inverse, gram, active, used)
                else:
                    break
            for i in range(most):
                active[i], code[i] = (active[i], code[i] * units[row]) if i < used else (-1, 0)


class GramCoder:
    """Codes signals over atoms of length one. Both are given one to a row.

    Codes come as each signal's atoms (−1: none) and their coefficients.
    """

    def __init__(self, atoms: np.ndarray) -> None:
        count, length = atoms.shape
        self.rank = min(count, length)
        self.transposed = aligned_zeros(length, round_up(count))
        self.transposed[:, :count] = atoms.T
        self.gram = aligned_zeros(count, round_up(count))
        self.gram[:] = atoms.astype(float) @ self.transposed

    def pursuit(
        self, signals: np.ndarray, most: int, error: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Orthogonal least squares: up to `most` atoms, until a signal is met within `error`.

        OMP takes the atom that is most like the residual. This takes the one that lowers the error
        most, and so needs fewer.
        """
        return self._coded(_pursue, signals, most, error)

    def lasso(self, signals: np.ndarray, lam: float) -> tuple[np.ndarray, np.ndarray]:
        """The codes x that minimise ½‖Dx − s‖² + λ‖x‖₁, by homotopy."""
        return self._coded(_follow_path, signals, self.rank, lam)

    def _coded(
        self, method: Callable[..., None], signals: np.ndarray, most: int, bound: float
    ) -> tuple[np.ndarray, np.ndarray]:
        signals = np.require(signals, "f4" if signals.dtype == "f4" else "f8", ["C", "W", "A"])
        atoms = np.full((len(signals), most), -1, np.int32)
        values = np.zeros(atoms.shape, np.float32)
        room = aligned_zeros(most + ROWS + 1, self.gram.shape[1])
        method(signals, self.transposed, self.gram, float(bound), room, atoms, values)
        return atoms, values
