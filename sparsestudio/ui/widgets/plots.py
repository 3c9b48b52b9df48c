"""Line charts whose ranges hold still while values stream in."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame

import pyqtgraph as pg  # isort: skip  # after PySide6, so that it takes that binding

from ..theme import SERIES, colours
from .basics import STRETCH, expanding, fill, label, row
from .sliders import short

MAX_POINTS = 400
MAX_MARKS = 30
Curve = Sequence[float] | np.ndarray


class Axis(pg.AxisItem):
    """Log ticks as plain short numbers, and only the round ones."""

    def logTickValues(self, low: float, high: float, size: float, ticks: list) -> list:
        room = size / max(high - low, 1e-9)
        if room > 220:
            return [
                (None, np.log10(np.unique([float(f"{v:.2g}") for v in np.logspace(low, high, 6)])))
            ]
        decades = np.arange(np.floor(low), np.ceil(high) + 1, np.ceil(22 / room))
        values = np.add.outer(decades, np.log10([1, 2, 5] if room > 70 else [1])).ravel()
        return [(None, values[(low <= values) & (values <= high)])]

    def logTickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [short(float(f"{10**value:.3g}")) for value in values]


class Chart(QFrame):
    def __init__(self, across: str, up: str, log: bool = False) -> None:
        super().__init__()
        self.log, self.titles = log, {"bottom": across, "left": up}
        self.plot = expanding(pg.PlotWidget(axisItems={"left": Axis("left")}, enableMenu=False))
        self.plot.setMinimumHeight(90)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.getAxis("left").setLogMode(log)
        self.plot.getAxis("left").setWidth(54)
        self.key = row(STRETCH, gap=12)
        self.curves: dict[str, pg.PlotCurveItem] = {}
        self.marks: list[pg.InfiniteLine] = []
        self.limits: tuple[float, float, float] | None = None
        fill(expanding(self), self.key, self.plot, gap=0)
        self._restyle()

    def _restyle(self) -> None:
        self.plot.setBackground(colours().panel)
        for side, title in self.titles.items():
            axis = self.plot.getAxis(side)
            axis.setPen(colours().line)
            axis.setTextPen(colours().muted)
            axis.setStyle(maxTickLevel=0 if side == "left" and self.log else 1, tickLength=4)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title, color=colours().muted)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._restyle()

    def clear(self) -> None:
        self.plot.clear()
        self.curves, self.marks, self.limits = {}, [], None
        for entry in self.key.findChildren(QFrame):
            entry.setParent(None)

    def show_curves(
        self, curves: Mapping[str, Curve], x: Curve | None = None, floor: float | None = None
    ) -> None:
        """`x` counts from 1 unless it is given. `floor` is a value that the range must reach."""
        if list(curves) != list(self.curves):
            self.clear()
            for name, colour in zip(curves, SERIES * 4, strict=False):
                self.curves[name] = pg.PlotCurveItem(
                    pen=pg.mkPen(colour, width=2), antialias=True, connect="finite"
                )
                self.curves[name].setSegmentedLineMode("on")  # wide joined lines paint slowly
                self.plot.addItem(self.curves[name])
                if len(curves) > 1:
                    self.key.layout().addWidget(entry := label(f"● {name}"))  # type: ignore[union-attr]
                    entry.setStyleSheet(f"color: {colour}")
        shown, end = [np.array([] if floor is None else [floor])], 1.0
        for name, curve in curves.items():
            places = np.arange(1, len(curve) + 1) if x is None else np.asarray(x)
            picks = np.linspace(0, len(curve) - 1, min(len(curve), MAX_POINTS)).round().astype(int)
            values = np.asarray(curve, float)[picks]
            values = np.log10(np.where(values > 0, values, np.nan)) if self.log else values
            self.curves[name].setData(places[picks], values)
            shown.append(values[np.isfinite(values)])
            end = max(end, places.max(initial=1))
        if (values := np.concatenate(shown)).size:
            high = values.max()
            self._hold(
                end,
                max(values.min(), high - 5) if self.log else values.min(),
                high,
                is_growing=x is not None,
                floor=floor,
            )

    def _hold(
        self, end: float, low: float, high: float, is_growing: bool, floor: float | None
    ) -> None:
        """The range moves only when the values leave it, or shrink to a small part of it."""
        last_end, last_low, last_high = self.limits or (0, np.inf, -np.inf)
        room = max(high - low, 0.1)
        if end > last_end or not is_growing:
            last_end = max(end * 1.5, 20) if is_growing else end
        if low < last_low or high > last_high or room < 0.35 * (last_high - last_low):
            last_low, last_high = low - 0.15 * room * (low != floor), high + 0.15 * room
        if self.limits != (last_end, last_low, last_high):
            self.limits = last_end, last_low, last_high
            self.plot.setRange(xRange=(0, last_end * 1.02), yRange=(last_low, last_high), padding=0)

    def mark(self, x: float, name: str) -> None:
        """A drag of one slider leaves one mark."""
        last = self.marks[-1] if self.marks else None
        if (
            last
            and last.label.format == name
            and self.limits
            and x - last.value() < 0.06 * self.limits[0]
        ):
            return
        pen = pg.mkPen(colours().faint, style=Qt.PenStyle.DashLine)
        options = {"position": 0.93, "color": colours().muted, "anchors": [(0, 0.5)] * 2}
        self.marks.append(pg.InfiniteLine(x, pen=pen, label=name, labelOpts=options))
        self.plot.addItem(self.marks[-1])
        if len(self.marks) > MAX_MARKS:
            self.plot.removeItem(self.marks.pop(0))


class Progress(QFrame):
    """A run's curves by iteration: costs on one chart, and PSNR on another."""

    def __init__(self) -> None:
        super().__init__()
        self.cost, self.score = Chart("Iteration", "Cost", log=True), Chart("Iteration", "PSNR, dB")
        fill(expanding(self), self.cost, self.score, across=True)
        self.score.hide()

    def clear(self) -> None:
        self.cost.clear()
        self.score.clear()

    def show_curves(self, curves: Mapping[str, Curve], x: Curve | None = None) -> None:
        for chart in (self.cost, self.score):
            own = {
                name: curve
                for name, curve in curves.items()
                if ("PSNR" in name) == (chart is self.score)
            }
            chart.setVisible(bool(own))
            chart.show_curves(own, x)
