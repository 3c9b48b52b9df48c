"""Two ways to minimise equation 5.38 of the thesis: quick steps with momentum, and its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from ...core.image import OPPONENT
from ...optimising.conjugate_gradient import Evaluation, minimise
from ...optimising.spheres import Flat
from ...restoring.degradations import Degradation
from ...restoring.problem import Estimate, Problem
from ...restoring.sampling import Sampling

type Sparsity = Callable[..., tuple[float, np.ndarray]]  # gives a cost and its gradient

ROUNDS, FIRST_LAM = 10, 50  # for depth (section 6.3.1); λ starts at that many times its last value
# For conjugate gradient, by kind of problem: the steps in a round, and the most that the data's
# curvature may exceed the penalty's by. Stiffer data would leave it no room to move.
COURSES = {
    "denoise": (20, 1e3),
    "inpaint": (150, 1),
    "upscale": (40, 30),
    "deblur": (100, 100),
    "depth": (20, 10),
}


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The constants of a descent of fixed steps. Unlike a line search it is local, so tiles agree."""

    lam: float
    p: float = 0.0
    nu: float  # in squared units; it falls to this from `first_nu`
    first_nu: float
    steps: int
    step: float  # in units of 1 / (the penalty's greatest curvature)
    momentum: float
    detail: float = 0.0  # the unit for clean data, as a share of the image's range
    floor: float = 0.0  # the noise that even clean data is taken to have, likewise
    guide: float = 0.0  # the guide's range in units, for coupled operators
    solver: str = "momentum"


@dataclass(frozen=True)
class Signal:
    """Channels of the observation in their unit, and the weight of their data term."""

    y: np.ndarray
    unit: float
    trust: float
    degradation: Degradation

    def cost(self, x: np.ndarray) -> float:
        """The data term ½ · trust · ‖Ax − y‖²."""
        misfit = self.degradation.misfit(x, self.y)
        return 0.5 * self.trust * float(np.vdot(misfit, misfit))


@dataclass(frozen=True)
class Terms:
    """What a cost is made of. Its argument x holds the channels of all signals, each in its unit."""

    signals: Sequence[Signal]
    sparsity: Sparsity
    atoms: int
    peak_gain: float

    def curvature(self, schedule: Schedule, nu: float) -> float:
        """The greatest curvature of the weighted penalty."""
        return schedule.lam * self.peak_gain * nu ** (schedule.p / 2 - 1)

    def parts(self, x: np.ndarray) -> list[tuple[np.ndarray, Signal]]:
        """Each signal, after the view of x that belongs to it."""
        return list(zip(np.split(x, len(self.signals)), self.signals, strict=True))

    def units(self, problem: Problem) -> np.ndarray:
        """The units of the picture's channels. Any further channels of x are a guide's."""
        units = np.array([each.unit for each in self.signals for _ in each.y], "f4")
        return units[: len(problem.observed), None, None]


def by_momentum(
    problem: Problem, terms: Terms, schedule: Schedule, x: np.ndarray
) -> Iterator[Estimate]:
    """Each step descends on the penalty with momentum, and then meets the data term exactly."""
    lam, units, previous = schedule.lam / terms.atoms, terms.units(problem), x
    course = np.geomspace(max(schedule.first_nu, schedule.nu), schedule.nu, schedule.steps)
    cost_nu = schedule.nu if problem.with_cost else None
    for nu in course.tolist():
        step = schedule.step * nu ** (1 - schedule.p / 2) / (schedule.lam * terms.peak_gain)
        ahead = x + schedule.momentum * (x - previous)
        cost, gradients = terms.sparsity(ahead, schedule.p, nu, cost_nu)
        previous, x = x, ahead - step * lam * gradients
        for values, each in terms.parts(x):
            values[:] = each.degradation.pull(values, each.y, step * each.trust)
        costs = {}
        if problem.with_cost:
            data = sum(each.cost(values) for values, each in terms.parts(x))
            costs = {"data": data / x.size, "sparsity": lam * cost / x.size}
        yield Estimate(x[: len(units)] * units, costs)


def excess(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    """How far a picture lies beyond the bounds, which hold for grey, or for each of R, G and B."""
    if len(values) != 3:
        return values - values.clip(*bounds)
    opponent = OPPONENT.astype(values.dtype)
    colours = np.tensordot(3 * opponent.T, values, 1)
    return np.tensordot(opponent, colours - colours.clip(*bounds), 1)


def published_cost(
    x: np.ndarray, problem: Problem, terms: Terms, schedule: Schedule, bounds: tuple[float, float]
) -> Evaluation:
    """Equation 5.38 and its gradient. As there, the bound B weighs twice as much as the data."""
    lam, units = schedule.lam / terms.atoms, terms.units(problem)
    sparsity, gradient = terms.sparsity(x, schedule.p, schedule.nu, schedule.nu)
    gradient, data = lam * gradient, 0.0
    for (values, each), (slopes, _) in zip(terms.parts(x), terms.parts(gradient), strict=True):
        misfit = each.degradation.misfit(values, each.y)
        data += 0.5 * each.trust * float(np.square(misfit).sum(dtype=float))
        slopes += each.trust * each.degradation.adjoint(misfit)
    weight = terms.signals[0].trust / terms.signals[0].unit ** 2
    beyond = excess(x[: len(units)] * units, bounds)
    gradient[: len(units)] += 2 * weight * units * beyond
    bound = weight * float(np.square(beyond).sum(dtype=float))
    return Evaluation({"data": data, "bound": bound, "sparsity": lam * sparsity}, gradient)


def by_conjugate_gradient(
    problem: Problem, terms: Terms, schedule: Schedule, x: np.ndarray
) -> Iterator[Estimate]:
    """Conjugate gradient with Armijo's line search. Depth has no bound, but rounds of falling λ."""
    kind, units = problem.degradation.kind, terms.units(problem)
    steps, stiffness = COURSES.get(kind, COURSES["deblur"])
    most = stiffness * terms.curvature(schedule, schedule.nu)
    terms = replace(terms, signals=[replace(s, trust=min(s.trust, most)) for s in terms.signals])
    is_depth = kind == Sampling.kind
    bounds = (-np.inf, np.inf) if is_depth else problem.bounds()
    for factor in np.geomspace(FIRST_LAM, 1, ROUNDS).tolist() if is_depth else [1]:
        now = replace(schedule, lam=factor * schedule.lam)
        cost = partial(published_cost, problem=problem, terms=terms, schedule=now, bounds=bounds)
        for iterate in islice(minimise(cost, x, Flat()), steps + 1):
            x, costs = iterate.point, iterate.evaluation.terms if problem.with_cost else {}
            yield Estimate(x[: len(units)] * units, {name: costs[name] / x.size for name in costs})


SOLVERS = {"momentum": by_momentum, "cg": by_conjugate_gradient}
