"""The map of a κ × μ sweep, filled in as the operators arrive."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...files import samples
from ...files.picture import Picture
from ...files.places import user_folder
from ...files.sweeps import COLUMNS, Point, SweepSettings, Swept, sweep
from .. import jobs
from ..session import Session
from ..widgets.basics import STRETCH, button, column, combo, fill, label, scrolling
from ..widgets.figures import board, card
from ..widgets.plots import PointMap
from ..widgets.sliders import Form, short

HINT = "Each point is an operator: brighter denoises better. Click one to open it."


class Sweep(QFrame):
    opened = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.job: jobs.Job[Swept] | None = None
        self.points: list[Point] = []
        self.sources = combo(
            "Learn from",
            {"samples": "Learn from the samples", "open": "Learn from the open images"},
        )
        self.form, self.toggle = (
            Form(SweepSettings),
            button("Start", self.start_or_stop, primary=True),
        )
        self.map, self.best, self.pointed = (
            PointMap("Coherence", "Condition number"),
            label(role="figure"),
            label(HINT, "muted"),
        )
        side = column(
            scrolling(column(self.sources, self.form, STRETCH, margin=14)),
            column(self.toggle, margin=12),
        )
        side.setFixedWidth(290)
        plot = board(
            QFrame(),
            (card("Conditioning against coherence", self.best, self.map, self.pointed), 0, 0, 1, 1),
            rows=(1,),
            columns=(1,),
        )
        fill(self, side, plot, across=True, gap=0)
        self.form.refused.connect(session.fail)
        self.map.hovered.connect(
            lambda index: self.pointed.setText(
                _described(self.points[index]) if index >= 0 else HINT
            )
        )
        self.map.chosen.connect(lambda index: self.opened.emit(str(self.points[index].path)))

    def start_or_stop(self) -> None:
        if self.job:
            self._end("Resume")
            return
        sources: list[Path | Picture] = [*samples.training(), samples.TEST_CROP]
        if self.sources.currentData() == "open":
            sources = [document.history.current for document in self.session.documents]
        run = sweep(sources, SweepSettings(**self.form.values()), user_folder() / "sweeps")
        self.job = jobs.Job(
            run,
            self._receive,
            self._fail,
            interval=0.1,
        )
        self.toggle.setText("Stop")
        self.form.setEnabled(False)

    def _fail(self, message: str) -> None:
        self._end("Start")
        self.session.fail(message)

    def _end(self, next_action: str) -> None:
        if self.job:
            self.job.stop()
        self.job = None
        self.toggle.setText(next_action)
        self.form.setEnabled(True)
        self.session.busy.emit(self, "", 1.0, None)

    def _receive(self, snapshots: list[Swept]) -> None:
        latest = snapshots[-1]
        self.session.busy.emit(self, "Sweeping", latest.progress, self.start_or_stop)
        if latest.points and list(latest.points) != self.points:
            self.points = list(latest.points)
            table = {
                name: np.array([getattr(point, name) for point in self.points]) for name in COLUMNS
            }
            self.map.show_points(table, "coherence", "condition_number", "psnr")
            self.best.setText("best: " + _described(max(self.points, key=lambda point: point.psnr)))
        if latest.progress >= 1:
            self._end("Start")


def _described(point: Point) -> str:
    return f"κ = {short(point.kappa)}, μ = {short(point.mu)}: {point.psnr:.2f} dB"
