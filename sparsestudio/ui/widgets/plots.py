"""Line charts whose ranges hold still while values stream in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from itertools import cycle

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QFrame, QToolTip

import pyqtgraph as pg  # isort: skip  # after PySide6, so that it takes that binding

from ...files.figures import parts
from ..theme import SERIES, colours
from .basics import expanding, fill, label
from .drawing import colour_table
from .sliders import short

MAX_POINTS = 400
MAX_MARKS = 30
DECADES = 5  # the most that a log axis shows
Curve = Sequence[float] | np.ndarray


def _extremes(values: np.ndarray) -> np.ndarray:
    """The indices of at most `MAX_POINTS` values that keep a curve's ends and its spikes."""
    if len(values) <= MAX_POINTS:
        return np.arange(len(values))
    width = -(-len(values) // (MAX_POINTS // 2 - 1))
    runs = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
    picks = np.array([runs.argmin(axis=1), runs.argmax(axis=1)]) + width * np.arange(len(runs))
    return np.union1d(picks, [0, len(values) - 1])


def keep_numbers(plot: pg.PlotItem) -> None:
    """Keeps a plot's axes from counting in thousandths.

    It is only for a new plot: pyqtgraph fixes the factor that suits the range at the time.
    """
    for side in plot.axes:
        plot.getAxis(side).enableAutoSIPrefix(False)


class Axis(pg.AxisItem):
    """An axis whose log ticks are plain short numbers, and only the round ones."""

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
        return [short(10**value, 3) for value in values]


class Chart(QFrame):
    """A line chart with labelled axes and a key."""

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
        keep_numbers(self.plot.plotItem)

        self.key = label(wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.key.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.key.setMinimumWidth(1)
        self.curves: dict[str, pg.PlotCurveItem] = {}
        self.marks: list[pg.InfiniteLine] = []
        self.limits: tuple[float, float, float] | None = None
        self.table: Mapping[str, Curve] = {}
        self.plotted: parts.Chart | None = None
        self.cursor_line: pg.InfiniteLine | None = None
        self.plot.scene().sigMouseMoved.connect(self._read_off)
        self.excuse = expanding(label(role="muted"))
        self.excuse.setAlignment(Qt.AlignmentFlag.AlignCenter)
        fill(expanding(self), self.key, self.plot, self.excuse, gap=0)
        self.excuse.hide()
        self.key.hide()
        self._restyle()

    def _restyle(self) -> None:
        self.plot.setBackground(colours().panel)
        self.plot.getAxis("left").setWidth(4.2 * self.fontMetrics().height())
        # The topmost tick's label reaches half a line above the plot.
        self.plot.plotItem.layout.setContentsMargins(1, self.fontMetrics().height() / 2 - 2, 1, 1)
        for side, title in self.titles.items():
            axis = self.plot.getAxis(side)
            axis.setPen(colours().line)
            axis.setTickFont(self.font())
            axis.label.setFont(self.font())
            axis.setTextPen(colours().muted)
            axis.setStyle(maxTickLevel=0 if side == "left" and self.log else 1, tickLength=4)
            axis.setLabel(title, color=colours().muted)

    def set_titles(self, across: str, up: str) -> None:
        """Names the axes anew. If that changes them, the chart starts afresh."""
        if self.titles != (titles := {"bottom": across, "left": up}):
            self.titles = titles
            self._restyle()
            self.clear()

    def hasHeightForWidth(self) -> bool:
        return False  # or, as its key wraps, Qt would insist on the plot's preferred height

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange):
            self._restyle()

    def clear(self) -> None:
        """Removes all curves and marks, and forgets the ranges."""
        self.plot.clear()
        self.curves, self.marks, self.limits, self.table, self.cursor_line = {}, [], None, {}, None
        self.plotted = None
        self.key.hide()
        self.excuse.hide()
        self.plot.show()

    def say(self, reason: str) -> None:
        """Shows why there is nothing to plot, until there is."""
        self.clear()
        self.excuse.setText(reason)
        self.plot.hide()
        self.excuse.show()

    def printed(self) -> parts.Chart | None:
        """What is plotted now, as a figure."""
        if not isinstance(chart := self.plotted, parts.Curves):
            return chart
        curves = {name: np.array(curve, float) for name, curve in chart.curves.items()}
        marks = [(mark.value(), mark.label.format) for mark in self.marks]
        return replace(chart, curves=curves, marks=marks)

    def show_key(self, named: Mapping[str, str]) -> None:
        """Says which colour each name has, if there are several."""
        entries = (
            f"<span style='color: {colour}'>{escape(f'● {name}').replace(' ', '&nbsp;')}</span>"
            for name, colour in named.items()
        )
        self.key.setText("&nbsp;&nbsp; ".join(entries) * (len(named) > 1))
        self.key.setVisible(len(named) > 1)

    def _start_curves(self, names: Sequence[str]) -> None:
        self.clear()
        self.show_key(dict(zip(names, cycle(SERIES))))
        for name, colour in zip(names, cycle(SERIES)):
            pen = pg.mkPen(colour, width=2 * self.devicePixelRatioF())
            self.curves[name] = curve = pg.PlotCurveItem(pen=pen, antialias=True, connect="finite")
            curve.setSegmentedLineMode("on")  # wide lines that are joined paint too slowly
            self.plot.addItem(curve)

    def numbers(self) -> Mapping[str, Curve]:
        """What is plotted, by column, for exporting as a table."""
        return self.table

    def show_curves(
        self,
        curves: Mapping[str, Curve],
        x: Curve | None = None,
        floor: float | None = None,
        grows: bool = False,
    ) -> None:
        """Plots curves by name.

        `x` counts from 1 unless it is given. `floor` is a value that the range must reach.
        """
        if list(curves) != list(self.curves):
            self._start_curves(list(curves))
        longest = max(map(len, curves.values()), default=0)
        places = np.arange(1, longest + 1) if x is None else np.asarray(x)
        self.table = {self.titles["bottom"]: places, **curves}
        shown = [np.array([] if floor is None else [floor])]
        for name, curve in curves.items():
            picks = _extremes(np.asarray(curve, float))
            values = self._placed(np.asarray(curve, float)[picks])
            self.curves[name].setData(places[picks], values)
            shown.append(values[np.isfinite(values)])
        if (values := np.concatenate(shown)).size and len(places):
            low = max(values.min(), values.max() - DECADES) if self.log else values.min()
            foot = 10**low if low > values.min() else floor if low == floor else None
            self.plotted = parts.Curves(
                self.titles["bottom"],
                self.titles["left"],
                curves,
                places,
                span=(foot, None),
                log=self.log,
            )
            start, end = float(min(places.min(), 0)), float(places.max())
            self._hold(start, end, float(low), float(values.max()), grows, floor)

    def _placed(self, values: np.ndarray) -> np.ndarray:
        return np.log10(np.where(values > 0, values, np.nan)) if self.log else values

    def show_stems(self, values: np.ndarray, is_zero: np.ndarray) -> None:
        """Plots lines for the values that count, and dots for those that do not."""
        self.clear()
        places = np.arange(1, len(values) + 1)
        self.table = {
            self.titles["bottom"]: places,
            self.titles["left"]: values,
            "counts as zero": is_zero,
        }
        self.plotted = parts.Stems(self.titles["bottom"], self.titles["left"], values, is_zero)
        ends = np.column_stack([0 * values, values])[~is_zero].ravel()
        self.plot.addItem(
            pg.PlotCurveItem(places[~is_zero].repeat(2), ends, connect="pairs", pen=SERIES[0])
        )
        self.plot.addItem(
            pg.ScatterPlotItem(places[is_zero], values[is_zero], pen=None, brush=SERIES[1], size=3)
        )
        peak = max(float(np.abs(values).max()), 1e-3)
        self.plot.setRange(xRange=(0, len(values) + 1), yRange=(-peak, peak), padding=0.04)

    def _hold(
        self, start: float, end: float, low: float, high: float, grows: bool, floor: float | None
    ) -> None:
        """The range moves only when the values leave it, or shrink to a small part of it."""
        last_end, last_low, last_high = self.limits or (-1, np.inf, -np.inf)
        room = max(high - low, 0.1 if self.log else min(0.1, abs(high) / 100) or 0.1)
        if end > last_end or not grows:
            last_end = max(end * 1.5, 20) if grows else end
        if low < last_low or high > last_high or room < 0.35 * (last_high - last_low):
            last_low, last_high = low - 0.15 * room * (low != floor), high + 0.15 * room
        if self.limits != (last_end, last_low, last_high):
            self.limits = last_end, last_low, last_high
            self.plot.setRange(
                xRange=(start, last_end * 1.03), yRange=(last_low, last_high), padding=0
            )

    def point_at(self, x: float | None) -> None:
        """Puts a cursor line at `x`, or with None takes it away."""
        if not self.cursor_line and x is not None:
            self.cursor_line = pg.InfiniteLine(pen=pg.mkPen(colours().accent, width=2))
            self.plot.addItem(self.cursor_line)
        if self.cursor_line:
            self.cursor_line.setVisible(x is not None)
            self.cursor_line.setValue(x or 0)

    def _read_off(self, position: QPointF) -> None:
        """The values under the pointer, as a tooltip."""
        if len(places := np.asarray(next(iter(self.table.values()), []), float)):
            index = int(
                np.abs(places - self.plot.getViewBox().mapSceneToView(position).x()).argmin()
            )
            lines = [
                f"{escape(name)}: {short(float(each[index]))}"
                for name, each in self.table.items()
                if index < len(each)
            ]
            QToolTip.showText(
                QCursor.pos(), f"<p style='white-space:pre'>{'<br>'.join(lines)}</p>", self
            )

    def mark(self, x: float, name: str) -> None:
        """Adds a named vertical line. A drag of one slider leaves only one."""
        last = self.marks[-1] if self.marks else None
        is_near = last and self.limits and x - last.value() < 0.06 * self.limits[0]
        if last and is_near and last.label.format == name:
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
        """Empties both charts."""
        self.cost.clear()
        self.score.clear()

    def show_curves(self, curves: Mapping[str, Curve], x: Curve | None = None) -> None:
        """Plots each curve on its chart, and hides a chart that has none."""
        for chart in (self.cost, self.score):
            own = {
                name: curve
                for name, curve in curves.items()
                if ("PSNR" in name) == (chart is self.score)
            }
            chart.setVisible(bool(own))
            chart.show_curves(own, x, grows=x is not None)


class PointMap(Chart):
    """Points on a log scale, coloured by a third value."""

    hovered = Signal(int)  # −1: none
    chosen = Signal(int)

    def __init__(self, across: str, up: str) -> None:
        super().__init__(across, up, log=True)
        self.points = pg.ScatterPlotItem(
            size=16, hoverable=True, hoverSize=22, tip=None, pen=pg.mkPen(colours().muted)
        )
        self.points.sigHovered.connect(
            lambda _, found: self.hovered.emit(found[0].index() if len(found) else -1)
        )
        self.points.sigClicked.connect(lambda _, found: self.chosen.emit(found[0].index()))
        self.scale = pg.ColorBarItem(
            colorMap="viridis", interactive=False, label="PSNR, dB", width=12
        )
        keep_numbers(self.scale)
        self.plot.addItem(self.points)
        self.plot.getPlotItem().layout.addItem(self.scale, 2, 5)

    def _read_off(self, position: QPointF) -> None:
        pass  # the points answer for themselves

    def printed(self) -> parts.Chart | None:
        return self.plotted if self.points.isVisible() else None

    def show_points(self, table: Mapping[str, np.ndarray], x: str, y: str, colour: str) -> None:
        """Plots a table's rows, placed and coloured by the columns of these names."""
        self.table, scores, heights = table, table[colour], self._placed(table[y])
        low, high = min(np.quantile(scores, 0.15), scores.max() - 0.1), scores.max()
        shades = colour_table("viridis")[np.interp(scores, (low, high), (0, 255)).astype(int)]
        self.points.setData(
            table[x], heights, brush=[pg.mkBrush(*shade) for shade in shades.tolist()]
        )
        self.scale.setLevels((low, high))
        scale = parts.Scale(low, high, label=self.scale.getAxis("left").labelText)
        self.plotted = parts.Points(
            self.titles["bottom"], self.titles["left"], table[x], table[y], scores, scale, log=True
        )
        self.plot.setRange(
            xRange=(min(table[x].min(), 0.4) - 0.03, 1.03),
            yRange=(0, max(heights.max(), 0.6) * 1.08),
            padding=0,
        )
