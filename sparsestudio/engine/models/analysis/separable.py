"""Separable analysis operators: GOAL for an operator that is the Kronecker product of two factors.

Each factor keeps a constant first row, or horizontal and vertical edges would go unpenalised.
Only the product of those two rows is dropped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...core.errors import InputError
from ...core.patches import cosine_matrix
from ...core.runs import Run
from ...core.settings import restated
from ...optimising.conjugate_gradient import Cost
from ...optimising.spheres import FlatAndSpheres, normalise
from ...restoring.problem import Problem
from ..descent import descend, examples_of, first_factors
from ..examples import Data, Examples
from ..model import Learned, SparseModel
from .families import SignalOperator
from .goal import GoalSettings, operator_cost
from .model import AnalysisOperator
from .solvers import Sparsity


def products(factors: np.ndarray) -> np.ndarray:
    """The atoms that two factors stand for, one to a row, without the constant one."""
    return np.kron(*factors)[1:]


class SeparableOperator(AnalysisOperator):
    """An analysis operator whose atoms are each a column times a row, which is quicker to apply.

    `factors` is (2, count, length): down, and across.
    """

    family = "separable analysis"

    @cached_property
    def atoms(self) -> np.ndarray:
        factors = self.arrays["factors"]
        return products(factors).reshape(-1, factors.shape[2], factors.shape[2])

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        return AnalysisOperator({"atoms": self.atoms}, self.record).without(off)

    def parts(self, stage: int = 0) -> Mapping[str, np.ndarray]:
        down, across = self.arrays["factors"]
        return {"Products": self.atoms, "Down": down[:, :, None], "Across": across[:, None]}

    def sparsity(self, problem: Problem, shape: tuple[int, ...]) -> Sparsity:
        from ...kernels.analysis import SeparableSparsity

        return SeparableSparsity(self.arrays["factors"], shape)


@dataclass(frozen=True, kw_only=True)
class SeparableGoalSettings(GoalSettings):
    """GOAL's settings, with the defaults that suit a separable operator."""

    colours: ClassVar[str] = "grey"  # type: ignore[misc]
    kappa: float = restated(GoalSettings, "kappa", 2e4)
    mu: float = restated(GoalSettings, "mu", 300.0)
    atoms: int | None = restated(
        GoalSettings,
        "atoms",
        None,
        help="How many products, rounded to a square less one; unless set, about two for each pixel.",
    )
    patch_size: int = restated(GoalSettings, "patch_size", 8, span=(3, 16))
    iterations: int = restated(GoalSettings, "iterations", 200)


def learn_separable_goal(
    data: Data, settings: SeparableGoalSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns the two factors of a separable analysis operator, by GOAL's cost on their products."""
    from ...kernels.analysis import SampleSparsity

    examples = examples_of(data, settings, rng := np.random.default_rng(settings.seed))
    examples.check_spanned(len(examples.basis))
    of_samples, size = SampleSparsity(examples.rows), examples.shape[0]
    if examples.are_signals:
        yield from _for_signals(examples, of_samples, settings, start, rng)
        return
    if size < 3:
        raise InputError("A separable operator needs patches of at least 3×3.")
    cosines, count = cosine_matrix(size), round((examples.atoms + 1) ** 0.5)
    point = rng.standard_normal((2, count - 1, size - 1))
    if start is not None:
        if np.shape(start.arrays.get("factors", ())) != (2, count, size):
            raise InputError(
                f"This can only continue from a separable operator with factors of {count}×{size}."
            )
        point = start.arrays["factors"][:, 1:] @ cosines[1:].T

    def factors_of(point: np.ndarray) -> np.ndarray:
        return np.concatenate([np.tile(cosines[0], (2, 1, 1)), point @ cosines[1:]], axis=1)

    def cost(settings: SeparableGoalSettings) -> Cost:
        def sparsity(point: np.ndarray) -> tuple[float, np.ndarray]:
            factors = factors_of(point)
            value, slopes = of_samples(products(factors), settings.p, settings.nu)
            by_factor = np.array(_by_factor(np.pad(slopes, ((1, 0), (0, 0))), *factors))
            return value, by_factor[:, 1:] @ cosines[1:].T

        return operator_cost(sparsity, replace(settings, atoms=examples.atoms), size**2 - 1)

    def model(point: np.ndarray, record: dict[str, Any]) -> SparseModel:
        return SeparableOperator(
            {"factors": factors_of(point)}, {"method": "goal-separable", **record}
        )

    yield from descend(cost, normalise(point), settings, model)


def _by_factor(slopes: np.ndarray, down: np.ndarray, across: np.ndarray) -> list[np.ndarray]:
    """A gradient by the Kronecker product of two factors, as the gradients by each of them."""
    slopes = slopes.reshape(len(down), len(across), down.shape[1], across.shape[1])
    return [np.einsum("ijrc,jc->ir", slopes, across), np.einsum("ijrc,ir->jc", slopes, down)]


def _for_signals(
    examples: Examples,
    of_samples: Sparsity,
    settings: SeparableGoalSettings,
    start: SparseModel | None,
    rng: np.random.Generator,
) -> Run[Learned]:
    """A signal's mean counts like the rest of it, so these factors have no constant row."""
    factors = first_factors(examples.factor_shapes, start, rng)
    space = FlatAndSpheres((0,), [factor.shape for factor in factors.values()])

    def factors_of(point: np.ndarray) -> list[np.ndarray]:
        return space.parts(point)[1:]

    def cost(settings: SeparableGoalSettings) -> Cost:
        def sparsity(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, slopes = of_samples(np.kron(*factors_of(point)), settings.p, settings.nu)
            return value, np.concatenate(_by_factor(slopes, *factors_of(point)), axis=None)

        sized = replace(settings, atoms=examples.atoms)
        return operator_cost(sparsity, sized, examples.length, factors_of)

    def model(point: np.ndarray, record: dict[str, Any]) -> SparseModel:
        rows, columns = factors_of(point)
        arrays = {"atoms": np.kron(rows, columns), "rows": rows, "columns": columns}
        return SignalOperator(arrays, {"method": "goal-separable", **record})

    point = np.concatenate([*factors.values()], axis=None)
    yield from descend(cost, point, settings, model, space=space)
