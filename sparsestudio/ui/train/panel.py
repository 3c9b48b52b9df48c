"""What to learn from, by which method, with which settings."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMenu

from ...engine.core.signals import Signals
from ...engine.evaluation.planted import Planted
from ...engine.models.colour_model import ColourModel
from ...engine.models.descent import PatchSettings
from ...engine.models.methods import METHODS, Method
from ...engine.models.signal_model import SignalModel
from ...files import library
from ...files.signals import SUFFIXES, SignalFile
from ...workflows.sources import FOR_PICTURES, Source, are_signals, recognised
from .. import dialogs
from ..session import Session
from ..widgets.basics import STRETCH, Fold, append, button, column, combo, fill, label, row
from ..widgets.picker import ModelPicker
from ..widgets.sliders import Form
from .signal_options import SignalOptions

SIGNALS = f"Matrices (*{' *'.join(SUFFIXES)});;All files (*)"
NOISE_ADVICE = (
    "Noisy images give noisy atoms. Apply Denoise in Restore, then learn from the open images."
)


def _sizes_of(sources: Sequence[Source]) -> dict[str, int]:
    """The settings with which planted atoms can be found."""
    if not (sources and isinstance(planted := sources[0], Planted)):
        return {}
    zeros = max(planted.length - planted.sparsity, 1)
    return {
        "atoms": max(planted.atoms, 4),
        "sparsity": min(planted.sparsity, 32),
        "cosparsity": zeros,
    }


def _with_variable(source: Source) -> Source:
    """Of several matrices in a file, the largest is offered first."""
    if (
        isinstance(source, SignalFile)
        and not source.variable
        and len(names := source.variables()) > 1
    ):
        return replace(source, variable=next(iter(names)))
    return source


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
        if colours := self.fixed.controls.get("colours"):
            append(self.size_fold.aside, colours)  # where it takes no height
        self._settings, self._length = method.settings, 0
        self.fixed.changed.connect(self._show_usual_count)
        self._show_usual_count()
        fill(self, self.live, self.size_fold)

    def _show_usual_count(self) -> None:
        if issubclass(self._settings, PatchSettings):
            usual = self._settings.create(self.fixed.values() | {"atoms": None})
            count = usual.atoms_for(self._length) if self._length else usual.atom_count
            self.fixed.controls["atoms"].set_fallback(count)

    def show_length(self, length: int) -> None:
        """Takes note of how long the signals are; 0 for pictures."""
        if length != self._length:
            self._length = length
            self._show_usual_count()

    def suit(self, sources: Sequence[Source], earlier: Sequence[Source]) -> None:
        """Hides what signals do not have. Planted ones set the sizes that they were made with."""
        idle = [name for name in FOR_PICTURES if are_signals(sources)]
        self.fixed.show_only(name for name in self.fixed.controls if name not in idle)
        usual = self._settings().values()
        reset = (*idle, *_sizes_of(earlier))
        self._length = 0
        self.set_values({n: usual[n] for n in reset if n in usual} | _sizes_of(sources))

    def values(self) -> dict[str, Any]:
        """All of the method's settings, by name."""
        return self.live.values() | self.fixed.values()

    def set_values(self, values: dict[str, Any]) -> None:
        """Shows these values, without a signal."""
        self.live.set_values(values)
        self.fixed.set_values(values)
        self._show_usual_count()


class TrainPanel(QFrame):
    """The controls of Train: the images, the method, its start and its settings."""

    setup_changed = Signal()  # anything that needs a new run
    start_changed = Signal()
    tuned = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.sources: list[Source] = []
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
        menu.addSeparator()
        for action in (
            menu.addAction("Signals in a file…", self._choose_signals),
            menu.addAction("Planted signals", lambda: self.set_sources([Planted()])),
        ):
            menu.aboutToShow.connect(lambda each=action: each.setEnabled(self.method.takes_signals))
        self.options, self.remark = SignalOptions(), label(role="muted", wrap=True)
        self.options.changed.connect(self.set_sources)
        menu.aboutToShow.connect(lambda: opened.setEnabled(bool(session.documents)))
        self.methods = combo("Method", {name: method.title for name, method in METHODS.items()})
        self.start = ModelPicker(session, "Start", self._suits, {"random": "From scratch"})
        self.forms = {name: MethodForms(method) for name, method in METHODS.items()}
        self.setup = column(
            row(self.source_button, self.options),
            self.remark,
            row(label("Method"), self.methods, gap=8),
            self.start,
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
        family, method = start.family, self.method
        if family and issubclass(family, SignalModel | ColourModel):
            return method.takes_signals and family.synthesises == method.family.synthesises
        return family in (method.family, None)

    def show_signals(self, signals: Signals | None) -> None:
        """Says how the signals were read, once they have been."""
        if signals:
            self.remark.setText(signals.remark)
            self.remark.setVisible(bool(signals.remark))
            self.options.reading.controls["signals_in"].set_fallback(signals.lie_in)
            self.form.show_length(signals.values[0].size)

    def show_noise(self, is_noisy: bool) -> None:
        """Advises to denoise first, if the images are noisy and the method minds that."""
        self.advice.setVisible(is_noisy and not self.method.learns_from_noise)

    def set_locked(self, is_locked: bool) -> None:
        """Locks the controls that a run cannot follow once it has begun."""
        self.setup.setEnabled(not is_locked)
        self.setup.setToolTip("Reset to change these." if is_locked else "")
        self.form.fixed.setEnabled(not is_locked)
        self.form.size_fold.aside.setEnabled(not is_locked)
        self.form.locked.setVisible(is_locked)

    def set_sources(self, sources: Sequence[Source]) -> None:
        """Chooses the files, folders, pictures or signals to learn from."""
        if sources:
            name = sources[0].name if len(sources) == 1 else f"{len(sources)} sources"
            self._use(sources if self.method.paired else recognised(sources), name)

    def use_samples(self) -> None:
        """Goes back to learning from the included pictures."""
        self._use([], "the samples")

    def _use(self, sources: Sequence[Source], name: str) -> None:
        for forms in self.forms.values():
            forms.suit(sources, self.sources)
        self.sources = [*map(_with_variable, sources)]
        self.source_button.setText(f"Learn from {name}".replace("&", "&&"))
        self.options.show_sources(self.sources)
        self.remark.hide()
        self.setup_changed.emit()

    def _choose_signals(self) -> None:
        paths = dialogs.choose_files(self, "Train on signals", SIGNALS)
        self.set_sources([SignalFile(path=path) for path in paths])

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
