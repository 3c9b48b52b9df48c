"""Explaining a periodogram as a mix of known spectra."""

import numpy as np


def likeliest_levels(
    power: np.ndarray, parts: np.ndarray, levels: np.ndarray, steps: int,
    floor: float = 0, decay: np.ndarray | float = 1,
) -> np.ndarray:  # fmt: skip
    """From a first guess, the `levels` for which `levels @ parts + floor` best explains the power.

    A periodogram's values are spread exponentially. The steps are multiplicative, so no level turns
    negative; a `decay` under 1 makes a part yield what others can explain too.
    """
    for _ in range(steps):
        trust = 1 / (levels @ parts + floor)
        levels = levels * decay * (parts @ (power * trust**2)) / (parts @ trust)
    return levels
