"""Building blocks of the kernels: a matrix product held in registers, and elementary functions."""

import numpy as np

from .vectors import (
    Vector,
    bits_as_number,
    broadcast,
    floored,
    inlined,
    load,
    maximum,
    minimum,
    number_as_bits,
    rounded,
    store,
)

ROWS = 4  # rows of a product that are worked on together; matrices are padded to a multiple


@inlined
def product(
    weights: np.ndarray, row: int, source: np.ndarray, offsets: np.ndarray, start: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """ROWS rows r of a matrix product: Σₖ weights[r, k] · source[start + offsets[k] + lane].

    With the offsets of a patch's pixels this is a convolution, and no patch is ever copied.
    """
    a = b = c = d = broadcast(0.0)
    for k in range(offsets.size):
        values = load(source, start + offsets[k])
        a += weights[row, k] * values
        b += weights[row + 1, k] * values
        c += weights[row + 2, k] * values
        d += weights[row + 3, k] * values
    return a, b, c, d


@inlined
def add_product(
    weights: np.ndarray,
    source: np.ndarray,
    offsets: np.ndarray,
    target: np.ndarray,
    target_offsets: np.ndarray,
    target_start: int,
) -> None:
    """Adds row r of weights · source to target[target_start + target_offsets[r] + lane]."""
    for row in range(0, weights.shape[0], ROWS):
        sums = product(weights, row, source, offsets, 0)
        for i in range(ROWS):
            at = target_start + target_offsets[row + i]
            store(target, at, load(target, at) + sums[i])


@inlined
def power_of_two(x: Vector) -> Vector:
    """2ˣ for whole numbers and straight lines between them, by writing a float's bits."""
    return number_as_bits(x * 2.0**23 + 127 * 2.0**23)


@inlined
def log2(x: Vector) -> Vector:
    """The logarithm to base 2, for 1 ≤ x < 2¹²⁶: the exponent, and a fit on the rest (error 2e-7)."""
    exponent = rounded(bits_as_number(x) * 2.0**-23 - 127.0)
    t = x * power_of_two(0.0 - exponent) - 1.0
    high = ((-0.093905775 * t + 0.202097084) * t - 0.250424935) * t + 0.290264833
    return exponent + t * (
        (((high * t - 0.360367598) * t + 0.4808426) * t - 0.721350089) * t + 1.44269527
    )


@inlined
def exp2_minus_one(x: Vector) -> Vector:
    """2ˣ − 1, with a relative error of 5e-7 however small x is; x is held within ±64."""
    x = minimum(maximum(x, -64.0), 64.0)
    whole = rounded(x)
    t = x - whole
    high = (0.00133816978 * t + 0.00966637866) * t + 0.0555038028
    scale = power_of_two(whole)
    return scale * (t * ((high * t + 0.240223489) * t + 0.693147181)) + (scale - 1.0)


@inlined
def rough_log2(x: Vector) -> Vector:
    """The logarithm to base 2 within 1.3e-4, for x ≥ 1. A float's bits, read as a number, join its
    values at the powers of two by straight lines; a fit bends those.
    """
    straight = bits_as_number(x) * 2.0**-23 - 127.0
    t = straight - floored(straight)
    return straight + t * (((-0.0821307 * t + 0.3211888) * t - 0.6777838) * t + 0.4387257)


@inlined
def rough_exp2(x: Vector) -> Vector:
    """2ˣ with a relative error of 1.2e-4, likewise; x is held within ±30."""
    x = minimum(maximum(x, -30.0), 30.0)
    t = x - floored(x)
    return power_of_two(x + t * ((0.0782685 * t + 0.2263068) * t - 0.3045753))


@inlined
def penalty_and_slope(w: Vector, p: float) -> tuple[Vector, Vector]:
    """((1 + w²)^(p/2) − 1) / p and its derivative: the one penalty at ν = 1."""
    p = max(p, 1e-12)  # indistinguishable from the logarithmic limit
    base = w * w + 1.0
    rise = exp2_minus_one(log2(base) * (p / 2))
    return rise * (1 / p), w * (rise + 1.0) / base
