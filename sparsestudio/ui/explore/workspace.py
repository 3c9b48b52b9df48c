"""Explore: any model atom by atom, two models side by side, and sweeps."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from ...engine.core.image import Image
from ...engine.evaluation.exploring import ORDERS
from ...files import library, matrices
from ...lessons.frames import Opening
from .. import jobs
from ..model_dialogs import keep_as_file, keep_in_library
from ..session import Session
from ..widgets.basics import STRETCH, Segments, combo, expanding, fill, label, row
from ..widgets.picker import ModelPicker
from ..widgets.sliders import Slider
from ..workspace import Workspace
from .assumptions import Assumptions
from .comparison import Comparison
from .evaluation import Evaluation
from .inspector import Inspector
from .subject import Subject
from .sweep import Sweep

PAGES = {
    "inspect": ("Inspect", "magnifying-glass", "One model, atom by atom"),
    "compare": ("Compare", "columns", "Two models side by side"),
    "sweep": ("Sweep", "squares-four", "Train a method over a grid of two settings"),
    "evaluate": ("Evaluate", "table", "Score models on clean pictures"),
}


class ExploreWorkspace(Workspace):
    """The workspace for looking inside models."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.subject: Subject | None = None
        self.pages = Segments(PAGES)
        self.picker = ModelPicker(session, "Model")
        self.assumptions = Assumptions()
        self.inspector = Inspector(session)
        self.comparison = Comparison(session)
        self.sweep = Sweep(session)
        self.evaluation = Evaluation(session)
        self.order = combo("Sort by", {name: f"Sort: {name}" for name in ORDERS})
        self.view, self.view_name = Slider(), label()
        self.view.setAccessibleName("Stage or part")
        self.view_row = row(self.view, self.view_name)
        widths = {
            self.picker: 270,
            self.comparison.picker: 270,
            self.order: 160,
            self.view_row: 250,
        }
        for part, width in widths.items():
            part.setFixedWidth(width)
        self.stack = expanding(QStackedWidget())
        for page in (self.inspector, self.comparison, self.sweep, self.evaluation):
            self.stack.addWidget(page)
        bar = row(self.pages, *widths, STRETCH, margin=(10, 6), gap=16, role="bar")
        fill(self, bar, self.assumptions, self.stack, gap=0)
        self.loader = jobs.follower(_load, self._show, session.fail)
        self.picker.choose(session.saved_model or "goal")
        session.model_chosen.connect(self.picker.choose)
        self.picker.changed.connect(self.load)
        self.order.activated.connect(self.load)
        self.view.valueChanged.connect(self.load)
        self.assumptions.changed.connect(self.load)
        self.pages.chosen.connect(self._show_page)
        self.sweep.opened.connect(lambda path: self.present(Opening("explore", path)))
        self.assumptions.keep_wanted.connect(
            lambda: self.subject and keep_in_library(self, session, self.subject.model)
        )
        self._show_page()

    def showEvent(self, event: object) -> None:
        self.load()

    def receive(self, paths: Sequence[Path]) -> None:
        if paths[0].suffix.lower() in (".npz", *matrices.SUFFIXES):
            self.present(Opening("explore", str(paths[0])))
        elif self.pages.current == "evaluate":
            self.evaluation.panel.take(paths)
        else:
            super().receive(paths)

    def present(self, opening: Opening) -> None:
        self.pages.choose(opening.page)
        self.picker.choose(opening.model)

    def export(self) -> None:
        if self.pages.current == "evaluate":
            self.evaluation.export()
        elif self.subject:
            keep_as_file(self, self.session, self.subject.model)

    @property
    def image(self) -> Image | None:
        """The plane that is open in Restore, if there is one."""
        return self.session.current.plane_image if self.session.current else None

    def load(self) -> None:
        """Reads the chosen model in the background, and then shows it."""
        self.assumptions.follow(self.picker.name)
        reading = self.assumptions.reading() if self.assumptions.path else None
        self.loader.send(
            (self.picker.name, reading, self.view.value(), self.order.currentData(), self.image)
        )

    def _show(self, subject: Subject) -> None:
        self.subject = subject
        self.view.setMaximum(len(subject.views) - 1)
        self.view_name.setText(
            subject.views[subject.view][1] or f"Stage {subject.stage + 1} of {len(subject.views)}"
        )
        self.assumptions.show_assumed(subject.model)
        self.inspector.show_subject(subject)
        self._show_page()

    def _show_page(self) -> None:
        page, subject = self.pages.current, self.subject
        self.stack.setCurrentIndex([*PAGES].index(page))
        has_model = page not in ("sweep", "evaluate")
        self.picker.setVisible(has_model)
        self.comparison.picker.setVisible(page == "compare")
        self.order.setVisible(page == "inspect")
        self.view_row.setVisible(bool(has_model and subject and len(subject.views) > 1))
        if page == "compare" and subject:
            self.comparison.compare_with(subject.model, self.picker, subject.stage, self.image)


def _load(question: tuple[str, matrices.Reading | None, int, str, Image | None]) -> Subject:
    name, reading, view, order, image = question
    return Subject(library.load(name, reading), view, order, image)
