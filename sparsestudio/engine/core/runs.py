"""A run is a generator of immutable snapshots that accepts new settings between steps.

Pausing is not asking for the next snapshot, and stopping is closing the generator.
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, Protocol


class Snapshot(Protocol):
    """What a run yields: anything that tells how far the run has got."""

    @property
    def progress(self) -> float:
        """From 0 to 1. At 1 the run has nothing left to do until it is sent something new."""


type Run[S: Snapshot] = Generator[S, Any]


def finish[S: Snapshot](run: Run[S], watch: Callable[[S], object] | None = None) -> S:
    """Drives a run to its end, and returns the last snapshot."""
    with closing(run):
        while True:
            snapshot = next(run)
            if watch:
                watch(snapshot)
            if snapshot.progress >= 1:
                return snapshot


def last_of[T, U](steps: Iterable[T], meanwhile: U) -> Generator[U, None, T]:
    """Works through `steps` and returns the last, for use with `yield from`.

    It yields `meanwhile` after each step, so that the run around it can be stopped.
    """
    for step in steps:
        last = step
        yield meanwhile
    return last


def relayed[S: Snapshot, U](
    run: Run[S], shown: Callable[[S], U], steering: Callable[[Any], Any] = lambda message: message
) -> Generator[U, Any]:
    """Passes a run on, with `shown` applied to its snapshots and `steering` to what it is sent."""
    with closing(run):
        message = None
        while True:
            message = yield shown(run.send(None if message is None else steering(message)))
