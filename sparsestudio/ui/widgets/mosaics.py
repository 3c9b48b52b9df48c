"""Atoms and matrices as crisp coloured squares."""

import math
from functools import cache

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ..theme import SERIES, colours
from .basics import expanding
from .layers import to_qimage

# Blue and orange stay apart for colour-blind eyes; lightness runs evenly from the middle.
DIVERGING = {
    True: ("#cfe6ff", "#4d94e8", "#234a7c", "#191b20", "#7a3c1c", "#e07a2e", "#ffe2b8"),
    False: ("#0b3a75", "#3d84cf", "#a9cbea", "#fafafa", "#f5bd96", "#d46a2b", "#732608"),
}


@cache
def _diverging(is_dark: bool) -> list[int]:
    stops = np.array([QColor(stop).getRgb() for stop in DIVERGING[is_dark]])[:, :3]
    ramps = [
        np.interp(np.linspace(0, 6, 255), np.arange(7), ramp).round().astype(int)
        for ramp in stops.T
    ]
    return (0xFF000000 | ramps[0] << 16 | ramps[1] << 8 | ramps[2]).tolist()


def signed_image(values: np.ndarray) -> QImage:
    """From −1…1, in the diverging colours that suit the theme."""
    indices = np.ascontiguousarray((values.clip(-1, 1) * 127 + 127.5).astype(np.uint8))
    height, width = indices.shape
    image = QImage(indices.data, width, height, width, QImage.Format.Format_Indexed8).copy()
    image.setColorTable(_diverging(QColor(colours().panel).lightness() < 128))
    return image


def mosaic(atoms: np.ndarray, columns: int, gap: int = 1) -> QImage:
    return to_qimage(mosaic_pixels(atoms, columns, gap))


