"""What the canvas draws besides pictures."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPixmap, QPolygonF

from ...engine.core.image import Plane
from ...workflows.display import Display, scale_bar
from .drawing import drawn, to_qimage
from .sliders import level

MARK, CUT = "#ffd84d", (111, 155, 255)


def wipe_handle(painter: QPainter, x: int, height: int) -> None:
    """Draws the knob of the divider between before and after."""
    painter.save()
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


def outline(painter: QPainter, frame: QRectF, corners: np.ndarray) -> None:
    """Draws a region or a line, given as shares of the frame. A line has a dot at its start."""
    places = corners * (frame.width(), frame.height()) + (frame.left(), frame.top())
    points = [QPointF(x, y) for x, y in places.tolist()]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(QColor(0, 0, 0, 90), 3), QPen(QColor(MARK), 1.6)):  # a rim, for any ground
        painter.setPen(pen)
        painter.drawPolyline(points)
    if len(points) == 2 or not np.ptp(corners, axis=0).any():
        painter.setBrush(QColor(MARK))
        painter.drawEllipse(points[0], 2.5, 2.5)


def cut(painter: QPainter, frame: QRectF, share: float) -> None:
    """Draws the line along which another view cuts this one: faint, with a pointer at each end."""
    y = int(frame.top() + share * frame.height()) + 0.5
    left, right = max(frame.left(), 8), min(frame.right(), painter.clipBoundingRect().right() - 8)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(*CUT, 150), 1, Qt.PenStyle.DashLine))
    painter.drawLine(QPointF(left, y), QPointF(right, y))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(*CUT))
    for tip, base in ((left, left - 7), (right, right + 7)):
        painter.drawPolygon([QPointF(tip, y), QPointF(base, y - 4.5), QPointF(base, y + 4.5)])


def _plate(painter: QPainter, box: QRectF, radius: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(20, 22, 27, 190))
    painter.drawRoundedRect(box, radius, radius)
    painter.setPen(QColor("white"))


def ruler(painter: QPainter, seen: QRectF, metres: float) -> None:
    """Draws a scale bar in the corner of what is seen, where a pixel of the screen is so long."""
    if seen.width() < 80 or seen.height() < 60:
        return
    length, text = scale_bar(metres * min(seen.width() / 4, 140))
    font, bar = painter.fontMetrics(), length / metres
    box = QRectF(0, 0, max(bar, font.horizontalAdvance(text)) + 16, font.height() + 15)
    box.moveBottomRight(seen.bottomRight() - QPointF(10, 10))
    painter.save()
    _plate(painter, box, 6)
    painter.drawText(box.adjusted(0, 3, 0, 0), Qt.AlignmentFlag.AlignHCenter, text)
    left, top = round(box.center().x() - bar / 2), round(box.bottom()) - 10
    painter.fillRect(QRectF(left, top, bar, 3), QColor("white"))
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
    painter.save()
    _plate(painter, box, 6)
    plain = Display(display.low, display.high, display.colour_map, own_colours=display.own_colours)
    painter.drawImage(box.adjusted(10, 8, -10, -25), drawn(ramp, plain))
    align = Qt.AlignmentFlag
    for share, side in ((0, align.AlignLeft), (0.5, align.AlignHCenter), (1, align.AlignRight)):
        value = display.low + share * (display.high - display.low)
        painter.drawText(box.adjusted(10, 20, -10, 0), side, level(value))
    painter.restore()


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
    stripes[across == 0], stripes[across == 1] = (255, 255, 255, 46), (0, 0, 0, 40)
    return QBrush(to_qimage(stripes))


def caption(painter: QPainter, text: str, pane: QRectF, right: bool = False) -> None:
    """Draws a pane's title in an upper corner, if there is room."""
    font = painter.fontMetrics()
    box = QRectF(0, pane.top() + 10, font.horizontalAdvance(text) + 18, font.height() + 6)
    box.moveLeft(pane.right() - box.width() - 10 if right else pane.left() + 10)
    if box.width() + 16 < pane.width():
        painter.save()
        _plate(painter, box, box.height() / 2)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
