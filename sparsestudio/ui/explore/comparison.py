"""Runs and models compared: their curves overlaid, and their atoms and results side by side."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame

from ...engine.core.image import Image
from ...engine.models import diagnostics
from ...engine.models.methods import METHODS
from ...engine.models.model import SparseModel
from ...engine.tasks.register import TASKS
from ...engine.tasks.task import Damage
from ...files import library
from ...workflows.display import Display
from ...workflows.kept_runs import kept_runs
from .. import jobs
from ..session import Session
from ..theme import SERIES
from ..widgets.basics import Segments, column, combo, expanding, fill, label, row
from ..widgets.canvas import Canvas
from ..widgets.cards import board, card
from ..widgets.gram import GramMatrix
from ..widgets.layers import Layer
from ..widgets.mosaics import AtomGrid
from ..widgets.picker import ModelPicker
from ..widgets.plots import Chart
from ..widgets.sliders import NumberControl, short
from ..widgets.viewport import Scene
from .compared import COSINES, Lineup, Measured, Tried, measure, try_all
from .run_list import RunList

VIEWS = {
    "gram": ("Gram matrices", "", "The cosines between each model's atoms, in their matched order"),
    "atoms": ("Atoms", "", "Each atom in the place of its match in the first model"),
    "results": ("Results", "", "The same degraded picture, restored by each"),
}
SYMBOLS = {
    name: spec.symbol or spec.label
    for each in METHODS.values()
    for name, spec in each.settings.specs().items()
}


class Contender(QFrame):
    """One model's column: its name and score, over one of three views."""

    def __init__(self, colour: str = "") -> None:
        super().__init__()
        self.title, self.note = label(role="heading"), label(role="muted")
        self.score = label(role="muted")
        self.gram, self.grid, self.canvas = GramMatrix(), AtomGrid(), Canvas()
        self.canvas.border = 0
        self.canvas.setMinimumSize(60, 60)
        self.title.setStyleSheet(f"color: {colour}" if colour else "")
        self.score.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        for each in (self.title, self.score, self.note):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        views = self.gram, self.grid, self.canvas
        fill(expanding(self), self.title, self.score, *views, self.note, gap=2)
        self.setMinimumWidth(100)

    def show_view(self, view: str) -> None:
        """Shows one of `VIEWS`."""
        for name, widget in zip(VIEWS, (self.gram, self.grid, self.canvas), strict=True):
            widget.setVisible(name == view)


