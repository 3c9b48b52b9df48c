"""Scores as a grid of coloured cells, which can be pointed at and clicked."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ...files.figures.parts import Matrix
from ..theme import colours
from .basics import expanding
from .drawing import colour_table


class ScoreGrid(QWidget):
    """A matrix with named rows and columns, whose cells are NaN until they have a score."""

    hovered = Signal(object)  # a row and a column, or None
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.matrix: Matrix | None = None
        self.setMouseTracking(True)
        expanding(self).setMinimumSize(160, 120)

    def show_matrix(self, matrix: Matrix) -> None:
        """Shows other scores."""
        self.matrix = matrix
        self.update()

    def printed(self) -> Matrix | None:
        """The scores as a figure, once there are any."""
        return self.matrix if self.matrix and np.isfinite(self.matrix.values).any() else None

    def numbers(self) -> Mapping[str, object]:
        """The scores as a table, with a column for each of the grid's."""
        if not (matrix := self.matrix):
            return {}
        names = (f"{matrix.across} = {name}" for name in matrix.columns)
        return {matrix.up: matrix.rows, **dict(zip(names, matrix.values.T, strict=True))}

    def cell(self, row: int, column: int) -> QRectF:
        """Where a cell lies in the widget. The names lie in row `len(rows)` and in column −1."""
        assert self.matrix
        metrics, (rows, columns) = self.fontMetrics(), self.matrix.values.shape
        left = metrics.height() + max(map(metrics.horizontalAdvance, self.matrix.rows)) + 14
        width = (self.width() - left) / columns
        height = (self.height() - 2 * metrics.height() - 8) / rows
        return QRectF(left + column * width, row * height, width, height)

    def _scored_at(self, point: QPointF) -> tuple[int, int] | None:
        scored = np.argwhere(np.isfinite(self.matrix.values)).tolist() if self.matrix else []
        return next(((r, c) for r, c in scored if self.cell(r, c).contains(point)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.hovered.emit(self._scored_at(event.position()))

    def leaveEvent(self, event: object) -> None:
        self.hovered.emit(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if place := self._scored_at(event.position()):
            self.chosen.emit(place)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.matrix:
            with QPainter(self) as painter:
                self._paint_cells(painter, self.matrix)
                self._paint_names(painter, self.matrix)

    def _paint_cells(self, painter: QPainter, matrix: Matrix) -> None:
        table, ends = colour_table("viridis"), (matrix.scale.low, matrix.scale.high)
        for (row, column), score in np.ndenumerate(matrix.values):
            cell = self.cell(row, column).adjusted(1, 1, -1, -1)
            if np.isnan(score):
                painter.fillRect(cell, QColor(colours().raised))
                continue
            shade = int(np.interp(score, ends, (0, 255)))
            painter.fillRect(cell, QColor(*table[shade].tolist()))
            painter.setPen(QColor("black" if shade > 150 else "white"))
            if self.fontMetrics().horizontalAdvance(text := f"{score:.2f}") < cell.width():
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)
            if score == np.nanmax(matrix.values):
                painter.setPen(QPen(QColor("black"), 2))
                painter.drawRect(cell.adjusted(3, 3, -3, -3))

    def _paint_names(self, painter: QPainter, matrix: Matrix) -> None:
        line, align = self.fontMetrics().height(), Qt.AlignmentFlag
        corner = self.cell(len(matrix.rows), 0)
        painter.setPen(QColor(colours().muted))
        for row, name in enumerate(matrix.rows):
            box = QRectF(0, self.cell(row, 0).top(), corner.left() - 6, corner.height())
            painter.drawText(box, align.AlignRight | align.AlignVCenter, name)
        for column, name in enumerate(matrix.columns):
            box = QRectF(self.cell(0, column).left(), corner.top() + 2, corner.width(), line)
            painter.drawText(box, align.AlignCenter, name)
        below = QRectF(corner.left(), self.height() - line, self.width() - corner.left(), line)
        painter.drawText(below, align.AlignCenter, matrix.across)
        painter.rotate(-90)
        painter.drawText(QRectF(-corner.top(), 0, corner.top(), line), align.AlignCenter, matrix.up)
