"""Demonstrations of GOAL's cost: its two barriers, and its square."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..engine.core.patches import sample_patches, zero_mean_basis
from ..engine.core.runs import Run, relayed
from ..engine.core.settings import Settings, restated, setting
from ..engine.models import diagnostics
from ..engine.models.analysis.goal import (
    GoalSettings,
    coherence_barrier,
    learn_goal,
    operator_cost,
    rank_barrier,
)
from ..engine.models.model import Learned
from ..engine.optimising.conjugate_gradient import minimise
from ..engine.optimising.penalty import penalty, penalty_slope
from ..engine.optimising.spheres import normalise
from ..files.figures.parts import Diagram, Shape
from .drawings import Drawing, Handle
from .frames import Atoms, Curves, Demo, Frame, Gram, Opening, Panel, restarting
from .pictures import training
from .planes import direction, plane, turning
from .shared import in_train

IN_EXPLORE = Opening("explore", "goal")
SMALL = GoalSettings(patch_size=5, kappa=2e4, mu=2e3, patches=3000, iterations=150)


@dataclass(frozen=True, kw_only=True)
class Angle(Settings):
    """The control of `stretch`."""

    angle: float = setting(45.0, "Angle", "Between the atoms, in degrees.", span=(1, 90))


def _atoms(angle: float, count: int) -> np.ndarray:
    """Two atoms of a plane at that angle; or four, with one at a right angle to each of those."""
    return direction([0, angle, 90, 90 + angle][:count])


def stretch(settings: Angle, count: int = 2) -> Frame:
    """Shows a few atoms in a plane, how they stretch a circle, and what the barriers say."""
    atoms, circle = _atoms(settings.angle, count), direction(np.linspace(0, 360, 121))
    values, angles = np.linalg.svdvals(atoms), np.linspace(settings.angle, 90, 90)
    if count == 4:  # or the curves would show from the start what happens when atoms meet
        angles = np.linspace(settings.angle, 60 if settings.angle <= 45 else 30, 90)
    costs = {"h": rank_barrier} | ({"r": coherence_barrier} if count == 4 else {})
    curves = {
        name: np.round([cost(_atoms(angle, count))[0] for angle in angles], 6) + 0
        for name, cost in costs.items()
    }

    def drawing(title: str, shapes: list[Shape], first_colour: int, *handles: Handle) -> Drawing:
        diagram = plane(("", ""), 1.6, [Shape(circle, style="dashes"), *shapes])
        return Drawing(title, replace(diagram, first_colour=first_colour), handles)

    arrows = [Shape(np.outer([0, 1], atom), "atoms") for atom in atoms]
    axes = [Shape(np.outer([0, 1], axis), "singular values") for axis in np.diag(values)]
    panels: list[Panel] = [
        drawing("The atoms", arrows, 2, turning(settings, "angle")),
        drawing("The circle, stretched", [Shape(circle * values, "ellipse", "area"), *axes], 3),
        Curves("Barriers" if count == 4 else "The barrier h", ("Angle", "Cost"), curves, angles),
    ]
    figures = {name: float(curve[0]) for name, curve in curves.items()}
    return Frame(panels, {"Condition number": diagnostics.spread(values), **figures})


@dataclass(frozen=True, kw_only=True)
class Barriers(Settings):
    """The controls of `barriers`: GOAL's κ and μ."""

    kappa: float = restated(GoalSettings, "kappa", 6e4)
    mu: float = restated(GoalSettings, "mu", 5e3)

    def goal(self) -> GoalSettings:
        """The settings of a quick GOAL run with this κ and μ."""
        return GoalSettings(
            kappa=self.kappa, mu=self.mu, patch_size=6, patches=6000, iterations=200
        )


