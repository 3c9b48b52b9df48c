"""The one sparsity penalty, stated plainly. The kernels compute the same thing faster."""

import numpy as np


def penalty(v: np.ndarray, p: float, nu: float) -> np.ndarray:
    """The sparsity penalty φ(v) = ((v² + ν)^(p/2) − ν^(p/2)) / p, or ½ log(1 + v²/ν) at p = 0."""
    half_log = 0.5 * np.log1p(v * v / nu)
    return nu ** (p / 2) * np.expm1(p * half_log) / p if p > 1e-12 else half_log


def penalty_slope(v: np.ndarray, p: float, nu: float) -> np.ndarray:
    """The penalty's derivative, φ′(v) = v (v² + ν)^(p/2 − 1)."""
    return v * (v * v + nu) ** (p / 2 - 1)
