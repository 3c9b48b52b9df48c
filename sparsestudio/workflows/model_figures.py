"""A model as a figure: its atoms, its Gram matrix, its singular values and its costs."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..engine.core.errors import InputError
from ..engine.models import diagnostics
from ..engine.models.model import SparseModel
from ..files.figures.parts import Atoms, Column, Curves, Gram, Part, Row, Titled

type Sets = Mapping[str, np.ndarray]  # of atoms, by name
TWO_PLOTS = 120  # the least width for two plots side by side, in millimetres


def _side_by_side(sets: Sets, part: Callable[[np.ndarray], Part]) -> Row:
    return Row([Titled("", part(a), name) if name else part(a) for name, a in sets.items()])


def _atoms(model: SparseModel, sets: Sets) -> Titled:
    size = diagnostics.size_in_words(next(iter(sets.values())))
    return Titled("Atoms", _side_by_side(sets, Atoms), size)


def _gram(model: SparseModel, sets: Sets) -> Titled:
    coherences = " · ".join(f"{diagnostics.coherence(atoms):.2f}" for atoms in sets.values())
    matrices = _side_by_side(sets, lambda atoms: Gram(diagnostics.gram(atoms)))
    return Titled("Gram matrix", matrices, f"coherence {coherences}")


def _singular_values(model: SparseModel, sets: Sets) -> Titled:
    values = {name: diagnostics.singular_values(atoms) for name, atoms in sets.items()}
    conditions = " · ".join(f"{diagnostics.spread(each):.3g}" for each in values.values())
    chart = Curves("Index", "Value", values, span=(0, None))
    return Titled("Singular values", chart, f"condition {conditions}")


def _costs(model: SparseModel, sets: Sets) -> Titled:
    if not (measured := np.flatnonzero(np.isfinite(model.costs))).size:
        raise InputError("This model has no history of its cost.")
    costs = model.costs[measured]
    return Titled("Cost", Curves("Iteration", "Cost", {"": costs}, measured, log=all(costs > 0)))


PLOTS = {"atoms": _atoms, "gram": _gram, "singular_values": _singular_values, "costs": _costs}


def model_figure(model: SparseModel, plots: Sequence[str], stage: int, width: float) -> Part:
    """The named plots of a model's stage, or else all that it has, arranged to suit a width."""
    if unknown := [name for name in plots if name not in PLOTS]:
        raise InputError(f"There is no plot called {unknown[0]!r}; there are {', '.join(PLOTS)}.")
    if stage not in range(len(model.stages)):
        raise InputError(f"stage must be from 0 to {len(model.stages) - 1}, not {stage!r}.")
    plots = plots or [name for name in PLOTS if name != "costs" or np.isfinite(model.costs).any()]
    sets = model.parts(stage)
    parts = [PLOTS[name](model, sets) for name in plots]
    across = 2 if width >= TWO_PLOTS and len(sets) == 1 else 1
    return Column([Row(parts[at : at + across]) for at in range(0, len(parts), across)])