class Comparison(QFrame):
    """The page that compares a model with up to four others."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.asked: tuple[SparseModel, str, int, Image | None] | None = None
        self.measured: dict[str, Measured] = {}
        self.tried: Tried | None = None
        self.is_chosen = False  # whether the user has set the ticks
        self.kind: str | None = None  # likewise, the task
        self.runs, self.views = RunList(session), Segments(VIEWS)
        self.tasks = combo("Task", {task.kind: name.capitalize() for name, task in TASKS.items()})
        self.noise = NumberControl(Damage.specs()["noise"], None)
        side = column(self.runs, row(label("Task"), self.tasks, gap=8), self.noise, margin=12)
        side.setFixedWidth(240)

        self.costs, self.values = Chart("Iteration", "Cost", log=True), Chart("Index", "Value")
        self.coherences = Chart("|cosine|", "Share of pairs above", log=True)
        self.degraded, self.columns = Contender(), [*map(Contender, SERIES)]
        self.degraded.title.setText("Degraded")
        everyone = [self.degraded, *self.columns]
        charts = [
            card("Costs", None, self.costs),
            card("Singular values", None, self.values),
            card("Coherences", None, self.coherences),
        ]
        beside = card("Side by side", self.views, expanding(row(*everyone, gap=12)))
        plots = board(QFrame(), [charts, [beside] * 3], rows=(4, 5), columns=(1, 1, 1))
        fill(self, side, plots, across=True, gap=0)

        self.measurer = jobs.follower(measure, self._show_measured, session.fail)
        self.stop_trying: Callable[[], None] = lambda: None
        self.runs.changed.connect(self._choose_others)
        self.tasks.activated.connect(self._choose_task)
        self.noise.changed.connect(self._try)
        self.views.chosen.connect(self._arrange)
        for each in everyone:
            each.grid.hovered.connect(self._light)
            each.canvas.view_changed.connect(partial(self._look_as, each.canvas))
        self._arrange()

    def compare_with(
        self, model: SparseModel, picker: ModelPicker, stage: int, image: Image | None
    ) -> None:
        """Compares a model with those that are ticked, or until there are any, with the most alike."""
        runs = [*map(str, kept_runs())]
        title = Path(picker.name).stem if picker.name in runs else picker.title
        self.asked = model, title, stage, image
        self.runs.refresh(picker.name)
        if not (self.is_chosen and self.runs.ticked):
            alike = [n for n, each in library.included().items() if each.family is type(model)]
            method = model.record.get("method", "")
            names = (method, f"{method}-separable", *alike, "goal", "goal-separable")
            included = next(n for n in names if n in library.INCLUDED and n != picker.name)
            earlier = [each for each in runs if picker.name in runs and each != picker.name]
            self.runs.refresh(picker.name, earlier[:2] or [included])
        self._ask()

    def _choose_others(self) -> None:
        self.is_chosen = True
        self._ask()

    def _choose_task(self) -> None:
        self.kind = self.tasks.currentData()
        self.views.choose("results")
        self._try()

    def _ask(self) -> None:
        if self.asked:
            model, title, stage, _ = self.asked
            self.measurer.send((Lineup(model, title, dict(self.runs.ticked)), stage))
            self._try()

    def _try(self) -> None:
        if self.asked:
            model, title, _, image = self.asked
            lineup = Lineup(model, title, dict(self.runs.ticked))
            self.stop_trying()
            run = try_all(lineup, self.kind, self.noise.value, image)
            self.stop_trying = self.session.follow("Comparing", run, watch=self._receive)

    def _receive(self, snapshots: list[Tried]) -> None:
        if snapshots[-1] is not self.tried:
            self._show_tried(snapshots[-1])

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.stop_trying()

    def _show_measured(self, measured: dict[str, Measured]) -> None:
        self.measured = measured
        for chart in (self.costs, self.values, self.coherences):
            chart.clear()
        costs = {title: each.model.costs for title, each in measured.items()}
        self.costs.show_curves(costs, np.arange(max(map(len, costs.values()))))
        if not any(map(len, costs.values())):
            self.costs.say("None of these holds the history of its cost.\nRuns from Train do.")
        for iteration, name in sorted(mark for each in measured.values() for mark in each.changes):
            self.costs.mark(iteration, SYMBOLS.get(name, name))
        values = {title: each.singular_values for title, each in measured.items()}
        self.values.show_curves(values, floor=0)
        shares = {title: each.coherences for title, each in measured.items()}
        self.coherences.show_curves(shares, COSINES)

        shapes = [each.atoms.shape[:3] for each in measured.values() if each.atoms.ndim > 2]
        for shown, (title, each) in zip(self.columns, measured.items(), strict=False):
            shown.title.setText(title)
            shown.gram.show_cosines(each.cosines)
            is_patch = each.atoms.ndim > 2
            shown.grid.laid_out_for = tuple(np.max(shapes, axis=0).tolist()) if is_patch else None
            shown.grid.show_atoms(each.atoms)
        self._show_tried(self.tried)

    def _show_tried(self, tried: Tried | None) -> None:
        self.tried = tried
        for shown, title in zip(self.columns, self.measured, strict=False):
            outcome = tried.outcomes.get(title, "") if tried else ""
            shown.score.setText(tried.score(title) if tried else "…")
            shown.score.setToolTip(outcome if isinstance(outcome, str) else "")
            if isinstance(outcome, str):
                shown.canvas.set_scene(None)
            else:
                shown.canvas.set_scene(Scene(Layer.of(outcome.result.planes[0], outcome.display)))
        if tried:
            trial = tried.trial
            plain = Image(trial.task.plain(trial.damaged.planes[0]))
            layer = Layer.of(plain.planes[0], Display.of_trial(trial))
            self.degraded.canvas.set_scene(Scene(layer))
            self.degraded.score.setText(trial.task.describe())
            self.tasks.setCurrentIndex(self.tasks.findData(trial.task.kind))
            if self.noise.value is None:
                self.noise.set_fallback(255 * (trial.task.sigma or 0) / np.ptp(trial.levels))
        self._arrange()

    def _arrange(self) -> None:
        self.degraded.setVisible(self.views.current == "results")
        self.degraded.show_view("results")
        for index, shown in enumerate(self.columns):
            shown.setVisible(index < len(self.measured))
            shown.show_view(self.views.current)
        self._light(-1)

    def _light(self, index: int) -> None:
        """Frames an atom's matches, and writes the note under each column."""
        for shown, each in zip(self.columns, self.measured.values(), strict=False):
            shown.grid.marks = {index: 2} if index >= 0 else {}
            shown.grid.update()
            note = ""
            if self.views.current == "gram":
                condition = short(diagnostics.spread(each.singular_values), 3)
                coherence = diagnostics.largest_cosine(each.cosines)
                note = f"coherence {coherence:.2f} · condition {condition}"
            elif self.views.current == "atoms" and 0 <= index < len(each.likeness):
                note = f"cosine with its match {each.likeness[index]:.2f}"
            elif self.views.current == "atoms":
                note = f"{len(each.atoms)} atoms"
                note += f" · mean cosine {each.likeness.mean():.2f}" if len(each.likeness) else ""
            shown.note.setText(note)

    def _look_as(self, leader: Canvas) -> None:
        for each in (self.degraded, *self.columns):
            each.canvas.look_as(leader)
