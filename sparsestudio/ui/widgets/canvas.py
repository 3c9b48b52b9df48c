"""Before and after, under one zoom and pan: as a wipe, side by side, or what was removed."""

import time

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QRegion

from ...engine.restoring.tiles import Tile
from ...files.figures.parts import Part
from ..theme import colours
from . import marks
from .layers import Layer
from .printed_scenes import printed_scene
from .viewport import LOUPE, Scene, Viewport

FRAME_SECONDS = 0.008  # for converting pixels; what does not fit waits for the next frame


class Canvas(Viewport):
    """A viewport that paints its scene."""

    patience, has_knob = FRAME_SECONDS, True

    def printed(self) -> Part | None:
        """What is in view as a figure, with before and after side by side."""
        return printed_scene(self.scene, self.looked_at()[-1], self.mode) if self.scene else None

    def numbers(self) -> np.ndarray:
        """The values of the picture on show, for exporting as a table."""
        values = (self.scene.after or self.scene.before).values if self.scene else None
        return np.zeros(0) if values is None else values

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().stage))
            if self.scene:
                self._deadline, self._is_complete = time.perf_counter() + self.patience, True
                self._paint_scene(painter, self.scene)
                if not self._is_complete:
                    self.update()

    def _paint_scene(self, painter: QPainter, scene: Scene) -> None:
        panes, wipe = self.panes(), self._wipe_x()
        frames = [self._frame(pane, self.centre, self.zoom) for pane in panes]
        result = "removed" if self.mode == "removed" else "after"
        if wipe is not None:
            panes = [
                QRectF(0, 0, wipe, self.height()),
                QRectF(wipe, 0, self.width() - wipe, self.height()),
            ]
        names = ["before", result] if len(panes) == 2 else [result if scene.after else "before"]
        for name, pane, frame in zip(names, panes, frames * 2, strict=False):
            is_fresh = self._paint_view(painter, scene, name, pane, frame)
            title = scene.titles.get(name, name.capitalize())
            if scene.after and self.border and title:
                title += " · unfinished" * (not is_fresh)
                marks.caption(painter, title, pane, right=name == "after" and wipe is not None)
        self._paint_marks(painter, scene)
        if wipe is not None:
            painter.fillRect(wipe - 1, 0, 2, self.height(), QColor("white"))
            if self.has_knob:
                marks.wipe_handle(painter, wipe, self.height())
        if not self.loupe().isEmpty():
            self._paint_loupe(painter, scene, names)
        if self.brush >= 0.5 and self._grip(self._pointer) == "paint":
            marks.brush(painter, self._pointer, self.brush * self.zoom)

    def _paint_marks(self, painter: QPainter, scene: Scene) -> None:
        for (left, top, *size), colour, width in scene.boxes:
            painter.setPen(QPen(QColor(colour), width))
            painter.drawRect(QRectF(self.point(QPointF(left, top)), QSizeF(*size) * self.zoom))
        if scene.legend:
            marks.legend(painter, scene.legend, QRectF(10, self.height() - 52, 220, 42))
        for pane in self.panes():
            frame = self._frame(pane, self.centre, self.zoom)
            painter.save()
            painter.setClipRect(pane)
            if scene.row is not None:
                marks.cut(painter, frame, scene.row)
            if scene.outline is not None:
                marks.outline(painter, frame, scene.outline)
            painter.restore()
        if scene.metres:  # in the last pane's lower right corner, or beside the loupe
            seen, loupe = frame.intersected(pane), self.loupe()
            if seen.intersects(loupe):
                seen.setRight(loupe.left())
            marks.ruler(painter, seen, scene.metres / frame.width())

    def _paint_loupe(self, painter: QPainter, scene: Scene, names: list[str]) -> None:
        loupe, source = self.loupe(), self.looked_at()[0]
        frame = self._frame(loupe, self.loupe_centre, self.actual_zoom)
        middle = round(LOUPE * (self.wipe if self.mode == "wipe" else (len(names) - 1) / 2))
        painter.fillRect(loupe, QColor(colours().stage))
        self._paint_view(painter, scene, "before", loupe.adjusted(0, 0, middle - LOUPE, 0), frame)
        self._paint_view(painter, scene, names[-1], loupe.adjusted(middle, 0, 0, 0), frame)
        painter.setPen(QPen(QColor("white"), 1))
        painter.drawRects([loupe, QRectF(self.point(source.topLeft()), source.size() * self.zoom)])
        if len(names) == 2:
            painter.drawLine(
                loupe.topLeft() + QPointF(middle, 0), loupe.bottomLeft() + QPointF(middle, 0)
            )
        marks.caption(painter, "100 %", loupe)

    def _paint_view(
        self, painter: QPainter, scene: Scene, name: str, pane: QRectF, frame: QRectF
    ) -> bool:
        """Returns whether all of it is up to date. What is not gets hatched."""

        def draw(layer: Layer, region: QRegion, is_overlay: bool = False) -> None:
            painter.setClipRegion(region)
            if scene.has_alpha and not is_overlay:
                painter.fillRect(frame.intersected(pane), marks.chequers())
            self._is_complete &= layer.paint(
                painter, frame, QRectF(region.boundingRect()), self._deadline
            )

        painter.save()  # after setClipping(False), Qt would ignore a clip of several rectangles
        whole = QRegion(pane.toRect())
        layer = scene.after if name == "after" else scene.removed if name == "removed" else None
        covered, stale = QRegion() if layer is None else whole, QRegion()
        if layer and scene.ready is not None:
            covered, stale = _split(scene.ready, layer, frame, pane)
            # Smoothing would draw the black of the tiles that are still empty into their neighbours.
            for shift in ((-2, -2), (-2, 2), (2, -2), (2, 2)):
                covered = covered.subtracted(stale.translated(*shift))
            if scene.fresh is not None and scene.fresh != scene.ready:
                stale = _split(scene.fresh, layer, frame, pane)[1]
        draw((layer and scene.meanwhile) or scene.before, whole.subtracted(covered))
        if layer:
            draw(layer, covered)
        if scene.mask:
            draw(
                scene.mask,
                whole if self._drag == "paint" else whole.subtracted(covered),
                is_overlay=True,
            )
        if scene.overlay:
            draw(scene.overlay, whole, is_overlay=True)
        if not stale.isEmpty():
            painter.setClipRegion(stale)
            painter.fillRect(pane, marks.hatching())
        painter.restore()
        return stale.isEmpty()


def _split(tiles: set[Tile], layer: Layer, frame: QRectF, pane: QRectF) -> tuple[QRegion, QRegion]:
    """The part of a picture on screen that these tiles cover, and the rest."""
    across, down = frame.width() / layer.shape[1], frame.height() / layer.shape[0]
    x, y, bounds, region = frame.left(), frame.top(), pane.toRect(), QRegion()
    for tile in sorted(tiles, key=lambda tile: (tile.top, tile.left)):  # Qt's cheapest order
        first = QPoint(round(x + tile.left * across), round(y + tile.top * down))
        last = QPoint(round(x + tile.right * across) - 1, round(y + tile.bottom * down) - 1)
        region += QRect(first, last).intersected(bounds)
    inside = QRegion(frame.adjusted(1, 1, -1, -1).toRect().intersected(bounds))
    return region, inside.subtracted(region)
