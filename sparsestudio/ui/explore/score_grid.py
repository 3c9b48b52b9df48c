"""A table of scores on screen."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QTableView

from ...files.figures.parts import Table
from ...workflows.evaluating.layout import MEAN, METRICS, MOST_PRINTED, Line, written
from ...workflows.evaluating.tables import Cell
from ..theme import colours

Role = Qt.ItemDataRole
LABELS = ("Damage", "Model", MEAN)  # the columns before those of the pictures


class Scores(QAbstractTableModel):
    """One metric of some lines. Published ones are muted, and means are bold."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.images: list[str] = []
        self.lines: list[Line] = []
        self.shown = "psnr"

    def rowCount(self, parent: Any = None) -> int:
        return len(self.lines)

    def columnCount(self, parent: Any = None) -> int:
        return len(LABELS) + len(self.images) if self.lines else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_wanted = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return [*LABELS, *self.images][section] if is_wanted else None

    def data(self, index: Any, role: int = 0) -> Any:
        line, column = self.lines[index.row()], index.column()
        if role == Role.DisplayRole:
            if column < LABELS.index(MEAN):
                is_repeated = index.row() and self.lines[index.row() - 1].damage == line.damage
                return line.model if column else "" if is_repeated else line.damage
            return written(line.figure(self.shown, self._image(column)), self.shown)
        if role == Role.ForegroundRole and line.is_published:
            return QColor(colours().muted)
        if role == Role.TextAlignmentRole and column >= LABELS.index(MEAN):
            return Qt.AlignmentFlag.AlignCenter
        if role == Role.FontRole and column == LABELS.index(MEAN):
            (font := QFont()).setBold(True)
            return font
        return None

    def _image(self, column: int) -> str | None:
        return self.images[column - len(LABELS)] if column >= len(LABELS) else None

    def cell_at(self, row: int, column: int) -> Cell | None:
        """The cell behind a figure, unless that is a mean or was published."""
        image = self._image(column)
        return None if image is None else self.lines[row].cells.get(image)


class ScoreGrid(QTableView):
    """Shows the lines of a table, and tells which cell is chosen by a click or the arrow keys."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.scores = Scores(self)
        self.setModel(self.scores)
        self.setAccessibleName("Scores")
        self.setShowGrid(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(76)

    def currentChanged(self, current: Any, previous: Any) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and (cell := self.scores.cell_at(current.row(), current.column())):
            self.chosen.emit(cell)

    def numbers(self) -> dict[str, list[Any]]:
        """The columns on show, with all their digits."""
        lines, metric = self.scores.lines, self.scores.shown
        labels = {
            "Damage": [each.damage for each in lines],
            "Model": [each.model for each in lines],
        }
        return labels | {
            image or MEAN: [each.figure(metric, image) for each in lines]
            for image in (None, *self.scores.images)
        }

    def printed(self) -> Table | None:
        """The table as it is on show; but of many pictures, only the mean."""
        scores = self.scores
        shown = scores.images if len(scores.images) <= MOST_PRINTED else []
        heads = [*LABELS, *shown]
        heads[LABELS.index(MEAN)] += f" {METRICS[scores.shown][0]}"
        rows = [
            [scores.index(row, column).data() for column in range(len(heads))]
            for row in range(scores.rowCount())
        ]
        return Table([heads, *rows]) if rows else None

    def show_lines(self, images: list[str], lines: list[Line], metric: str) -> None:
        """While the table keeps its shape, the chosen cell and the scrolling stay."""
        scores = self.scores
        is_new = (images, len(lines)) != (scores.images, len(scores.lines))
        if is_new:
            scores.beginResetModel()
        scores.images, scores.lines, scores.shown = images, lines, metric
        if is_new:
            scores.endResetModel()
        self.resizeColumnsToContents()
        self.viewport().update()
