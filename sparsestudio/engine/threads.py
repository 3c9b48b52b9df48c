"""The one pool that all kernels run on, and the hold on BLAS that goes with it."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_lock = threading.Lock()
_holders = 0
_limit = ExitStack()
_blas = cache(ThreadpoolController)


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, thread_name_prefix="sparsestudio-kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # a child inherits no threads


@contextmanager
def serial_blas() -> Iterator[None]:
    """Holds BLAS at one thread; the last of several overlapping runs restores the setting.

    Products from several threads over a threaded OpenBLAS are slow, and have been wrong.
    """
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
