"""Coordinate descent on both halves of ½‖Dx − s‖² + λ‖x‖₁: on the codes, and on the atoms."""

import numpy as np

from .algebra import ROWS, product
from .vectors import (
    LANES,
    Vector,
    aligned_zeros,
    inlined,
    kernel,
    load,
    maximum,
    minimum,
    round_up,
    store,
)

SWEEPS, OVERSHOOT = 2, 1.3  # of refitting the atoms


@inlined
def _moved(codes: np.ndarray, atom: int, slope: Vector, threshold: float) -> Vector:
    """Sets one atom's coefficients to their best values, and returns the change."""
    before = load(codes, atom * LANES)
    free = before + slope
    after = free - minimum(maximum(free, -threshold), threshold)
    store(codes, atom * LANES, after)
    return after - before


@kernel
def _descend(
    atoms: np.ndarray, gram: np.ndarray, thresholds: np.ndarray, left: np.ndarray, codes: np.ndarray
) -> None:
    """One sweep for each threshold, on groups of LANES signals. `left` becomes the residual."""
    pixels = np.arange(atoms.shape[1]) * LANES
    for group in range(len(left)):
        rest, found = left[group], codes[group]
        for threshold in thresholds:
            for n in range(0, len(atoms), ROWS):
                # Within four atoms, their cosines stand in for updating the residual.
                a, b, c, d = product(atoms, n, rest, pixels, 0)
                a = _moved(found, n, a, threshold)
                b = _moved(found, n + 1, b - gram[n, n + 1] * a, threshold)
                c -= gram[n, n + 2] * a + gram[n + 1, n + 2] * b
                c = _moved(found, n + 2, c, threshold)
                d -= gram[n, n + 3] * a + gram[n + 1, n + 3] * b + gram[n + 2, n + 3] * c
                d = _moved(found, n + 3, d, threshold)
                for k in range(pixels.size):
                    values = load(rest, k * LANES) - atoms[n, k] * a - atoms[n + 1, k] * b
                    store(rest, k * LANES, values - atoms[n + 2, k] * c - atoms[n + 3, k] * d)


def lasso(
    atoms: np.ndarray, signals: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Codes signals under the ℓ1 norm, by one sweep for each threshold; returns codes and residuals.

    The atoms must have length one. Each array holds one item to a row.
    """
    padded, count = np.pad(atoms, ((0, -len(atoms) % ROWS), (0, 0))), round_up(len(signals))
    left, codes = (aligned_zeros(count // LANES, side, LANES) for side in padded.shape[::-1])
    left.mT.flat[: signals.size] = signals.ravel()
    _descend(padded, padded @ padded.T, thresholds.astype(np.float32), left, codes)
    codes, left = (each.mT.reshape(count, -1)[: len(signals)] for each in (codes, left))
    return codes[:, : len(atoms)], left


@kernel
def refit_atoms(atoms: np.ndarray, usage: np.ndarray, pulls: np.ndarray) -> None:
    """Fits the atoms to the codes x in place, given Σ xxᵀ and Σ xsᵀ. An unused atom stays."""
    for _ in range(SWEEPS):
        for n in range(len(atoms)):
            if usage[n, n] > 1e-6:
                step = (pulls[n] - usage[n] @ atoms) * np.float32(OVERSHOOT / usage[n, n])
                moved = atoms[n] + step
                atoms[n] = moved / np.sqrt(moved @ moved)
