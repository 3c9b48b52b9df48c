"""GOAL: geometric analysis operator learning (Hawe's thesis, chapter 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from .analysis import AnalysisOperator
from .conjugate_gradient import Cost, Evaluation, minimise
from .diagnostics import coherence, condition_number
from .errors import InputError
from .image import Image
from .model import Learned, Model
from .patches import sample_patches, zero_mean_basis
from .penalty import penalty, penalty_slope
from .runs import Run
from .settings import Settings, setting
from .spheres import normalise
from .threads import serial_blas

SOFTENING = 1e-9  # keeps both barriers finite when atoms coincide


@dataclass(frozen=True, kw_only=True)
class GoalSettings(Settings):
    kappa: float = setting(
        6e4,
        "Conditioning",
        "Raising it evens out the singular values, so that no direction goes unseen.",
        symbol="κ", span=(1e2, 1e7), limits=(0, 1e9), log=True,
    )  # fmt: skip
    mu: float = setting(
        5e3,
        "Diversity",
        "Raising it pushes similar atoms apart, and lowers the coherence.",
        symbol="μ", span=(1, 1e6), limits=(0, 1e9), log=True,
    )  # fmt: skip
    p: float = setting(
        0.0, "Exponent", "Raising it moves the penalty from logarithmic to ℓ1-like.", symbol="p"
    )
    nu: float = setting(
        2e-4,
        "Smoothing",
        "Raising it rounds the penalty off near zero, so that small responses count less.",
        symbol="ν", span=(1e-8, 1e-1), limits=(1e-10, 1), log=True,
    )  # fmt: skip
    patch_size: int = setting(
        8, "Patch size", "The side of an atom, in pixels.", span=(2, 16), whole=True, live=False
    )
    atoms: int | None = setting(
        None,
        "Atoms",
        "How many atoms to learn; twice the pixels of a patch unless set.",
        span=(3, 1024), log=True, whole=True, live=False,
    )  # fmt: skip
    patches: int = setting(
        100_000,
        "Patches",
        "How many patches to learn from. More give cleaner atoms and slower steps.",
        span=(1e3, 2e6), limits=(100, 5e6), log=True, whole=True, live=False,
    )  # fmt: skip
    iterations: int = setting(
        500,
        "Iterations",
        "Learning rests this many steps after the last change of a setting.",
        span=(10, 1e4), limits=(1, 1e6), log=True, whole=True,
    )  # fmt: skip
    seed: int = setting(
        0,
        "Seed",
        "The same seed draws the same patches and the same start.",
        span=(0, 100), limits=(0, 2**31 - 1), whole=True, live=False,
    )  # fmt: skip

    def __post_init__(self) -> None:
        super().__post_init__()
        directions = self.patch_size**2 - 1
        if self.atom_count < directions:
            raise InputError(
                f"Patches of {self.patch_size}×{self.patch_size} need at least {directions} atoms, "
                f"not {self.atom_count}."
            )

    @property
    def atom_count(self) -> int:
        return self.atoms or 2 * self.patch_size**2


def rank_barrier(operator: np.ndarray) -> tuple[float, np.ndarray]:
    """h = −log det(ΩᵀΩ / a) / (n log n) − 1, which is 0 for a tight frame, and its gradient."""
    atoms, size = operator.shape
    moments = operator.T @ operator / atoms + SOFTENING * np.eye(size)
    weight = 1 / (size * np.log(size))
    value = -weight * np.linalg.slogdet(moments)[1] - 1
    return value, operator @ np.linalg.inv(moments) * (-2 * weight / atoms)


def coherence_barrier(operator: np.ndarray) -> tuple[float, np.ndarray]:
    """r = the mean of −log(1 − (ωᵢ·ωⱼ)²) over pairs of atoms, and its gradient."""
    cosines = operator @ operator.T
    np.fill_diagonal(cosines, 0)
    gaps = 1 - cosines**2 * (1 - SOFTENING)
    pairs = len(operator) * (len(operator) - 1)
    return -np.log(gaps).sum() / pairs, (cosines / gaps) @ operator * (4 / pairs)


def sparsity_weight(p: float, nu: float, atoms: int, directions: int) -> float:
    """The factor on J that gives κ and μ one meaning for every p, ν and size.

    It equalises how fast J falls when a random operator's responses shrink, and is 1 for the
    thesis's p = 0.4, ν = 1e-6 and 128 atoms of 8×8.
    """
    deviations = (np.arange(4000) + 0.5) / 800
    density = np.exp(-(deviations**2) / 2)

    def sensitivity(p: float, nu: float, atoms: int, directions: int) -> float:
        v = deviations / np.sqrt(directions)
        return atoms**2 * (density @ penalty(v, p, nu)) * (density @ (v * penalty_slope(v, p, nu)))

    return sensitivity(0.4, 1e-6, 128, 63) / sensitivity(p, nu, atoms, directions)


class GoalProblem:
    """J + κ h + μ r over training samples, for operators given as coefficients over `basis`."""

    def __init__(self, samples: np.ndarray, basis: np.ndarray) -> None:
        from .kernels.analysis import SampleSparsity

        self.sparsity, self.basis = SampleSparsity(samples), basis

    def cost(self, settings: GoalSettings) -> Cost:
        kappa, mu, p, nu = settings.kappa, settings.mu, settings.p, settings.nu
        weight = sparsity_weight(p, nu, settings.atom_count, len(self.basis))

        def evaluate(operator: np.ndarray) -> Evaluation:
            sparsity, sparsity_gradient = self.sparsity(operator @ self.basis, p, nu)
            rank, rank_gradient = rank_barrier(operator)
            overlap, overlap_gradient = coherence_barrier(operator)
            return Evaluation(
                {"sparsity": weight * sparsity, "κ term": kappa * rank, "μ term": mu * overlap},
                weight * sparsity_gradient @ self.basis.T
                + kappa * rank_gradient
                + mu * overlap_gradient,
            )

        return evaluate


def learn_goal(
    images: Sequence[Image], settings: GoalSettings, start: Model | None = None
) -> Run[Learned]:
    """Learns an analysis operator among the zero-mean patches, from random atoms or `start`."""
    rng = np.random.default_rng(settings.seed)
    size = settings.patch_size
    basis = zero_mean_basis(size)
    planes = [plane.brightness() for image in images for plane in image.planes]
    problem = GoalProblem(sample_patches(planes, size, settings.patches, rng), basis)
    with serial_blas():
        operator = _first_operator(start, settings, rng)
        iteration = 0
        while True:
            iterates = minimise(problem.cost(settings), _loosened(operator, rng))
            for since_change in count():
                iterate = next(iterates)
                operator = iterate.point
                iteration += since_change > 0
                record = {"method": "goal", "settings": settings.values(), "iterations": iteration}
                changed = yield Learned(
                    AnalysisOperator({"atoms": (operator @ basis).reshape(-1, size, size)}, record),
                    iteration,
                    {"cost": iterate.evaluation.value, **iterate.evaluation.terms},
                    1.0 if iterate.converged else min(1.0, since_change / settings.iterations),
                )
                if changed is not None:
                    settings = changed
                    break


def _first_operator(
    start: Model | None, settings: GoalSettings, rng: np.random.Generator
) -> np.ndarray:
    """The atoms of `start`, centred in the patch and made up to the count with random ones."""
    size, basis = settings.patch_size, zero_mean_basis(settings.patch_size)
    operator = rng.standard_normal((settings.atom_count, len(basis)))
    if start is not None:
        if not isinstance(start, AnalysisOperator):
            raise InputError("GOAL can only continue from an analysis operator.")
        atoms = np.pad(start.atoms[: len(operator)], ((0, 0), (size, size), (size, size)))
        top, left = ((side - size) // 2 for side in atoms.shape[1:])
        given = atoms[:, top : top + size, left : left + size].reshape(len(atoms), -1) @ basis.T
        usable = np.linalg.norm(given, axis=1, keepdims=True) > 1e-6
        operator[: len(given)] = np.where(usable, given, operator[: len(given)])
    return normalise(operator)


def _loosened(operator: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Atoms that have merged feel equal forces and would never part again: shake them a little."""
    if coherence(operator) < 0.999 and condition_number(operator) < 1e3:
        return operator
    return normalise(operator + 0.01 * rng.standard_normal(operator.shape))
