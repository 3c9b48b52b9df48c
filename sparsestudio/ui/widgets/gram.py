"""A matrix of cosines, in colours that keep their sign."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ..theme import SERIES, colours
from .basics import expanding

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
    """An image of values from −1 to 1, in the diverging colours that suit the theme."""
    indices = np.ascontiguousarray((values.clip(-1, 1) * 127 + 127.5).astype(np.uint8))
    height, width = indices.shape
    image = QImage(indices.data, width, height, width, QImage.Format.Format_Indexed8).copy()
    image.setColorTable(_diverging(QColor(colours().panel).lightness() < 128))
    return image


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
        """Shows another matrix."""
        self.cosines, self.pair, self._scaled = cosines, None, (None, QImage())
        self.update()

    def numbers(self) -> np.ndarray:
        """The matrix, for exporting as a table."""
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
        """Where the matrix lies in the widget."""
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
