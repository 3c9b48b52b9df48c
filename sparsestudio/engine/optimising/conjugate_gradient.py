"""Riemannian conjugate gradient on a product of spheres. Learning methods are costs for it."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass

import numpy as np

from .spheres import Geodesic, Spheres

SUFFICIENT_DECREASE = 1e-2
FIRST_TURN, LARGEST_TURN, SMALLEST_TURN = 0.1, 0.5, 1e-7  # of the fastest row, in radians


@dataclass(frozen=True)
class Evaluation:
    """A cost's named terms at one point, and the Euclidean gradient of their sum."""

    terms: Mapping[str, float]
    gradient: np.ndarray

    @property
    def value(self) -> float:
        """The cost, which is the sum of its terms."""
        return sum(self.terms.values())


@dataclass(frozen=True)
class Iterate:
    """A point that the descent has reached, with the cost there."""

    point: np.ndarray
    evaluation: Evaluation
    converged: bool = False  # no step against the gradient lowers the cost any more


Cost = Callable[[np.ndarray], Evaluation]


def minimise(
    cost: Cost,
    point: np.ndarray,
    space: Spheres | None = None,
    memory: float = 0.0,
    conjugate: bool = True,
) -> Generator[Iterate]:
    """Descends on a cost by conjugate gradient, and yields the start and each iterate, without end.

    H ← −G + β T(H), with β = max(0, min(β_HS, β_DY)) and T the parallel transport. With `memory`
    above 0, a step need only improve on a fading mean of the costs so far (algorithm 4.1).
    """
    space, here = space or Spheres(), Iterate(point, cost(point))
    yield here
    gradient = space.project(point, here.evaluation.gradient)
    direction, conjugacy, time = -gradient, 0.0, None
    bound, weight = here.evaluation.value, 1.0
    while True:
        path = space.path(here.point, direction)
        slope = float(np.vdot(gradient, direction))
        found = _backtrack(cost, path, (here.evaluation.value, bound), slope, time)
        if found is None:
            if conjugacy == 0:
                break
            direction, conjugacy, time = -gradient, 0.0, None
            continue
        time, here = found
        yield here

        weight = memory * weight + 1
        bound += (here.evaluation.value - bound) / weight
        direction, previous = path.transport(direction, time), path.transport(gradient, time)
        gradient = space.project(here.point, here.evaluation.gradient)
        length = float(np.vdot(gradient, gradient))
        curvature = float(np.vdot(direction, gradient)) - slope  # transport keeps inner products
        numerator = length - max(float(np.vdot(gradient, previous)), 0)
        conjugacy = max(0.0, numerator / curvature) if conjugate and curvature > 0 else 0.0
        direction *= conjugacy
        direction -= gradient
        # Aim where the secant put the minimum of the last line: most searches then need one try.
        time *= float(np.clip(-slope / curvature, 0.7, 1.3)) if curvature > 0 else 2
    while True:
        yield Iterate(here.point, here.evaluation, converged=True)


def _backtrack(
    cost: Cost, path: Geodesic, values: tuple[float, float], slope: float, time: float | None
) -> tuple[float, Iterate] | None:
    """Shortens the step until Armijo's condition holds; None if no step is left.

    `values` are the cost here, and the bound that the step must get under.
    """
    if not slope < 0:
        return None
    fastest, (value, bound) = path.fastest, values
    time = FIRST_TURN / fastest if time is None else min(time, LARGEST_TURN / fastest)
    while time * fastest > SMALLEST_TURN:
        point = path.at(time)
        evaluation = cost(point)
        rise = evaluation.value - value
        if evaluation.value - bound <= SUFFICIENT_DECREASE * time * slope:
            return time, Iterate(point, evaluation)
        parabola_minimum = slope * time / (2 * (slope * time - rise))
        time *= parabola_minimum if parabola_minimum > 0.1 else 0.1
    return None
