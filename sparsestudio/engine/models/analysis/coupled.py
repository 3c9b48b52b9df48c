"""Coupled analysis operators: atom i of every modality is active in the same places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ...core.errors import InputError
from ...core.image import Image
from ...core.patches import zero_mean_basis
from ...core.runs import Run, relayed
from ...core.settings import restated
from ...optimising.conjugate_gradient import Cost
from ...optimising.penalty import penalty, penalty_slope
from ...restoring.degradations import EXACT, Identity
from ...restoring.problem import Problem
from ...restoring.sampling import Sampling
from ..descent import descend, first_operator
from ..examples import Examples
from ..model import Learned, SparseModel, silenced
from .goal import GoalSettings, operator_cost
from .model import AnalysisOperator
from .selection import select_patches
from .solvers import Schedule, Signal, Sparsity

NOISE_LEFT = 0.3  # the share of a guide's noise that denoising it alone is taken to leave


class CoupledOperators(AnalysisOperator):
    """One analysis operator for each modality, which lets a picture guide its depth map.

    `operators` is (modality, count, height, width): intensity first, and depth last.
    """

    family, usual_kind = "coupled", Sampling.kind
    # Fitted on middlebury/train by scripts/fit_schedules.py.
    usual_schedules: ClassVar = {
        "depth": Schedule(
            lam=0.196,
            nu=0.00224,
            first_nu=2.71,
            steps=100,
            step=2.35,
            momentum=0.838,
            detail=0.05,
            floor=0.001,
            guide=5.57,
        )
    }

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        if arrays["operators"].ndim != 4 or len(arrays["operators"]) < 2:
            raise InputError("coupled operators need two or more modalities.")
        super().__init__(arrays, record)

    @classmethod
    def solves(cls, kind: str) -> bool:
        return kind == Sampling.kind

    @property
    def atoms(self) -> np.ndarray:
        return self.arrays["operators"][-1]

    def parts(self, stage: int = 0) -> Mapping[str, np.ndarray]:
        operators = self.arrays["operators"]
        between = [f"Modality {number}" for number in range(2, len(operators))]
        return dict(zip(["Intensity", *between, "Depth"], operators, strict=True))

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        operators = np.array([silenced(each, off) for each in self.arrays["operators"]])
        return CoupledOperators({"operators": operators}, self.record)

    def signals(self, problem: Problem, schedule: Schedule) -> list[Signal]:
        """Equation 6.11 with a clean guide, which stays as it is, and 6.10 with a noisy one."""
        assert problem.guide is not None
        guide, unit, trusts = problem.guide, 1 / schedule.guide, np.full(3, EXACT)
        if noise := problem.guide_noise:
            # Noise would pass for edges everywhere, so most of it goes before the two are coupled.
            alone = AnalysisOperator({"atoms": self.arrays["operators"][0]}, {})
            *_, cleaned = alone.estimates(Problem(Identity(), guide[: len(noise.bands)], noise))
            guide = cleaned.values
            trusts = (unit / np.maximum(NOISE_LEFT * noise.channel_levels, 1e-6)) ** 2
        guides = [
            Signal(channel[None] / unit, unit, float(trust), Identity())
            for channel, trust in zip(guide, trusts, strict=False)
            if channel.any()
        ]
        return [*super().signals(problem, schedule), *guides]

    def sparsity(self, problem: Problem, shape: tuple[int, ...]) -> Sparsity:
        from ...kernels.coupled import CoupledSparsity

        intensity, *_, depth = self.arrays["operators"]
        moving = shape[0] if problem.guide_noise else 1  # a clean guide stays as it is
        return CoupledSparsity([depth, *[intensity] * (shape[0] - 1)], shape[1:], moving)


@dataclass(frozen=True, kw_only=True)
class CoupledSettings(GoalSettings):
    """GOAL's settings, with the defaults that suit coupled operators."""

    atoms_per_pixel = 4

    colours: ClassVar[str] = "grey"  # type: ignore[misc]
    kappa: float = restated(GoalSettings, "kappa", 4e4)
    mu: float = restated(GoalSettings, "mu", 1e4)
    nu: float = restated(GoalSettings, "nu", 1e-3)
    patch_size: int = restated(GoalSettings, "patch_size", 5)
    atoms: int | None = restated(
        GoalSettings,
        "atoms",
        None,
        help="How many atoms for each modality; four for each pixel unless set.",
    )
    patches: int = restated(GoalSettings, "patches", 10_000, span=(1e3, 2e5), limits=(100, 5e5))


def joint_sparsity(
    operators: np.ndarray, samples: np.ndarray, p: float, nu: float
) -> tuple[float, np.ndarray]:
    """The sparsity that modalities have in common, and its gradient by their operators.

    This is equation 6.8: 1/(2M) Σⱼ (Σᵢ φ(‖(ωᵢ·sⱼ) over the modalities‖))².
    """
    responses = samples @ operators.mT.astype(samples.dtype)
    lengths = np.sqrt(np.einsum("mji,mji->ji", responses, responses)) + 1e-12
    sparsity = penalty(lengths, p, nu).sum(axis=1, keepdims=True)
    responses *= penalty_slope(lengths, p, nu) / lengths * sparsity
    gradient = responses.mT @ samples / samples.shape[1]
    return float(np.mean(sparsity.astype(float) ** 2) / 2), gradient


def learn_coupled(
    groups: Sequence[Sequence[Image]], settings: CoupledSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns coupled operators from groups of aligned images with depth last (equation 6.9)."""
    rng, size = np.random.default_rng(settings.seed), settings.patch_size
    basis, selection = zero_mean_basis(size), select_patches(groups, size, settings.patches, rng)
    samples = (selection.patches @ basis.T).astype(np.float32)
    examples = Examples(selection.patches[0], (size, size), settings.atom_count)
    examples.check_spanned(len(basis))
    if start and not (isinstance(start, CoupledOperators) and len(start.parts()) == len(samples)):
        raise InputError(
            f"This can only continue from coupled operators of {len(samples)} modalities."
        )
    # One random start for all modalities, so that atom i begins as the same question to each.
    earlier = start.parts().values() if start else [None] * len(samples)
    point = np.array(
        [first_operator(atoms, examples, np.random.default_rng(settings.seed)) for atoms in earlier]
    )

    def cost(settings: CoupledSettings) -> Cost:
        sparsity = partial(joint_sparsity, samples=samples, p=settings.p, nu=settings.nu)
        return operator_cost(sparsity, settings, len(basis))

    def model(operators: np.ndarray, record: dict[str, Any]) -> SparseModel:
        atoms = (operators @ basis).reshape(len(operators), -1, size, size)
        return CoupledOperators({"operators": atoms}, {"method": "jid", **record})

    run = descend(cost, point, settings, model)
    yield from relayed(run, lambda snapshot: replace(snapshot, places=selection.places))
