"""The work on one file of a batch, and doing it on this computer's threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any, Protocol

from ..engine.core.threads import CORES
from ..files.atomic import Drafts
from ..files.pictures.picture import Picture
from ..files.pictures.reading import read_picture
from ..files.pictures.sequences import draft_frames, frame_losses, read_frames
from ..files.pictures.writing import encode, format_for, losses
from .steps import Step, apply_steps, foreseen


@dataclass(frozen=True)
class FileJob:
    """One file of a batch: where it is read, and where its result is saved.

    With `frames` the source is the folder of a sequence, and with `names` the target is one.
    """

    source: Path
    target: Path
    frames: Sequence[Path] = field(default=(), compare=False)
    names: Sequence[str] = field(default=(), compare=False)
    quality: int | None = None  # of a JPEG or a WebP, if not the usual one

    def at(self, quality: int | None) -> FileJob:
        """The job with that quality, if its format has one to set."""
        is_lossy = quality and format_for(self.targets[0].name).lossy
        return replace(self, quality=quality) if is_lossy else self

    @property
    def sources(self) -> Sequence[Path]:
        """The files that are read."""
        return self.frames or [self.source]

    @property
    def targets(self) -> Sequence[Path]:
        """The files that are written."""
        return [self.target / name for name in self.names] or [self.target]


class Workers(Protocol):
    """Whatever restores the files of a batch."""

    def capacity(self) -> int:
        """How many jobs to keep in hand; 0 while there is nobody to do them."""

    def submit(self, job: FileJob, drafts: Drafts) -> Future[Any]:
        """Starts to restore one file into `drafts`."""

    def result(self, future: Future[Any]) -> list[str]:
        """What is to be said of a job that has ended, once its drafts are whole.

        Raises the error that ended it, if one did.
        """


def restored(
    picture: Picture,
    steps: Sequence[Step],
    lost: Callable[[Picture], list[str]],
    watch: Callable[[float], None] = lambda progress: None,
) -> tuple[Picture, list[str]]:
    """What the steps make of a picture, and what is to be said of it and is `lost` in saving."""
    picture.image.measure_levels()  # the result's type may depend on them
    lost(foreseen(picture, steps))  # refuses now what could not be saved afterwards
    with closing(apply_steps(picture, steps)) as run:
        del picture
        for snapshot in run:
            watch(snapshot.progress)
    assert snapshot.picture
    return snapshot.picture, [*snapshot.decisions, *snapshot.remarks, *lost(snapshot.picture)]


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

    def submit(self, job: FileJob, drafts: Drafts) -> Future[list[str]]:
        """Starts to read, restore and write one file on a thread."""
        return self.executor.submit(self._work, job, drafts)

    def result(self, future: Future[list[str]]) -> list[str]:
        """What is to be said of a job that has ended."""
        return future.result()

    def close(self) -> None:
        """Stops the files in hand, without waiting for them."""
        self.stopped.set()
        self.executor.shutdown(wait=False, cancel_futures=True)

    def _work(self, job: FileJob, drafts: Drafts) -> list[str]:
        def watch(progress: float) -> None:
            if self.stopped.is_set():
                raise Stopped
            self.active[job] = progress

        def lost(picture: Picture) -> list[str]:
            return (
                frame_losses(picture, job.names) if job.names else losses(picture, job.target.name)
            )

        picture, remarks = restored(
            read_frames(job.frames) if job.frames else read_picture(job.source),
            self.steps,
            lost,
            watch,
        )
        if job.names:
            draft_frames(picture, job.targets, drafts, job.quality)
        else:
            with drafts.writing(job.target) as file:
                encode(file, picture, job.target.name, job.quality)
        return remarks
