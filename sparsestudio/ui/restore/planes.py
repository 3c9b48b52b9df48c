"""Moving through a stack, and the ways of seeing all of it at once."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QStackedWidget

from ...workflows.document import Document
from ...workflows.viewing import places_along
from ..theme import icon
from ..widgets.basics import Segments, column, fill, label, refill, row, toggle, tool
from ..widgets.sliders import Slider, short

AXIS_NAMES = {"Z": "Slice", "T": "Time", "C": "Channel", "Page": "Page"}
PROJECTIONS = {
    "": ("One", "", "One plane at a time"),
    "mean": ("Mean", "", "The mean of all planes along this axis"),
    "max": ("Max", "", "The brightest value of all planes along this axis"),
}
USUAL_RATE = 12  # frames in a second


class AxisRow(QFrame):
    """An axis's slider, with its buttons for playing, projecting and the side view."""

    def __init__(self, bar: PlaneSliders, document: Document, axis: str, size: int) -> None:
        super().__init__()
        self.document, self.axis, self.count_of_planes = document, axis, size
        self.places, self.unit = places_along(document, axis)
        name = label(AXIS_NAMES.get(axis, "Plane"))
        name.setMinimumWidth(self.fontMetrics().horizontalAdvance("Plane "))
        self.slider, self.number, self.whole = Slider(), label(role="muted"), label(role="muted")
        self.slider.setRange(1, size)
        self.slider.setAccessibleName(name.text())
        self.play = tool("play-fill", "Play", lambda: bar.play(axis))
        self.projections = Segments(PROJECTIONS)
        self.side = toggle("Side view", "", "A section along this axis", lambda: bar.cut(axis))
        self.middle = QStackedWidget()
        self.middle.addWidget(row(self.slider, self.number, gap=10))
        self.middle.addWidget(self.whole)
        for part in (self.play, self.projections, self.side):  # so that all sliders line up
            (policy := part.sizePolicy()).setRetainSizeWhenHidden(True)
            part.setSizePolicy(policy)
        fill(self, self.play, name, self.middle, self.projections, self.side, across=True)
        self.layout().setStretchFactor(self.middle, 1)  # type: ignore[union-attr]
        self.setFixedHeight(self.projections.sizeHint().height())
        self.slider.valueChanged.connect(lambda number: bar.go_to(axis, number - 1))
        self.projections.chosen.connect(lambda kind: bar.project(axis, kind))

    def widest_number(self) -> int:
        """The room that its number needs."""
        size, place = self.count_of_planes, f"· 0.000 {self.unit}" * bool(self.unit)
        return self.fontMetrics().horizontalAdvance(f"{size} / {size} {place}")

    def show_state(self, is_alone: bool) -> None:
        """Follows the document. With `is_alone`, only the slider acts."""
        outlook, size = self.document.outlook, self.count_of_planes
        at = self.document.place.get(self.axis, self.document.page)
        self.slider.blockSignals(True)
        self.slider.setValue(at + 1)
        self.slider.blockSignals(False)
        place = f" · {short(self.places[at], 3)} {self.unit}" if self.unit else ""
        self.number.setText(f"{at + 1} / {size}{place}")
        is_stack = not is_alone and self.axis not in ("Page", "C")
        kind = outlook.projection if is_stack and outlook.projected == self.axis else ""
        self.whole.setText(f"{'Mean' if kind == 'mean' else 'Maximum'} of all {size}")
        self.middle.setCurrentIndex(bool(kind))
        self.projections.set_current(kind)
        self.side.setChecked(outlook.cut == self.axis)
        is_playing = outlook.playing == self.axis
        self.play.setIcon(icon("pause-fill" if is_playing else "play-fill"))
        self.play.setToolTip("Pause" if is_playing else "Play")
        self.play.setVisible(is_stack and not kind)
        self.projections.setVisible(is_stack)
        self.side.setVisible(is_stack)


class PlaneSliders(QFrame):
    """A row for each axis of a stack, and one for the pages of a file that has several."""

    moved = Signal()  # to another plane or page, or to another way of looking

    def __init__(self) -> None:
        super().__init__()
        self.document: Document | None = None
        self.rows: dict[str, AxisRow] = {}
        self.may_go_on: Callable[[], bool] = lambda: True  # asked before each frame is left
        self._clock = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._next_frame)
        self._pages, self._axes = column(), column(gap=2)
        fill(self, self._pages, self._axes, margin=(8, 4), gap=0)

    @property
    def sliders(self) -> dict[str, Slider]:
        """By axis."""
        return {axis: each.slider for axis, each in self.rows.items()}

    def show_document(self, document: Document | None) -> None:
        """Makes the rows that a document needs; none for a single picture."""
        self.pause()
        self.document, self.rows = document, {}
        if document and (pages := len(document.history.current.pages)) > 1:
            self.rows["Page"] = AxisRow(self, document, "Page", pages)
        refill(self._pages, *self.rows.values())
        self._list_axes()

    def _list_axes(self) -> None:
        """The row of pages stays, as its slider may be in mid-drag."""
        document, rows = self.document, {}
        for axis, size in document.image.stack_axes.items() if document else ():
            if document and size > 1 and not (axis == "C" and document.channels[1:]):
                rows[axis] = AxisRow(self, document, axis, size)
        refill(self._axes, *rows.values())
        self.rows = {axis: each for axis, each in self.rows.items() if axis == "Page"} | rows
        widest = max((each.widest_number() for each in self.rows.values()), default=0)
        for each in self.rows.values():
            each.number.setFixedWidth(widest)
        self.setVisible(bool(self.rows))

    def show_state(self, is_alone: bool) -> None:
        """Brings the rows into line with the document."""
        if is_alone:
            self.pause()
        for each in self.rows.values():
            each.show_state(is_alone)

    def go_to(self, axis: str, position: int) -> None:
        """Moves along one axis."""
        assert self.document
        if axis == "Page":
            self.pause()
            self.document.turn_to(position)
            self._list_axes()
        else:
            self.document.move_to({axis: position})
        self.moved.emit()

    def project(self, axis: str, kind: str) -> None:
        """Shows the mean or the maximum along an axis; or with no `kind`, one plane again."""
        assert self.document
        outlook = self.document.outlook
        if outlook.playing == axis:
            self.pause()
        outlook.projected, outlook.projection = (axis, kind) if kind else ("", outlook.projection)
        self.moved.emit()

    def cut(self, axis: str) -> None:
        """Opens or closes the side view along an axis."""
        assert self.document
        self.document.cut_along("" if self.document.outlook.cut == axis else axis)
        self.moved.emit()

    def play(self, axis: str) -> None:
        """Starts or pauses playing along an axis."""
        assert self.document
        if self.document.outlook.playing == axis:
            self.pause()
        else:
            self.document.outlook.playing = axis
            rate = self.document.presentation.rate or USUAL_RATE
            self._clock.start(round(1000 / min(max(rate, 0.5), 60)))
        self.moved.emit()

    def pause(self) -> None:
        """Stops playing, without a signal."""
        self._clock.stop()
        if self.document:
            self.document.outlook.playing = ""

    def _next_frame(self) -> None:
        document = self.document
        if document and (axis := document.outlook.playing) and self.may_go_on():
            self.go_to(axis, (document.place[axis] + 1) % document.image.stack_axes[axis])
