"""The live preview: it restarts as requests come in, and gathers the tiles that arrive."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from ...engine.core.image import Image
from ...engine.restoring.scheduling import Piece, Restored
from ...engine.restoring.tiles import Tile
from ...workflows.previewing import Curves, Prepared, Request, View, previewing
from ..jobs import Job

RESTART_MILLISECONDS = 110  # during a drag, each setting gets this long to show something


class Preview(QObject):
    """Runs the latest request, and owns the picture that its tiles are pasted into.

    An old tile stays until a new one replaces it.
    """

    prepared = Signal(object)
    arrived = Signal(list)  # pieces
    advanced = Signal(float)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Job[Prepared | Restored] | None = None
        self.current: Prepared | None = None
        self.shown: Prepared | None = None  # the latest, even while a newer one is being prepared
        self.result: Image | None = None
        self.ready: set[Tile] = set()  # hold something, if only an earlier result
        self.done: dict[Tile, Curves] = {}  # hold this result; their curves
        self.view = View(0, [])
        self._waiting: Request | None = None
        self._owner: object = None
        self._then: Callable[[Prepared, Image], object] | None = None
        self._pace = QTimer(self, singleShot=True, interval=RESTART_MILLISECONDS)
        self._pace.timeout.connect(self._start)

    @property
    def is_active(self) -> bool:
        """Whether it has a request, running or waiting."""
        return bool(self.job or self._waiting)

    @property
    def is_finishing(self) -> bool:
        """Whether something waits for the whole result."""
        return self._then is not None

    @property
    def is_complete(self) -> bool:
        """Whether every tile holds the result of the latest request."""
        current = None if self._waiting else self.current
        return current is not None and len(self.done) == len(current.restoration.tiles)

    def request(self, request: Request) -> None:
        """Replaces the request. During a drag, restarts are spaced out."""
        self._waiting = request
        if not self._pace.isActive():
            self._start()

    def look(self, view: View) -> None:
        """Turns the work to the tiles in this view."""
        self.view = view
        if self.job and not self._then:
            self.job.send(view)

    def finish(self, then: Callable[[Prepared, Image], object]) -> None:
        """Solves every tile that is left, and hands the result over for good."""
        self._then = then
        self._start()
        if self.job:
            self.job.send(View(0, None))

    def stop(self) -> None:
        """Stops working, and keeps what has arrived."""
        if self.job:
            self.job.stop()
        self.job = self.current = self._waiting = self._then = None
        self.advanced.emit(1.0)

    def clear(self) -> None:
        """Stops working, and forgets what has arrived."""
        self.stop()
        self.result = self.shown = self._owner = None

    def _start(self) -> None:
        if request := self._waiting:
            if self.job:
                self.job.stop()
            self.current = self._waiting = None
            run = previewing(request, self.view)
            self.job = Job(run, self._receive, self._fail, resident=True, interval=0.008)
            self._pace.start()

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
        assert self.result and self.current
        for piece in pieces:
            piece.paste_into(self.result)
            self.ready.add(piece.tile)
            if piece.final:
                self.done[piece.tile] = piece.curves
        if pieces:
            self.arrived.emit(pieces)
        self.advanced.emit(snapshots[-1].progress)
        if self._then and self.is_complete:
            then, self._then, self._owner = self._then, None, None
            then(self.current, self.result)

    def _begin(self, prepared: Prepared) -> None:
        request, restoration = prepared.request, prepared.restoration
        tried_plane = request.plane if request.damage else None
        owner = request.image, request.kind, restoration.shape, restoration.dtype, tried_plane
        if owner != self._owner:
            self.result = restoration.task.blank(restoration.image)
            self.ready = set()
            self._owner = owner
        self.current = self.shown = prepared
        self.done = {}
        self.prepared.emit(prepared)
