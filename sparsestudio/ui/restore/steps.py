"""The list of a document's steps, in which they are opened, switched off, moved and deleted."""

from html import escape

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyleOptionViewItem

from ...workflows.document import Document
from ..theme import colours

EMPTY = "Apply adds a step here."
MOST_ROWS = 8.5  # the rest of the room is for the pictures
TIP = "Click to change it, untick to switch it off, or drag it to another place."


class StepList(QListWidget):
    """A row with a tick for each step. It shows the document, and asks for changes by signals."""

    opened = Signal(object)  # an index; or None, for the result of all
    switched = Signal(int)
    moved = Signal(int, int)
    deleted = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.itemSelectionChanged.connect(lambda: self.opened.emit(self._chosen()))
        self.itemChanged.connect(lambda item: self.switched.emit(self.row(item)))
        self.model().rowsMoved.connect(
            lambda _, row, __, ___, before: self.moved.emit(row, before - (before > row))
        )

    def _chosen(self) -> int | None:
        return next(map(self.row, self.selectedItems()), None)

    def show_document(self, document: Document) -> None:
        """The rows are changed and not made anew, since a click on one may be under way."""
        history = document.history
        with QSignalBlocker(self):
            while self.count() > len(history.steps):
                self.takeItem(self.count() - 1)
            for index, step in enumerate(history.steps):
                if index == self.count():
                    self.addItem(QListWidgetItem())
                item, is_on = self.item(index), history.is_on(index)
                item.setText(step.title())
                item.setToolTip(f"<p>{escape(step.note(document.image))}</p><p>{TIP}</p>")
                item.setCheckState(Qt.CheckState.Checked if is_on else Qt.CheckState.Unchecked)
            if document.opened is None:
                self.clearSelection()
            elif document.opened != self._chosen():
                self.setCurrentRow(document.opened)
        row = self.sizeHintForRow(0) if self.count() else 1.5 * self.fontMetrics().height()
        self.setMaximumHeight(int(row * min(max(self.count(), 3) + 0.5, MOST_ROWS)))

    def _tick_at(self, event: QMouseEvent) -> int | None:
        """The row whose tick is under the pointer."""
        if not (index := self.indexAt(point := event.position().toPoint())).isValid():
            return None
        self.initViewItemOption(option := QStyleOptionViewItem())
        option.rect = self.visualRect(index)
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasCheckIndicator
        part = QStyle.SubElement.SE_ItemViewItemCheckIndicator
        right = self.style().subElementRect(part, option, self).right()
        return index.row() if point.x() <= right + 2 else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A tick does not open its step, so that what it does to the result can be seen."""
        if (row := self._tick_at(event)) is not None:
            self.switched.emit(row)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._tick_at(event) is None:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._tick_at(event) is None:
            super().mouseReleaseEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self._chosen()
        if row is not None and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.deleted.emit(row)
        elif event.key() == Qt.Key.Key_Escape:
            self.opened.emit(None)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().muted))
                painter.drawText(self.rect().adjusted(0, 4, 0, 0), Qt.TextFlag.TextWordWrap, EMPTY)
