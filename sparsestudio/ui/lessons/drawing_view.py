"""Shapes on a plane, with handles that can be dragged."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

import pyqtgraph as pg  # isort: skip  # after PySide6, so that it takes that binding

from ...files.figures import parts
from ...lessons.drawings import Drawing, Handle
from ..theme import colours
from ..widgets.drawing import colour_table
from ..widgets.plots import Chart, keep_numbers

DOT_SIZES = {
    "cloud": 0.38,
    "dots": 0.7,
    "rings": 1.15,
}  # in lines of text, so that they grow with it
HANDLE_SIZE = 1.5


class DrawingView(Chart):
    """A diagram. A press anywhere in it takes the nearest handle."""

    moved = Signal(object)  # the settings that the handle's new place stands for

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.held: int | None = None
        self.drawn: list[pg.GraphicsObject] = []
        diagram = drawing.diagram
        super().__init__(diagram.across, diagram.up)
        self.plot.setAspectLocked(diagram.is_to_scale)
        self.plot.viewport().installEventFilter(self)
        self.plot.getViewBox().sigResized.connect(self._fit)
        if drawing.handles:
            self.plot.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        if scale := diagram.scale:
            self.bar = pg.ColorBarItem(
                (scale.low, scale.high), 12, scale.colours, scale.label, interactive=False
            )
            keep_numbers(self.bar)
            self.plot.getPlotItem().layout.addItem(self.bar, 2, 5)

    def show_panel(self, drawing: Drawing) -> None:
        """Shows other shapes on the same axes."""
        self.drawing, diagram = drawing, drawing.diagram
        self.show_key(diagram.colours)
        for item in self.drawn:
            self.plot.removeItem(item)
        self.drawn = [*self._cells(diagram), *map(self._item, diagram.shapes), self._handles()]
        for item in self.drawn:
            self.plot.addItem(item)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self.drawn and event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange):
            self.show_panel(self.drawing)

    def printed(self) -> parts.Diagram:
        return self.drawing.diagram

    def numbers(self) -> Mapping[str, np.ndarray]:
        """The points of the named shapes and the cells, for exporting as a table."""
        diagram, table = self.drawing.diagram, dict[str, np.ndarray]()
        for name in diagram.colours:
            x, y = np.vstack([each.points for each in diagram.shapes if each.name == name]).T
            table |= {f"{name}: {diagram.across}": x, f"{name}: {diagram.up}": y}
        if diagram.cells is not None and diagram.scale:
            rows, columns = np.indices(diagram.cells.shape).reshape(2, -1) + 0.5
            table[diagram.across] = np.interp(
                columns, (0, diagram.cells.shape[1]), diagram.spans[0]
            )
            table[diagram.up] = np.interp(rows, (0, len(diagram.cells)), diagram.spans[1])
            table[diagram.scale.label] = diagram.cells.ravel()
        return table

    def place_of(self, point: Sequence[float]) -> QPointF:
        """Where a point of the diagram lies in the plot's viewport."""
        return QPointF(
            self.plot.mapFromScene(self.plot.getViewBox().mapViewToScene(QPointF(*point)))
        )

    def eventFilter(self, viewport: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent) and (handles := self.drawing.handles)):
            return False
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self.held = None
            return False

        def distance(handle: Handle) -> float:
            return (self.place_of(handle.point) - event.position()).manhattanLength()

        if self.held is None:
            self.held = handles.index(min(handles, key=distance))
        in_scene = self.plot.mapToScene(event.position().toPoint())
        point = self.plot.getViewBox().mapSceneToView(in_scene)
        self.moved.emit(handles[self.held].settings_at(point.x(), point.y()))
        return True

    def _fit(self) -> None:
        across, up = np.array(self.drawing.diagram.spans, float).tolist()
        self.plot.setRange(xRange=across, yRange=up, padding=0)

    def _cells(self, diagram: parts.Diagram) -> list[pg.ImageItem]:
        if diagram.cells is None or not (scale := diagram.scale):
            return []
        axis = self.bar.getAxis("right")
        axis.setTickFont(self.font())
        axis.setTextPen(colours().muted)
        axis.setWidth(2.4 * self.fontMetrics().height())
        self.bar.getAxis("left").setWidth(2 * self.fontMetrics().height())
        self.bar.getAxis("left").label.setFont(self.font())
        self.bar.getAxis("left").setLabel(scale.label, color=colours().muted)
        (left, right), (bottom, top) = diagram.spans
        cells = pg.ImageItem(diagram.cells, axisOrder="row-major", levels=(scale.low, scale.high))
        cells.setLookupTable(colour_table(str(scale.colours)))
        cells.setRect(QRectF(left, bottom, right - left, top - bottom))
        return [cells]

    def _item(self, shape: parts.Shape) -> pg.GraphicsObject:
        colour = QColor(self.drawing.diagram.colours.get(shape.name, colours().faint))
        line, (x, y) = self.fontMetrics().height(), shape.points.T
        pen = pg.mkPen(colour, width=self.devicePixelRatioF() * (line / 7 if shape.name else 1))
        if shape.style in DOT_SIZES:
            colour.setAlphaF({"cloud": 0.6, "dots": 1, "rings": 0}[shape.style])
            outline = pen if shape.style == "rings" else None
            size = round(line * DOT_SIZES[shape.style])
            dots = pg.ScatterPlotItem(x, y, size=size, pen=outline, brush=colour)
            dots.setZValue(shape.style != "cloud")  # above the handles
            return dots
        if shape.style == "dashes":
            pen.setStyle(Qt.PenStyle.DashLine)
        curve = pg.PlotCurveItem(x, y, pen=pen, antialias=True, connect="finite")
        if shape.style == "area":
            colour.setAlphaF(0.2)
            curve.setBrush(colour)
            curve.setFillLevel("enclosed")
        return curve

    def _handles(self) -> pg.ScatterPlotItem:
        halo = QColor(colours().panel)  # sets the ring off from whatever lies under it
        halo.setAlphaF(0.6)
        return pg.ScatterPlotItem(
            pos=np.reshape([each.point for each in self.drawing.handles], (-1, 2)),
            size=round(HANDLE_SIZE * self.fontMetrics().height()),
            pen=pg.mkPen(colours().text, width=1.5 * self.devicePixelRatioF()),
            brush=halo,
        )
