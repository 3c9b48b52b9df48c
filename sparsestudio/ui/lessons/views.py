"""The plain kinds of panel, drawn with the same widgets as the rest of the studio."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from ...engine.core.image import Plane
from ...files.figures import parts
from ...lessons import frames
from ...workflows.display import Display
from ..theme import SERIES
from ..widgets.basics import expanding
from ..widgets.drawing import drawn
from ..widgets.gram import GramMatrix
from ..widgets.mosaics import AtomGrid
from ..widgets.plots import Chart
from ..widgets.sliders import short


class PictureView(QWidget):
    """A small picture with crisp pixels, and lines over it."""

    def __init__(self, picture: frames.PicturePanel) -> None:
        super().__init__()
        self.picture, self.image = picture, QImage()
        expanding(self).setMouseTracking(True)

    def show_panel(self, picture: frames.PicturePanel) -> None:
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
        return self.picture.printed()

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


class AtomsView(AtomGrid):
    """A mosaic of atoms."""

    def __init__(self, panel: frames.Atoms) -> None:
        super().__init__()

    def show_panel(self, panel: frames.Atoms) -> None:
        """Shows other atoms."""
        self.show_atoms(panel.atoms)


class GramView(GramMatrix):
    """The cosines between atoms."""

    def __init__(self, panel: frames.Gram) -> None:
        super().__init__()

    def show_panel(self, panel: frames.Gram) -> None:
        """Shows other cosines."""
        self.show_cosines(panel.cosines)


class CurvesView(Chart):
    """A line chart."""

    def __init__(self, panel: frames.Curves) -> None:
        super().__init__(*panel.axes, panel.log)

    def show_panel(self, panel: frames.Curves) -> None:
        """Shows other curves."""
        self.show_curves(panel.curves, panel.x)
