"""Choosing a model: an included one, one from the library, or a file."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame

from ...engine.core.errors import InputError
from ...files import library
from .. import dialogs, jobs
from ..session import Session
from .basics import combo, fill, label
from .mosaics import mosaic

BROWSE = "?"


class ModelPicker(QFrame):
    """A labelled drop-down list of the models that suit, with an entry for opening a file."""

    changed = Signal()

    def __init__(
        self,
        session: Session,
        title: str,
        suits: Callable[[library.Entry], bool] = lambda entry: True,
        first: Mapping[str, str] | None = None,
    ) -> None:
        """`first` holds choices that are not models, and are listed before them."""
        super().__init__()
        self.session, self.suits, self.first, self.name = session, suits, dict(first or {}), ""
        self.files: list[str] = []
        self.icons: dict[str, QIcon] = {}
        self.box = combo(title)
        self.box.setIconSize(QSize(18, 18))
        self.box.setMaxVisibleItems(20)
        self.box.activated.connect(self._activated)
        fill(self, label(title), self.box, across=True)
        session.models_changed.connect(self._load_icons)
        self._load_icons()

    @property
    def title(self) -> str:
        """The chosen model's name, as the list shows it."""
        return self.box.currentText()

    def show_model(self, name: str) -> None:
        """Lists the models that suit, with this one chosen, without a signal."""
        if name not in (*self.first, *library.names(), *self.files):
            self.files.append(name)
        self.name = name
        self._list()

    def choose(self, name: str) -> None:
        """Chooses a model by its name or path, as the user would."""
        self.show_model(name)
        self.changed.emit()

    def _list(self) -> None:
        listed = {name: each for name, each in library.entries().items() if self.suits(each)}
        titles = self.first | {name: each.title for name, each in listed.items()}
        titles |= {name: Path(name).name for name in self.files}
        self.name = self.name if self.name in titles else next(iter(titles))
        tips = {name: each.summary for name, each in listed.items()}
        self.box.clear()
        for name, title in (titles | {BROWSE: "From a file…"}).items():
            self.box.addItem(self.icons.get(name, QIcon()), title, name)
            self.box.setItemData(self.box.count() - 1, tips.get(name), Qt.ItemDataRole.ToolTipRole)
        self.box.setCurrentIndex(self.box.findData(self.name))
        self.box.setToolTip(tips.get(self.name, ""))

    def _activated(self) -> None:
        name = self.box.currentData()
        if name == BROWSE:
            paths = dialogs.choose_files(self, "Open a model", dialogs.MODELS)
            name = str(paths[0]) if paths else self.name
        self.choose(name)

    def _load_icons(self) -> None:
        def loaded(thumbnails: dict[str, QImage]) -> None:
            self.icons = {
                name: QIcon(QPixmap(image.scaled(72, 72))) for name, image in thumbnails.items()
            }
            for index in range(self.box.count()):
                self.box.setItemIcon(index, self.icons.get(self.box.itemData(index), QIcon()))

        self._list()
        jobs.call(_thumbnails, loaded, self.session.fail)


def _thumbnails() -> dict[str, QImage]:
    found = {}
    for name in library.names():
        try:
            atoms = library.load(name).stages[0]
        except InputError, OSError:
            continue  # choosing it will say what is wrong
        found[name] = mosaic(atoms[[index * len(atoms) // 9 for index in (1, 3, 6, 8)]], 2)
    return found
