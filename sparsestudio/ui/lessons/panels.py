"""A demonstration's frame, drawn with the same widgets as the rest of the studio."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QFrame, QToolTip, QWidget

from ...engine.core.image import Plane
from ...files.figures import parts
from ...lessons import frames
from ...workflows.display import Display
from ..theme import SERIES
from ..widgets.basics import expanding, fill, refill, styled
from ..widgets.cards import board, card
from ..widgets.drawing import drawn, from_qimage
from ..widgets.gram import GramMatrix
from ..widgets.mosaics import AtomGrid
from ..widgets.plots import Chart
from ..widgets.sliders import short


class PictureView(QWidget):
    """A small picture with crisp pixels, and lines over it."""

    def __init__(self) -> None:
        super().__init__()
        self.picture, self.image = frames.PicturePanel("", np.zeros((1, 1))), QImage()
        expanding(self).setMouseTracking(True)

    def show_picture(self, picture: frames.PicturePanel) -> None:
        """Shows another picture."""
        self.picture = picture
        display = Display(*picture.levels, picture.colour_map)
        self.image = drawn(Plane(np.atleast_3d(picture.pixels)), display)
        self.update()

    def numbers(self) -> np.ndarray:
        """The pixels, for exporting as a table."""
        return self.picture.pixels

    def printed(self) -> parts.Picture:
        """The picture and its lines, as a figure."""
        lines = list(zip(self.picture.paths, SERIES, strict=False))
        return parts.Picture(from_qimage(self.image), lines[::-1])

    def _frame(self) -> tuple[QRectF, float]:
        zoom = min(
            self.width() / max(self.image.width(), 1), self.height() / max(self.image.height(), 1)
        )
        frame = QRectF(0, 0, zoom * self.image.width(), zoom * self.image.height())
        frame.moveCenter(QRectF(self.rect()).center())
        return frame, zoom

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        frame, zoom = self._frame()
        place = (event.position() - frame.topLeft()) / zoom
        if 0 <= place.x() < self.image.width() and 0 <= place.y() < self.image.height():
            values = np.atleast_1d(self.picture.pixels[int(place.y()), int(place.x())])[:3]
            text = ", ".join(short(float(each)) for each in values)
            QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, zoom = self._frame()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 2.5)
            painter.drawImage(frame, self.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for path, colour in reversed(list(zip(self.picture.paths, SERIES, strict=False))):
                points = [frame.topLeft() + QPointF(x, y) * zoom for x, y in path.tolist()]
                painter.setPen(QPen(QColor(colour), 3))
                painter.setBrush(QColor(colour))
                painter.drawPolyline(QPolygonF(points))
                painter.drawEllipse(points[-1], 3, 3)


class Panels(QFrame):
    """The pictures and plots of a lesson's step."""

    def __init__(self) -> None:
        super().__init__()
        self.titles: list[str] = []
        self.views: list[Any] = []
        fill(expanding(styled(self, "stage")))

    def show_frame(self, frame: frames.Frame) -> None:
        """Shows a demonstration's latest frame."""
        if [panel.title for panel in frame.panels] != self.titles:
            self._arrange(frame)
        for view, panel in zip(self.views, frame.panels, strict=True):
            match panel:
                case frames.PicturePanel():
                    view.show_picture(panel)
                case frames.Atoms():
                    view.show_atoms(panel.atoms)
                case frames.Gram():
                    view.show_cosines(panel.cosines)
                case frames.Curves():
                    view.show_curves(panel.curves, panel.x)

    def _arrange(self, frame: frames.Frame) -> None:
        """Two to a row, and an odd one out takes the whole of the last; but three pictures share one."""
        kinds = {frames.PicturePanel: PictureView, frames.Atoms: AtomGrid, frames.Gram: GramMatrix}
        self.titles = [panel.title for panel in frame.panels]
        self.views = [
            Chart(*p.axes, p.log) if isinstance(p, frames.Curves) else kinds[type(p)]()
            for p in frame.panels
        ]
        cards = [
            card(title, None, view) for title, view in zip(self.titles, self.views, strict=True)
        ]
        lines = [[cards[first], cards[first : first + 2][-1]] for first in range(0, len(cards), 2)]
        rows = [3, 2] if len(cards) == 3 else [1] * len(lines)
        if [type(view) for view in self.views] == [PictureView] * 3:
            lines, rows = [cards], [1]
        refill(self, board(QFrame(), lines, rows, [1] * len(lines[0])))
