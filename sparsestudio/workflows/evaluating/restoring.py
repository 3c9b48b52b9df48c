"""A table of restorations: each model on each picture, under each choice of settings."""

import math
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from itertools import product
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ...engine.core.errors import InputError
from ...engine.core.image import Image
from ...engine.core.settings import Spec, check_names
from ...engine.evaluation.adaptive_ksvd import AdaptiveKsvd
from ...engine.evaluation.protocol import Examination, Scoring, level_of
from ...engine.evaluation.trials import usual_trial
from ...engine.models import diagnostics
from ...engine.models.methods import Tuning
from ...engine.models.model import SparseModel
from ...engine.restoration import Restoration
from ...engine.tasks.register import TASKS
from ...engine.tasks.task import Task
from ...files import library
from ..display import Display
from .cases import Case, black_and_white, is_guided
from .tables import Cell, Outcome, Table

type Named = str | PathLike[str] | tuple[str, SparseModel]

# What is taken as a model only here, with its title.
EXTRA_MODELS = {"ksvd-adaptive": "K-SVD, learned on the picture", "none": "No model (bicubic)"}
MOST_CELLS = 100_000


def task_called(name: str) -> type[Task]:
    """The task of that name, in any letter case."""
    if str(name).lower() not in TASKS:
        raise InputError(f"There is no task called {name!r}; there are {', '.join(TASKS)}.")
    return TASKS[name.lower()]


def specs_for(kind: type[Task]) -> dict[str, Spec]:
    """The settings that a table of this task can be given."""
    return kind.specs() | kind.damage.specs() | Tuning.specs() | Scoring.specs()


def models_for(kind: type[Task]) -> dict[str, str]:
    """The titles of the models that a table of this task can be given, by their names."""
    titles = {name: each.title for name, each in library.entries().items() if each.suits(kind.kind)}
    extra = EXTRA_MODELS if AdaptiveKsvd.solves(kind.kind) else {"none": EXTRA_MODELS["none"]}
    return titles | extra


def choices_of(values: Mapping[str, Any], specs: Mapping[str, Spec]) -> list[dict[str, Any]]:
    """Every combination of the settings, each of which is one value or several."""
    check_names(values, [*specs])
    lists = {}
    for name, given in values.items():
        several = np.ravel(np.array(given, object)).tolist()
        if not several:
            raise InputError(f"{name} needs at least one value.")
        if given is not None:
            lists[name] = dict.fromkeys(specs[name].checked(name, each) for each in several)
    if math.prod(map(len, lists.values())) > MOST_CELLS:
        raise InputError(f"A table has at most {MOST_CELLS} combinations of settings.")
    return [dict(zip(lists, each, strict=True)) for each in product(*lists.values())]


def load_models(models: Sequence[Named]) -> dict[str, SparseModel | None]:
    """The models by names that differ. None stands for the damaged picture as it is."""
    found: dict[str, SparseModel | None] = {}
    for each in models:
        model: SparseModel | None
        if isinstance(each, tuple):
            name, model = each
        elif (name := str(each).lower()) in EXTRA_MODELS and not library.named(name):
            model = None if name == "none" else AdaptiveKsvd(library.load("odct").arrays, {})
        else:
            name, model = Path(each).name, library.load(each)
        twins = (f"{name} ({number})" for number in range(2, len(models) + 1))
        found[next(each for each in (name, *twins) if each not in found)] = model
    if not found:
        raise InputError("Evaluating needs at least one model.")
    return found


def table_of(
    cases: Sequence[Case], kind: type[Task], models: Sequence[Named], values: Mapping[str, Any]
) -> Table:
    """Plans a table. What is wrong with the settings or the models is refused before any work."""
    loaded, choices = load_models(models), choices_of(values, specs_for(kind))
    if len(cases) * len(choices) * len(loaded) > MOST_CELLS:
        raise InputError(f"A table has at most {MOST_CELLS} cells.")
    remarks = []
    for name, model in loaded.items():
        if model and not model.solves(kind.kind):
            raise InputError(f"The model {name} is for another task than {kind.name}.")
        acting = model.defaults(kind.kind) if model else {}
        idle = [each for each in Tuning.specs() if each in choices[0] and each not in acting]
        remarks += [f"{each} does nothing with the model {name}." for each in idle]
    warmed = set[SparseModel]()
    cells = [
        Cell(case.name, name, choice, partial(_restoring, case, kind, model, choice, warmed))
        for case, choice, (name, model) in product(cases, choices, loaded.items())
    ]
    metrics = ("bad_percent", "rmse") if is_guided(kind) else ("psnr", "mssim")
    return Table(kind.name.capitalize(), cells, metrics, remarks=remarks)


def _restoring(
    case: Case,
    kind: type[Task],
    model: SparseModel | None,
    values: Mapping[str, Any],
    warmed: set[SparseModel],
) -> Generator[float, None, Outcome]:
    """Damages a picture anew for each model, so that none profits from another's measurements."""
    yield 0.0
    group = case.read()
    levels = black_and_white(group[-1])
    exam = Examination(kind, group, {**case.values, **values}, levels, case.seed)
    trial, level = exam.trial, level_of(kind)[0]
    given = Image(trial.task.plain(trial.damaged.planes[0]))
    # A level that was left to its default is still worth knowing.
    is_unsaid = not {level, "noise"} & values.keys() and exam.settings[level] is not None
    figures = {level: exam.settings[level]} if is_unsaid else {}
    result, seconds, learned = given, 0.0, {}
    if model:
        tuning = {name: values[name] for name in Tuning.specs() if name in values}
        if model not in warmed:  # loading and compiling the kernels is not to be timed
            small = usual_trial(group, kind.kind, levels, (48, 48))
            Restoration(small.damaged, small.task, model, tuning).result(here=True)
            warmed.add(model)
        started = perf_counter()
        restoration = Restoration(trial.damaged, trial.task, model, tuning)
        result = yield from restoration.stepwise(float)
        seconds = perf_counter() - started
        if (adapted := restoration.adaptations[0].last) and adapted is not model:
            learned = _learned(adapted, trial.damaged.shape)
    figures |= exam.scores(result.pixels) | {"seconds": seconds} | learned
    return Outcome(figures, trial.clean, given, result, Display.of_trial(trial))


def _learned(model: SparseModel, shape: tuple[int, int]) -> dict[str, float]:
    """The figures of a model that was learned on the picture itself."""
    patches = np.prod(np.subtract(shape, model.atoms.shape[1:]) + 1)
    return {
        "condition_number": float(np.linalg.cond(model.atoms.reshape(len(model.atoms), -1))),
        "mu_squared": diagnostics.expected_coherence(model.atoms),
        "data_percent": float(100 * model.record["settings"]["patches"] / patches),
    }
