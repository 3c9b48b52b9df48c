"""One chain of steps on many files: planning, the run, and the journal that lets it resume."""

import csv
import hashlib
import io
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event
from typing import BinaryIO, Literal

from ..engine.errors import InputError, explain
from ..engine.runs import Run
from ..engine.threads import CORES
from .reading import decode, find_pictures
from .recipes import recipe_text
from .saving import check_target, replacing, write_bytes
from .steps import Step, apply_steps
from .writing import encode, format_for, losses, writable_name

JOURNAL = ".sparsestudio-journal"
LARGE_FILE = 2**20  # bytes; such files have tiles for all cores, so two at a time are enough


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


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


Product = tuple[bytes, list[str]]  # a file's content, and what its format loses
Submit = Callable[[Job], Future[Product]]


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


def produce(
    source: BinaryIO,
    names: tuple[str, str],
    steps: Sequence[Step],
    watch: Callable[[float], None] = lambda progress: None,
) -> Product:
    """From a source's bytes to a target's. This is all that a cluster's worker does."""
    picture = decode(source, names[0])
    lost = losses(picture, names[1])
    with closing(apply_steps(picture, steps)) as run:
        del picture
        for snapshot in run:
            watch(snapshot.progress)
    assert snapshot.picture
    encode(target := io.BytesIO(), snapshot.picture, names[1])
    return target.getvalue(), lost


class Journal:
    """Which targets in a folder were made from which source by which steps.

    An entry is written before its file and holds the file's hash, so a kill at any moment
    leaves no entry that vouches for the wrong content.
    """

    def __init__(self, folder: Path, steps: Sequence[Step]) -> None:
        self.path = folder / JOURNAL
        self.recipe = hashlib.sha256(recipe_text(steps).encode())
        for array in (array for step in steps for array in step.model.arrays.values()):
            self.recipe.update(array.tobytes())
        self.entries = set(self.path.read_bytes().split()) if self.path.is_file() else set()

    def _entry(self, job: Job, content: bytes) -> bytes:
        status, entry = job.source.stat(), self.recipe.copy()
        in_place = job.source.resolve() == job.target.resolve()
        stamp = [] if in_place else [job.source.name, status.st_size, status.st_mtime_ns]
        entry.update(json.dumps([job.target.name, *stamp]).encode())
        entry.update(content)
        return entry.hexdigest().encode()

    def has(self, job: Job) -> bool:
        if not (self.entries and job.target.is_file()):
            return False
        return self._entry(job, job.target.read_bytes()) in self.entries

    def add(self, job: Job, content: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(b"\n" + self._entry(job, content))


class Stopped(Exception):
    pass


@contextmanager
def _on_threads(steps: Sequence[Step], active: dict[Job, float]) -> Iterator[tuple[Submit, int]]:
    stopped = Event()

    def work(job: Job) -> Product:
        def watch(progress: float) -> None:
            if stopped.is_set():
                raise Stopped
            active[job] = progress

        with job.source.open("rb") as source:
            return produce(source, (job.source.name, job.target.name), steps, watch)

    threads = ThreadPoolExecutor(CORES + 1, thread_name_prefix="sparsestudio-batch")
    try:
        yield (lambda job: threads.submit(work, job)), CORES + 1
    finally:
        stopped.set()
        threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _on_cluster(steps: Sequence[Step], address: str) -> Iterator[tuple[Submit, int]]:
    """Files travel as bytes, so the workers need SparseStudio but no shared folder."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A cluster needs Dask: run pip install ".[cluster]" in the checkout.'
        ) from None
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client:
        # As a task and not as scattered data, the steps outlive any worker that holds them.
        shared = client.submit(tuple, steps, pure=False)
        executor = client.get_executor(pure=False)

        def submit(job: Job) -> Future[Product]:
            source = io.BytesIO(job.source.read_bytes())
            return executor.submit(produce, source, (job.source.name, job.target.name), shared)

        yield submit, 2 * max(sum(client.nthreads().values()), 2)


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

    with _on_cluster(steps, cluster) if cluster else _on_threads(steps, active) as (submit, width):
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
    # A spreadsheet would run a cell that starts like a formula.
    csv.writer(text := io.StringIO()).writerows(
        ["'" + cell if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
        for row in rows
    )
    write_bytes(text.getvalue().encode("utf-8-sig", "backslashreplace"), path, overwrite)