def barriers(settings: Barriers) -> Run[Frame]:
    """Shows how κ and μ bend an operator's atoms, cosines and singular values while it is learned."""

    def framed(learned: Learned) -> Frame:
        atoms = learned.model.atoms
        cosines, values = diagnostics.gram(atoms), diagnostics.singular_values(atoms)
        line = Shape(np.column_stack([np.arange(len(values)) + 1, values]), "singular values")
        spans = (0, len(values) + 1), (0, max(3, 1.1 * values[0]))  # from zero, to show how level
        panels: list[Panel] = [
            Atoms("Atoms", atoms),
            Gram("Gram matrix", cosines),
            Drawing("Singular values", Diagram("Largest first", "Value", [line], spans)),
        ]
        figures = {
            "Condition number": diagnostics.spread(values),
            "Coherence": diagnostics.largest_cosine(cosines),
            "Sparsity cost": learned.curves["sparsity"],
        }
        return Frame(panels, figures, learned.progress)

    return relayed(learn_goal(training(), settings.goal()), framed, Barriers.goal)


@dataclass(frozen=True, kw_only=True)
class Power(Settings):
    """The control of `squaring`."""

    power: float = setting(
        1.0, "Power", "What each patch's sparsity is raised to. GOAL squares it.", span=(1, 6)
    )


def _patch_costs(patches: np.ndarray, power: float) -> Iterator[np.ndarray]:
    """Learns an operator with that power, and yields what each patch costs after every fifth step."""

    def costs(operator: np.ndarray) -> np.ndarray:
        responses = patches @ operator.T.astype(np.float32)
        return penalty(responses, 0, SMALL.nu).sum(axis=1, dtype=float)

    def sparsity(operator: np.ndarray) -> tuple[float, np.ndarray]:
        """Half the square of the power mean, so that κ and μ weigh the same at every power."""
        each = costs(operator)
        mean = np.mean(each**power) ** (1 / power)
        slopes = penalty_slope(patches @ operator.T.astype(np.float32), 0, SMALL.nu)
        shares = ((each / mean) ** (power - 1) / len(patches)).astype(np.float32)
        return mean**2 / 2, mean * (slopes.T @ (patches * shares[:, None]))

    shape = SMALL.atom_count, patches.shape[1]
    start = normalise(np.random.default_rng(0).standard_normal(shape))
    course = minimise(operator_cost(sparsity, SMALL, shape[1]), start)
    return (costs(iterate.point) for iterate in islice(course, 5, SMALL.iterations + 1, 5))


def squaring(settings: Power) -> Iterator[Frame]:
    """Shows that raising each patch's cost to a power makes the patches more evenly sparse."""
    patches = sample_patches(training(), 5, SMALL.patches, np.random.default_rng(0))
    patches = (patches @ zero_mean_basis(5).T).astype(np.float32)
    runs = zip(_patch_costs(patches, 1), _patch_costs(patches, settings.power), strict=True)
    shares = np.linspace(1, 99, 99)
    for done, (plain, raised) in enumerate(runs, 1):
        curves = {
            "power 1": np.percentile(plain, shares),
            "your power": np.percentile(raised, shares),
        }
        change = {"power 1": 0 * shares, "your power": curves["your power"] - curves["power 1"]}
        across = "Patches, sparsest first, %"
        panels = [
            Curves("What each patch costs", (across, "g"), curves, shares),
            Curves("What the power changes", (across, "Change in g"), change, shares),
        ]
        figures = {"Mean": raised.mean(), "Spread": raised.std(), "Spread at power 1": plain.std()}
        yield Frame(panels, figures, 5 * done / SMALL.iterations)


DEMOS = {
    "two atoms": Demo(Angle, restarting(stretch), lambda _: IN_EXPLORE),
    "four atoms": Demo(Angle, restarting(lambda s: stretch(s, 4)), lambda _: IN_EXPLORE),
    "barriers": Demo(Barriers, barriers, lambda s: in_train("goal", **s.goal().values())),
    "squaring": Demo(Power, restarting(squaring), lambda _: in_train("goal", **SMALL.values())),
}
