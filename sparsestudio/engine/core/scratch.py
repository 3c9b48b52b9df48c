"""Large stacks lie on disk, and only the planes in use are in memory.

Such a stack is an ordinary array, mapped from a temporary file that has no name. A picture's own
file is never mapped: another program could rewrite it, or cut it short and so crash this one.
"""

import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np

from .errors import InputError

LARGE = 64 * 2**20  # bytes; a larger stack lies on disk
RESIDENT = 64 * 2**20  # of all such stacks together
PART = 16 * 2**20  # what a reader takes at a time
SPARE = 2**30  # of the disk is left to others
MAX_BYTES = 8 * 2**30  # of an array in memory


class _Resident:
    """The maps that were touched lately. Their pages count as our memory until they are let go."""

    def __init__(self) -> None:
        self.maps, self.size, self.lock = WeakSet[mmap.mmap](), 0, Lock()

    def add(self, map: mmap.mmap, size: int) -> None:
        with self.lock:
            if self.size + size > RESIDENT:
                while self.maps and hasattr(mmap, "MADV_DONTNEED"):  # Windows sees to it itself
                    self.maps.pop().madvise(mmap.MADV_DONTNEED)  # the file keeps the content
                self.size = 0
            self.maps.add(map)
            self.size += size


class _Scratch(mmap.mmap):
    """Tells our maps from a caller's, whose changes may be lost if they are let go."""


_resident = _Resident()


def _map_of(array: Any) -> _Scratch | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, _Scratch) else None


def is_on_disk(array: np.ndarray) -> bool:
    """Whether an array is, or is a view of, one that lies in a scratch file."""
    return _map_of(array) is not None


def in_use(part: np.ndarray) -> np.ndarray:
    """The same part of a stack, with room made for it in memory. Other parts stay valid."""
    if map := _map_of(part):
        _resident.add(map, part.nbytes)
    return part


def in_turn(stack: np.ndarray, outer: int) -> Iterator[np.ndarray]:
    """The parts of a stack along its first `outer` axes, each `in_use`."""
    return (in_use(stack[index]) for index in np.ndindex(stack.shape[:outer]))


def _folder() -> str:
    """On many systems /tmp is itself memory, and /var/tmp is the place for large files."""
    is_usual = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
    return "/var/tmp" if is_usual else tempfile.gettempdir()


def disk_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros in a scratch file; or in memory, if the disk has no room for them."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    with suppress(OSError), tempfile.TemporaryFile(dir=_folder()) as file:
        if shutil.disk_usage(_folder()).free > size + SPARE:
            if hasattr(os, "posix_fallocate"):  # a disk that filled up later would crash us
                os.posix_fallocate(file.fileno(), 0, size)
            file.truncate(size)
            return np.ndarray(shape, dtype, _Scratch(file.fileno(), size))
    if size > MAX_BYTES:
        raise InputError(
            f"This stack needs {(size + SPARE) / 2**30:.0f} GiB of room in {_folder()}; "
            "make room, or set TMPDIR to a folder on another disk."
        )
    return np.zeros(shape, dtype)


def stack_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros for a stack, which lie on disk if they are many."""
    is_large = math.prod(shape) * np.dtype(dtype).itemsize > LARGE
    return (disk_zeros if is_large else np.zeros)(shape, dtype)


def gathered(parts: Iterable[np.ndarray], length: int) -> np.ndarray:
    """As `numpy.concatenate`, for parts that come one by one and have that length together."""
    first = next(parts := iter(parts))
    if len(first) == length:
        return first
    stack, done = stack_zeros((length, *first.shape[1:]), first.dtype), 0
    for part in chain([first], parts):
        in_use(stack[done : done + len(part)])[...] = part
        done += len(part)
    if done < length:
        raise EOFError("planes are missing")
    return stack
