"""Where a scene lies on screen, and how the pointer and the keys move it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from ...engine.restoring.tiles import Tile
from ...workflows.display import Display
from ...workflows.previewing import Box, Point
from .basics import expanding
from .layers import Layer

MAX_ZOOM = 64
LOUPE, LOUPE_BELOW = 232, 0.5  # its side, and the zoom below which it shows
Frame = tuple[tuple[int, int, int, int], str, float]  # left, top, width and height; colour; pen


@dataclass
class Scene:
    """The layers and marks that a canvas shows.

    Places are given in the pixels of `before`, whatever size `after` has.
    """

    before: Layer
    after: Layer | None = None
    removed: Layer | None = None
    mask: Layer | None = None
    meanwhile: Layer | None = None  # where `after` holds nothing yet; unless given, `before`
    ready: set[Tile] | None = None  # the parts of `after` that hold something; None: all
    fresh: set[Tile] | None = None  # those that are up to date
    titles: dict[str, str] = field(default_factory=dict)
    has_alpha: bool = False
    overlay: Layer | None = None
    outline: np.ndarray | None = None  # the corners of a mark, as shares of the picture
    row: float | None = None  # where another view cuts this one, as a share of the height
    metres: float | None = None  # the picture's width, for a scale bar
    legend: Display | None = None
    boxes: Sequence[Frame] = ()


class Viewport(QWidget):
    """A scene's zoom and pan, and what dragging on it does. `Canvas` adds the painting."""

    view_changed = Signal()
    hovered = Signal(object)  # a place in the picture, or None
    stroked = Signal(QPointF, QPointF, bool)  # from, to, and whether the stroke begins here
    stroke_ended = Signal()
    clicked = Signal(QPointF)
    row_chosen = Signal(float)  # for the scene's `row`

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.mode, self.wipe = "wipe", 0.5
        self.centre, self.loupe_centre = QPointF(), QPointF()
        self.zoom, self.is_fitted = 1.0, True  # screen pixels for each of the picture's
        self.brush = 0.0  # its radius; 0 while dragging pans
        self.border = 32  # around a fitted picture
        self._drag, self._pointer = "", QPointF(-1e6, 0)
        self._pressed = QPointF()
        expanding(self).setMouseTracking(True)
        self.setMinimumSize(200, 140)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Picture: arrow keys pan, comma and full stop move the wipe")

    def set_scene(self, scene: Scene | None, refit: bool = False) -> None:
        """Shows another scene, keeping the zoom and pan unless told to fit it anew."""
        old, self.scene = self.scene, scene
        if scene and (refit or not old):
            self.loupe_centre = QRectF(QPointF(), self._size()).center()
            self.fit()
        elif scene and old and old.before.shape != scene.before.shape:
            growth = scene.before.shape[1] / old.before.shape[1]
            self.loupe_centre *= growth
            self.fit() if self.is_fitted else self._look(self.centre * growth, self.zoom / growth)
        self.update()

    def set_mode(self, mode: str) -> None:
        """Chooses how before and after are compared: "wipe", "side" or "removed"."""
        self.mode = mode
        self.fit() if self.is_fitted else self._look(self.centre, self.zoom)

    # Where things are

    def _size(self) -> QSizeF:
        return QSizeF(*self.scene.before.shape[::-1]) if self.scene else QSizeF(1, 1)

    @property
    def actual_zoom(self) -> float:
        """The zoom at which one pixel of the result covers one of the screen's."""
        after = self.scene and self.scene.after
        return (after.shape[1] / self._size().width() if after else 1) / self.devicePixelRatioF()

    def panes(self) -> list[QRectF]:
        """The parts of the widget that show the picture: one, or two side by side."""
        if self.mode != "side" or not (self.scene and self.scene.after):
            return [QRectF(self.rect())]
        half = self.width() // 2 - 1
        return [
            QRectF(0, 0, half, self.height()),
            QRectF(self.width() - half, 0, half, self.height()),
        ]

    def loupe(self) -> QRectF:
        """Where the inset at actual size lies; empty while it is not needed."""
        if self.zoom >= LOUPE_BELOW * self.actual_zoom or self.height() < 1.6 * LOUPE:
            return QRectF()
        return QRectF(self.width() - LOUPE - 12, self.height() - LOUPE - 12, LOUPE, LOUPE)

    def _frame(self, pane: QRectF, centre: QPointF, zoom: float) -> QRectF:
        return QRectF(QPointF((pane.center() - centre * zoom).toPoint()), self._size() * zoom)

    def _pane_at(self, point: QPointF) -> QRectF:
        return self.panes()[-1 if point.x() > self.width() / 2 else 0]

    def place(self, point: QPointF) -> QPointF:
        """The place in the picture that lies under a point of the widget."""
        frame = self._frame(self._pane_at(point), self.centre, self.zoom)
        offset, size = point - frame.topLeft(), self._size()
        return QPointF(
            offset.x() / frame.width() * size.width(), offset.y() / frame.height() * size.height()
        )

    def shares(self, place: QPointF) -> Point:
        """A place in the picture, as shares of its width and height."""
        return place.x() / self._size().width(), place.y() / self._size().height()

    def point(self, place: QPointF) -> QPointF:
        """The point of the widget at which a place in the picture lies."""
        return self._frame(self.panes()[0], self.centre, self.zoom).topLeft() + place * self.zoom

    def looked_at(self) -> list[QRectF]:
        """The parts of the picture that are on screen, the loupe's first."""
        views = [
            (self.loupe(), self.loupe_centre, self.actual_zoom),
            (self.panes()[0], self.centre, self.zoom),
        ]
        return [
            QRectF(centre - QPointF(*pane.size().toTuple()) / (2 * zoom), pane.size() / zoom)
            for pane, centre, zoom in views
            if not pane.isEmpty()
        ]

    def wanted(self) -> list[tuple[Box, Point]]:
        """What is on screen, in the order in which it is to be restored, each with its first place.

        That is the pointer, or else the wipe's divider or the middle. What the wipe hides is last.
        """
        areas, pointer = self.looked_at(), self._pointer
        wanted = [(area, area.center()) for area in areas]
        if self.mode == "wipe":
            halves = [area.adjusted(self.wipe * area.width(), 0, 0, 0) for area in areas]
            wanted[:0] = [(half, QPointF(half.left(), half.center().y())) for half in halves]
        if QRectF(self.rect()).contains(pointer) and not self.loupe().contains(pointer):
            place, (main, _) = self.place(pointer), wanted[len(areas) - 1]
            wanted[len(areas) - 1] = main, place
            if main.contains(place):
                wanted.insert(0, (QRectF(place, place), place))
        return [
            ((*self.shares(area.topLeft()), *self.shares(area.bottomRight())), self.shares(focus))
            for area, focus in wanted
        ]

    def _wipe_x(self) -> int | None:
        is_wiping = self.mode == "wipe" and self.scene and self.scene.after
        return round(self.wipe * self.width()) if is_wiping else None

    # Moving about

    def _fitting_zoom(self) -> float:
        pane, size = self.panes()[0], self._size()
        return min(
            (pane.width() - self.border) / size.width(),
            (pane.height() - self.border) / size.height(),
            MAX_ZOOM,
        )

    def fit(self) -> None:
        """Shows the whole picture, as large as fits."""
        self._look(QRectF(QPointF(), self._size()).center(), self._fitting_zoom(), fitted=True)

    def zoom_by(self, factor: float, point: QPointF | None = None) -> None:
        """Zooms around a point of the widget, or around its middle."""
        point = self.panes()[0].center() if point is None else point
        zoom = min(
            max(self.zoom * factor, min(self._fitting_zoom(), self.actual_zoom) / 2), MAX_ZOOM
        )
        self._look(self.place(point) - (point - self._pane_at(point).center()) / zoom, zoom)

    def show_actual_pixels(self) -> None:
        """Zooms so that one pixel of the result covers one of the screen's."""
        self._look(self.loupe_centre if self.is_fitted else self.centre, self.actual_zoom)

    def look_as(self, other: Viewport) -> None:
        """Takes another viewport's zoom and pan, without a signal."""
        if other.scene and self.scene:
            self.centre, self.is_fitted = self._inside(other.centre), other.is_fitted
            self.zoom = self._fitting_zoom() if other.is_fitted else other.zoom
            self.update()

    def _inside(self, place: QPointF) -> QPointF:
        size = self._size()
        return QPointF(min(max(place.x(), 0), size.width()), min(max(place.y(), 0), size.height()))

    def _look(self, centre: QPointF, zoom: float, fitted: bool = False) -> None:
        self.centre, self.zoom, self.is_fitted = self._inside(centre), zoom, fitted
        self.view_changed.emit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_mode(self.mode)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(2 ** (event.angleDelta().y() / 360), event.position())

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, key = Qt.Key, Qt.Key(event.key())
        pans = {
            keys.Key_Left: (-1, 0),
            keys.Key_Right: (1, 0),
            keys.Key_Up: (0, -1),
            keys.Key_Down: (0, 1),
        }
        if key in pans:
            self._look(self.centre + QPointF(*pans[key]) * (60 / self.zoom), self.zoom)
        elif key in (keys.Key_Comma, keys.Key_Period):
            self._set_wipe(self.wipe + (0.05 if key == keys.Key_Period else -0.05))
        else:
            super().keyPressEvent(event)

    def _set_wipe(self, share: float) -> None:
        self.wipe = min(max(share, 0.01), 0.99)
        self.view_changed.emit()
        self.update()

    def _grip(self, point: QPointF) -> str:
        """What a drag from here would do. With a brush, only the wipe's knob moves the wipe."""
        wipe, on_knob = self._wipe_x(), abs(point.y() - self.height() / 2) < 18
        if self.loupe().contains(point):
            return "loupe"
        if wipe is not None and abs(point.x() - wipe) < 14 and (on_knob or not self.brush):
            return "wipe"
        if self.brush:
            return "paint"
        frame, row = self._frame(self.panes()[0], self.centre, self.zoom), self._row()
        is_on_row = row is not None and abs(frame.top() + row * frame.height() - point.y()) < 6
        return "row" if is_on_row else "pan"

    def _row(self) -> float | None:
        return self.scene.row if self.scene else None

    def _choose_row(self, point: QPointF) -> None:
        if self._row() is not None:
            self.row_chosen.emit(self.shares(self.place(point))[1])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = self._pressed = event.position()
        self._drag = (
            self._grip(self._pointer) if event.button() == Qt.MouseButton.LeftButton else "pan"
        )
        if self._drag == "paint":
            self.stroked.emit(self.place(self._pointer), self.place(self._pointer), True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        last, point = self._pointer, event.position()
        self._pointer = point
        if self._drag == "pan":
            self._look(self.centre - (point - last) / self.zoom, self.zoom)
        elif self._drag == "loupe":
            self._move_loupe(self.loupe_centre - (point - last) / self.actual_zoom)
        elif self._drag == "wipe":
            self._set_wipe(point.x() / self.width())
        elif self._drag == "row":
            self._choose_row(point)
        elif self._drag == "paint" and self._pane_at(last) == self._pane_at(point):
            self.stroked.emit(self.place(last), self.place(point), False)
        shapes = Qt.CursorShape
        cursors = {
            "wipe": shapes.SplitHCursor,
            "row": shapes.SplitVCursor,
            "paint": shapes.CrossCursor,
        }
        self.setCursor(cursors.get(self._drag or self._grip(point), shapes.OpenHandCursor))
        self.hovered.emit(self.place(point))
        if self.brush:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, ""
        if drag == "paint":
            self.stroke_ended.emit()
        elif drag == "pan" and (event.position() - self._pressed).manhattanLength() < 3:
            self._move_loupe(self.place(event.position()))
            self._choose_row(event.position())
            self.clicked.emit(self.place(event.position()))
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._grip(event.position()) != "pan":
            self.mousePressEvent(event)
        elif self.is_fitted:
            self.zoom_by(max(self.actual_zoom / self.zoom, 2), event.position())
        else:
            self.fit()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = QPointF(-1e6, 0)
        self.hovered.emit(None)
        self.update()

    def _move_loupe(self, place: QPointF) -> None:
        self.loupe_centre = self._inside(place)
        self._look(self.centre, self.zoom, self.is_fitted)
