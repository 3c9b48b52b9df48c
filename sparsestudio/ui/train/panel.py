"""What to learn from, by which method, with which settings."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMenu

from ...engine.models.methods import METHODS, Method
from ...files import library
from ...files.pictures.picture import Picture
from .. import dialogs
from ..session import Session
from ..widgets.basics import STRETCH, Fold, button, column, combo, fill, label, row
from ..widgets.picker import ModelPicker
from ..widgets.sliders import Form

NOISE_ADVICE = (
    "Noisy images give noisy atoms. Apply Denoise in Restore, then learn from the open images."
)


class MethodForms(QFrame):
    """The settings that a running optimisation follows, and under them those that it cannot."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        specs = method.settings.specs()
        live = [name for name in specs if specs[name].live]
        self.live = Form(method.settings, sorted(live, key=lambda name: name == "iterations"))
        self.fixed = Form(method.settings, [name for name in specs if not specs[name].live])
        self.locked = label("Reset to change these.", "muted")
        self.size_fold = Fold("Size and seed", self.locked, self.fixed)
        if "atoms" in specs:
            self.fixed.changed.connect(self._show_usual_count)
            self._settings = method.settings
            self._show_usual_count()
        fill(self, self.live, self.size_fold)

    def _show_usual_count(self) -> None:
        usual = self._settings.create({"patch_size": self.fixed.values()["patch_size"]})
        self.fixed.controls["atoms"].set_fallback(getattr(usual, "atom_count", 0))

    def values(self) -> dict[str, Any]:
        """All of the method's settings, by name."""
        return self.live.values() | self.fixed.values()

    def set_values(self, values: dict[str, Any]) -> None:
        """Shows these values, without a signal."""
        self.live.set_values(values)
        self.fixed.set_values(values)


class TrainPanel(QFrame):
    """The controls of Train: the images, the method, its start and its settings."""

    setup_changed = Signal()  # anything that needs a new run
    start_changed = Signal()
    tuned = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.sources: list[Path | Picture] = []
        self.source_button = button("", None, "image")
        self.source_button.setMinimumWidth(1)
        self.source_button.setMenu(menu := QMenu(self))
        menu.addAction("Files…", lambda: self.set_sources(dialogs.choose_files(self, "Train on")))
        menu.addAction("A folder…", lambda: self._choose_folders("Train on a folder"))
        paired = menu.addAction(
            "Two folders, matched by name…",
            lambda: self._choose_folders("The pictures", "The depth maps"),
        )
        menu.aboutToShow.connect(lambda: paired.setVisible(self.method.paired))
        opened = menu.addAction("The open images", lambda: session.with_results(self.set_sources))
        menu.addAction("The samples", self.use_samples)
        menu.aboutToShow.connect(lambda: opened.setEnabled(bool(session.documents)))
        self.methods = combo("Method", {name: method.title for name, method in METHODS.items()})
        self.start = ModelPicker(session, "Start", self._suits, {"random": "From scratch"})
        self.forms = {name: MethodForms(method) for name, method in METHODS.items()}
        self.setup = column(
            self.source_button, row(label("Method"), self.methods, gap=8), self.start
        )
        self.advice = label(NOISE_ADVICE, "hint", wrap=True)
        self.advice.hide()
        fill(self, self.setup, self.advice, *self.forms.values(), STRETCH, margin=14, gap=14)
        for forms in self.forms.values():
            forms.live.changed.connect(self.tuned)
            forms.fixed.changed.connect(self.setup_changed)
        self.methods.activated.connect(self._show_method)
        self.start.changed.connect(self.start_changed)
        self._show_method()
        self.use_samples()

    @property
    def method(self) -> Method:
        """The learning method that is chosen."""
        return METHODS[self.methods.currentData()]

    @property
    def form(self) -> MethodForms:
        """The chosen method's controls."""
        return self.forms[self.method.name]

    def _suits(self, start: library.Entry) -> bool:
        return start.family in (self.method.family, None)

    def show_noise(self, is_noisy: bool) -> None:
        """Advises to denoise first, if the images are noisy and the method minds that."""
        self.advice.setVisible(is_noisy and not self.method.learns_from_noise)

    def set_locked(self, is_locked: bool) -> None:
        """Locks the controls that a run cannot follow once it has begun."""
        self.setup.setEnabled(not is_locked)
        self.setup.setToolTip("Reset to change these." if is_locked else "")
        self.form.fixed.setEnabled(not is_locked)
        self.form.locked.setVisible(is_locked)

    def set_sources(self, sources: Sequence[Path | Picture]) -> None:
        """Chooses the files, folders or pictures to learn from."""
        if sources:
            self.sources = list(sources)
            name = sources[0].name if len(sources) == 1 else f"{len(sources)} sources"
            self.source_button.setText(f"Learn from {name}".replace("&", "&&"))
            self.setup_changed.emit()

    def use_samples(self) -> None:
        """Goes back to learning from the included pictures."""
        self.sources = []
        self.source_button.setText("Learn from the samples")
        self.setup_changed.emit()

    def _choose_folders(self, *titles: str) -> None:
        folders = list(takewhile(bool, (dialogs.choose_folder(self, title) for title in titles)))
        if len(folders) == len(titles):
            self.set_sources([folder for folder in folders if folder])

    def choose_method(self, name: str) -> None:
        """Chooses a method by its name, with its usual start."""
        self.methods.setCurrentIndex(self.methods.findData(name))
        self._show_method()

    def _show_method(self) -> None:
        method = self.method
        for name, forms in self.forms.items():
            forms.setVisible(name == method.name)
        self.start.choose(method.usual_start or "random")
