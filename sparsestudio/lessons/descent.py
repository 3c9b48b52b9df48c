"""Demonstrations of descent on a sphere, on a cost ωᵀMω whose shape is a valley."""

from dataclasses import dataclass

import numpy as np

from ..engine.core.settings import Settings, setting
from ..engine.optimising.spheres import Geodesic, normalise, project
from .frames import Curves, Demo, Frame, Panel, restarting
from .globe import Globe, turned
from .shared import in_train

CLOSE = 1e-5  # a cost that counts as the minimum
MOST_STEPS = 1000
ARROW = 0.45  # the length at which a direction is drawn


@dataclass(frozen=True)
class Valley:
    """A cost with its minimum on the third axis. It is `stretch` times as steep across as along."""

    stretch: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.sum(points * self.gradient(points), axis=-1) / 2

    def gradient(self, points: np.ndarray) -> np.ndarray:
        """The cost's gradient in space, which need not be tangent to the sphere."""
        return 2 * points * [1, self.stretch, 0]

    def lowest(self, path: Geodesic) -> float:
        """When a path reaches its lowest point. Along a great circle the cost is a sinusoid."""
        slope = np.vdot(self.gradient(path.point), path.heading)
        return float(np.arctan2(-slope, self(path.heading) - self(path.point)) / 2 / path.fastest)


GENTLE = Valley(3)
START = normalise(np.array([-0.62, 0.62, 0.48]))
DOWNHILL = Geodesic(START, normalise(project(START, -GENTLE.gradient(START))))
# The start is near the sphere's upper edge and the step goes right, so that it shows against the sky.
FROM_THE_SIDE = turned(-0.15, 0.45) @ [DOWNHILL.heading, START, np.cross(DOWNHILL.heading, START)]


@dataclass(frozen=True, kw_only=True)
class Walk(Settings):
    """The control of `walk` and `carry`."""

    distance: float = setting(
        0.6, "Step length", "How far to go, in radians.", symbol="t", span=(0, 1.6)
    )


def _arc(distance: float) -> tuple[np.ndarray, np.ndarray]:
    times = np.linspace(0, distance, 60)
    return times, np.array([DOWNHILL.at(time) for time in times])


def walk(settings: Walk) -> Frame:
    """Shows a step along a great circle beside a straight one, which leaves the sphere."""
    times, arc = _arc(settings.distance)
    paths = {"geodesic": arc, "straight": START + times[:, None] * DOWNHILL.heading}
    lengths = {name: np.linalg.norm(path, axis=1) for name, path in paths.items()}
    panels: list[Panel] = [
        Globe("Two ways to step", GENTLE, paths, FROM_THE_SIDE, reach=1.5),
        Curves("The atom's length", ("Step length t", "Length"), lengths, times),
    ]
    return Frame(panels, {f"Length, {name}": float(each[-1]) for name, each in lengths.items()})


def search(settings: Walk) -> Frame:
    """Shows the cost along a great circle, which falls and then rises again."""
    times, arc = _arc(settings.distance)
    panels: list[Panel] = [
        Globe("Dark is low", GENTLE, {"geodesic": arc}, turned(0.5, 0)),
        Curves("The cost on the way", ("Step length t", "Cost"), {"geodesic": GENTLE(arc)}, times),
    ]
    return Frame(panels, {"Cost": float(GENTLE(arc[-1]))})


def carry(settings: Walk) -> Frame:
    """Shows a direction that is carried along a great circle, beside one that is only copied."""
    times, arc = _arc(settings.distance)
    first = 0.9 * DOWNHILL.heading + 0.19**0.5 * np.cross(DOWNHILL.heading, START)
    directions = {
        "carried": np.array([DOWNHILL.transport(first, time) for time in times]),
        "copied": np.tile(first, (len(times), 1)),
    }
    arrows = {name: arc[-1] + np.outer([0, ARROW], each[-1]) for name, each in directions.items()}
    angles = {
        name: np.degrees(np.arcsin(np.sum(each * arc, axis=1))).round(6) + 0
        for name, each in directions.items()
    }
    panels: list[Panel] = [
        Globe("A direction, moved", GENTLE, arrows | {"geodesic": arc}, FROM_THE_SIDE, reach=1.5),
        Curves("Angle to the surface", ("Step length t", "Degrees"), angles, times),
    ]
    return Frame(panels, {f"Angle, {name}": float(each[-1]) for name, each in angles.items()})


@dataclass(frozen=True, kw_only=True)
class Race(Settings):
    """The control of `zigzag` and `race`."""

    stretch: float = setting(
        8.0,
        "Narrowness",
        "How much steeper the valley is across than along.",
        span=(2, 200),
        log=True,
    )


def _descent(valley: Valley, is_conjugate: bool) -> np.ndarray:
    """The points of a descent whose every step goes to the lowest point of its great circle.

    It starts where the slope across the valley equals that along it.
    """
    points = [normalise(np.array([-1, 1.1 / valley.stretch, 1]))]
    gradient = project(points[0], valley.gradient(points[0]))
    direction = -gradient
    while valley(points[-1]) > CLOSE and len(points) <= MOST_STEPS:
        time = valley.lowest(path := Geodesic(points[-1], direction))
        points.append(point := path.at(time))
        last, gradient = path.transport(gradient, time), project(point, valley.gradient(point))
        beta = max(gradient @ (gradient - last) / (last @ last), 0) if is_conjugate else 0
        direction = beta * path.transport(direction, time) - gradient
    return np.array(points)


def _from_above(valley: Valley, paths: dict[str, np.ndarray]) -> Globe:
    return Globe("The way down", valley, paths, turned(0.4, 0), reach=0.78)


def zigzag(settings: Race) -> Frame:
    """Shows steepest descent crossing a narrow valley at every step."""
    path = _descent(valley := Valley(settings.stretch), False)
    sides = {"steepest": np.degrees(np.arcsin(path[:30, 1]))}
    panels: list[Panel] = [
        _from_above(valley, {"steepest": path}),
        Curves("Off the valley's floor", ("Step", "Degrees"), sides, np.arange(len(path[:30]))),
    ]
    return Frame(panels, {"Steps": len(path) - 1})


def race(settings: Race) -> Frame:
    """Shows conjugate gradient against steepest descent, in a narrow valley."""
    valley = Valley(settings.stretch)
    paths = {"steepest": _descent(valley, False), "conjugate": _descent(valley, True)}
    costs = {name: valley(path).clip(CLOSE) for name, path in paths.items()}
    steps = np.arange(max(map(len, paths.values())))
    panels: list[Panel] = [
        _from_above(valley, paths),
        Curves("The cost", ("Step", "Cost"), costs, steps, log=True),
    ]
    return Frame(panels, {f"Steps, {name}": len(path) - 1 for name, path in paths.items()})


DEMOS = {
    name: Demo(settings, restarting(frames), lambda _: in_train("goal"))
    for name, settings, frames in (
        ("walk", Walk, walk),
        ("line search", Walk, search),
        ("carry", Walk, carry),
        ("zigzag", Race, zigzag),
        ("race", Race, race),
    )
}
