"""A section through a stack, which keeps in step with the canvas above it."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent

from . import marks
from .canvas import Canvas


class SideView(Canvas):
    """It shares its leader's columns, wipe and mode, and cannot be panned or zoomed by itself."""

    has_knob = False

    def __init__(self, leader: Canvas) -> None:
        super().__init__()
        self.leader, self.title = leader, ""
        self.depth_share: float | None = None  # the stack's depth over its width, if that is known
        self.setMinimumHeight(40)
        self.setAccessibleName("Side view")
        leader.view_changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.mode, self.wipe = self.leader.mode, self.leader.wipe
        super().paintEvent(event)
        with QPainter(self) as painter:
            marks.caption(painter, self.title, QRectF(self.rect()))

    def _frame(self, pane: QRectF, centre: QPointF, zoom: float) -> QRectF:
        """True to scale, or else as high as there is room. If it is too high, the line stays in view."""
        frame = self.leader._frame(pane, self.leader.centre, self.leader.zoom)
        room = pane.height() - self.border / 2
        height = frame.width() * self.depth_share if self.depth_share else room
        share = (self.scene and self.scene.row) or 0.5 if height > room else 0.5
        top = (pane.height() - room) / 2 + (room - height) * share
        return QRectF(frame.left(), round(top), frame.width(), max(round(height), 1))

    def loupe(self) -> QRectF:
        return QRectF()

    def _look(self, centre: QPointF, zoom: float, fitted: bool = False) -> None:
        pass

    def _set_wipe(self, share: float) -> None:
        self.leader._set_wipe(share)
