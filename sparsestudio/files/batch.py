"""One chain of steps on many files: the plan, the run, and its report."""

from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal

from ..engine.errors import InputError, explain
from ..engine.runs import Run
from .finding import find_pictures
from .journal import Journal
from .pictures.writing import format_for, writable_name
from .saving import check_target, replacing, write_bytes
from .spreadsheets import csv_bytes
from .steps import Step
from .workers import Job, Product, on_cluster, on_threads

LARGE_FILE = 2**20  # bytes; such files have tiles for all cores, so two at a time are enough


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["done", "skipped", "failed", "note"]  # a note comes before its file is saved
    message: str = ""


@dataclass(frozen=True)
class Batched:
    outcomes: Sequence[Outcome]  # new since the last snapshot
    progress: float
    active: Mapping[Job, float] = field(default_factory=dict)


def plan(inputs: Sequence[Path], folder: Path, suffix: str | None = None) -> list[Job]:
    """A target in `folder` for every picture; no two are the same, even ignoring case."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, but several results need a folder.")
    jobs, taken = [], set()
    found = find_pictures(inputs, skip=folder)
    # Files that keep their ending have the first claim to their name.
    for source in sorted(found, key=lambda path: path.suffix != suffix):
        name = wanted = (
            found[source].with_suffix(suffix) if suffix else writable_name(found[source])
        )
        copies = 1
        while str(name).casefold() in taken:
            copies += 1
            name = wanted.with_stem(f"{wanted.stem} ({copies})")
        taken.add(str(name).casefold())
        jobs.append(Job(source, folder / name))
    return jobs


def run_batch(
    jobs: Sequence[Job],
    steps: Sequence[Step],
    overwrite: bool = False,
    folder: Path | None = None,
    cluster: str | None = None,
) -> Run[Batched]:
    """A failure ends only its own job. With `folder`, jobs finished there earlier are skipped."""
    journal = Journal(folder, steps) if folder else None
    waiting, active = deque(jobs), dict[Job, float]()
    running: dict[Future[Product], Job] = {}
    ended: SimpleQueue[Future[Product]] = SimpleQueue()

    def snapshot(*outcomes: Outcome) -> Batched:
        shares = {job: active.get(job, 0.0) for job in running.values()}
        left = len(waiting) + sum(1 - 0.99 * share for share in shares.values())
        return Batched(outcomes, 1 - left / len(jobs), shares)

    def has_room(width: int) -> bool:
        large = sum(_size(job.source) > LARGE_FILE for job in running.values())
        return len(running) < width and (bool(cluster) or large < 2)

    with on_cluster(steps, cluster) if cluster else on_threads(steps, active) as (submit, width):
        while waiting or running:
            if waiting and has_room(width):
                job = waiting.popleft()
                try:
                    if journal and journal.has(job):
                        yield snapshot(Outcome(job, "skipped", "Finished earlier."))
                        continue
                    format_for(job.target.name)
                    check_target(job.target, overwrite)
                    running[future := submit(job)] = job
                    future.add_done_callback(ended.put)
                except (InputError, OSError) as error:
                    yield snapshot(Outcome(job, "failed", explain(error)))
                continue
            try:
                future = ended.get(timeout=0.05)
            except Empty:
                yield snapshot()
                continue
            job = running[future]
            try:
                content, lost = future.result()
                if lost:
                    yield snapshot(Outcome(job, "note", " ".join(lost)))
                with replacing(job.target, overwrite) as file:
                    file.write(content)
                    if journal:
                        journal.add(job, content)
                outcome = Outcome(job, "done", " ".join(lost))
            except Exception as error:
                outcome = Outcome(job, "failed", explain(error))
            del running[future]
            yield snapshot(outcome)


def _size(path: Path) -> int:
    with suppress(OSError):  # the job itself reports a file that has gone
        return path.stat().st_size
    return 0


def summary(outcomes: Sequence[Outcome], total: int) -> str:
    counts = {
        status: sum(o.status == status for o in outcomes)
        for status in ("done", "skipped", "failed")
    }
    counts["not started"] = total - sum(counts.values())
    return ", ".join(f"{count} {status}" for status, count in counts.items() if count) + "."


def write_report(outcomes: Sequence[Outcome], path: Path, overwrite: bool = False) -> None:
    rows = [("source", "target", "status", "message")]
    rows += [
        (str(o.job.source), str(o.job.target), o.status, o.message)
        for o in outcomes
        if o.status != "note"
    ]
    write_bytes(csv_bytes(rows), path, overwrite)
