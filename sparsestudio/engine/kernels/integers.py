"""Matrix products in small integers, of which processors multiply two or four in one lane.

Each column of the operand is scaled by itself before it is rounded, and so is each row of the
matrix. The scales are such that no sum can overflow, whatever the picture and the weights.
Operands and results are floats of the shape (row, lane), and rows and columns come in fours.
"""

from typing import NamedTuple

import numpy as np

from .algebra import ROWS
from .vectors import (
    LANES,
    Vector,
    add_byte_products,
    add_pair_products,
    as_bits,
    as_float,
    broadcast,
    broadcast_integer,
    from_bits,
    inlined,
    load,
    maximum,
    paired,
    rounded,
    square_root,
    store,
    subroutine,
)

TINY = 1e-9  # stands in for the size of a row or column of zeros
ROUNDER = 1.5 * 2.0**23  # added to a float, it leaves the nearest integer in the last bits

# In 16 bits, rows and columns get this length. So no entry exceeds 2¹⁵, and by the Cauchy–Schwarz
# inequality no sum exceeds 2³⁰.
LENGTH = 32_000.0

# In 8 bits, eight products at a time are summed in 16. Operands go up to LARGEST, and the weights
# of one sign add up to HEAVIEST, or 4 more once they are rounded: 160 × 204 < 2¹⁵.
LARGEST, HEAVIEST = 160, 200


class Matrices(NamedTuple):
    """A stack of matrices, rounded to 16 or 8 bits and laid out as `multiply` reads them."""

    words: np.ndarray  # int32, with four axes
    steps: np.ndarray  # (matrix, row): what 1 stands for
    columns: int
    is_in_bytes: bool


