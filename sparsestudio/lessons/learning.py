"""Demonstrations in which something is learned."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, zip_longest

import numpy as np

from ..engine.core.image import Image
from ..engine.core.patches import sample_patches, zero_mean_basis
from ..engine.core.runs import Run, last_of, relayed
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation import planted
from ..engine.models import diagnostics
from ..engine.models.analysis.goal import GoalSettings, learn_goal, operator_cost
from ..engine.models.dictionaries.sedil import SeparableSedilSettings, learn_separable_sedil
from ..engine.models.model import Learned
from ..engine.optimising.conjugate_gradient import minimise
from ..engine.optimising.penalty import penalty, penalty_slope
from ..engine.optimising.spheres import normalise
from ..files import samples
from ..workflows.training import read_images
from .frames import Atoms, Curves, Demo, Frame, Gram, Opening, Panel, restarting

SIGNALS = 10_000

Scores = dict[str, list[tuple[float, float]]]  # each learner's values of `planted.recovery`


@cache
def _images() -> list[Image]:
    return read_images(samples.training())


@dataclass(frozen=True, kw_only=True)
class Barriers(Settings):
    """The controls of `barriers`: GOAL's κ and μ."""

    kappa: float = restated(GoalSettings, "kappa", 6e4)
    mu: float = restated(GoalSettings, "mu", 5e3)

    def goal(self) -> GoalSettings:
        """The settings of a quick GOAL run with this κ and μ."""
        return GoalSettings(
            kappa=self.kappa, mu=self.mu, patch_size=6, patches=30_000, iterations=400
        )


def barriers(settings: Barriers) -> Run[Frame]:
    """Shows how κ and μ bend an operator's atoms, cosines and singular values while it is learned."""

    def framed(learned: Learned) -> Frame:
        atoms = learned.model.atoms
        cosines, values = diagnostics.gram(atoms), diagnostics.singular_values(atoms)
        panels: list[Panel] = [
            Atoms("Atoms", atoms),
            Gram("Gram matrix", cosines),
            Curves("Singular values", ("Index", "Value"), {"value": values}),
        ]
        figures = {
            "Condition number": diagnostics.spread(values),
            "Coherence": diagnostics.largest_cosine(cosines),
            "Sparsity cost": learned.curves["sparsity"],
        }
        return Frame(panels, figures, learned.progress)

    return relayed(learn_goal(_images(), settings.goal()), framed, Barriers.goal)


@dataclass(frozen=True, kw_only=True)
class Power(Settings):
    """The control of `squaring`."""

    power: float = setting(
        1.0, "Power", "What each patch's sparsity is raised to. GOAL squares it.", span=(1, 6)
    )


def squaring(settings: Power) -> Iterator[Frame]:
    """Shows that raising each patch's sparsity to a power makes the patches more evenly sparse."""
    rng = np.random.default_rng(0)
    basis = zero_mean_basis(5)
    goal = GoalSettings(patch_size=5, kappa=2e4, mu=2e3)
    patches = (sample_patches(_images(), 5, 5000, rng) @ basis.T).astype(np.float32)

    def sparsities(operator: np.ndarray) -> np.ndarray:
        return penalty(patches @ operator.T.astype(np.float32), 0, goal.nu).sum(axis=1, dtype=float)

    def sparsity(operator: np.ndarray) -> tuple[float, np.ndarray]:
        """Half the square of the power mean, so that κ and μ weigh the same at every power."""
        each = sparsities(operator)
        mean = np.mean(each**settings.power) ** (1 / settings.power)
        slopes = penalty_slope(patches @ operator.T.astype(np.float32), 0, goal.nu)
        shares = (each / mean) ** (settings.power - 1) / len(patches)
        return mean**2 / 2, mean * slopes.T @ (patches * shares[:, None])

    start = normalise(rng.standard_normal((goal.atom_count, len(basis))))
    course = minimise(operator_cost(sparsity, goal, len(basis)), start)
    for done, iterate in enumerate(islice(course, 0, 251, 5)):
        each = sparsities(iterate.point)
        counts, edges = np.histogram(each, 50, (0, 130))
        axes = ("Cost of a patch", "Patches")
        panels: list[Panel] = [
            Atoms("Atoms", (iterate.point @ basis).reshape(-1, 5, 5)),
            Curves("How sparse each patch is", axes, {"patches": counts}, edges[1:]),
        ]
        yield Frame(panels, {"Mean cost": each.mean(), "Its spread": each.std()}, done / 50)


@dataclass(frozen=True, kw_only=True)
class Hidden(Settings):
    """The controls of `hidden`."""

    truth: str = setting(
        "random", "Hidden operator", "What the signals are made from.", choices=planted.TRUTHS
    )
    cosparsity: int = setting(
        18, "Co-sparsity", "How many atoms each signal is orthogonal to.", span=(2, 24), whole=True
    )


