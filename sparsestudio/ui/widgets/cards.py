"""Plots as titled cards, and boards of them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from ...files.figures.parts import Part, Titled
from ..theme import icon
from ..workspace import Workspace
from .basics import STRETCH, append, column, expanding, fill, label, row, styled, tool
from .figures import export
from .printing import notes_in, plots_in

ENLARGE, GO_BACK = "Fill the window", "Go back (Esc)"


class Cover(QFrame):
    """Lies over the whole of a widget, until Esc is pressed."""

    def __init__(self, card: Card, covered: QWidget) -> None:
        super().__init__(covered)
        self.card = card
        fill(styled(self, "stage"), card.face, margin=10)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setGeometry(covered.rect())
        covered.installEventFilter(self)
        self.show()
        self.setFocus()

    def eventFilter(self, covered: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(covered, QWidget):
            self.setGeometry(covered.rect())
        return False

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()  # ahead of any shortcut, such as that which ends a presentation
            if event.type() == QEvent.Type.KeyPress:
                self.card.go_back()
            return True
        return super().event(event)


class Card(QFrame):
    """A titled plot, with its key figure. It can be exported, and can fill its workspace.

    Only its `face` moves for that, so that the card keeps its place among the others.
    """

    def __init__(
        self, heading: QLabel, figure: QWidget | None, children: Sequence[QWidget], suffix: str
    ) -> None:
        super().__init__()
        self.heading = heading
        self.cover: Cover | None = None
        tip = "Export as PNG, SVG, PDF or numbers…"
        exporter = styled(tool("export", tip, lambda: self.export(suffix)), "small")
        self.enlarger = styled(tool("arrows-out-simple", ENLARGE, self.toggle), "small")
        heading.setMinimumWidth(20)
        buttons = row(self.enlarger, exporter, gap=0)
        self.top = row(heading, STRETCH, *[figure] * (figure is not None), buttons)
        self.face = expanding(column(self.top, *children, margin=(10, 8), gap=4, role="card"))
        fill(expanding(self), self.face)
        self.setMinimumWidth(150)  # or a changing figure would push the other cards about

    def export(self, suffix: str) -> None:
        """Asks where to save its figure or its numbers."""
        export(self.face, self.heading.text(), suffix, self.printed)

    def printed(self) -> Part | None:
        """The card as a figure."""
        plots = plots_in(self.face, self.top)
        return plots and Titled(self.heading.text(), plots, notes_in(self.top, self.heading))

    def toggle(self) -> None:
        """Fills the workspace, or goes back."""
        if self.cover:
            self.go_back()
            return
        covered: QWidget = self
        while not (isinstance(covered, Workspace) or covered.isWindow()):
            covered = covered.parentWidget() or covered
        self.cover = Cover(self, covered)
        self._offer("arrows-in-simple", GO_BACK)

    def go_back(self) -> None:
        """Takes its own place again."""
        if cover := self.cover:
            self.cover = None
            append(self, self.face)
            cover.hide()
            cover.deleteLater()
            self._offer("arrows-out-simple", ENLARGE)

    def _offer(self, symbol: str, tip: str) -> None:
        self.enlarger.setIcon(icon(symbol))
        self.enlarger.setToolTip(tip)
        self.enlarger.setAccessibleName(tip)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # as it is when the window is only minimised
            self.go_back()


def card(
    title: str | QLabel, figure: QWidget | None, *children: QWidget, suffix: str = ".pdf"
) -> Card:
    """A card of some widgets, whose export at first has `suffix`."""
    heading = title if isinstance(title, QLabel) else label(title, "heading")
    return Card(heading, figure, children, suffix)


def board(
    parent: QFrame, cards: Sequence[Sequence[QWidget]], rows: Sequence[int], columns: Sequence[int]
) -> QFrame:
    """Lays cards out on a grid, row by row. A card spans all the cells in which it is named.

    `rows` and `columns` are their shares of the room.
    """
    grid = QGridLayout(expanding(styled(parent, "stage")))
    grid.setContentsMargins(10, 10, 10, 10)
    grid.setSpacing(10)
    for each in dict.fromkeys(chain(*cards)):
        cells = np.argwhere([[cell is each for cell in line] for line in cards])
        grid.addWidget(each, *cells[0].tolist(), *(cells[-1] - cells[0] + 1).tolist())
    for index, share in enumerate(rows):
        grid.setRowStretch(index, share)
    for index, share in enumerate(columns):
        grid.setColumnStretch(index, share)
    return parent
