"""The range and colour map of the display, over a histogram. None of it changes the data."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from ...engine.core.image import Image, Plane
from ...files.pictures.ranges import automatic_range, natural_range, sample_values
from ...workflows.display import OWN_COLOURS, Display
from ..session import Session
from ..theme import colours
from ..widgets.basics import button, combo, fill, row, styled
from ..widgets.drawing import COLOUR_MAPS, drawn
from ..widgets.sliders import level

BINS = 64


class Histogram(QWidget):
    """A plane's histogram, on which the ends of the display's range can be dragged."""

    dragged = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.heights, self.span, self.display = np.zeros(BINS), (0.0, 1.0), Display(0, 1)
        self._holds_low = True
        self.setFixedHeight(72)
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setToolTip("Drag either end to set the values that show as black and as white.")

    def count(self, image: Image, display: Display) -> None:
        """Counts an image's values into bins that also span the display's range."""
        (low, high), (black, white) = automatic_range(image), natural_range(image)
        room = 0.05 * (high - low)
        self.span = min(low - room, black, display.low), max(high + room, white, display.high)
        counts = np.histogram(sample_values(image).astype(float), BINS, self.span)[0]
        self.heights = np.sqrt(counts / max(int(counts.max()), 1))

    def _x(self, value: float) -> float:
        return float(np.interp(value, self.span, (1, self.width() - 1)))

    def paintEvent(self, event: QPaintEvent) -> None:
        base, width, display = self.height() - 12, self.width(), self.display
        tops = zip(
            np.linspace(0, width, BINS).tolist(), (base * (1 - self.heights)).tolist(), strict=True
        )
        ramp = Plane(np.linspace(*self.span, 256).reshape(1, -1, 1))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            left, right = self._x(display.low), self._x(display.high)
            painter.fillRect(QRectF(left, 0, right - left, base), QColor(colours().chosen))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours().muted))
            painter.drawPolygon([QPointF(*each) for each in ((0, base), *tops, (width, base))])
            painter.drawImage(QRectF(0, base + 3, width, 9), drawn(ramp, display))
            for x in (left, right):
                painter.fillRect(QRectF(x - 1, 0, 2, base), QColor(colours().accent))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._holds_low = (
            event.position().x() < (self._x(self.display.low) + self._x(self.display.high)) / 2
        )
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        value = float(np.interp(event.position().x(), (1, self.width() - 1), self.span))
        self.dragged.emit(
            *((value, self.display.high) if self._holds_low else (self.display.low, value))
        )


class Contrast(QFrame):
    """The controls for the current document's range and colour map."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.histogram = Histogram()
        self.counted: Plane | None = None
        self.projection: Plane | None = None  # what is on show instead of the document's plane
        self.ends = [styled(QLineEdit(), "value") for _ in range(2)]
        for entry, name in zip(self.ends, ("Shown as black", "Shown as white"), strict=True):
            entry.setToolTip(name)
            entry.setAccessibleName(name)
            entry.editingFinished.connect(self._typed)
        self.colour_map = combo("Colour map", {name: name.capitalize() for name in COLOUR_MAPS})
        self.colour_map.setMaxVisibleItems(len(COLOUR_MAPS) + 1)
        self.colour_map.activated.connect(
            lambda: self._change(colour_map=self.colour_map.currentData())
        )
        self.automatic = button(
            "Stretch", lambda: self.set_range(*automatic_range(self._plane_image()))
        )
        self.automatic.setToolTip("Stretch the contrast of this plane")
        self.reset = button("Reset", self._reset)
        buttons = row(self.automatic, self.reset)
        fill(self, self.histogram, row(*self.ends), buttons, self.colour_map, gap=6)
        self.histogram.dragged.connect(self.set_range)

    def _plane_image(self) -> Image:
        document = self.session.current
        assert document
        return self.projection.as_image() if self.projection else document.plane_image

    def _reset(self) -> None:
        if document := self.session.current:
            own = document.channels[document.channel].levels
            self.set_range(*own or natural_range(self._plane_image()))

    def refresh(self) -> None:
        """Shows the current plane. Counting is put off while these controls are folded away."""
        if not ((document := self.session.current) and self.isVisible()):
            return
        plane, display = self.projection or document.image.planes[document.plane], document.display
        if plane is not self.counted:
            self.counted = plane
            self.histogram.count(self._plane_image(), display)
        self.histogram.display = display
        self.histogram.update()
        for entry, value in zip(self.ends, (display.low, display.high), strict=True):
            entry.setText(level(value))
        if display.own_colours and self.colour_map.count() == len(COLOUR_MAPS):
            self.colour_map.addItem(OWN_COLOURS.capitalize(), OWN_COLOURS)
        elif not display.own_colours:
            self.colour_map.removeItem(len(COLOUR_MAPS))
        self.colour_map.setCurrentIndex(self.colour_map.findData(display.colour_map))
        self.colour_map.setVisible(plane.colours.shape[2] == 1)

    def showEvent(self, event: object) -> None:
        self.refresh()

    def set_range(self, low: float, high: float) -> None:
        """Sets the values that show as black and as white, if they make a range."""
        if low < high and np.isfinite(high - low):
            self._change(low=low, high=high)
        self.refresh()

    def _typed(self) -> None:
        try:
            if any(entry.isModified() for entry in self.ends):
                self.set_range(*(float(entry.text()) for entry in self.ends))
        except ValueError:
            self.session.fail("The display's range is two numbers, such as 0 and 4095.")
            self.refresh()

    def _change(self, **changes: object) -> None:
        if document := self.session.current:
            document.display = replace(document.display, **changes)  # type: ignore[arg-type]
            self.changed.emit()
