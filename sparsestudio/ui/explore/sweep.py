"""The maps of a sweep over two settings, filled in as the models arrive."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...files import samples
from ...files.figures.parts import Matrix, Scale
from ...files.pictures.picture import Picture
from ...files.places import user_folder
from ...workflows.sweeps import Point, Swept, sweep
from ..session import Session
from ..widgets.basics import button, column, fill, label, scrolling
from ..widgets.cards import board, card
from ..widgets.plots import PointMap
from ..widgets.score_grid import ScoreGrid
from ..widgets.sliders import short
from .sweep_panel import SweepPanel, title_of

HINT = "Each cell and each point is a model: brighter restores better. Click one to open it."


def _named(value: Any) -> str:
    return short(value) if isinstance(value, float) else str(value)


class Sweep(QFrame):
    """The page that trains models for a grid of two settings, and maps how they do."""

    opened = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.stop: Callable[[], None] | None = None  # while it runs
        self.points: list[Point] = []
        self.places: dict[tuple[int, ...], Point] = {}  # by their row and column
        self.panel = SweepPanel()
        self.toggle = button("Start", self.start_or_stop, primary=True)
        self.scores, self.map = ScoreGrid(), PointMap("Coherence", "Condition number")
        self.best = label(role="figure")
        self.pointed = label(HINT, "instruction")
        side = column(scrolling(self.panel), column(self.toggle, margin=12))
        side.setFixedWidth(290)
        scores = card("PSNR, dB", self.best, self.scores, self.pointed)
        chart = card("Conditioning against coherence", None, self.map)
        plots = board(QFrame(), [[scores, chart]], rows=(1,), columns=(6, 5))
        fill(self, side, plots, across=True, gap=0)
        self.map.hovered.connect(lambda at: self._describe(self.points[at] if at >= 0 else None))
        self.map.chosen.connect(lambda index: self.opened.emit(str(self.points[index].path)))
        self.scores.hovered.connect(lambda place: self._describe(self.places.get(place)))
        self.scores.chosen.connect(lambda place: self.opened.emit(str(self.places[place].path)))
        self.panel.changed.connect(self._plan)
        self._plan()

    def _plan(self) -> None:
        """Shows the grid that is asked for, empty. Start brings back whatever is done of it."""
        self.grid = self.panel.grid()
        self.toggle.setText("Start")
        self._show([])

    def start_or_stop(self) -> None:
        """Starts or resumes the sweep, or stops the one that runs."""
        if self.stop:
            self.stop()
        elif self.panel.sources.currentData() == "open":
            self.session.with_results(self._start)
        elif self.grid.method.paired:
            self._start(samples.training(paired=True))
        else:
            self._start([*samples.training(), samples.TEST_CROP])

    def _start(self, sources: Sequence[Path | Picture]) -> None:
        if self.stop:
            return
        run = sweep(sources, self.grid, user_folder() / "sweeps")
        self.stop = self.session.follow("Sweeping", run, self._finish, self._end, self._receive)
        self.toggle.setText("Stop")
        self.panel.setEnabled(False)

    def _end(self) -> None:
        self.stop = None
        self.toggle.setText("Resume" if self.points else "Start")
        self.panel.setEnabled(True)

    def _finish(self, last: Swept) -> None:
        self.toggle.setText("Start")
        if last.remark:
            self.session.tell(last.remark)

    def _receive(self, snapshots: list[Swept]) -> None:
        if (points := list(snapshots[-1].points)) and points != self.points:
            self._show(points)

    def _show(self, points: list[Point]) -> None:
        axes, specs = self.grid.sides, self.grid.method.settings.specs()
        self.points, scores = points, np.full([*map(len, axes.values())], np.nan)
        self.places = {
            tuple(axes[name].index(value) for name, value in point.values.items()): point
            for point in points
        }
        for place, point in self.places.items():
            scores[place] = point.psnr
        known = np.array([point.psnr for point in points] or [0.0])
        # As on the map, a few failures are not to take the contrast from the rest.
        scale = Scale(
            min(np.quantile(known, 0.15), known.max() - 0.1), known.max(), label="PSNR, dB"
        )
        down, across = (title_of(specs[name]) for name in axes)
        rows, columns = ([*map(_named, values)] for values in axes.values())
        self.scores.show_matrix(Matrix(across, down, scores, scale, rows, columns))
        best = max(points, key=lambda point: point.psnr, default=None)
        self.best.setText(f"best: {self._described(best)}" if best else "")
        self.map.points.setVisible(bool(points))
        if points:
            table = {
                name: np.array([point.row[name] for point in points]) for name in points[0].row
            }
            self.map.show_points(table, "coherence", "condition_number", "psnr")

    def _describe(self, point: Point | None) -> None:
        self.pointed.setText(self._described(point) if point else HINT)

    def _described(self, point: Point) -> str:
        specs = self.grid.method.settings.specs()
        values = (
            f"{specs[name].symbol or specs[name].label.lower()} = {_named(value)}"
            for name, value in point.values.items()
        )
        return f"{', '.join(values)}: {point.psnr:.2f} dB"