def in_pairs(matrices: np.ndarray) -> Matrices:
    """Rounds (matrix, row, column) to 16 bits. Products then err by about 1e-4 of their size.

    The words are (matrix, group of rows, pair of columns, ROWS).
    """
    count, rows, columns = matrices.shape
    steps = (np.linalg.norm(matrices, axis=2) + TINY) / LENGTH
    pairs = np.rint(matrices / steps[..., None]).astype(np.int16, order="C").view(np.int32)
    words = pairs.reshape(count, rows // ROWS, ROWS, -1).swapaxes(2, 3).copy()
    return Matrices(words, steps.astype(np.float32), columns, False)


def in_bytes(matrices: np.ndarray) -> Matrices:
    """Rounds to 8 bits, for operands that are not negative. Products then err by about 1 %.

    The words are (matrix, 16 columns, row, 5). Four hold the weights: the first two bytes of each
    make up one eight, and the others another. The fifth holds a whole factor for either eight.
    """
    count, rows, columns = matrices.shape
    padded = np.pad(matrices, ((0, 0), (0, 0), (0, -columns % 16)))
    eights = np.moveaxis(padded.reshape(count, rows, -1, 4, 2, 2), (3, 5), (0, 1)).copy()
    heaviest = (abs(eights).sum(axis=(0, 1)) + abs(eights.sum(axis=(0, 1)))) / 2
    finest = np.maximum(heaviest / HEAVIEST, abs(eights).max(axis=(0, 1)) / 127)
    steps = (finest.sum(axis=(2, 3), keepdims=True) + TINY) / LENGTH  # so the whole fits 32 bits
    factors = np.ceil(finest / steps).clip(1)
    weights = np.moveaxis(np.rint(eights / (factors * steps)), (0, 1), (3, 5))
    parts = (
        weights.astype(np.int8, order="C").reshape(count, rows, -1, 16),
        factors.astype(np.int16, order="C"),
    )
    words = np.concatenate([part.view(np.int32) for part in parts], axis=3).swapaxes(1, 2).copy()
    return Matrices(words, steps[..., 0, 0].astype(np.float32), columns, True)


@subroutine
def _multiply_pairs(
    weights: np.ndarray,
    steps: np.ndarray,
    source: np.ndarray,
    pairs: np.ndarray,
    target: np.ndarray,
) -> None:
    count = weights.shape[1]
    a = b = c = d = broadcast(TINY**2)
    for at in range(0, 2 * count * LANES, 4 * LANES):
        p, q = load(source, at), load(source, at + LANES)
        r, s = load(source, at + 2 * LANES), load(source, at + 3 * LANES)
        a, b, c, d = a + p * p, b + q * q, c + r * r, d + s * s
    step = square_root(a + b + c + d) * (1 / LENGTH)
    scale = 1.0 / step
    for at in range(0, count * LANES, LANES):
        p, q = load(source, 2 * at), load(source, 2 * at + LANES)
        store(pairs, at, paired(p * scale + ROUNDER, q * scale + ROUNDER))

    for group in range(len(weights)):
        e = f = g = h = broadcast_integer(0)
        for k in range(count):
            values = load(pairs, k * LANES)
            e = add_pair_products(e, values, weights[group, k, 0])
            f = add_pair_products(f, values, weights[group, k, 1])
            g = add_pair_products(g, values, weights[group, k, 2])
            h = add_pair_products(h, values, weights[group, k, 3])
        for i, sums in enumerate((e, f, g, h)):
            row = group * ROWS + i
            store(target, row * LANES, as_float(sums) * (step * steps[row]))


@inlined
def _two_bytes(source: np.ndarray, at: int, scale: Vector) -> Vector:
    return rounded(load(source, at + LANES) * scale) * 256.0 + (load(source, at) * scale + ROUNDER)


@subroutine
def _multiply_bytes(
    words: np.ndarray,
    steps: np.ndarray,
    columns: int,
    source: np.ndarray,
    quads: np.ndarray,
    target: np.ndarray,
) -> None:
    a = b = c = d = broadcast(TINY)
    for at in range(0, columns * LANES, 4 * LANES):
        a, b = maximum(a, load(source, at)), maximum(b, load(source, at + LANES))
        c, d = maximum(c, load(source, at + 2 * LANES)), maximum(d, load(source, at + 3 * LANES))
    step = maximum(maximum(a, b), maximum(c, d)) * (1 / LARGEST)
    scale = 1.0 / step
    for at in range(0, columns // 4 * LANES, LANES):
        low, high = _two_bytes(source, 4 * at, scale), _two_bytes(source, 4 * at + 2 * LANES, scale)
        store(quads, at, paired(low, high))

    for row in range(len(steps)):  # until the end, the target holds the bits of integers
        store(target, row * LANES, broadcast(0.0))
    for group in range(len(words)):
        at = 4 * group * LANES
        p, q = load(quads, at), load(quads, at + LANES)
        r, s = load(quads, at + 2 * LANES), load(quads, at + 3 * LANES)
        for row in range(len(steps)):
            eights = add_byte_products(0, p, words[group, row, 0])
            eights = add_byte_products(eights, q, words[group, row, 1])
            eights = add_byte_products(eights, r, words[group, row, 2])
            eights = add_byte_products(eights, s, words[group, row, 3])
            sums = as_bits(load(target, row * LANES))
            store(
                target,
                row * LANES,
                from_bits(add_pair_products(sums, eights, words[group, row, 4])),
            )
    for row in range(len(steps)):
        sums = as_bits(load(target, row * LANES))
        store(target, row * LANES, as_float(sums) * (step * steps[row]))


@subroutine
def multiply(
    matrices: Matrices, index: int, source: np.ndarray, room: np.ndarray, target: np.ndarray
) -> None:
    """target = matrices[index] · source. `room` is int32, and as large as the source."""
    words, steps = matrices.words[index], matrices.steps[index]
    if matrices.is_in_bytes:
        _multiply_bytes(words, steps, matrices.columns, source, room, target)
    else:
        _multiply_pairs(words, steps, source, room, target)
