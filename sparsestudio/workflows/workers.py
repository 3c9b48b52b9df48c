"""The work on one file of a batch, and doing it on this computer's threads."""

import io
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import BinaryIO, Protocol

from ..engine.core.threads import CORES
from ..files.pictures.reading import decode
from ..files.pictures.writing import encode, losses
from .steps import Step, apply_steps, foreseen


@dataclass(frozen=True)
class FileJob:
    """One file of a batch: where it is read, and where its result is saved."""

    source: Path
    target: Path


Product = tuple[bytes, list[str]]  # a file's content, and what is to be said of it


class Workers(Protocol):
    """Whatever restores the files of a batch."""

    def capacity(self) -> int:
        """How many jobs to keep in hand; 0 while there is nobody to do them."""

    def submit(self, job: FileJob) -> Future[Product]:
        """Starts to restore one file."""

    def result(self, future: Future[Product]) -> Product:
        """The product of a job that has ended. Raises the error that ended it, if one did."""


def produce(
    source: BinaryIO,
    names: tuple[str, str],
    steps: Sequence[Step],
    watch: Callable[[float], None] = lambda progress: None,
) -> Product:
    """Restores the content of one file into that of another: all that a worker does.

    `names` are those of the source and the target, whose ending chooses the format.
    """
    picture = decode(source, names[0])
    losses(foreseen(picture, steps), names[1])  # refuses now what could not be saved afterwards
    with closing(apply_steps(picture, steps)) as run:
        del picture
        for snapshot in run:
            watch(snapshot.progress)
    assert snapshot.picture
    encode(target := io.BytesIO(), snapshot.picture, names[1])
    return target.getvalue(), [*snapshot.remarks, *losses(snapshot.picture, names[1])]


class Stopped(Exception):
    """Ends the work on a file when its batch is stopped."""

    pass


class Threads:
    """Workers in this process, which write each job's progress into `active`."""

    def __init__(self, steps: Sequence[Step], active: dict[FileJob, float]) -> None:
        self.steps, self.active, self.stopped = steps, active, Event()
        self.executor = ThreadPoolExecutor(self.capacity(), "sparsestudio-batch")

    def capacity(self) -> int:
        """One job more than there are cores, so that reading a file keeps none of them idle."""
        return CORES + 1

    def submit(self, job: FileJob) -> Future[Product]:
        """Starts to restore one file on a thread."""
        return self.executor.submit(self._work, job)

    def result(self, future: Future[Product]) -> Product:
        """The product of a job that has ended."""
        return future.result()

    def close(self) -> None:
        """Stops the files in hand, without waiting for them."""
        self.stopped.set()
        self.executor.shutdown(wait=False, cancel_futures=True)

    def _work(self, job: FileJob) -> Product:
        def watch(progress: float) -> None:
            if self.stopped.is_set():
                raise Stopped
            self.active[job] = progress

        with job.source.open("rb") as source:
            return produce(source, (job.source.name, job.target.name), self.steps, watch)
