"""Riemannian conjugate gradient on a product of spheres. Learning methods are costs for it."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass

import numpy as np

from .spheres import Geodesic, project

SUFFICIENT_DECREASE = 1e-2
FIRST_TURN, LARGEST_TURN, SMALLEST_TURN = 0.1, 0.5, 1e-7  # of the fastest row, in radians


@dataclass(frozen=True)
class Evaluation:
    """A cost's named terms at one point, and the Euclidean gradient of their sum."""

    terms: Mapping[str, float]
    gradient: np.ndarray

    @property
    def value(self) -> float:
        return sum(self.terms.values())


@dataclass(frozen=True)
class Iterate:
    point: np.ndarray
    evaluation: Evaluation
    converged: bool = False  # no step against the gradient lowers the cost any more


Cost = Callable[[np.ndarray], Evaluation]


def minimise(cost: Cost, point: np.ndarray) -> Generator[Iterate, None, None]:
    """Yields the start, and then every iterate, without end.

    H ← −G + β T(H), with β = max(0, min(β_HS, β_DY)) and T the parallel transport.
    """
    here = Iterate(point, cost(point))
    yield here
    gradient = project(point, here.evaluation.gradient)
    direction, conjugacy, time = -gradient, 0.0, None
    while True:
        path = Geodesic(here.point, direction)
        slope = float(np.vdot(gradient, direction))
        found = _backtrack(cost, path, here.evaluation.value, slope, time)
        if found is None:
            if conjugacy == 0:
                break
            direction, conjugacy, time = -gradient, 0.0, None
            continue
        time, here = found
        yield here

        carried = path.transport(direction, time)
        previous = path.transport(gradient, time)
        gradient = project(here.point, here.evaluation.gradient)
        change = gradient - previous
        curvature = float(np.vdot(carried, change))
        numerator = min(np.vdot(gradient, change), np.vdot(gradient, gradient))
        conjugacy = max(0.0, float(numerator) / curvature) if curvature > 0 else 0.0
        direction = conjugacy * carried - gradient
        # Aim where the secant put the minimum of the last line: most searches then need one try.
        time *= float(np.clip(-slope / curvature, 0.7, 1.3)) if curvature > 0 else 2
    while True:
        yield Iterate(here.point, here.evaluation, converged=True)


def _backtrack(
    cost: Cost, path: Geodesic, value: float, slope: float, time: float | None
) -> tuple[float, Iterate] | None:
    """Shortens the step until Armijo's condition holds; None if no step is left."""
    if not slope < 0:
        return None
    fastest = float(path.speed.max())
    time = FIRST_TURN / fastest if time is None else min(time, LARGEST_TURN / fastest)
    while time * fastest > SMALLEST_TURN:
        point = path.at(time)
        evaluation = cost(point)
        rise = evaluation.value - value
        if rise <= SUFFICIENT_DECREASE * time * slope:
            return time, Iterate(point, evaluation)
        parabola_minimum = slope * time / (2 * (slope * time - rise))
        time *= parabola_minimum if parabola_minimum > 0.1 else 0.1
    return None
