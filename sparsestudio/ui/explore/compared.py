"""What Compare computes, off the window's thread: several models' atoms, and their results."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from ...engine.core.errors import InputError
from ...engine.core.image import Image
from ...engine.core.runs import Run
from ...engine.evaluation import exploring
from ...engine.models import diagnostics
from ...engine.models.course import Course
from ...engine.models.model import SparseModel
from ...engine.restoration import Restoration
from ...engine.tasks.task import Trial
from ...files import library
from .subject import Scored, trial_for

COSINES = np.linspace(0, 1, 101)  # at which the coherences are counted
_warm = set[tuple[type[SparseModel], str]]()  # the families and kinds of problem that have been run


@dataclass(frozen=True)
class Lineup:
    """A model, and the names of those that it is compared with; all with their titles."""

    first: SparseModel
    title: str
    others: Mapping[str, str]  # a title for each name or path

    def models(self) -> dict[str, SparseModel]:
        """All of them, by titles that differ."""
        found = {self.title: self.first}
        for name, title in self.others.items():
            while title in found:
                title += "′"
            found[title] = library.load(name)
        return found


@dataclass(frozen=True)
class Measured:
    """One model's atoms, each in the place of its match among the first model's."""

    model: SparseModel
    atoms: np.ndarray
    likeness: np.ndarray  # the cosine of each matched atom with its match
    cosines: np.ndarray
    singular_values: np.ndarray
    coherences: np.ndarray  # the share of all pairs that reach each of COSINES

    @classmethod
    def of(cls, model: SparseModel, atoms: np.ndarray, likeness: np.ndarray) -> Measured:
        """Measures a set of atoms."""
        cosines = diagnostics.gram(atoms)
        pairs = np.sort(np.abs(cosines[np.triu_indices(len(atoms), 1)]))
        shares = 1 - np.searchsorted(pairs, COSINES) / max(len(pairs), 1)
        return cls(model, atoms, likeness, cosines, diagnostics.singular_values(atoms), shares)

    @property
    def changes(self) -> list[tuple[int, str]]:
        """Each setting that was changed in its last run, with the iteration."""
        course = Course.of(self.model)
        changes = course.legs[-1].changes if course else ()
        return [(iteration, name) for iteration, change in changes for name in change if iteration]


def _alike(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Two sets of atoms as unit rows of one length, patches centred; none if that cannot be."""
    sets = [first, second]
    if min(first.ndim, second.ndim) > 2:
        shape = np.maximum(first.shape[1:3], second.shape[1:3])
        spares = (shape - each.shape[1:3] for each in sets)
        sets = [
            np.pad(exploring.grey(each), [(0, 0), *((n // 2, n - n // 2) for n in spare)])
            for each, spare in zip(sets, spares, strict=True)
        ]
    return [*map(diagnostics.unit_rows, sets)] if sets[0][0].size == sets[1][0].size else []


def _leading(atoms: np.ndarray, places: np.ndarray) -> np.ndarray:
    return atoms[[*places, *np.setdiff1d(np.arange(len(atoms)), places)]]


def measure(question: tuple[Lineup, int]) -> dict[str, Measured]:
    """A stage of each model. The first one's atoms are sorted by how well the second matches them."""
    lineup, stage = question
    models = lineup.models()
    first, *others = (each.stages[min(stage, len(each.stages) - 1)] for each in models.values())
    if others and (rows := _alike(first, others[0])):
        first = _leading(first, diagnostics.matching(*rows)[0])
    found = [(first, np.zeros(0))]
    for atoms in others:
        likeness = np.zeros(0)
        if rows := _alike(first[: len(atoms)], atoms):
            own, partners, signs = diagnostics.matching(*rows)
            partners, signs = partners[np.argsort(own)], signs[np.argsort(own)]
            likeness = np.abs(np.sum(rows[0] * rows[1][partners], axis=1))
            atoms = _leading(atoms, partners)
            atoms[: len(signs)] *= signs.reshape(-1, *[1] * (atoms.ndim - 1))
        found.append((atoms, likeness))
    return {
        title: Measured.of(model, *each)
        for (title, model), each in zip(models.items(), found, strict=True)
    }


@dataclass(frozen=True)
class Tried:
    """How the models have done on one trial so far, by title; or why one could not do it."""

    trial: Trial
    outcomes: Mapping[str, Scored | str]
    progress: float

    def score(self, title: str) -> str:
        """One model's figures, in two lines."""
        if not isinstance(outcome := self.outcomes.get(title), Scored):
            return "not for this task" if outcome else "…"
        mssim = f"MSSIM {outcome.mssim:.3f} · " if self.trial.bad is None else ""
        return f"{outcome.psnr:.2f} dB\n{mssim}{1000 * outcome.seconds:.0f} ms"


def _shared_kind(models: Sequence[SparseModel]) -> str:
    """The first usual kind of problem that most of the models solve."""
    kinds = (each.usual_kind for each in models)
    return max(kinds, key=lambda kind: sum(each.solves(kind) for each in models))


def _scored(model: SparseModel, trial: Trial, meanwhile: Tried) -> Generator[Tried, None, Scored]:
    """A first run of its kind may have to compile, which is not to count as the model's time."""
    for _ in range(1 + ((type(model), trial.task.kind) not in _warm)):
        started = perf_counter()
        result = yield from Restoration(trial.damaged, trial.task, model).stepwise(
            lambda _: meanwhile
        )
    _warm.add((type(model), trial.task.kind))
    return Scored(trial, result, perf_counter() - started)


def try_all(
    lineup: Lineup, kind: str | None, noise: float | None, image: Image | None
) -> Run[Tried]:
    """Gives all models the same degraded picture. Without a kind or a noise, they are the usual."""
    models, outcomes = lineup.models(), dict[str, Scored | str]()
    trial = trial_for(kind or _shared_kind([*models.values()]), image, noise)
    for title, model in models.items():
        yield (meanwhile := Tried(trial, dict(outcomes), len(outcomes) / len(models)))
        try:
            outcomes[title] = yield from _scored(model, trial, meanwhile)
        except InputError as error:
            outcomes[title] = str(error)
    yield Tried(trial, outcomes, 1.0)
