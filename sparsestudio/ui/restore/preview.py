"""The live preview: it restarts as requests come in, and gathers the tiles that arrive."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from ...engine.core.image import Image
from ...engine.restoring.scheduling import Piece, Restored
from ...engine.restoring.tiles import Tile
from ...workflows.patchwork import Patchwork
from ...workflows.previewing import Curves, Prepared, Request, View, previewing
from ...workflows.steps import Known
from ..jobs import Job

RESTART_MILLISECONDS = 110  # during a drag, each setting gets this long to show something


class Preview(QObject):
    """Runs the latest request, and pastes its tiles into a patchwork."""

    prepared = Signal(object)
    arrived = Signal(list)  # pieces
    aged = Signal()  # tiles of older settings no longer pass for new
    advanced = Signal(float)
    completed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Job[Prepared | Restored] | None = None
        self.current: Prepared | None = None
        self.shown: Prepared | None = None  # the latest, even while a newer one is being prepared
        self.patchwork = Patchwork()
        self.view = View(0, [])
        self._waiting: Request | None = None
        self._asked, self._is_overdue = 0.0, False
        self.asked: Request | None = None  # the latest request, while it is running or waiting
        self._pace = QTimer(self, singleShot=True)
        self._pace.timeout.connect(self._tick)

    @property
    def result(self) -> Image | None:
        """The picture that the tiles are pasted into."""
        return self.patchwork.result

    @property
    def done(self) -> dict[Tile, Curves]:
        """The tiles that hold the result of the running request, with their curves."""
        return self.patchwork.finished.curves

    @property
    def is_active(self) -> bool:
        """Whether it has a request, running or waiting."""
        return bool(self.job or self._waiting)

    @property
    def is_complete(self) -> bool:
        """Whether every tile holds the result of the latest request."""
        current = None if self._waiting else self.current
        return current is not None and len(self.done) == len(current.restoration.tiles)

    def request(self, request: Request) -> None:
        """Replaces the request, unless it is much the same. During a drag, restarts are spaced out."""
        is_served, self.asked = request.is_served_by(self.asked), request
        if is_served:
            return
        self._waiting, self._asked = request, time.monotonic()
        if not self._pace.isActive():
            self._start()

    def look(self, view: View) -> None:
        """Turns the work to the tiles in this view."""
        is_new, self.view = view != self.view, view
        if is_new and self.job:
            self.job.send(view)

    def hand_over(self) -> Known | None:
        """The tiles that are finished, for good. Later requests get another picture to fill."""
        if self._waiting or not (current := self.current) or current.trial:
            return None
        tiles = None if self.is_complete else frozenset(self.done)
        return Known(current.step, current.request.image, self.patchwork.handed_over(), tiles)

    def stop(self) -> None:
        """Stops working, and keeps what has arrived."""
        if self.job:
            self.job.stop()
        self.job = self.current = self._waiting = self.asked = None
        self.advanced.emit(1.0)

    def clear(self) -> None:
        """Stops working, and forgets what has arrived."""
        self.stop()
        self.shown, self.patchwork = None, Patchwork()

    def _tick(self) -> None:
        self.patchwork.end_grace()
        self.aged.emit()
        # While a drag goes on, even a slow first tile is waited for, or none would ever show.
        until_rest = RESTART_MILLISECONDS - int(1000 * (time.monotonic() - self._asked))
        self._is_overdue = bool(self._waiting and self.job and not self.done and until_rest > 0)
        if self._is_overdue:
            self._pace.start(until_rest)
        else:
            self._start()

    def _start(self) -> None:
        if request := self._waiting:
            if self.job:
                self.job.stop()
            self.current = self._waiting = None
            self.patchwork.outdate()
            run = previewing(request, self.view)
            self.job = Job(run, self._receive, self._fail, resident=True, interval=0.008)
            self._is_overdue = False
            self._pace.start(RESTART_MILLISECONDS)
            self.advanced.emit(0.0)

    def _fail(self, message: str) -> None:
        waiting = self._waiting
        self.clear()
        if waiting:
            self.request(waiting)
        else:
            self.failed.emit(message)

    def _receive(self, snapshots: list[Prepared | Restored]) -> None:
        pieces: list[Piece] = []
        for snapshot in snapshots:
            if isinstance(snapshot, Prepared):
                self._begin(snapshot)
            else:
                pieces += snapshot.pieces
        for piece in pieces:
            self.patchwork.paste(piece)
        if pieces:
            self.arrived.emit(pieces)
        self.advanced.emit(snapshots[-1].progress)
        if pieces and self.is_complete:
            self.completed.emit()
        elif self._is_overdue and self.done:
            self._start()

    def _begin(self, prepared: Prepared) -> None:
        if not self.current:
            self.patchwork.begin(prepared)
        self.current = self.shown = prepared
        self.prepared.emit(prepared)
