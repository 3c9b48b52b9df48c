"""The one pool that all kernels run on, and the hold on BLAS that goes with it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_lock = threading.Lock()
_holders: set[object] = set()
_limit = ExitStack()
_blas = cache(ThreadpoolController)


@cache
def pool() -> ThreadPoolExecutor:
    """The threads that run kernels, one for each core."""
    return ThreadPoolExecutor(CORES, thread_name_prefix="sparsestudio-kernel")


def in_parallel[T, U](
    work: Callable[[T], U], items: Iterable[T], ahead: int = CORES
) -> Generator[U]:
    """As `map`, with the pool at work on up to so many further items.

    The caller does what the pool has not begun, so it never waits behind other work, and may
    itself be on the pool.
    """
    begun = deque[tuple[T, Future[U]]]()

    def first() -> U:
        item, future = begun.popleft()
        return work(item) if future.cancel() else future.result()

    try:
        for item in items:
            try:
                begun.append((item, pool().submit(work, item)))
            except RuntimeError:  # Python is exiting, and its pools take no more work
                begun.append((item, Future()))
            if len(begun) > ahead:
                yield first()
        while begun:
            yield first()
    finally:
        for _, future in begun:
            future.cancel()


def all_in_parallel[T, U](work: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """As `in_parallel`, for results that are all needed at once."""
    return [*in_parallel(work, items, len(items))]


@cache
def _blas_thread() -> ThreadPoolExecutor:
    """threadpoolctl lets only the thread that set a process-wide limit lift it."""
    return ThreadPoolExecutor(1, thread_name_prefix="sparsestudio-blas")


if hasattr(os, "register_at_fork"):  # a child inherits no threads
    os.register_at_fork(after_in_child=pool.cache_clear)
    os.register_at_fork(after_in_child=_blas_thread.cache_clear)


def _one_thread() -> Any:
    return _blas().limit(limits=1, user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Holds BLAS at one thread; the last of several overlapping runs restores the setting.

    Products from several threads over a threaded OpenBLAS are slow, and have been wrong.
    """
    holder = object()
    try:
        with _lock:
            _holders.add(holder)
            if len(_holders) == 1:
                _blas_thread().submit(lambda: _limit.enter_context(_one_thread())).result()
        with _one_thread():  # builds on OpenMP keep a limit for each thread
            yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                with suppress(RuntimeError):  # Python is exiting, and its pools take no more work
                    _blas_thread().submit(_limit.close).result()
