"""A run is a generator of immutable snapshots that accepts new settings between steps.

Pausing is not asking for the next snapshot, and stopping is closing the generator.
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, Protocol, TypeVar


class Snapshot(Protocol):
    @property
    def progress(self) -> float:
        """From 0 to 1. At 1 the run has nothing left to do until it is sent something new."""


T = TypeVar("T")
U = TypeVar("U")
S = TypeVar("S", bound=Snapshot)
Run = Generator[S, Any, None]


def finish(run: Run[S], watch: Callable[[S], object] | None = None) -> S:
    """Drives a run to its end, and returns the last snapshot."""
    with closing(run):
        while True:
            snapshot = next(run)
            if watch:
                watch(snapshot)
            if snapshot.progress >= 1:
                return snapshot


def last_of(steps: Iterable[T], meanwhile: U) -> Generator[U, None, T]:
    """For `yield from`: works through `steps` and returns the last, yielding so as to be stoppable."""
    for step in steps:
        last = step
        yield meanwhile
    return last


def relayed(
    run: Run[S], shown: Callable[[S], U], steering: Callable[[Any], Any] = lambda message: message
) -> Generator[U, Any, None]:
    """The same run, with its snapshots and the messages to it translated."""
    with closing(run):
        message = None
        while True:
            message = yield shown(run.send(None if message is None else steering(message)))
