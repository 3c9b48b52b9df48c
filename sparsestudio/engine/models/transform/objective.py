"""The transform's objective, and its closed-form update."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ...core.patches import cosine_matrix
from ...core.settings import restated, setting
from ..analysis.aol import uniform_tight_frame
from ..descent import PatchSettings, Round
from ..dictionaries.kronecker import overcomplete_dct

DAMPING = 1.0  # in units of the patches' mean eigenvalue


def _weight(label: str, symbol: str, default: float, help: str) -> Any:
    return setting(default, label, help, symbol=symbol, span=(1e-3, 1e2), limits=(0, 1e6), log=True)


@dataclass(frozen=True, kw_only=True)
class TransformSettings(PatchSettings):
    """The four weights of the transform's objective, and its sizes."""

    atoms_per_pixel = 1.25

    lam1: float = setting(
        4.5,
        "Threshold",
        "In units of the noise. Raising it keeps fewer coefficients.",
        symbol="λ₁",
        span=(0.3, 30),
        log=True,
    )
    lam2: float = _weight("Size", "λ₂", 1.0, "Raising it shrinks the transform.")
    lam3: float = _weight(
        "Tightness",
        "λ₃",
        3.0,
        "Raising it pulls the singular values to 1. At 0 the update is exact.",
    )
    lam4: float = _weight("Rank", "λ₄", 1.0, "Raising it keeps the singular values away from 0.")
    atoms: int | None = restated(
        PatchSettings,
        "atoms",
        None,
        help="As many as a patch has pixels make it square; unless set, a quarter more.",
    )
    patches: int = restated(PatchSettings, "patches", 20_000)
    iterations: int = restated(PatchSettings, "iterations", 30)


class TransformProblem:
    """The objective that a transform A minimises, for patches X in units of σ and their codes Y.

    ‖AX − Y‖² + λ₁²‖Y‖₀ + λ₂‖A‖² + λ₃‖AAᵀ − I‖² − λ₄ log det AᵀA

    The first two terms are divided by the mean eigenvalue of XXᵀ, so λ₂ to λ₄ suit any data.
    """

    def __init__(self, patches: np.ndarray) -> None:
        self.patches = patches.astype(np.float32)
        moments = patches.T.astype(float) @ patches
        self.energy = np.trace(moments) / len(moments)
        self.spectrum, self.modes = np.linalg.eigh(moments / self.energy)

    def advance(self, transform: np.ndarray, settings: TransformSettings) -> Round:
        """Thresholds, and then updates the transform. The terms are those between the two."""
        responses = self.patches @ transform.T.astype(np.float32)
        codes = responses * (kept := np.abs(responses) > settings.lam1)
        responses -= codes
        terms = {
            "error": float(np.square(responses).sum(dtype=float)) / self.energy,
            "sparsity": settings.lam1**2 * np.count_nonzero(kept) / self.energy,
            "conditioning": conditioning(np.linalg.svd(transform, compute_uv=False), settings),
        }
        cross, old = (codes.T @ self.patches) / self.energy @ self.modes, transform @ self.modes
        # A row with no coefficient would drop to nothing at once, and leave a square transform.
        # The term damping·‖A − A_old‖² prevents that, and the objective still cannot rise.
        damping = DAMPING * (len(old) > len(old.T))
        cross, gains = cross + damping * old, self.spectrum.clip(0) + settings.lam2 + damping + 1e-9
        lam3, lam4 = settings.lam3, max(settings.lam4, 1e-9)
        if lam3 == 0:  # the known update of the square transform, which is exact
            left, values, right = np.linalg.svd(cross / np.sqrt(gains), full_matrices=False)
            whitened = left * (values + np.sqrt(values**2 + 4 * lam4)) / 2 @ right
            return whitened / np.sqrt(gains) @ self.modes.T, terms
        lengths = np.linalg.norm(old, axis=0)
        for _ in range(2):
            left, _, right = np.linalg.svd(cross * lengths, full_matrices=False)
            frame = left @ right
            pulls = np.sum(frame * cross, axis=0)
            lengths = positive_roots(2 * lam3, gains - 2 * lam3, pulls, lam4)
        return frame * lengths @ self.modes.T, terms


def conditioning(singular_values: np.ndarray, settings: TransformSettings) -> float:
    """The terms in λ₂, λ₃ and λ₄, less a constant that leaves their least value just above 0."""

    def term(squares: np.ndarray) -> np.ndarray:
        size, slack = settings.lam2 * squares, settings.lam3 * (squares - 1) ** 2
        return size + slack - settings.lam4 * np.log(squares + 1e-30)

    least = term(np.geomspace(1e-3, 1e3, 2000)).min()
    return float(np.sum(term(singular_values**2) - least + 1e-3))


def positive_roots(
    quartic: float, quadratic: np.ndarray, linear: np.ndarray, constant: float
) -> np.ndarray:
    """Solves quartic·s⁴ + quadratic·s² − linear·s − constant = 0, by Newton's method from above."""
    s = 1 + np.sqrt((np.abs(quadratic) + np.abs(linear) + constant) / quartic)
    for _ in range(200):
        value = quartic * s**4 + quadratic * s**2 - linear * s - constant
        step = value / (4 * quartic * s**3 + 2 * quadratic * s - linear)
        s -= step
        if np.all(step < 1e-9 * s):
            break
    return s


def first_transform(shape: tuple[int, ...], count: int) -> np.ndarray:
    """The transform that learning starts from: `count` cosines, made into a tight frame."""
    length = math.prod(shape)
    if count == length:
        return reduce(np.kron, map(cosine_matrix, shape))
    if len(shape) == 1:
        rows = overcomplete_dct(length, count)
    else:
        colours = cosine_matrix(length // shape[0] ** 2)
        cosines = overcomplete_dct(shape[0], int(np.ceil((count / len(colours)) ** 0.5)))
        rows = reduce(np.kron, [cosines, cosines, colours])[:count]
    return uniform_tight_frame(rows, 30) * (length / count) ** 0.5
