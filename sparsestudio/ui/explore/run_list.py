"""The kept runs and the library's models, with a tick for each that is to be compared."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from ...engine.core.errors import InputError, explain
from ...engine.models.course import Course
from ...engine.models.methods import METHODS
from ...files import library
from ...files.models import read_record
from ...lessons.frames import Opening
from ...workflows.kept_runs import kept_runs
from .. import dialogs
from ..session import Session
from ..theme import SERIES
from ..widgets.basics import STRETCH, expanding, fill, label, row, tool
from ..widgets.sliders import short

NAME = Qt.ItemDataRole.UserRole
MOST = len(SERIES) - 1  # each has a colour of its own


def _course(path: Path) -> Course | None:
    try:
        course = Course.in_record(read_record(path)[1])
    except InputError, OSError:
        return None  # ticking it will say what is wrong
    return course if course and course.method in METHODS else None


def _described(course: Course) -> str:
    """What sets a run apart: its unusual settings from first to last, weights first, and its steps."""
    leg, kind, words = course.legs[-1], METHODS[course.method].settings, []
    start = {**leg.settings, **dict(leg.changes).get(0, {})}
    for name, spec in sorted(kind.specs().items(), key=lambda item: not item[1].live):
        ends = [start.get(name), leg.last_settings.get(name)]
        if name != "iterations" and any(end not in (kind.default(name), None) for end in ends):
            texts = dict.fromkeys(
                short(end) if isinstance(end, float) else str(end) for end in ends
            )
            words.append(f"{spec.symbol or spec.label.lower()} {' → '.join(texts)}")
    return ", ".join([*words, f"{sum(each.iterations for each in course.legs)} steps"])


class RunList(QFrame):
    """Holds `ticked`: the titles of the chosen models, by their names or paths."""

    changed = Signal()
    opened = Signal(str)  # a model that is to be the first

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.first = session, ""
        self.ticked: dict[str, str] = {}
        self.files: list[str] = []
        self.list = expanding(QListWidget())
        self.list.setAccessibleName("Runs and models to compare with")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.remover = tool("trash", "Delete this run", self._delete)
        self.trainer = tool(
            "repeat", "Open this run in Train, to replay or continue it", self._train
        )
        opener = tool("folder-open", "Compare with a file…", self._open)
        fill(
            expanding(self),
            row(label("Models", "heading"), STRETCH, opener, self.trainer, self.remover),
            self.list,
            gap=2,
        )
        self.list.itemDoubleClicked.connect(lambda item: self.opened.emit(item.data(NAME)))
        self.list.itemChanged.connect(self._toggle)
        self.list.currentItemChanged.connect(self._offer_actions)
        self._offer_actions()

    def refresh(self, first: str, ticked: list[str] | None = None) -> None:
        """Lists all there is now, with these ticks or else the same, without a signal.

        The `first` model is what the others are compared with, so its tick cannot be taken away.
        """
        self.first, runs = first, {str(path): path for path in kept_runs()}
        titles = {name: path.stem for name, path in runs.items()}
        titles |= {name: Path(name).name for name in self.files if name not in titles}
        titles |= {name: entry.title for name, entry in library.entries().items()}
        wanted = [name for name in ticked or self.ticked if name in titles and name != first]
        self.ticked = {name: titles[name] for name in wanted[-MOST:]}
        scrolled = self.list.verticalScrollBar().value()
        with QSignalBlocker(self.list):
            self.list.clear()
            for name, title in titles.items():
                course = _course(runs[name]) if name in runs else None
                about = _described(course) if course else ""
                item = QListWidgetItem(f"{title}\n{about}".strip(), self.list)
                item.setData(NAME, name)
                item.setToolTip(f"{about}\nDouble-click to make it the first.".strip())
        self._show_ticks()
        self.list.verticalScrollBar().setValue(scrolled)
        self._offer_actions()

    def _show_ticks(self) -> None:
        states = Qt.CheckState.Unchecked, Qt.CheckState.Checked
        with QSignalBlocker(self.list):
            for item in map(self.list.item, range(self.list.count())):
                item.setCheckState(states[item.data(NAME) in (self.first, *self.ticked)])

    def _toggle(self, item: QListWidgetItem) -> None:
        """One tick too many takes the place of the oldest."""
        if self.ticked.pop(item.data(NAME), None) is None and item.data(NAME) != self.first:
            ticked = [*self.ticked.items(), (item.data(NAME), item.text().partition("\n")[0])]
            self.ticked = dict(ticked[-MOST:])
        self._show_ticks()
        self.changed.emit()

    def _open(self) -> None:
        if names := [*map(str, dialogs.choose_files(self, "Compare with", dialogs.MODELS))]:
            self.files += names
            self.refresh(self.first, [*self.ticked, *names])
            self.changed.emit()

    @property
    def _current_run(self) -> Path | None:
        item = self.list.currentItem()
        return next((path for path in kept_runs() if item and str(path) == item.data(NAME)), None)

    def _offer_actions(self) -> None:
        path = self._current_run
        self.trainer.setEnabled(path is not None)
        self.remover.setEnabled(path is not None and str(path) != self.first)

    def _train(self) -> None:
        if (path := self._current_run) and (course := _course(path)):
            self.session.opening_wanted.emit(Opening("train", course.method, start=str(path)))

    def _delete(self) -> None:
        path = self._current_run
        if path and dialogs.confirm(self, f"The run {path.stem} will be gone for good.", "Delete"):
            try:
                path.unlink()
            except OSError as error:
                self.session.fail(explain(error))
            self.refresh(self.first)
            self.changed.emit()
