"""An analysis operator as a prior: restoring by equation 5.38 of the thesis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .errors import InputError
from .model import Estimate, Model, Problem
from .tasks import Task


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


# Fitted on held-out training images by recipes/fit_schedules.py.
SCHEDULES = {
    "denoise": Schedule(0.704, 0.0, 0.0215, 0.233, 10, 1.63, 0.828),
    "inpaint": Schedule(1.09, 0.0, 0.0135, 2.62, 40, 1.59, 0.858, 0.06, 0.001),
    "upscale": Schedule(0.535, 0.0, 0.411, 11.0, 24, 1.11, 0.952, 0.00791, 0.001),
    "deblur": Schedule(0.457, 0.0, 0.0214, 1.68, 30, 2.87, 0.627, 0.0857, 0.002),
}


class AnalysisOperator(Model):
    family = "analysis"

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        shape = self.arrays["atoms"].shape
        if len(shape) != 3 or not 0 < min(shape) <= max(shape[1:]) <= 32 or not self.atoms.any():
            raise InputError("An analysis operator needs atoms of at most 32×32 that are not zero.")
        self.schedules = {
            name: replace(schedule, **record.get("schedules", {}).get(name, {}))
            for name, schedule in SCHEDULES.items()
        }

    @property
    def atoms(self) -> np.ndarray:
        return self.arrays["atoms"]

    @cached_property
    def peak_gain(self) -> float:
        """The most that analysing all patches can amplify an image's energy, for each atom."""
        spectra = np.fft.rfft2(self.atoms, (32, 32))
        return float(np.mean(np.abs(spectra) ** 2, axis=0).max())

    def tiling(self, task: Task) -> tuple[int, int]:
        return 256, {"denoise": 8, "inpaint": 24}.get(task.name, 16)

    def tuning(self, task: Task) -> Mapping[str, float]:
        return {name: getattr(self.schedules[task.name], name) for name in ("lam", "p", "nu")}

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        """Minimises ‖Ax − y‖² / 2σ² + λ/a · Σ φ(Ω·patch / unit), channel by channel.

        Each step descends on the penalty with momentum, and then meets the data term exactly.
        The unit is σ, or for clean data a share of the range, so λ and ν suit any image.
        """
        from .kernels.analysis import ImageSparsity

        task, degradation = problem.task, problem.degradation
        chosen = {
            name: value for name, value in task.changes().items() if name in self.tuning(task)
        }
        schedule = replace(self.schedules[task.name], **chosen)
        lam, p = schedule.lam / len(self.atoms), schedule.p
        sigmas = problem.noise.channel_levels if problem.noise else np.zeros(len(problem.observed))
        sigmas = np.maximum(np.hypot(sigmas, schedule.floor), 1e-7)
        units = np.hypot(sigmas, schedule.detail).astype(np.float32)[:, None, None]
        trusts = ((units.ravel() / sigmas) ** 2).tolist()

        y = problem.observed / units
        x = previous = degradation.start(y)
        sparsity = ImageSparsity(self.atoms, x.shape[1:])
        cost_nu = schedule.nu if problem.with_cost else None
        course = np.geomspace(max(schedule.first_nu, schedule.nu), schedule.nu, schedule.steps)
        for nu in course.tolist():
            step = schedule.step * nu ** (1 - p / 2) / (schedule.lam * self.peak_gain)
            ahead = x + schedule.momentum * (x - previous)
            previous, x = x, np.empty_like(ahead)
            terms = {"data": 0.0, "sparsity": 0.0} if cost_nu else {}
            for channel, (values, trust) in enumerate(zip(ahead, trusts, strict=True)):
                cost, gradient = sparsity(values, p, nu, cost_nu)
                descended = values - step * lam * gradient
                x[channel] = degradation.pull(descended, y[channel], step * trust)
                if terms:
                    misfit = degradation.misfit(values, y[channel])
                    terms["data"] += 0.5 * trust * float(np.vdot(misfit, misfit)) / x.size
                    terms["sparsity"] += lam * cost / x.size
            yield Estimate(x * units, terms)
