"""The one bridge to the engine: a run on a Python thread, reporting to the window's thread."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ..engine.core.errors import InputError, explain
from ..engine.core.runs import Run, Snapshot
from ..engine.core.threads import serial_blas

FOREVER = float("inf")


class _Post(QObject):
    sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sent.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    def _receive(self, action: Callable[[], None]) -> None:
        action()


_post = cache(_Post)


class Job[S: Snapshot]:
    """Drives a run on a thread of its own, and hands its snapshots to the window's thread.

    Snapshots arrive in batches, at most one batch in `interval` seconds, and never after `stop`.
    A `resident` run rests when its progress reaches 1, and goes on when it is sent something.
    """

    living: ClassVar[set[Job[Any]]] = set()

    def __init__(
        self,
        run: Run[S],
        on_snapshots: Callable[[list[S]], object],
        on_error: Callable[[str], object],
        resident: bool = False,
        interval: float = 0.012,
        steps: float = FOREVER,
    ) -> None:
        self._on_snapshots, self._on_error = on_snapshots, on_error
        self._resident, self._interval = resident, interval
        self._changed = threading.Condition()
        self._allowed, self._resting, self._stopped = steps, False, False
        self._message: Any = None
        self._arrived: list[S] = []
        self._delivered = 0.0
        self._post = _post().sent.emit
        self._thread = threading.Thread(target=self._work, args=(run,), name="sparsestudio-job")
        Job.living.add(self)
        self._thread.start()

    @property
    def is_paused(self) -> bool:
        """Whether it waits for leave to take more steps."""
        return self._allowed < FOREVER

    def allow(self, steps: float) -> None:
        """Lets the run take so many steps: 0 pauses, 1 takes a single step, and FOREVER resumes."""
        with self._changed:
            self._allowed, self._resting = steps, False
            self._changed.notify()

    def send(self, message: Any) -> None:
        """Sends the run a message. It gets only the newest, before its next step."""
        with self._changed:
            self._message, self._resting = message, False
            self._changed.notify()

    def stop(self) -> None:
        """Ends the run after its present step, without waiting for that."""
        with self._changed:
            self._stopped = True
            self._changed.notify()

    @classmethod
    def stop_all(cls, wait: bool = False) -> None:
        """Stops every job; with `wait`, returns only when their threads have ended."""
        jobs = list(cls.living)
        for job in jobs:
            job.stop()
        for job in jobs if wait else []:
            job._thread.join()

    def _work(self, run: Run[S]) -> None:
        try:
            with closing(run):
                self._drive(run)
        except Exception as error:
            message = explain(error)
            self._post(lambda: None if self._stopped else self._on_error(message))
        finally:
            self._post(lambda: Job.living.discard(self))

    def _drive(self, run: Run[S]) -> None:
        message = None
        while True:
            snapshot = run.send(message)
            with self._changed:
                self._arrived.append(snapshot)
                if len(self._arrived) == 1:
                    self._post(self._deliver)
                if snapshot.progress >= 1 and not self._resident:
                    self._post(self._flush)
                    return
                self._resting = snapshot.progress >= 1 and self._message is None
                self._changed.wait_for(
                    lambda: self._stopped or (self._allowed and not self._resting)
                )
                if self._stopped:
                    return
                self._allowed -= 1
                message, self._message = self._message, None

    def _deliver(self) -> None:
        early = self._delivered + self._interval - time.perf_counter()
        if early > 0:
            QTimer.singleShot(int(early * 1000) + 1, self._flush)
        else:
            self._flush()

    def _flush(self) -> None:
        with self._changed:
            snapshots, self._arrived = self._arrived, []
        if snapshots and not self._stopped:
            self._delivered = time.perf_counter()
            self._on_snapshots(snapshots)


@dataclass(frozen=True)
class Answer[T]:
    """The snapshot of a job that computes a single value."""

    value: T
    progress: float = 1.0


def follower[T](
    function: Callable[[Any], T],
    on_result: Callable[[T], object],
    on_error: Callable[[str], object],
    rest: float = 0.0,
) -> Job[Answer[Any]]:
    """A job that calls a function on the newest thing that it is sent.

    After each answer it rests `rest` times as long as it has worked.
    """

    def run() -> Run[Answer[Any]]:
        question = yield Answer(None)
        while True:
            started = time.thread_time()
            try:
                with serial_blas():
                    answer: T | InputError = function(question)
            except InputError as error:
                answer = error
            worked = time.thread_time() - started
            question = yield Answer(answer)
            time.sleep(min(rest * worked, 0.1))

    def answered(answers: list[Answer[Any]]) -> None:
        if isinstance(value := answers[-1].value, InputError):
            on_error(str(value))
        elif value is not None:
            on_result(value)

    return Job(run(), answered, on_error, resident=True)


def call[T](
    function: Callable[[], T], on_result: Callable[[T], object], on_error: Callable[[str], object]
) -> Job[Answer[T]]:
    """Calls a function in the background, and passes on its result or its error."""

    def run() -> Run[Answer[T]]:
        yield Answer(function())

    return Job(run(), lambda answers: on_result(answers[0].value), on_error)
