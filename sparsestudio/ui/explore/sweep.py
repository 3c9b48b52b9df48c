"""The map of a κ × μ sweep, filled in as the operators arrive."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...files import samples
from ...files.pictures.picture import Picture
from ...files.places import user_folder
from ...workflows.sweeps import COLUMNS, Point, SweepSettings, Swept, sweep
from ..session import Session
from ..widgets.basics import STRETCH, button, column, combo, fill, label, scrolling
from ..widgets.cards import board, card
from ..widgets.plots import PointMap
from ..widgets.sliders import Form, short

HINT = "Each point is an operator: brighter denoises better. Click one to open it."


class Sweep(QFrame):
    """The page that trains operators for a grid of κ and μ, and maps how they do."""

    opened = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.stop: Callable[[], None] | None = None  # while it runs
        self.points: list[Point] = []
        self.sources = combo(
            "Learn from",
            {"samples": "Learn from the samples", "open": "Learn from the open images"},
        )
        self.form = Form(SweepSettings)
        self.toggle = button("Start", self.start_or_stop, primary=True)
        self.map = PointMap("Coherence", "Condition number")
        self.best = label(role="figure")
        self.pointed = label(HINT, "instruction")
        side = column(
            scrolling(column(self.sources, self.form, STRETCH, margin=14)),
            column(self.toggle, margin=12),
        )
        side.setFixedWidth(290)
        chart = card("Conditioning against coherence", self.best, self.map, self.pointed)
        plot = board(QFrame(), [[chart]], rows=(1,), columns=(1,))
        fill(self, side, plot, across=True, gap=0)
        self.map.hovered.connect(self._describe)
        self.map.chosen.connect(lambda index: self.opened.emit(str(self.points[index].path)))

    def start_or_stop(self) -> None:
        """Starts or resumes the sweep, or stops the one that runs."""
        if self.stop:
            self.stop()
        elif self.sources.currentData() == "open":
            self.session.with_results(self._start)
        else:
            self._start([*samples.training(), samples.TEST_CROP])

    def _start(self, sources: Sequence[Path | Picture]) -> None:
        if self.stop:
            return
        run = sweep(sources, SweepSettings(**self.form.values()), user_folder() / "sweeps")
        self.stop = self.session.follow(
            "Sweeping", run, lambda _: self.toggle.setText("Start"), self._end, self._receive
        )
        self.toggle.setText("Stop")
        self.form.setEnabled(False)

    def _describe(self, index: int) -> None:
        self.pointed.setText(_described(self.points[index]) if index >= 0 else HINT)

    def _end(self) -> None:
        self.stop = None
        self.toggle.setText("Resume" if self.points else "Start")
        self.form.setEnabled(True)

    def _receive(self, snapshots: list[Swept]) -> None:
        latest = snapshots[-1]
        if latest.points and list(latest.points) != self.points:
            self.points = list(latest.points)
            table = {
                name: np.array([getattr(point, name) for point in self.points]) for name in COLUMNS
            }
            self.map.show_points(table, "coherence", "condition_number", "psnr")
            self.best.setText("best: " + _described(max(self.points, key=lambda point: point.psnr)))


def _described(point: Point) -> str:
    return f"κ = {short(point.kappa)}, μ = {short(point.mu)}: {point.psnr:.2f} dB"
