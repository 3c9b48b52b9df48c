"""Demonstrations of finding a hidden operator from signals that are co-sparse under it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest

import numpy as np

from ..engine.core.runs import last_of
from ..engine.core.settings import Settings, restated, setting
from ..engine.core.signals import Signals
from ..engine.evaluation import planted
from ..engine.models import diagnostics
from ..engine.optimising.penalty import penalty
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, restarting
from .globe import Globe, turned

SIGNALS = 10_000
COSPARSITIES = [2, 6, 12, 18, 23]
PLACES = ((40, 20), (-45, 35), (-10, -40))  # of the atoms that are hidden on the globe, in degrees
NEAR_ZERO = 0.06

Scores = dict[str, list[tuple[float, float]]]  # each learner's values of `planted.recovery`


@dataclass(frozen=True, kw_only=True)
class Trial(Settings):
    """The controls of `probe`: where the trial atom points."""

    east: float = setting(0.0, "East", "The trial atom's longitude, in degrees.", span=(-90, 90))
    north: float = setting(0.0, "North", "The trial atom's latitude, in degrees.", span=(-90, 90))


def _axes(east: float, north: float) -> np.ndarray:
    """Two directions that are orthogonal to a place on the globe, and then that place."""
    return turned(*np.radians([-east, north]))


def probe(settings: Trial, shows_cost: bool = False) -> Frame:
    """Shows co-sparse signals of three values, which lie on great circles, and a trial atom."""
    angles = np.linspace(0, 2 * np.pi, 61)
    circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    signals = np.concatenate([circle[:-1] @ _axes(*place) for place in PLACES])
    axes = _axes(settings.east, settings.north)

    def cost(atoms: np.ndarray) -> np.ndarray:
        return penalty(atoms @ signals[::2].T.astype(atoms.dtype), 0, 2e-3).mean(axis=-1)

    sizes = np.sort(np.abs(signals @ axes[2]))
    paths = {"its circle": circle @ axes, "atom": np.outer([1, 1.25], axes[2])}
    shares = np.linspace(0, 100, len(sizes))
    panels: list[Panel] = [
        Globe("Signals, and a trial atom", None, paths, reach=1.25, dots={"signals": signals}),
        Curves("The atom's responses", ("Signals, %", "Size"), {"response": sizes}, shares),
    ]
    if shows_cost:
        panels[1] = Globe("The cost of every atom", cost, paths, reach=1.25)
    figures = {"Responses near zero, %": 100 * np.mean(sizes < NEAR_ZERO), "Cost": cost(axes[2])}
    return Frame(panels, figures)


@dataclass(frozen=True, kw_only=True)
class Hidden(Settings):
    """The controls of `hidden`."""

    truth: str = setting(
        "random", "Hidden operator", "What the signals are made from.", choices=planted.TRUTHS
    )
    cosparsity: int = setting(
        18, "Co-sparsity", "How many atoms each signal is orthogonal to.", span=(2, 24), whole=True
    )


@lru_cache(1)
def _source(truth: str, cosparsity: int) -> planted.Planted | Signals:
    """The signals of a race. Train can plant those of a random operator itself, and vary them."""
    if truth == "random":
        free = planted.SIZE - cosparsity
        return planted.Planted(
            atoms=planted.ATOMS, length=planted.SIZE, sparsity=free, count=SIGNALS
        )
    hidden = planted.hidden_operator(truth, rng := np.random.default_rng(0))
    signals = planted.cosparse_signals(hidden, cosparsity, SIGNALS, rng)
    return Signals(signals, planted.Planted.name, hidden)


def _in_train(truth: str, cosparsity: int = Hidden.cosparsity) -> Opening:
    """The race's signals in Train, with the settings that GOAL begins the race with."""
    values = planted.goal_settings(cosparsity).values()
    return Opening("train", "goal", values=values, sources=[_source(truth, cosparsity)])


def _contest(
    truth: str, cosparsity: int, rounds: int
) -> tuple[np.ndarray, dict[str, Iterator[np.ndarray]]]:
    """In a round of Analysis K-SVD there is time for ten steps of GOAL, and ten of AOL."""
    source = _source(truth, cosparsity)
    made = source.signals(False) if isinstance(source, planted.Planted) else source
    signals, hidden = made.values.astype(np.float32), np.asarray(made.truth)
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
        figures = {f"{name} finds, %": each[-1][0] for name, each in scores.items()}
        yield Frame(panels, figures, min(done / 60, 0.99))
    yield Frame(panels, figures)


def _score_charts(scores: Scores, across: str, x: list[int] | None = None) -> list[Curves]:
    found = {name: [share for share, _ in each] for name, each in scores.items()}
    distances = {name: [distance for _, distance in each] for name, each in scores.items()}
    return [
        Curves("Atoms found", (across, "%"), found, x),
        Curves("Distance from the truth", (across, "Distance"), distances, x),
    ]


@dataclass(frozen=True, kw_only=True)
class Truth(Settings):
    """The control of `ladder`: which operator is hidden."""

    truth: str = restated(Hidden, "truth", "random")


def ladder(settings: Truth) -> Iterator[Frame]:
    """Shows how much of a hidden operator each method finds, as the co-sparsity rises."""
    scores: Scores = {name: [] for name in planted.LEARNERS}
    for done, cosparsity in enumerate(COSPARSITIES):
        truth, runs = _contest(settings.truth, cosparsity, 24)
        progress = (done + 0.5) / len(COSPARSITIES)
        for name, run in runs.items():
            so_far = Frame(_score_charts(scores, "Co-sparsity", COSPARSITIES), {}, progress)
            last = yield from last_of(islice(run, 80), so_far)
            scores[name].append(planted.recovery(last, truth))
    figures = {
        f"{name}, mean found, %": float(np.mean(each, axis=0)[0]) for name, each in scores.items()
    }
    yield Frame(_score_charts(scores, "Co-sparsity", COSPARSITIES), figures)


DEMOS = {
    "trial atom": Demo(Trial, restarting(probe), lambda _: _in_train("random")),
    "trial costs": Demo(Trial, restarting(lambda s: probe(s, True)), lambda _: _in_train("random")),
    "hidden": Demo(Hidden, restarting(hidden), lambda s: _in_train(s.truth, s.cosparsity)),
    "hidden by co-sparsity": Demo(Truth, restarting(ladder), lambda s: _in_train(s.truth)),
}
