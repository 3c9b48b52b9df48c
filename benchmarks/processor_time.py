"""Where processor time goes: to the calling thread, and to whatever holds the interpreter's lock.

A timer interrupts the thread that is running, and a compiled handler asks whether that thread has
the lock. Other programs on the machine do not change the answer. It needs Linux.
"""

import ctypes
import signal
import time
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

COUNTS = np.zeros(2, np.int64)  # of samples without the lock, and with it
ADDRESS = COUNTS.ctypes.data
has_lock = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))


@intrinsic
def pointer(typing, address):
    kind = numba.types.CPointer(numba.int64)

    def emit(context, builder, signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return kind(address), emit


@numba.cfunc("void(int32)")
def sample(number):
    pointer(ADDRESS)[has_lock()] += 1


class Spent(NamedTuple):
    """Processor seconds."""

    all: float
    own: float
    locked: float


def spent(work):
    ctypes.CDLL(None).signal(signal.SIGPROF, ctypes.c_void_p(sample.address))
    COUNTS[:] = 0
    started = np.array([time.process_time(), time.thread_time()])
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    work()
    signal.setitimer(signal.ITIMER_PROF, 0)
    whole, own = [time.process_time(), time.thread_time()] - started
    return Spent(whole, own, whole * COUNTS[1] / max(COUNTS.sum(), 1))
