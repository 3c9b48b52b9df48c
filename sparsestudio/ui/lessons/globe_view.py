"""A sphere that can be turned with the mouse or the arrow keys."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ...engine.core.image import Plane
from ...files.figures import parts
from ...lessons.globe import Globe, turned
from ...workflows.display import Display
from ..theme import colours
from ..widgets.basics import expanding
from ..widgets.drawing import drawn

MOST_PIXELS = 500  # across the surface, which is drawn anew as it turns
BEHIND = 0.12  # the opacity of what the sphere hides
KEY_TURN = 0.15  # radians
ARROWS = {
    Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1),
}  # fmt: skip


class GlobeView(QWidget):
    """A sphere with paths and dots. What is behind it is faint."""

    def __init__(self, globe: Globe) -> None:
        super().__init__()
        self.globe, self.turn, self.grip = globe, np.eye(3), QPointF()
        self.image = QImage()
        self.image_of: object = None
        expanding(self).setCursor(Qt.CursorShape.OpenHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("A sphere that the arrow keys turn")
        self.setToolTip("Drag to turn it; a double click turns it back")

    def show_panel(self, globe: Globe) -> None:
        """Shows another globe, turned as far as the last."""
        self.globe = globe
        self.update()

    @property
    def shown(self) -> Globe:
        """The globe as the user has turned it."""
        return replace(self.globe, view=self.turn @ self.globe.view)

    def numbers(self) -> np.ndarray:
        """The points of all paths and dots, for exporting as a table."""
        return np.concatenate([*self.globe.paths.values(), *self.globe.dots.values()])

    def printed(self) -> parts.Picture:
        """The globe as it is turned now, as a figure."""
        return self.shown.printed()

    def _turn_by(self, right: float, down: float) -> None:
        self.turn = turned(right, down) @ self.turn
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        radius = self._frame().width() / 2 / self.globe.reach
        moved, self.grip = (event.position() - self.grip) / radius, event.position()
        self._turn_by(moved.x(), moved.y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.turn = np.eye(3)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if way := ARROWS.get(Qt.Key(event.key())):
            self._turn_by(way[0] * KEY_TURN, way[1] * KEY_TURN)
        else:
            super().keyPressEvent(event)

    def _frame(self) -> QRectF:
        """The largest square above the line that says how to turn it."""
        room = QRectF(self.rect()).adjusted(0, 0, 0, -self.fontMetrics().height())
        side = max(min(room.width(), room.height()), 12)
        frame = QRectF(0, 0, side, side)
        frame.moveCenter(room.center())
        return frame

    def _surface(self, globe: Globe, side: float) -> QImage:
        size = min(int(side * self.devicePixelRatioF()), MOST_PIXELS)
        if (wanted := (globe.cost, globe.reach, globe.view.tobytes(), size)) != self.image_of:
            self.image, self.image_of = drawn(Plane(globe.surface(size)), Display(0, 255)), wanted
        return self.image

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, globe = self._frame(), self.shown
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, self._surface(globe, frame.width()))
            painter.setPen(QColor(colours().muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignBottom, "Drag to turn")
            painter.translate(frame.topLeft())
            for name, colour in globe.key.items():
                painter.setPen(QPen(QColor(colour), 3, c=Qt.PenCapStyle.RoundCap))
                painter.setBrush(QColor(colour))
                _draw(painter, *globe.seen(name, frame.width()), name in globe.dots)


def _draw(painter: QPainter, places: np.ndarray, is_in_sight: np.ndarray, as_dots: bool) -> None:
    """Dots; or a line, which ends in a dot unless it is closed."""
    points = [QPointF(x, y) for x, y in places.tolist()]
    for index, point in enumerate(points):
        painter.setOpacity(1 if is_in_sight[index] else BEHIND)
        if as_dots:
            painter.drawEllipse(point, 1.5, 1.5)
        elif index:
            painter.drawLine(points[index - 1], point)
    if not as_dots and not np.allclose(places[0], places[-1]):
        painter.drawEllipse(points[-1], 3, 3)
