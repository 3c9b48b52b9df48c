"""An analysis operator as a prior: restoring by equation 5.38 of the thesis."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...core.errors import InputError
from ...restoring.degradations import Degradation
from ...restoring.problem import Estimate, Problem
from ...tasks.task import Task
from ..model import SparseModel


@dataclass(frozen=True)
class Schedule:
    """A fixed course of steps. Unlike a line search it is local, so tiles agree."""

    lam: float
    p: float
    nu: float  # in squared units; it falls to this from `first_nu`
    first_nu: float
    steps: int
    step: float  # in units of 1 / (the penalty's greatest curvature)
    momentum: float
    detail: float = 0.0  # the unit for clean data, as a share of the image's range
    floor: float = 0.0  # the noise that even clean data is taken to have, likewise
    guide: float = 0.0  # the guide's range in units, for coupled operators


@dataclass(frozen=True)
class Signal:
    """One channel of the observation in its unit, and the weight of its data term."""

    y: np.ndarray
    unit: float
    trust: float
    degradation: Degradation

    def cost(self, x: np.ndarray) -> float:
        misfit = self.degradation.misfit(x, self.y)
        return 0.5 * self.trust * float(np.vdot(misfit, misfit))


class AnalysisOperator(SparseModel):
    family = "analysis"
    # Fitted on training images, not the operator's own, by scripts/fit_schedules.py.
    # Inpainting is fitted without noise, where λ hardly acts; it is set to suit noisy input.
    usual_schedules: ClassVar[Mapping[str, Schedule]] = {
        "denoise": Schedule(0.704, 0.0, 0.0215, 0.233, 10, 1.63, 0.828),
        "inpaint": Schedule(0.8, 0.0, 0.00826, 156.0, 80, 0.454, 0.914, 0.06, 0.0001),
        "upscale": Schedule(0.535, 0.0, 0.411, 11.0, 24, 1.11, 0.952, 0.00791, 0.001),
        "deblur": Schedule(0.457, 0.0, 0.0214, 1.68, 30, 2.87, 0.627, 0.0857, 0.002),
        "depth": Schedule(0.353, 0.0, 0.0836, 17.5, 50, 1.5, 0.93, 0.008, 0.001),
    }

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        shape = self.atoms.shape
        if len(shape) != 3 or not 0 < min(shape) <= max(shape[1:]) <= 32 or not self.atoms.any():
            raise InputError("An analysis operator needs atoms of at most 32×32 that are not zero.")
        self.schedules = {
            name: replace(schedule, **record.get("schedules", {}).get(name, {}))
            for name, schedule in self.usual_schedules.items()
        }

    @property
    def atoms(self) -> np.ndarray:
        return self.arrays["atoms"]

    @cached_property
    def _zero_mean_atoms(self) -> np.ndarray:
        """A foreign atom may have a mean, which would make brightness itself a cost."""
        return self.atoms - self.atoms.mean(axis=(1, 2), keepdims=True)

    @cached_property
    def peak_gain(self) -> float:
        """The most that analysing all patches can amplify an image's energy, for each atom."""
        spectra = np.fft.rfft2(self._zero_mean_atoms, (32, 32))
        return float(np.mean(np.abs(spectra) ** 2, axis=0).max()) + 1e-9

    def tiling(self, task: Task, channels: int) -> tuple[int, int]:
        if task.name == "denoise":
            return 256 if channels == 1 else 136, 8
        return 256, 24 if task.name == "inpaint" else 16

    def tuning(self, task: Task) -> Mapping[str, float]:
        return {name: getattr(self.schedules[task.name], name) for name in ("lam", "p", "nu")}

    def signals(self, problem: Problem, schedule: Schedule) -> list[Signal]:
        """The unit is σ, or for clean data a share of the range, so λ and ν suit any image."""
        sigmas = problem.noise.channel_levels if problem.noise else np.zeros(len(problem.observed))
        sigmas = np.maximum(np.hypot(sigmas, schedule.floor), 1e-7)
        units = np.hypot(sigmas, schedule.detail).tolist()
        return [
            Signal(y / unit, unit, (unit / sigma) ** 2, problem.degradation.spread())
            for y, unit, sigma in zip(problem.observed, units, sigmas.tolist(), strict=True)
        ]

    def sparsity(
        self, problem: Problem, shape: tuple[int, ...]
    ) -> Callable[..., tuple[float, np.ndarray]]:
        from ...kernels.analysis import ImageSparsity

        return ImageSparsity(self._zero_mean_atoms, shape)

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        """Minimises ‖Ax − y‖² / 2σ² + λ/a · Σ φ(Ω·patch / unit).

        Each step descends on the penalty with momentum, and then meets the data term exactly.
        """
        schedule = replace(self.schedules[problem.task.name], **self.tuned(problem.task))
        lam = schedule.lam / len(self.atoms)
        p = schedule.p
        signals = self.signals(problem, schedule)
        units = np.array([each.unit for each in signals[: len(problem.observed)]], np.float32)
        x = previous = np.array([each.degradation.start(each.y) for each in signals])
        sparsity = self.sparsity(problem, x.shape)
        course = np.geomspace(max(schedule.first_nu, schedule.nu), schedule.nu, schedule.steps)
        for nu in course.tolist():
            step = schedule.step * nu ** (1 - p / 2) / (schedule.lam * self.peak_gain)
            ahead = x + schedule.momentum * (x - previous)
            cost, gradients = sparsity(ahead, p, nu, schedule.nu if problem.with_cost else None)
            previous, x = x, ahead - step * lam * gradients
            for values, each in zip(x, signals, strict=True):
                values[:] = each.degradation.pull(values, each.y, step * each.trust)
            terms = {}
            if problem.with_cost:
                data = sum(each.cost(values) for values, each in zip(x, signals, strict=True))
                terms = {"data": data / x.size, "sparsity": lam * cost / x.size}
            yield Estimate(x[: len(units)] * units[:, None, None], terms)
