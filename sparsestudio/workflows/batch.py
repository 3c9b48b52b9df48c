"""Running one chain of steps on many files."""

from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Literal

from ..engine.core.errors import InputError, explain
from ..engine.core.runs import Run
from ..engine.core.threads import CORES
from ..files.atomic import Drafts, check_apart, check_target
from ..files.pictures.formats.tiff.sets import check_not_in_set
from ..files.pictures.writing import format_for
from .cluster import on_cluster
from .journal import Journal, digest
from .steps import Step
from .workers import FileJob, Threads, Workers

FEWEST_IN_HAND = 4  # without any worker: a cluster that grows on demand must see work waiting
LARGE_FILE = 2**20  # bytes; such files have tiles for several cores, and take much memory
MOST_LARGE = 2 + CORES // 4  # so that some keep the cores busy while others are read or saved


@dataclass(frozen=True)
class Outcome:
    """What became of one file of a batch, or a note about it."""

    job: FileJob
    status: Literal["done", "skipped", "failed", "note"]  # a note comes before its file is saved
    message: str = ""


@dataclass(frozen=True)
class Batched:
    """A snapshot of a running batch. `active` holds the progress of each file in hand."""

    outcomes: Sequence[Outcome]  # new since the last snapshot
    progress: float
    active: Mapping[FileJob, float] = field(default_factory=dict)
    notice: str = ""  # why nothing is happening


def check_job(job: FileJob, steps: Sequence[Step], overwrite: bool) -> None:
    """Refuses a target that cannot be written, or that the steps were read from."""
    for target in job.targets:
        format_for(target.name)
        check_apart(target, (file for step in steps for file in step.files))
        check_not_in_set(target)
        check_target(target, overwrite)


def run_batch(
    jobs: Sequence[FileJob],
    steps: Sequence[Step],
    overwrite: bool = False,
    folder: Path | None = None,
    cluster: str | None = None,
) -> Run[Batched]:
    """Restores and saves the file of each job, here or on a Dask cluster.

    A failure ends only its own job. With `folder`, jobs finished there earlier are skipped.
    """
    journal = Journal(folder, steps) if folder else None
    waiting, active = deque(jobs), dict[FileJob, float]()
    digests: dict[FileJob, str] = {}
    drafts: dict[FileJob, Drafts] = {}
    running: dict[Future[Any], FileJob] = {}
    ended: SimpleQueue[Future[Any]] = SimpleQueue()

    def snapshot(*outcomes: Outcome) -> Batched:
        shares = {job: active.get(job, 0.0) for job in running.values()}
        left = len(waiting) + sum(1 - 0.99 * share for share in shares.values())
        notice = "" if capacity else f"Waiting for a worker to join the scheduler at {cluster}."
        return Batched(outcomes, 1 - left / len(jobs), shares, notice)

    def has_room() -> bool:
        large = sum(bool(job.frames) or _size(job.source) > LARGE_FILE for job in running.values())
        return len(running) < (capacity or FEWEST_IN_HAND) and (bool(cluster) or large < MOST_LARGE)

    def save(job: FileJob) -> None:
        if digest(job.sources) != digests[job]:
            raise InputError(f"{job.source.name} was changed meanwhile; run this again.")
        if journal:
            journal.add(job, digests[job], map(drafts[job].files.__getitem__, job.targets))
        drafts[job].commit()

    def discard() -> None:
        for each in drafts.values():
            each.close()

    staff: AbstractContextManager[Workers] = (
        on_cluster(steps, cluster) if cluster else closing(Threads(steps, active))
    )
    with ExitStack() as leaving, staff as workers:
        leaving.callback(discard)
        while waiting or running:
            capacity = workers.capacity()
            if waiting and has_room():
                job = waiting.popleft()
                try:
                    if journal and journal.has(job):
                        yield snapshot(Outcome(job, "skipped", "Finished earlier."))
                        continue
                    check_job(job, steps, overwrite)
                    digests[job], drafts[job] = digest(job.sources), Drafts(overwrite)
                    running[future := workers.submit(job, drafts[job])] = job
                    future.add_done_callback(ended.put)
                except (InputError, OSError) as error:
                    yield snapshot(Outcome(job, "failed", explain(error)))
                continue
            try:
                future = ended.get(timeout=0.05)
            except Empty:
                yield snapshot()
                continue
            if future.cancelled():
                workers.capacity()  # a lost scheduler ends the batch, and is no fault of this file
            job = running[future]
            try:
                lost = workers.result(future)
                if lost:
                    yield snapshot(Outcome(job, "note", " ".join(lost)))
                save(job)
                outcome = Outcome(job, "done", " ".join(lost))
            except Exception as error:
                outcome = Outcome(job, "failed", explain(error))
            drafts.pop(running.pop(future)).close()
            yield snapshot(outcome)


def _size(path: Path) -> int:
    with suppress(OSError):  # the job itself reports a file that has gone
        return path.stat().st_size
    return 0
