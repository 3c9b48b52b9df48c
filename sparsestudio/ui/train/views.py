"""A model as it is now: its atoms, Gram matrices and singular values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFrame, QWidget

from ...engine.models import diagnostics
from ...engine.models.model import SparseModel
from .. import jobs
from ..session import Session
from ..widgets.basics import column, expanding, label, refill, row
from ..widgets.cards import card
from ..widgets.gram import GramMatrix
from ..widgets.mosaics import AtomGrid
from ..widgets.plots import Chart
from ..widgets.sliders import Slider, short


@dataclass(frozen=True)
class Part:
    """One set of a model's atoms, with what is plotted about it."""

    atoms: np.ndarray
    cosines: np.ndarray
    singular_values: np.ndarray
    coherence: float
    condition_number: float

    @classmethod
    def of(cls, atoms: np.ndarray) -> Part:
        """Measures a set of atoms."""
        cosines, values = diagnostics.gram(atoms), diagnostics.singular_values(atoms)
        return cls(
            atoms, cosines, values, diagnostics.largest_cosine(cosines), diagnostics.spread(values)
        )


def _inspect(question: tuple[SparseModel, int]) -> tuple[int, Mapping[str, Part]]:
    model, stage = question
    stages = len(model.stages)
    return stages, {
        name: Part.of(atoms) for name, atoms in model.parts(min(stage, stages - 1)).items()
    }


class ModelViews(QObject):
    """Three cards about a model: its atoms, its Gram matrix and its singular values."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.model: SparseModel | None = None
        self.grids: dict[str, AtomGrid] = {}
        self.matrices: dict[str, GramMatrix] = {}
        self.size = label(role="muted")
        self.coherence = label(role="figure")
        self.condition = label(role="figure")
        self.stage, self.stage_name = Slider(), label(role="muted")
        self.stage.setAccessibleName("Stage")
        self.stage_row = row(label("Stage"), self.stage, self.stage_name)
        self.grid_row, self.matrix_row = expanding(row(gap=14)), expanding(row())
        self.spectrum = Chart("Index", "Value")
        self.cards = (
            card("Atoms", self.size, self.grid_row, self.stage_row),
            card("Gram matrix", self.coherence, self.matrix_row),
            card("Singular values", self.condition, self.spectrum),
        )
        self.stage_row.hide()
        self.stage.valueChanged.connect(lambda: self.model and self.show_model(self.model))
        self.job = jobs.follower(_inspect, self._show, session.fail)

    def show_model(self, model: SparseModel) -> None:
        """Measures a model in the background, and then shows it."""
        self.model = model
        self.job.send((model, self.stage.value()))

    def _show(self, answer: tuple[int, Mapping[str, Part]]) -> None:
        stages, parts = answer
        if list(parts) != list(self.grids):
            self.grids = {name: AtomGrid() for name in parts}
            self.matrices = {name: GramMatrix() for name in parts}
            shares = [3 if min(part.atoms.shape[1:3]) > 1 else 1 for part in parts.values()]
            _refill(self.grid_row, self.grids, shares)
            _refill(self.matrix_row, self.matrices, [1] * len(parts))
        for name, part in parts.items():
            self.grids[name].show_atoms(part.atoms)
            self.matrices[name].show_cosines(part.cosines)
        self.spectrum.show_curves(
            {name: part.singular_values for name, part in parts.items()}, floor=0
        )
        stage = f"stage {self.stage.value() + 1} · " * (stages > 1)
        self.size.setText(stage + diagnostics.size_in_words(next(iter(parts.values())).atoms))
        coherences = (f"{part.coherence:.2f}" for part in parts.values())
        self.coherence.setText("coherence " + " · ".join(coherences))
        numbers = (part.condition_number for part in parts.values())
        conditions = (f"{n:.2f}" if n < 100 else short(round(n)) for n in numbers)
        self.condition.setText(
            ("cond. " if len(parts) > 1 else "condition ") + " · ".join(conditions)
        )
        self.stage_row.setVisible(stages > 1)
        self.stage.setMaximum(stages - 1)
        self.stage_name.setText(f"{self.stage.value() + 1} / {stages}")


def _refill(frame: QFrame, widgets: Mapping[str, QWidget], shares: list[int]) -> None:
    named = [column(label(n, "muted"), each, gap=2) if n else each for n, each in widgets.items()]
    refill(frame, *named, shares=shares)
