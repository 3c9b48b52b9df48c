"""Where a batch's files are restored: on this computer's threads, or on a Dask cluster."""

import io
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import BinaryIO

from ..engine.errors import InputError
from ..engine.threads import CORES
from .pictures.reading import decode
from .pictures.writing import encode, losses
from .steps import Step, apply_steps


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


Product = tuple[bytes, list[str]]  # a file's content, and what its format loses
Submit = Callable[[Job], Future[Product]]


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


class Stopped(Exception):
    pass


@contextmanager
def on_threads(steps: Sequence[Step], active: dict[Job, float]) -> Iterator[tuple[Submit, int]]:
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
def on_cluster(steps: Sequence[Step], address: str) -> Iterator[tuple[Submit, int]]:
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
