"""An analysis operator as a prior: restoring by equation 5.38 of the thesis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...core.errors import InputError
from ...core.settings import setting
from ...restoring.degradations import Degradation
from ...restoring.problem import Estimate, Problem
from ..model import SparseModel, SparsityTuning
from .solvers import SOLVERS, Schedule, Signal, Sparsity, Terms


@dataclass(frozen=True, kw_only=True)
class AnalysisTuning(SparsityTuning):
    """What can be set when restoring with an operator: λ, the shape of the penalty, and the solver."""

    p: float | None = setting(
        None, "Exponent", "Raising it moves the penalty from logarithmic to ℓ1-like.", symbol="p"
    )
    nu: float | None = setting(
        None,
        "Smoothing",
        "Raising it rounds the penalty off near zero, which leaves faint texture and noise.",
        symbol="ν", span=(1e-4, 1), limits=(1e-6, 1e2), log=True,
    )  # fmt: skip
    solver: str | None = setting(
        None,
        "Solver",
        "Momentum is the quicker. The thesis uses cg, a conjugate gradient whose cost never rises.",
        choices=tuple(SOLVERS),
    )


class AnalysisOperator(SparseModel):
    """Atoms whose responses on a clean picture are sparse."""

    family, tuning = "analysis", AnalysisTuning
    # Fitted on training images, not the operator's own, by scripts/fit_schedules.py.
    # Inpainting is fitted without noise, where λ hardly acts; it is set to suit noisy input.
    usual_schedules: ClassVar[Mapping[str, Schedule]] = {
        "denoise": Schedule(
            lam=0.704, nu=0.0215, first_nu=0.233, steps=10, step=1.63, momentum=0.828
        ),
        "inpaint": Schedule(
            lam=0.8,
            nu=0.00826,
            first_nu=156.0,
            steps=80,
            step=0.454,
            momentum=0.914,
            detail=0.06,
            floor=0.0001,
        ),
        "upscale": Schedule(
            lam=0.535,
            nu=0.411,
            first_nu=11.0,
            steps=24,
            step=1.11,
            momentum=0.952,
            detail=0.00791,
            floor=0.001,
        ),
        "deblur": Schedule(
            lam=0.457,
            nu=0.0214,
            first_nu=1.68,
            steps=30,
            step=2.87,
            momentum=0.627,
            detail=0.0857,
            floor=0.002,
        ),
        "depth": Schedule(
            lam=0.353,
            nu=0.0836,
            first_nu=17.5,
            steps=50,
            step=1.5,
            momentum=0.93,
            detail=0.008,
            floor=0.001,
        ),
    }

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        shape = self.atoms.shape
        if len(shape) != 3 or not 0 < min(shape) <= max(shape[1:]) <= 32 or not self.atoms.any():
            raise InputError("An analysis operator needs atoms of at most 32×32 that are not zero.")
        usual = {**AnalysisOperator.usual_schedules, **self.usual_schedules}
        own = record.get("schedules", {})
        self.schedules = {kind: replace(each, **own.get(kind, {})) for kind, each in usual.items()}

    @cached_property
    def _zero_mean_atoms(self) -> np.ndarray:
        """A foreign atom may have a mean, which would make brightness itself a cost."""
        return self.atoms - self.atoms.mean(axis=(1, 2), keepdims=True)

    @cached_property
    def peak_gain(self) -> float:
        """The most that analysing all patches can amplify an image's energy, for each atom."""
        spectra = np.fft.rfft2(self._zero_mean_atoms, (32, 32))
        return float(np.mean(np.abs(spectra) ** 2, axis=0).max()) + 1e-9

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        tilings = {"denoise": (256 if channels == 1 else 136, 8), "inpaint": (256, 24)}
        return tilings.get(degradation.kind, (256, 16))

    def schedule(self, kind: str) -> Schedule:
        """The constants for a kind of problem. A new kind gets deblurring's, the most general."""
        return self.schedules.get(kind) or self.schedules["deblur"]

    def defaults(self, kind: str) -> Mapping[str, Any]:
        return {name: getattr(self.schedule(kind), name) for name in self.tuning.specs()}

    def signals(self, problem: Problem, schedule: Schedule) -> list[Signal]:
        """Divides the observation into the parts that are solved, each in a unit of its own.

        The unit is σ, or for clean data a share of the range, so that λ and ν suit any image.
        """
        channels = len(problem.observed)
        parts = np.split(problem.observed, 1 if problem.degradation.mixes_channels else channels)
        sigmas = problem.noise.channel_levels if problem.noise else np.zeros(channels)
        sigmas = sigmas.reshape(len(parts), -1).mean(axis=1)
        sigmas = np.maximum(np.hypot(sigmas, schedule.floor), 1e-7)
        units = np.hypot(sigmas, schedule.detail).tolist()
        return [
            Signal(y / unit, unit, (unit / sigma) ** 2, problem.degradation.spread())
            for y, unit, sigma in zip(parts, units, sigmas.tolist(), strict=True)
        ]

    def sparsity(self, problem: Problem, shape: tuple[int, ...]) -> Sparsity:
        """The kernel that gives the penalty and its gradient, for pictures of that `shape`."""
        from ...kernels.analysis import ImageSparsity

        return ImageSparsity(self._zero_mean_atoms, shape)

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        """Minimises ‖Ax − y‖² / 2σ² + λ/a · Σ φ(Ω·patch / unit), for a atoms."""
        schedule = replace(self.schedule(problem.degradation.kind), **self.tuned(problem))
        signals = self.signals(problem, schedule)
        start = np.concatenate([each.degradation.start(each.y) for each in signals])
        sparsity = self.sparsity(problem, start.shape)
        terms = Terms(signals, sparsity, len(self.atoms), self.peak_gain)
        return SOLVERS[schedule.solver](problem, terms, schedule, start)
