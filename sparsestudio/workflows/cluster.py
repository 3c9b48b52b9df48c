"""Restoring a batch's files on a Dask cluster."""

import io
import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError
from ..files.atomic import Drafts
from ..files.pictures.reading import decode
from ..files.pictures.writing import encode, losses
from .steps import Step
from .workers import FileJob, restored

CONNECT_SECONDS = 5
ANSWER_SECONDS = 30  # a busy scheduler may be slow; one that takes longer counts as gone
ASKING_INTERVAL = 1  # seconds

Product = tuple[bytes, list[str]]  # a file's content, and what is to be said of it


def produce(
    source: io.BytesIO, names: tuple[str, str], steps: Sequence[Step], quality: int | None = None
) -> Product:
    """Restores the content of one file into that of another: all that a worker does.

    `names` are those of the source and the target, whose ending chooses the format.
    """
    picture, remarks = restored(decode(source, names[0]), steps, partial(losses, name=names[1]))
    encode(target := io.BytesIO(), picture, names[1], quality)
    return target.getvalue(), remarks


class Cluster:
    """The workers of a Dask cluster, as the `Workers` of a batch.

    Files travel as bytes, so the workers need SparseStudio but no shared folder.
    """

    def __init__(self, client: Any, steps: Sequence[Step], address: str) -> None:
        self.client, self.address = client, address
        self.executor = client.get_executor(pure=False)
        self.steps = client.submit(tuple, steps, pure=False)
        self._threads, self._asked = 0, -float("inf")
        self._targets: dict[Future[Product], tuple[Path, Drafts]] = {}

    def _gone(self) -> InputError:
        return InputError(
            f"The Dask scheduler at {self.address} has gone away; run the batch again to resume."
        )

    def capacity(self) -> int:
        """Twice the workers' threads, so that none of them waits for its next file."""
        if self.client.status != "running" or self.steps.cancelled():
            raise self._gone()
        if time.monotonic() - self._asked > ASKING_INTERVAL:
            try:
                workers = self.client.nthreads(callback_timeout=ANSWER_SECONDS)
            except Exception as error:  # what Dask raises depends on how far its closing has got
                raise self._gone() from error
            self._threads, self._asked = sum(workers.values()), time.monotonic()
        return 2 * self._threads

    def submit(self, job: FileJob, drafts: Drafts) -> Future[Product]:
        """Sends one file's content to the cluster."""
        source, names = io.BytesIO(job.source.read_bytes()), (job.source.name, job.target.name)
        future = self.executor.submit(produce, source, names, self.steps, job.quality)
        self._targets[future] = job.target, drafts
        return future

    def result(self, future: Future[Product]) -> list[str]:
        """Writes the product of a job that has ended. Dask's own errors become sentences."""
        from distributed import KilledWorker

        target, drafts = self._targets.pop(future)
        try:
            content, remarks = future.result()
        except KilledWorker:
            raise InputError("Workers died on this file, perhaps for lack of memory.") from None
        except ImportError as error:
            raise InputError(f"The cluster lacks this version of SparseStudio: {error}.") from None
        with drafts.writing(target) as file:
            file.write(content)
        return remarks


@contextmanager
def on_cluster(steps: Sequence[Step], address: str) -> Iterator[Cluster]:
    """Connects to the Dask scheduler at `address` for the length of the block."""
    try:
        from dask import config
        from distributed import Client
    except ImportError:
        raise InputError(
            'A cluster needs Dask: run pip install ".[cluster]" in the checkout.'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    # Dask advises scattering large data, but that is lost with the worker that holds it. Inside
    # tasks, the steps and the files outlive any worker.
    no_advice = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    try:
        with client, config.set(no_advice):
            logging.disable()  # Dask logs tracebacks for every request that a stop cuts short
            yield Cluster(client, steps, address)
    finally:
        logging.disable(logging.NOTSET)
