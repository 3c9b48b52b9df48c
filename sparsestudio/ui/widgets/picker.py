"""Choosing a model: an included one, one from the library, or a file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QStyle, QStyledItemDelegate

from ...engine.core.errors import InputError
from ...files import library
from .. import dialogs, jobs
from ..session import Session
from ..theme import colours
from .basics import combo, fill, label
from .mosaics import mosaic

BROWSE = "?"
LIST_WIDTH = 62  # in letters


class Purposes(QStyledItemDelegate):
    """Draws each model of the open list with what it is for, on a second line."""

    def sizeHint(self, option: Any, index: Any) -> QSize:
        lines = 2 if index.data(Qt.ItemDataRole.ToolTipRole) else 1
        return QSize(
            super().sizeHint(option, index).width(), lines * option.fontMetrics.height() + 10
        )

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        box, line = option.rect.adjusted(36, 5, -6, -5), option.fontMetrics.height()
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours().chosen))
        if icon := index.data(Qt.ItemDataRole.DecorationRole):
            icon.paint(painter, QRect(option.rect.left() + 6, box.center().y() - 11, 24, 24))
        texts = index.data(), index.data(Qt.ItemDataRole.ToolTipRole) or ""
        for row, (text, colour) in enumerate(
            zip(texts, (colours().text, colours().muted), strict=True)
        ):
            painter.setPen(QColor(colour))
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box.translated(0, row * line), Qt.AlignmentFlag.AlignTop, shown)
        painter.restore()


class ModelPicker(QFrame):
    """A labelled drop-down list of the models that suit, with an entry for opening a file."""

    changed = Signal()

    def __init__(
        self,
        session: Session,
        title: str,
        suits: Callable[[library.Entry], bool] = lambda entry: True,
        first: Mapping[str, str] | None = None,
        purpose: Callable[[library.Entry], str] = lambda entry: entry.summary,
    ) -> None:
        """`first` holds choices that are not models, and are listed before them."""
        super().__init__()
        self.session, self.suits, self.first, self.name = session, suits, dict(first or {}), ""
        self.purpose = purpose
        self.files: list[str] = []
        self.icons: dict[str, QIcon] = {}
        self.box = combo(title)
        self.box.setIconSize(QSize(18, 18))
        self.box.setMaxVisibleItems(12)
        self.box.setItemDelegate(Purposes(self.box))
        self.box.view().setMinimumWidth(self.fontMetrics().averageCharWidth() * LIST_WIDTH)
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
        tips = {name: self.purpose(each) for name, each in listed.items()}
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
