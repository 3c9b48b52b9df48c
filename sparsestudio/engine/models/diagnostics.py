"""What can be read from atoms alone. `atoms` is (count, ...), one atom to an entry."""

import numpy as np


def unit_rows(atoms: np.ndarray) -> np.ndarray:
    """The atoms as the rows of a matrix, each scaled to length one."""
    rows = atoms.reshape(len(atoms), -1).astype(float)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def gram(atoms: np.ndarray) -> np.ndarray:
    """The cosine between every two atoms."""
    rows = unit_rows(atoms)
    return rows @ rows.T


def coherence(atoms: np.ndarray) -> float:
    """The largest cosine between two different atoms: 0 if all are orthogonal, 1 if two are alike."""
    return largest_cosine(gram(atoms))


def largest_cosine(cosines: np.ndarray) -> float:
    """The largest entry off the diagonal of a Gram matrix, whatever its sign."""
    return float(np.abs(np.triu(cosines, 1)).max())


def expected_coherence(atoms: np.ndarray) -> float:
    """μ²: the mean squared cosine between two different atoms."""
    return float(np.mean(gram(atoms)[np.triu_indices(len(atoms), 1)] ** 2))


def singular_values(atoms: np.ndarray) -> np.ndarray:
    """The singular values of the unit atoms, in falling order.

    Atoms of mean zero lack one direction, or one for each colour, whose zeros are left out.
    """
    rows = unit_rows(atoms)
    sums = rows.reshape(len(rows), -1, atoms.shape[3] if atoms.ndim == 4 else 1).sum(axis=1)
    means = sums.shape[1] if np.abs(sums).max() < 1e-2 else np.abs(sums.sum(axis=1)).max() < 1e-2
    directions = max(rows.shape[1] - int(means), 1)
    return np.linalg.svd(rows, compute_uv=False)[:directions]


def condition_number(atoms: np.ndarray) -> float:
    """The atoms' largest singular value over their smallest, which is 1 for a tight frame."""
    return spread(singular_values(atoms))


def spread(values: np.ndarray) -> float:
    """The first of some falling singular values over the last, kept finite."""
    return float(values[0] / max(values[-1], values[0] * np.finfo(float).eps))


def welch_bound(atoms: np.ndarray) -> float:
    """The lowest coherence that so many atoms could have in their space."""
    count, directions = len(atoms), len(singular_values(atoms))
    return float(np.sqrt((count - directions) / (directions * max(count - 1, 1))))


def matching(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of most similar atoms, best first: their places in each set, and their signs."""
    from scipy.optimize import linear_sum_assignment

    cosines = unit_rows(first) @ unit_rows(second).T
    own, partners = linear_sum_assignment(np.abs(cosines), maximize=True)
    order = np.argsort(-np.abs(cosines[own, partners]))
    return own[order], partners[order], np.where(cosines[own, partners] < 0, -1, 1)[order]


def size_in_words(atoms: np.ndarray) -> str:
    """How many atoms there are and how large, as in "128 of 8×8" or "40 of length 20"."""
    count, *sides = atoms.shape[:3]
    return f"{count} of {'length ' * (len(sides) == 1)}{'×'.join(map(str, sides[::-1]))}"
