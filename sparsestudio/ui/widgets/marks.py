"""What the canvas draws besides pictures."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPixmap, QPolygonF

from ...engine.core.image import Plane
from ...workflows.display import Display
from .drawing import drawn, to_qimage
from .sliders import level


def wipe_handle(painter: QPainter, x: int, height: int) -> None:
    """Draws the divider between before and after, with its knob."""
    painter.save()
    painter.fillRect(x - 1, 0, 2, height, QColor("white"))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(x, height / 2)
    painter.setPen(QColor(0, 0, 0, 70))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(QPointF(), 14, 14)
    painter.setBrush(QColor("#39404e"))
    for side in (-1, 1):
        painter.drawPolygon(
            QPolygonF([QPointF(3 * side, -4), QPointF(8 * side, 0), QPointF(3 * side, 4)])
        )
    painter.restore()


def line(painter: QPainter, start: QPointF, end: QPointF) -> None:
    """Draws a profile's line, with a dot at its start."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor("#ff5c7a"), 2))
    painter.drawLine(start, end)
    painter.drawEllipse(start, 3, 3)
    painter.restore()


def brush(painter: QPainter, centre: QPointF, radius: float) -> None:
    """Draws the brush's outline, so that it shows on dark and on light."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for colour, width in (("#80000000", 3), ("white", 1)):
        painter.setPen(QPen(QColor(colour), width))
        painter.drawEllipse(centre, radius, radius)


def legend(painter: QPainter, display: Display, box: QRectF) -> None:
    """Draws the colour map, labelled in the data's own units."""
    ramp = Plane(np.linspace(display.low, display.high, 200).reshape(1, -1, 1))
    painter.fillRect(box, QColor(20, 22, 27, 190))
    plain = Display(display.low, display.high, display.colour_map)
    painter.drawImage(box.adjusted(10, 8, -10, -25), drawn(ramp, plain))
    painter.setPen(QColor("white"))
    align = Qt.AlignmentFlag
    for share, side in ((0, align.AlignLeft), (0.5, align.AlignHCenter), (1, align.AlignRight)):
        value = display.low + share * (display.high - display.low)
        painter.drawText(box.adjusted(10, 20, -10, 0), side, level(value))


def chequers() -> QBrush:
    """The pattern that shows through transparent pixels."""
    pattern = QPixmap(16, 16)
    pattern.fill(QColor("#b9bdc5"))
    with QPainter(pattern) as painter:
        for corner in (0, 8):
            painter.fillRect(corner, corner, 8, 8, QColor("#8e939d"))
    return QBrush(pattern)


def hatching() -> QBrush:
    """Faint stripes over what is not up to date, which show on dark and on light."""
    across = np.add.outer(np.arange(12), np.arange(12)) % 12
    stripes = np.zeros((12, 12, 4), np.uint8)
    stripes[across == 0], stripes[across == 1] = (255, 255, 255, 56), (0, 0, 0, 40)
    return QBrush(to_qimage(stripes))


def caption(painter: QPainter, text: str, pane: QRectF, right: bool = False) -> None:
    """Draws a pane's title in an upper corner, if there is room."""
    font = painter.fontMetrics()
    box = QRectF(0, pane.top() + 10, font.horizontalAdvance(text) + 18, font.height() + 6)
    box.moveLeft(pane.right() - box.width() - 10 if right else pane.left() + 10)
    if box.width() + 16 < pane.width():
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(20, 22, 27, 190))
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
        painter.setPen(QColor("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
