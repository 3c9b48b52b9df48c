"""A matrix of cosines, in colours that keep their sign."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ...files.figures.colours import COSINE_TICKS, diverging, emphasised
from ...files.figures.parts import Gram
from ..theme import SERIES, colours
from .basics import expanding


@cache
def _diverging(is_dark: bool) -> list[int]:
    return [QColor(*colour).rgb() for colour in diverging(is_dark).tolist()]


def signed_image(values: np.ndarray) -> QImage:
    """An image of values from −1 to 1, in the diverging colours that suit the theme."""
    indices = np.ascontiguousarray((values.clip(-1, 1) * 127 + 127.5).astype(np.uint8))
    height, width = indices.shape
    image = QImage(indices.data, width, height, width, QImage.Format.Format_Indexed8).copy()
    image.setColorTable(_diverging(QColor(colours().panel).lightness() < 128))
    return image


def _reduced(cosines: np.ndarray, side: int) -> np.ndarray:
    """At most `side` rows and columns, each cell its strongest cosine: a mean would cancel out."""
    if side >= len(cosines):
        return cosines
    starts = np.arange(side) * len(cosines) // side
    high, low = (
        extreme.reduceat(extreme.reduceat(cosines, starts, 1), starts, 0)
        for extreme in (np.maximum, np.minimum)
    )
    return np.where(high >= -low, high, low)


def _draw_scale(painter: QPainter, scale: QRect) -> None:
    painter.drawImage(scale, signed_image(np.linspace(1, -1, 128)[:, None]))
    line = painter.fontMetrics().height()
    for tick in COSINE_TICKS[:: 1 if scale.height() > 6 * line else 2]:
        down = (1 - emphasised(np.array(tick))) / 2 * scale.height() - line / 2
        top = scale.top() + int(np.clip(down, 0, max(scale.height() - line, 0)))
        text = f"{tick:g}".replace("-", "−")
        painter.drawText(QRect(scale.right() + 6, top, 4 * line, line), 0, text)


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

    def printed(self) -> Gram | None:
        """The matrix as a figure."""
        return Gram(self.cosines) if len(self.cosines) else None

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
        """Kept between frames; many atoms are reduced to the pixels that there are."""
        if self._scaled[0] != (key := (side, colours())):
            self._scaled = key, signed_image(emphasised(_reduced(self.cosines, side)))
        return self._scaled[1]

    def _scale_width(self) -> int:
        """The room for the colours' scale, which gives way where it would crowd the matrix."""
        width = 24 + self.fontMetrics().horizontalAdvance("−0.25")
        return width if self.width() - width > min(self.height(), 2.5 * width) else 0

    def square(self) -> QRect:
        """Where the matrix lies in the widget."""
        line, count = self.fontMetrics().height(), len(self.cosines)
        beside = self._scale_width()
        side = max(min(self.width() - beside, self.height() - line - 4), 1)
        if side > count and side // count * count > 0.9 * side:
            side = side // count * count
        return QRect(
            (self.width() - side - beside) // 2, (self.height() - side - line) // 2, side, side
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.cosines):
            return
        square, line, align = self.square(), self.fontMetrics().height(), Qt.AlignmentFlag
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
            painter.setPen(QColor(colours().muted))
            if self._scale_width():
                _draw_scale(painter, QRect(square.right() + 10, square.top(), 7, square.height()))
            below = QRect(square.bottomLeft() + QPoint(0, 3), QSize(square.width(), line))
            for text, place in (
                ("1", align.AlignLeft),
                ("Atom" * (square.width() > 6 * line), align.AlignHCenter),
                (str(len(self.cosines)), align.AlignRight),
            ):
                painter.drawText(below, place, text)
