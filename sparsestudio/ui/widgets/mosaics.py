"""Atoms as crisp squares, or as curves if they are signals."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pyqtgraph import arrayToQPath  # isort: skip  # after PySide6, so that it takes that binding

from ...files.figures.mosaics import mosaic_pixels
from ...files.figures.parts import Atoms
from ..theme import SERIES, colours
from .basics import expanding
from .drawing import to_qimage

CURVE_CELL = 5, 8  # the proportions of a curve's height and width


def mosaic(atoms: np.ndarray, columns: int, gap: int = 1, peak: float = 0) -> QImage:
    """Atoms in rows, as one image."""
    return to_qimage(mosaic_pixels(atoms, columns, gap, peak))


class AtomGrid(QWidget):
    """Atoms as large as fit, which can be chosen, framed and crossed out."""

    hovered = Signal(int)  # −1: none
    chosen = Signal(int)
    toggled = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.current = 0
        self.marks: dict[int, int] = {}  # the atoms that have a frame, and its place in SERIES
        self.peak = 0.0  # shown as white, if they are to share one contrast
        self.crossed: set[int] = set()
        self.laid_out_for: tuple[int, ...] | None = None  # a shape, so that two grids can agree
        self.setMouseTracking(True)
        self.atoms = np.zeros((0, 1, 1))
        expanding(self).setMinimumSize(60, 60)

    def show_atoms(self, atoms: np.ndarray) -> None:
        """Shows other atoms."""
        self.atoms = atoms
        self.update()

    def printed(self) -> Atoms | None:
        """The atoms as a figure."""
        return Atoms(self.atoms, self.peak, sorted(self.crossed)) if len(self.atoms) else None

    def numbers(self) -> np.ndarray:
        """The atoms, for exporting as a table."""
        return self.atoms

    def _index_at(self, point: QPointF) -> int:
        cells = self.cells() if len(self.atoms) else []
        hits = (cell.adjusted(-2, -2, 2, 2).contains(point) for cell in cells)
        return next((index for index, is_hit in enumerate(hits) if is_hit), -1)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.hovered.emit(self._index_at(event.position()))

    def leaveEvent(self, event: object) -> None:
        self.hovered.emit(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position())) >= 0:
            is_right = event.button() == Qt.MouseButton.RightButton
            (self.toggled if is_right else self.chosen).emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, columns = Qt.Key, self._arrangement()[0] if len(self.atoms) else 0
        moves = {
            keys.Key_Left: -1,
            keys.Key_Right: 1,
            keys.Key_Up: -columns,
            keys.Key_Down: columns,
        }
        if event.key() == keys.Key_Space and columns:
            self.toggled.emit(self.current)
        elif event.key() in moves and columns:
            self.chosen.emit((self.current + moves[keys(event.key())]) % len(self.atoms))
        else:
            super().keyPressEvent(event)

    @property
    def _shape(self) -> tuple[int, ...]:
        """The count, height and width that the cells are laid out for."""
        if self.atoms.ndim == 2:
            return len(self.atoms), *CURVE_CELL
        return self.laid_out_for or self.atoms.shape[:3]

    def _arrangement(self) -> tuple[int, float]:
        """The columns that make the atoms largest, and the side of a pixel: whole, if it can be."""
        count, height, width = self._shape
        ratio, columns = self.devicePixelRatioF(), np.arange(1, count + 1)
        fits = np.minimum(
            (self.width() / columns - 2) / width,
            (self.height() / np.ceil(count / columns) - 2) / height,
        )
        best = max(fits.max() * ratio, 0.1)
        if self.atoms.ndim == 2:
            best *= 0.94  # curves have no pixels to round to, and so need room for gaps
        pixel = (math.floor(best) if best >= 2 and self.atoms.ndim > 2 else best) / ratio
        options = columns[fits >= min(pixel, fits.max())]
        spare = -count % options + np.abs(options - columns[fits.argmax()])
        return int(options[spare.argmin()]), pixel

    def cells(self) -> list[QRectF]:
        """Where each atom lies in the widget."""
        count, height, width = self._shape
        columns, pixel = self._arrangement()
        rows = -(-count // columns)
        gap = int(
            min(
                self.width() / columns - width * pixel,
                self.height() / rows - height * pixel,
                2 + 1.5 * pixel if self.atoms.ndim > 2 else 6,
            )
        )
        across, down = width * pixel + gap, height * pixel + gap
        left = (self.width() - columns * across + gap) // 2
        top = (self.height() - rows * down + gap) // 2
        first = QRectF(left, top, width * pixel, height * pixel)
        places = (divmod(index, columns) for index in range(len(self.atoms)))
        return [first.translated(column * across, row * down) for row, column in places]

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self.atoms):
            with QPainter(self) as painter:
                paint = self._paint_curves if self.atoms.ndim == 2 else self._paint_squares
                paint(painter, cells := self.cells())
                painter.setOpacity(1)
                for index, colour in self.marks.items():
                    if index < len(cells):
                        painter.setPen(QPen(QColor(SERIES[colour]), 3))
                        painter.drawRect(cells[index].adjusted(-1, -1, 1, 1))

    def _paint_squares(self, painter: QPainter, cells: list[QRectF]) -> None:
        height, width = self.atoms.shape[1:3]
        strip = mosaic(self.atoms, 1, 0, self.peak)
        for index, cell in enumerate(cells):
            painter.setOpacity(0.15 if index in self.crossed else 1)
            painter.drawImage(cell, strip, QRect(0, index * height, width, height))

    def _paint_curves(self, painter: QPainter, cells: list[QRectF]) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_roomy = cells[0].width() > 3 * self.atoms.shape[1]  # wide pens are slow on long curves
        pen = QPen(QColor(colours().accent), 1.5 if is_roomy else 0)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        for cell, atom in zip(cells, self.atoms, strict=True):
            middle, peak = cell.center().y(), self.peak or max(np.abs(atom).max(), 1e-12)
            painter.fillRect(cell, QColor(colours().raised))
            painter.setPen(QColor(colours().line))
            painter.drawLine(QPointF(cell.left(), middle), QPointF(cell.right(), middle))
            painter.setPen(pen)
            across = np.linspace(cell.left() + 2, cell.right() - 2, len(atom))
            painter.drawPath(arrayToQPath(across, middle - 0.44 * cell.height() * atom / peak))
