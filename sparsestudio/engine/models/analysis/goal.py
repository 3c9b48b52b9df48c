"""GOAL: geometric analysis operator learning (Hawe's thesis, chapter 5)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...core.runs import Run
from ...core.settings import setting
from ...optimising.conjugate_gradient import Cost, Evaluation
from ...optimising.penalty import penalty, penalty_slope
from ..descent import PatchSettings, atoms_of, descend, examples_of, first_operator, namer
from ..examples import Data
from ..model import Learned, SparseModel
from .families import OPERATORS
from .model import Sparsity

SOFTENING = 1e-9  # keeps both barriers finite when atoms coincide


@dataclass(frozen=True, kw_only=True)
class GoalSettings(PatchSettings):
    """The weights of GOAL's two barriers, and the shape of its penalty."""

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


def rank_barrier(operator: np.ndarray) -> tuple[float, np.ndarray]:
    """The penalty on a loss of rank, h = −log det(ΩᵀΩ / a) / (n log n) − 1, and its gradient.

    It is 0 for a tight frame.
    """
    atoms, size = operator.shape
    moments = operator.T @ operator / atoms + SOFTENING * np.eye(size)
    weight = 1 / (size * np.log(size))
    value = -weight * np.linalg.slogdet(moments)[1] - 1
    return value, operator @ np.linalg.inv(moments) * (-2 * weight / atoms)


def coherence_barrier(operator: np.ndarray) -> tuple[float, np.ndarray]:
    """The penalty on similar atoms, r = the mean of −log(1 − (ωᵢ·ωⱼ)²), and its gradient."""
    cosines = operator @ operator.T
    np.fill_diagonal(cosines, 0)
    gaps = 1 - cosines**2 * (1 - SOFTENING)
    pairs = max(len(operator) * (len(operator) - 1), 1)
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


def operator_cost(
    sparsity: Sparsity,
    settings: GoalSettings,
    directions: int,
    operators: Callable[[np.ndarray], Iterable[np.ndarray]] | None = None,
) -> Cost:
    """GOAL's cost J + κ h + μ r with `sparsity` as J, for one operator or a stack of them.

    `operators` gives views of those in a point that is laid out in another way.
    """
    weight = sparsity_weight(settings.p, settings.nu, settings.atom_count, directions)
    within = operators or (lambda point: [point] if point.ndim == 2 else point)

    def evaluate(point: np.ndarray) -> Evaluation:
        value, gradient = sparsity(point)
        terms = {"sparsity": weight * value, "κ term": 0.0, "μ term": 0.0}
        gradient = weight * gradient
        for operator, slopes in zip(within(point), within(gradient), strict=True):
            for name, factor, barrier in (
                ("κ term", settings.kappa, rank_barrier),
                ("μ term", settings.mu, coherence_barrier),
            ):
                value, slope = barrier(operator)
                terms[name] += factor * value
                slopes += factor * slope
        return Evaluation(terms, gradient)

    return evaluate


class GoalProblem:
    """The cost over training samples, for operators given as coefficients over `basis`."""

    def __init__(self, samples: np.ndarray, basis: np.ndarray) -> None:
        from ...kernels.analysis import SampleSparsity

        self.sparsity, self.basis = SampleSparsity(samples), basis

    def cost(self, settings: GoalSettings) -> Cost:
        """The function to minimise under these settings."""

        def sparsity(operator: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self.sparsity(operator @ self.basis, settings.p, settings.nu)
            return value, gradient @ self.basis.T

        return operator_cost(sparsity, settings, len(self.basis))


def learn_goal(
    data: Data, settings: GoalSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns an analysis operator for patches or signals, from random atoms or `start`."""
    examples = examples_of(data, settings, rng := np.random.default_rng(settings.seed))
    examples.check_spanned(len(examples.basis))
    problem = GoalProblem(examples.rows, examples.basis)
    first = first_operator(atoms_of(start, examples), examples, rng)
    model = namer(OPERATORS[len(examples.shape)], "goal", examples.shape, examples.basis)
    yield from descend(
        lambda now: problem.cost(replace(now, atoms=examples.atoms)), first, settings, model
    )
