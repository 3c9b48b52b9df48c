"""Demonstrations in which something is learned."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, zip_longest

import numpy as np

from ..engine.core.image import Image
from ..engine.core.patches import sample_patches, zero_mean_basis
from ..engine.core.runs import Run, relayed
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


@cache
def _images() -> list[Image]:
    return read_images(samples.training())


@dataclass(frozen=True, kw_only=True)
class Barriers(Settings):
    kappa: float = restated(GoalSettings, "kappa", 6e4)
    mu: float = restated(GoalSettings, "mu", 5e3)

    def goal(self) -> GoalSettings:
        return GoalSettings(
            kappa=self.kappa, mu=self.mu, patch_size=6, patches=30_000, iterations=400
        )


def barriers(settings: Barriers) -> Run[Frame]:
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
    power: float = setting(
        1.0, "Power", "What each patch's sparsity is raised to. GOAL squares it.", span=(1, 6)
    )


def squaring(settings: Power) -> Iterator[Frame]:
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
    for done, iterate in enumerate(
        islice(minimise(operator_cost(sparsity, goal, len(basis)), start), 0, 251, 5)
    ):
        each = sparsities(iterate.point)
        counts, edges = np.histogram(each, 50, (0, 130))
        panels: list[Panel] = [
            Atoms("Atoms", (iterate.point @ basis).reshape(-1, 5, 5)),
            Curves(
                "How sparse each patch is",
                ("Cost of a patch", "Patches"),
                {"patches": counts},
                edges[1:],
            ),
        ]
        yield Frame(panels, {"Mean cost": each.mean(), "Its spread": each.std()}, done / 50)


@dataclass(frozen=True, kw_only=True)
class Hidden(Settings):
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
    truth, runs = _contest(settings.truth, settings.cosparsity, 60)
    latest: dict[str, np.ndarray] = {}
    scores: dict[str, list[tuple[float, float]]] = {name: [] for name in runs}
    for done, operators in enumerate(zip_longest(*runs.values()), 1):
        latest |= {
            name: each for name, each in zip(runs, operators, strict=True) if each is not None
        }
        for name, operator in latest.items():
            scores[name].append(planted.recovery(operator, truth))
        own, partners, signs = diagnostics.matching(truth, latest["GOAL"])
        found = (signs[:, None] * latest["GOAL"][partners])[np.argsort(own)]
        panels: list[Panel] = [
            Atoms("The hidden operator", truth.reshape(-1, 5, 5)),
            Atoms("What GOAL has found", found.reshape(-1, 5, 5)),
            *_score_charts(scores, "Round"),
        ]
        frame = Frame(
            panels,
            {f"{name}, atoms found, %": each[-1][0] for name, each in scores.items()},
            min(done / 60, 0.99),
        )
        yield frame
    yield Frame(frame.panels, frame.figures)


def _score_charts(
    scores: dict[str, list[tuple[float, float]]], across: str, x: list[int] | None = None
) -> list[Curves]:
    titles = (("C1: atoms found", "%"), ("C2: distance from the truth", "Distance"))
    return [
        Curves(
            title,
            (across, up),
            {name: [pair[index] for pair in each] for name, each in scores.items()},
            x,
        )
        for index, (title, up) in enumerate(titles)
    ]


@dataclass(frozen=True, kw_only=True)
class Truth(Settings):
    truth: str = restated(Hidden, "truth", "random")


def ladder(settings: Truth) -> Iterator[Frame]:
    levels = [2, 6, 12, 18, 23]
    scores: dict[str, list[tuple[float, float]]] = {name: [] for name in planted.LEARNERS}
    for done, cosparsity in enumerate(levels):
        truth, runs = _contest(settings.truth, cosparsity, 24)
        for name, run in runs.items():
            for operator in islice(run, 80):
                last = operator
                yield Frame(
                    _score_charts(scores, "Co-sparsity", levels), {}, (done + 0.5) / len(levels)
                )
            scores[name] = [*scores[name], planted.recovery(last, truth)]
    figures = {
        f"{name}, mean found, %": float(np.mean(each, axis=0)[0]) for name, each in scores.items()
    }
    yield Frame(_score_charts(scores, "Co-sparsity", levels), figures)


@dataclass(frozen=True, kw_only=True)
class Factors(Settings):
    patch_size: int = restated(GoalSettings, "patch_size", 8, span=(4, 16))

    def sedil(self) -> SeparableSedilSettings:
        return SeparableSedilSettings(
            patch_size=self.patch_size, patches=300_000 // self.patch_size**2, iterations=300
        )


def factors(settings: Factors) -> Iterator[Frame]:
    for learned in learn_separable_sedil(_images(), settings.sedil()):
        model = learned.model
        stored, expanded = model.arrays["rows"].size * 2, model.arrays["rows"].size ** 2
        panels: list[Panel] = [
            Atoms(name, model.parts()[name]) for name in ("Down", "Across", "Products")
        ]
        yield Frame(
            panels,
            {"Numbers in the factors": stored, "Numbers in the products": expanded},
            learned.progress,
        )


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
