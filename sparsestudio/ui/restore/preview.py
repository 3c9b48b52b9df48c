"""The live preview: the export's own tiles, those in view first."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QRectF, QTimer, Signal

from ...engine.core.image import Image
from ...engine.core.runs import Run, relayed
from ...engine.evaluation.scores import decibels
from ...engine.evaluation.trials import middle
from ...engine.restoration import Restoration
from ...engine.restoring.scheduling import Piece, Restored
from ...engine.restoring.tiles import Tile
from ...engine.tasks.task import Damage, Task, Trial
from ...files.pictures.ranges import natural_range
from ...workflows.steps import Step
from ..jobs import Job

EXPERIMENT_SIZE = (1024, 1024)
RESTART_MILLISECONDS = 110  # during a drag, each setting gets this long to show something


@dataclass(frozen=True)
class Request:
    image: Image
    plane: int
    kind: type[Task]
    values: Mapping[str, Any]
    model: str
    with_cost: bool = False
    damage: Damage | None = None  # makes it an experiment


@dataclass(frozen=True)
class View:
    plane: int
    areas: Sequence[QRectF] | None  # as shares of the picture, most urgent first; None: all planes


@dataclass(frozen=True)
class Prepared:
    """The first snapshot: what is known before any tile is."""

    request: Request
    step: Step
    restoration: Restoration
    trial: Trial | None
    sigma: float  # as measured
    progress: float = 0.0


def tiles_in(view: View, restoration: Restoration) -> list[Tile]:
    if view.areas is None or restoration.truth is not None:
        return restoration.tiles
    tiles = [tile for tile in restoration.tiles if tile.plane == view.plane]
    firsts, lasts = np.hsplit(np.array([[t.left, t.top, t.right, t.bottom] for t in tiles]), 2)
    size, chosen = np.array(restoration.shape[::-1]), list[Tile]()
    for area in view.areas:
        low, high = size * (area.left(), area.top()), size * (area.right(), area.bottom())
        is_seen = np.all((firsts < high) & (lasts > low), axis=1)
        distances = np.linalg.norm(firsts + lasts - low - high, axis=1)
        chosen += [tiles[index] for index in distances.argsort() if is_seen[index]]
    return list(dict.fromkeys(chosen))


def previewing(request: Request, view: View) -> Run[Prepared | Restored]:
    """Send a new `View` to steer it."""
    step = Step.of(request.kind, request.values, request.model)
    image = request.image
    task = step.task
    plane = request.image.planes[request.plane]
    experiment = None
    if request.damage:
        experiment = task.trial(
            plane, request.damage, natural_range(image), middle(plane.shape, EXPERIMENT_SIZE)
        )
        image, task = experiment.damaged, experiment.task
    restoration = Restoration(
        image,
        task,
        step.model,
        step.tuning,
        request.with_cost,
        experiment.clean if experiment else None,
    )
    sigma = restoration.observation(0 if experiment else request.plane).measured_sigma()
    view = (yield Prepared(request, step, restoration, experiment, sigma)) or view
    run = restoration.run(tiles_in(view, restoration), drafts=True)
    yield from relayed(run, lambda snapshot: snapshot, partial(tiles_in, restoration=restoration))


class Preview(QObject):
    """Owns the picture that tiles are pasted into. An old tile stays until a new one replaces it."""

    prepared = Signal()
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
        self.done: dict[Tile, Mapping[str, Sequence[float]]] = {}  # hold this result; their curves
        self.view = View(0, [])
        self._waiting: Request | None = None
        self._owner: object = None
        self._then: Callable[[Prepared, Image], object] | None = None
        self._pace = QTimer(self, singleShot=True, interval=RESTART_MILLISECONDS)
        self._pace.timeout.connect(self._start)

    @property
    def is_active(self) -> bool:
        return bool(self.job or self._waiting)

    @property
    def is_finishing(self) -> bool:
        return self._then is not None

    @property
    def is_complete(self) -> bool:
        is_current = self.current and not self._waiting
        return bool(
            is_current and self.current and len(self.done) == len(self.current.restoration.tiles)
        )

    @property
    def is_at_rest(self) -> bool:
        """All that is in view is up to date."""
        return bool(
            self.current
            and not self._waiting
            and set(tiles_in(self.view, self.current.restoration)) <= self.done.keys()
        )

    def request(self, request: Request) -> None:
        self._waiting = request
        if not self._pace.isActive():
            self._start()

    def look(self, view: View) -> None:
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
        if self.job:
            self.job.stop()
        self.job = self.current = self._waiting = self._then = None
        self.advanced.emit(1.0)

    def clear(self) -> None:
        self.stop()
        self.result = self.shown = self._owner = None

    def _start(self) -> None:
        if request := self._waiting:
            if self.job:
                self.job.stop()
            self.current = self._waiting = None
            self.job = Job(
                previewing(request, self.view),
                self._receive,
                self._fail,
                resident=True,
                interval=0.008,
            )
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
        owner = (
            request.image,
            request.kind,
            restoration.shape,
            request.damage and request.plane + 1,
        )
        if owner != self._owner:
            self.result = restoration.task.blank(restoration.image)
            self.ready = set()
            self._owner = owner
        self.current = self.shown = prepared
        self.done = {}
        self.prepared.emit()

    def curves(self) -> dict[str, np.ndarray]:
        """By iteration, averaged over the pixels of the tiles that are done."""
        gathered = defaultdict(list)
        for tile, curves in self.done.items():
            for name, curve in curves.items():
                gathered[name].append((curve, (tile.bottom - tile.top) * (tile.right - tile.left)))
        means = {}
        for name, entries in gathered.items():
            curves_alike, areas = zip(
                *(e for e in entries if len(e[0]) == len(entries[0][0])), strict=True
            )
            means[name] = np.average(curves_alike, axis=0, weights=areas)
        errors = means.pop("error", None)
        if means:
            means = {"cost": np.sum(list(means.values()), axis=0), **means}
        if errors is not None and self.current and (experiment := self.current.trial):
            means["PSNR"] = np.array([decibels(error, experiment.levels) for error in errors])
        return means
