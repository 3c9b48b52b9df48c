"""Greedy sparse coding, and moving patches between an image and the columns of a matrix.

`grams` is always three Gram matrices, whose Kronecker product is the dictionary's.
"""

import numpy as np

from .vectors import compiler

Grams = tuple[np.ndarray, np.ndarray, np.ndarray]
# Sums may be reordered so that they vectorise; that is the same for every signal.
kernel = compiler(fastmath={"reassoc", "contract", "nsz"})


@kernel
def gather(
    image: np.ndarray, corners: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Patches of a flattened image as (pixel, patch) without their means, and the means."""
    patches = np.empty((len(offsets), len(corners)), np.float32)
    means = np.zeros(len(corners), np.float32)
    for k in range(len(offsets)):
        shifted, row = image[offsets[k] :], patches[k]
        for n in range(len(corners)):
            row[n] = shifted[corners[n]]
        means += row
    means /= len(offsets)
    for row in patches:
        row -= means
    return patches, means


@kernel
def scatter(
    patches: np.ndarray,
    means: np.ndarray,
    weights: np.ndarray,
    corners: np.ndarray,
    offsets: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Adds the weighted patches to sums[:, 0], and their weights to sums[:, 1]."""
    for k in range(len(offsets)):
        shifted, row = sums[offsets[k] :], patches[k]
        for n in range(len(corners)):
            shifted[corners[n], 0] += (row[n] + means[n]) * weights[n]
            shifted[corners[n], 1] += weights[n]


@kernel
def strongest(values: np.ndarray) -> int:
    """The place of the largest magnitude. Their bits sort as integers, and those loops vectorise."""
    bits, peak, place = values.view(np.int32), np.int32(0), np.int32(0)
    for i in range(len(bits)):
        peak = max(peak, np.int32(bits[i] & 0x7FFFFFFF))
    for i in range(len(bits)):
        place = max(place, np.int32(i) if np.int32(bits[i] & 0x7FFFFFFF) == peak else np.int32(0))
    return int(place)


@kernel
def add_scaled(target: np.ndarray, source: np.ndarray, factor: np.float32) -> None:
    """Adds `factor` times `source` to `target`, with no temporary array."""
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def gram_row(grams: Grams, atom: int, row: np.ndarray) -> None:
    """Writes one atom's inner products with all atoms into `row`."""
    first, second, third = grams
    outer, last = divmod(atom, len(third))
    inner = third[last]
    for a in range(len(first)):
        for b in range(len(second)):
            factor = first[outer // len(second), a] * second[outer % len(second), b]
            part = row[(a * len(second) + b) * len(third) :]
            for c in range(len(inner)):
                part[c] = factor * inner[c]


@kernel
def pursue(
    correlations: np.ndarray, energies: np.ndarray, grams: Grams, most: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Codes signals by batch OMP, and returns their atoms (−1: none) and coefficients.

    Each gets up to `most` atoms, until its squared error is within `tolerance`. `correlations`
    holds Dᵀs, and is used up.
    """
    signals, count = correlations.shape
    atoms, values = np.full((signals, most), -1, np.int32), np.zeros((signals, most), np.float32)
    directions = np.empty((most, count), np.float32)  # Dᵀq for the orthonormalised atoms q
    for n in range(signals):
        left, energy, used = correlations[n], energies[n], 0
        while used < most and energy > tolerance:
            atom, novelty = strongest(left), np.float32(1)
            for i in range(used):
                novelty -= directions[i, atom] ** 2
            if novelty < 1e-4 or left[atom] == 0:
                break
            new = directions[used]
            gram_row(grams, atom, new)
            for i in range(used):
                add_scaled(new, directions[i], -directions[i, atom])
            scale = np.float32(1) / np.sqrt(novelty)
            share = left[atom] * scale
            for i in range(count):
                new[i] *= scale
                left[i] -= share * new[i]
            atoms[n, used], values[n, used] = atom, share
            energy -= share * share
            used += 1
        for i in range(used - 1, -1, -1):
            for later in range(i + 1, used):
                values[n, i] -= directions[i, atoms[n, later]] * values[n, later]
            values[n, i] /= directions[i, atoms[n, i]]
    return atoms, values


@kernel
def refit(
    correlations: np.ndarray, grams: Grams, atoms: np.ndarray, ridges: np.ndarray
) -> np.ndarray:
    """The coefficients on given supports: (DₛᵀDₛ + diag(ridges)) x = Dₛᵀs, by Cholesky's method."""
    first, second, third = grams
    values, most = np.zeros(atoms.shape, np.float32), atoms.shape[1]
    lower, places = np.empty((most, most), np.float32), np.empty((most, 3), np.uint32)
    for n in range(len(atoms)):
        x, used = values[n], 0
        while used < most and atoms[n, used] >= 0:
            outer, c = divmod(atoms[n, used], len(third))
            a, b = divmod(outer, len(second))
            places[used, 0], places[used, 1], places[used, 2] = a, b, c
            x[used], rest = correlations[n, atoms[n, used]], 1 + ridges[n, used]
            for i in range(used):
                entry = first[a, places[i, 0]] * second[b, places[i, 1]] * third[c, places[i, 2]]
                for j in range(i):
                    entry -= lower[used, j] * lower[i, j]
                lower[used, i] = entry = entry / lower[i, i]
                x[used] -= entry * x[i]
                rest -= entry * entry
            lower[used, used] = np.sqrt(max(rest, 1e-5))
            x[used] /= lower[used, used]
            used += 1
        for i in range(used - 1, -1, -1):
            for later in range(i + 1, used):
                x[i] -= lower[later, i] * x[later]
            x[i] /= lower[i, i]
    return values


@kernel
def spread(atoms: np.ndarray, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Writes the sparse codes out in full, and returns how many atoms each has."""
    codes[:] = 0
    counts = np.zeros(len(atoms), np.float32)
    for n in range(len(atoms)):
        for k in range(atoms.shape[1]):
            if atoms[n, k] < 0:
                break
            codes[n, atoms[n, k]] += values[n, k]
            counts[n] += 1
    return counts


@kernel
def update_atoms(
    dictionary: np.ndarray, residuals: np.ndarray, atoms: np.ndarray, values: np.ndarray
) -> None:
    """Improves each atom in turn, and its coefficients, as K-SVD does.

    Each takes one power step towards the best rank-one fit of what it has to explain. `residuals`
    comes in as the signals, one to a row.
    """
    for n in range(len(atoms)):
        for k in range(atoms.shape[1]):
            if atoms[n, k] >= 0:
                add_scaled(residuals[n], dictionary[atoms[n, k]], -values[n, k])
    starts = np.cumsum(np.bincount(atoms.ravel() + 1, minlength=len(dictionary) + 1))
    uses, ends = np.empty((atoms.size, 2), np.int32), starts.copy()
    for n in range(len(atoms)):
        for k in range(atoms.shape[1]):
            if atoms[n, k] >= 0:
                uses[ends[atoms[n, k]], 0], uses[ends[atoms[n, k]], 1] = n, k
                ends[atoms[n, k]] += 1
    for index in range(len(dictionary)):
        atom, users = dictionary[index], uses[starts[index] : starts[index + 1]]
        best = np.float32(1e-12) * atom
        for u in range(len(users)):
            n, k = users[u, 0], users[u, 1]
            add_scaled(residuals[n], atom, values[n, k])
            add_scaled(best, residuals[n], values[n, k])
        atom[:] = best / np.sqrt(np.sum(best * best))
        for u in range(len(users)):
            n, k, share = users[u, 0], users[u, 1], np.float32(0)
            for i in range(len(atom)):
                share += atom[i] * residuals[n, i]
            values[n, k] = share
            add_scaled(residuals[n], atom, -share)


@kernel
def backward_greedy(operator: np.ndarray, signals: np.ndarray, cosparsity: int) -> np.ndarray:
    """Finds each signal's co-support: the atoms that it is taken to be orthogonal to.

    One by one, the atom with the least response is chosen, and the signal is projected away from
    it.
    """
    chosen = np.zeros((len(signals), len(operator)), np.bool_)
    gram, responses = operator @ operator.T, signals @ operator.T
    directions = np.empty((cosparsity, len(operator)), np.float32)
    for n in range(len(signals)):
        left, used = responses[n], 0
        for _ in range(len(operator)):
            atom, least = 0, np.inf
            for i in range(len(left)):
                if abs(left[i]) < least and not chosen[n, i]:
                    atom, least = i, abs(left[i])
            chosen[n, atom] = True
            new = directions[used]
            new[:] = gram[atom]
            for i in range(used):
                add_scaled(new, directions[i], -directions[i, atom])
            if new[atom] > 1e-4:  # otherwise it depends on those chosen before
                new /= np.sqrt(new[atom])
                add_scaled(left, new, -left[atom] / new[atom])
                used += 1
                if used == cosparsity:
                    break
    return chosen