def _contest(
    truth: str, cosparsity: int, rounds: int
) -> tuple[np.ndarray, dict[str, Iterator[np.ndarray]]]:
    """In a round of Analysis K-SVD there is time for ten steps of GOAL, and ten of AOL."""
    hidden = planted.hidden_operator(truth, rng := np.random.default_rng(0))
    signals = planted.cosparse_signals(hidden, cosparsity, SIGNALS, rng)
    runs = {name: planted.learning(name, signals, cosparsity, rounds) for name in planted.LEARNERS}
    steps = runs["GOAL"]
    runs["GOAL"] = (batch[-1] for batch in iter(lambda: list(islice(steps, 10)), []))
    return hidden, runs


def hidden(settings: Hidden) -> Iterator[Frame]:
    """Shows three methods racing to find a hidden operator from signals that are co-sparse under it."""
    truth, runs = _contest(settings.truth, settings.cosparsity, 60)
    latest: dict[str, np.ndarray] = {}
    scores: Scores = {name: [] for name in runs}
    for done, operators in enumerate(zip_longest(*runs.values()), 1):
        for name, operator in zip(runs, operators, strict=True):
            latest[name] = latest[name] if operator is None else operator
            scores[name].append(planted.recovery(latest[name], truth))
        own, partners, signs = diagnostics.matching(truth, latest["GOAL"])
        found = (signs[:, None] * latest["GOAL"][partners])[np.argsort(own)]
        panels: list[Panel] = [
            Atoms("The hidden operator", truth.reshape(-1, 5, 5)),
            Atoms("What GOAL has found", found.reshape(-1, 5, 5)),
            *_score_charts(scores, "Round"),
        ]
        figures = {f"{name}, atoms found, %": each[-1][0] for name, each in scores.items()}
        yield Frame(panels, figures, min(done / 60, 0.99))
    yield Frame(panels, figures)


def _score_charts(scores: Scores, across: str, x: list[int] | None = None) -> list[Curves]:
    found = {name: [share for share, _ in each] for name, each in scores.items()}
    distances = {name: [distance for _, distance in each] for name, each in scores.items()}
    return [
        Curves("C1: atoms found", (across, "%"), found, x),
        Curves("C2: distance from the truth", (across, "Distance"), distances, x),
    ]


@dataclass(frozen=True, kw_only=True)
class Truth(Settings):
    """The control of `ladder`: which operator is hidden."""

    truth: str = restated(Hidden, "truth", "random")


def ladder(settings: Truth) -> Iterator[Frame]:
    """Shows how much of a hidden operator each method finds, as the co-sparsity rises."""
    levels = [2, 6, 12, 18, 23]
    scores: Scores = {name: [] for name in planted.LEARNERS}
    for done, cosparsity in enumerate(levels):
        truth, runs = _contest(settings.truth, cosparsity, 24)
        progress = (done + 0.5) / len(levels)
        for name, run in runs.items():
            so_far = Frame(_score_charts(scores, "Co-sparsity", levels), {}, progress)
            last = yield from last_of(islice(run, 80), so_far)
            scores[name].append(planted.recovery(last, truth))
    figures = {
        f"{name}, mean found, %": float(np.mean(each, axis=0)[0]) for name, each in scores.items()
    }
    yield Frame(_score_charts(scores, "Co-sparsity", levels), figures)


@dataclass(frozen=True, kw_only=True)
class Factors(Settings):
    """The control of `factors`: the side of a patch."""

    patch_size: int = restated(GoalSettings, "patch_size", 8, span=(4, 16))

    def sedil(self) -> SeparableSedilSettings:
        """The settings of a separable SeDiL run on about as many pixels at any patch size."""
        return SeparableSedilSettings(
            patch_size=self.patch_size, patches=300_000 // self.patch_size**2, iterations=300
        )


def factors(settings: Factors) -> Iterator[Frame]:
    """Shows the two factors of a separable dictionary being learned, and their products."""
    for learned in learn_separable_sedil(_images(), settings.sedil()):
        parts, size = learned.model.parts(), learned.model.arrays["rows"].size
        panels = [Atoms(name, parts[name]) for name in ("Down", "Across", "Products")]
        figures = {"Numbers in the factors": 2 * size, "Numbers in the products": size**2}
        yield Frame(panels, figures, learned.progress)


DEMOS = {
    "barriers": Demo(Barriers, barriers, lambda s: Opening("train", "goal", values=s.values())),
    "squaring": Demo(Power, restarting(squaring), lambda _: Opening("train", "goal")),
    "hidden": Demo(Hidden, restarting(hidden), lambda _: Opening("train", "analysis-ksvd")),
    "hidden by co-sparsity": Demo(Truth, restarting(ladder), lambda _: Opening("train", "aol")),
    "factors": Demo(
        Factors,
        restarting(factors),
        lambda s: Opening("train", "sedil-separable", values=s.values()),
    ),
}
