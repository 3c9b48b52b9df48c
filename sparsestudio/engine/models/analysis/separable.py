"""Separable analysis operators: GOAL for an operator that is the Kronecker product of two factors.

Each factor keeps a constant first row, or horizontal and vertical edges would go unpenalised.
Only the product of those two rows is dropped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.image import Image
from ...core.patches import cosine_matrix, sample_patches
from ...core.runs import Run
from ...core.settings import restated
from ...optimising.conjugate_gradient import Cost
from ...optimising.spheres import normalise
from ...restoring.problem import Problem
from ..descent import descend
from ..model import Learned, SparseModel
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
    images: Sequence[Image], settings: SeparableGoalSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns the two factors of a separable analysis operator, by GOAL's cost on their products."""
    from ...kernels.analysis import SampleSparsity

    rng, size = np.random.default_rng(settings.seed), settings.patch_size
    cosines, count = cosine_matrix(size), round((settings.atom_count + 1) ** 0.5)
    of_samples = SampleSparsity(sample_patches(images, size, settings.patches, rng))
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
            down, across = factors = factors_of(point)
            value, slopes = of_samples(products(factors), settings.p, settings.nu)
            slopes = np.pad(slopes, ((1, 0), (0, 0))).reshape(count, count, size, size)
            by_factor = np.array(
                [np.einsum("ijrc,jc->ir", slopes, across), np.einsum("ijrc,ir->jc", slopes, down)]
            )
            return value, by_factor[:, 1:] @ cosines[1:].T

        return operator_cost(sparsity, settings, size**2 - 1)

    def model(point: np.ndarray, record: dict[str, Any]) -> SparseModel:
        return SeparableOperator(
            {"factors": factors_of(point)}, {"method": "goal-separable", **record}
        )

    yield from descend(cost, normalise(point), settings, model)