def mosaic_pixels(atoms: np.ndarray, columns: int, gap: int = 1) -> np.ndarray:
    """Each atom at its own contrast, with zero as middle grey, and clear gaps between them."""
    atoms = atoms.reshape(*atoms.shape[:3], -1)
    count, height, width = atoms.shape[:3]
    peaks = np.maximum(np.abs(atoms).max(axis=(1, 2, 3), keepdims=True), 1e-12)
    cells = np.zeros((-(-count // columns) * columns, height + gap, width + gap, 4), np.uint8)
    cells[:count, :height, :width, :3] = atoms / peaks * 127 + 128
    cells[:count, :height, :width, 3] = 255
    rows = cells.reshape(-1, columns, *cells.shape[1:]).swapaxes(1, 2)
    pixels = rows.reshape(-1, columns * (width + gap), 4)
    return pixels[: len(pixels) - gap, : pixels.shape[1] - gap]


class AtomGrid(QWidget):
    hovered = Signal(int)  # −1: none
    chosen = Signal(int)
    toggled = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.current = 0
        self.marks: dict[int, int] = {}  # the atoms that have a frame, and its place in SERIES
        self.crossed: set[int] = set()
        self.setMouseTracking(True)
        self.atoms = np.zeros((0, 1, 1))
        expanding(self).setMinimumSize(60, 60)

    def show_atoms(self, atoms: np.ndarray) -> None:
        self.atoms = atoms
        self.update()

    def numbers(self) -> np.ndarray:
        return self.atoms

    def _index_at(self, point: QPointF) -> int:
        cells = self.cells() if len(self.atoms) else []
        return next(
            (
                index
                for index, cell in enumerate(cells)
                if cell.adjusted(-2, -2, 2, 2).contains(point)
            ),
            -1,
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.hovered.emit(self._index_at(event.position()))

    def leaveEvent(self, event: object) -> None:
        self.hovered.emit(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position())) >= 0:
            (self.toggled if event.button() == Qt.MouseButton.RightButton else self.chosen).emit(
                index
            )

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

    def _arrangement(self) -> tuple[int, float]:
        """The columns that make the atoms largest, and the side of a pixel: whole, if it can be."""
        count, height, width = self.atoms.shape[:3]
        ratio, columns = self.devicePixelRatioF(), np.arange(1, count + 1)
        fits = np.minimum(
            (self.width() / columns - 2) / width,
            (self.height() / np.ceil(count / columns) - 2) / height,
        )
        best = max(fits.max() * ratio, 0.1)
        pixel = (math.floor(best) if best >= 2 else best) / ratio
        options = columns[fits >= min(pixel, fits.max())]
        spare = -count % options + np.abs(options - columns[fits.argmax()])
        return int(options[spare.argmin()]), pixel

    def cells(self) -> list[QRectF]:
        count, height, width = self.atoms.shape[:3]
        columns, pixel = self._arrangement()
        rows = -(-count // columns)
        gap = int(
            min(
                self.width() / columns - width * pixel,
                self.height() / rows - height * pixel,
                2 + 1.5 * pixel,
            )
        )
        across, down = width * pixel + gap, height * pixel + gap
        left, top = (
            (self.width() - columns * across + gap) // 2,
            (self.height() - rows * down + gap) // 2,
        )
        return [
            QRectF(
                left + index % columns * across,
                top + index // columns * down,
                width * pixel,
                height * pixel,
            )
            for index in range(count)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self.atoms):
            height, width = self.atoms.shape[1:3]
            strip = mosaic(self.atoms, 1, gap=0)
            with QPainter(self) as painter:
                for index, cell in enumerate(cells := self.cells()):
                    painter.setOpacity(0.15 if index in self.crossed else 1)
                    painter.drawImage(cell, strip, QRectF(0, index * height, width, height))
                painter.setOpacity(1)
                for index, colour in self.marks.items():
                    if index < len(cells):
                        painter.setPen(QPen(QColor(SERIES[colour]), 3))
                        painter.drawRect(cells[index].adjusted(-1, -1, 1, 1))


class GramMatrix(QWidget):
    """The cosines between atoms, with their scale."""

    hovered = Signal(object)  # a row and a column, or None
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.pair: tuple[int, int] | None = None
        self._scaled: tuple[object, QImage] = (None, QImage())
        self.setMouseTracking(True)
        self.cosines = np.zeros((0, 0))
        expanding(self).setMinimumSize(110, 90)

    def show_cosines(self, cosines: np.ndarray) -> None:
        self.cosines, self.pair, self._scaled = cosines, None, (None, QImage())
        self.update()

    def numbers(self) -> np.ndarray:
        return self.cosines

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        square = self.square()
        place = (event.position() - square.topLeft()) * len(self.cosines) / square.width()
        is_inside = len(self.cosines) and square.contains(event.position().toPoint())
        last = len(self.cosines) - 1
        self._light((min(int(place.y()), last), min(int(place.x()), last)) if is_inside else None)

    def leaveEvent(self, event: object) -> None:
        self._light(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.pair:
            self.chosen.emit(self.pair[0])

    def _light(self, pair: tuple[int, int] | None) -> None:
        self.pair = pair
        self.hovered.emit(pair)
        self.update()

    def _image(self, side: int) -> QImage:
        """Kept between frames; many atoms are averaged down to the pixels that there are."""
        if self._scaled[0] != (key := (side, colours())):
            image = signed_image(self.cosines)
            if side < image.width():
                image = image.scaledToWidth(side, Qt.TransformationMode.SmoothTransformation)
            self._scaled = key, image
        return self._scaled[1]

    def square(self) -> QRect:
        line, count = self.fontMetrics().height(), len(self.cosines)
        side = min(self.width() - 3 * line, self.height() - line - 4)
        if side > count and side // count * count > 0.8 * side:
            side = side // count * count
        return QRect(
            (self.width() - side - 3 * line) // 2, (self.height() - side - line) // 2, side, side
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.cosines):
            return
        square, line, align = self.square(), self.fontMetrics().height(), Qt.AlignmentFlag
        scale = QRect(square.topRight() + QPoint(10, 0), QSize(7, square.height()))
        with QPainter(self) as painter:
            painter.drawImage(
                square, self._image(round(square.width() * painter.device().devicePixelRatioF()))
            )
            if self.pair:
                y, x = (
                    round((index + 0.5) * square.width() / len(self.cosines)) for index in self.pair
                )
                painter.setPen(QColor(SERIES[2]))
                painter.drawLine(square.left(), square.top() + y, square.right(), square.top() + y)
                painter.drawLine(
                    square.left() + x, square.top(), square.left() + x, square.bottom()
                )
            painter.drawImage(scale, signed_image(np.linspace(1, -1, 128)[:, None]))
            painter.setPen(QColor(colours().muted))
            beside = scale.adjusted(12, 0, 2 * line, 0)
            for text, place in (
                ("1", align.AlignTop),
                ("0", align.AlignVCenter),
                ("−1", align.AlignBottom),
            ):
                painter.drawText(beside, place | align.AlignLeft, text)
            below = QRect(square.bottomLeft() + QPoint(0, 3), QSize(square.width(), line))
            for text, place in (
                ("1", align.AlignLeft),
                ("Atom" * (square.width() > 6 * line), align.AlignHCenter),
                (str(len(self.cosines)), align.AlignRight),
            ):
                painter.drawText(below, place, text)
