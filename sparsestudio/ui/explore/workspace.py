"""Explore: any model atom by atom, a cascade at work, runs compared, and sweeps."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget

from ...engine.core.image import Image, Plane
from ...engine.evaluation.exploring import ORDERS
from ...engine.models.cascade.model import Cascade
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
from .inside import Inside
from .inspector import Inspector
from .subject import ADAPTED, Subject
from .sweep import Sweep

PAGES = {
    "inspect": ("Inspect", "magnifying-glass", "One model, atom by atom"),
    "inside": ("Inside", "stack", "A cascade at work, stage by stage"),
    "compare": ("Compare", "columns", "Runs and models side by side"),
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
        self.inside = Inside(session)
        self.comparison = Comparison(session)
        self.sweep = Sweep(session)
        self.evaluation = Evaluation(session)
        self.order = combo("Sort by", {name: f"Sort: {name}" for name in ORDERS})
        self.network = combo("Network")
        self.view, self.view_name = Slider(), label()
        self.view.setAccessibleName("Stage or part")
        self.view_row = row(self.view, self.view_name)
        widths = {self.picker: 240, self.network: 150, self.order: 150, self.view_row: 220}
        for part, width in widths.items():
            part.setFixedWidth(width)
        self.stack = expanding(QStackedWidget())
        for page in (self.inspector, self.inside, self.comparison, self.sweep, self.evaluation):
            self.stack.addWidget(page)
        bar = row(self.pages, *widths, STRETCH, margin=(10, 6), gap=12, role="bar")
        fill(self, bar, self.assumptions, self.stack, gap=0)
        self.loader = jobs.follower(_load, self._show, session.fail)
        self.picker.choose(session.saved_model or "goal")
        session.model_chosen.connect(self.picker.choose)
        self.picker.changed.connect(self._load_anew)
        self.comparison.runs.opened.connect(self.picker.choose)
        self.order.activated.connect(self.load)
        self.network.activated.connect(self.load)
        self.view.valueChanged.connect(self.load)
        self.assumptions.changed.connect(self.load)
        self.pages.chosen.connect(self._choose_page)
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
        elif subject := self.subject:
            is_adapted = subject.views[subject.view][1] == ADAPTED
            keep_as_file(self, self.session, subject.shown if is_adapted else subject.model)

    @property
    def image(self) -> Image | None:
        """The plane that is open in Restore, if there is one."""
        if not (document := self.session.current):
            return None
        return document.image.planes[document.plane].measured(Plane.as_image)  # the same each time

    def _load_anew(self) -> None:
        self.network.clear()
        with QSignalBlocker(self.view):
            self.view.setValue(0)
        self.load()

    def load(self) -> None:
        """Reads the chosen model in the background, and then shows it."""
        self.assumptions.follow(self.picker.name)
        reading = self.assumptions.reading() if self.assumptions.path else None
        shown = self.network.currentData(), self.view.value(), self.order.currentData()
        self.loader.send((self.picker.name, reading, *shown, self.image))

    def _show(self, subject: Subject) -> None:
        self.subject = subject
        self.view.setMaximum(len(subject.views) - 1)
        self.view_name.setText(
            subject.views[subject.view][1] or f"Stage {subject.stage + 1} of {len(subject.views)}"
        )
        self.assumptions.show_assumed(subject.model)
        if isinstance(model := subject.model, Cascade):
            if not self.network.count():
                for name in model.networks:
                    self.network.addItem(f"Network: {name}", name)
                self.network.setCurrentIndex(self.network.findData(model.shown))
        elif self.pages.current == "inside":  # no other model has one
            self.pages.set_current("inspect")
        self._show_page()

    def _choose_page(self, page: str) -> None:
        if page == "inside" and not (self.subject and isinstance(self.subject.model, Cascade)):
            self.picker.choose(library.DEFAULT)
        self._show_page()

    def _show_page(self) -> None:
        page, subject = self.pages.current, self.subject
        self.stack.setCurrentIndex([*PAGES].index(page))
        has_model = page not in ("sweep", "evaluate")
        cascade = subject.model if subject and isinstance(subject.model, Cascade) else None
        self.picker.setVisible(has_model)
        self.network.setVisible(has_model and cascade is not None)
        self.order.setVisible(page == "inspect")
        self.view_row.setVisible(bool(has_model and subject and len(subject.views) > 1))
        if page == "inspect" and subject and subject is not self.inspector.subject:
            self.inspector.show_subject(subject)
        if page == "inside" and subject and cascade:
            self.inside.show_stage(cascade, subject.trial, subject.stage)
        if page == "compare" and subject:
            self.comparison.compare_with(subject.model, self.picker, subject.stage, self.image)


_showing = lru_cache(1)(Cascade.showing)  # so that all of a network's stages are of one model


def _load(
    question: tuple[str, matrices.Reading | None, str | None, int, str, Image | None],
) -> Subject:
    name, reading, network, view, order, image = question
    if isinstance(model := library.load(name, reading), Cascade) and network in model.networks:
        model = _showing(model, network)
    return Subject(model, view, order, image)
