"""Work that several threads wait for."""

from collections.abc import Callable, Iterator
from threading import Lock

from .threads import serial_blas


class SharedSteps[T]:
    """Steps that are taken once, by whichever threads follow them. Any of them may stop."""

    def __init__(self, first: T) -> None:
        self.last, self.has_ended = first, False
        self._steps: Iterator[T] | None = None
        self._lock = Lock()

    def follow(self, start: Callable[[], Iterator[T]]) -> Iterator[T]:
        """The newest result after each step, up to the last. `start` gives the steps."""
        while not self.has_ended:
            with self._lock, serial_blas():
                if not self.has_ended:
                    self._step(start)
            yield self.last

    def _step(self, start: Callable[[], Iterator[T]]) -> None:
        # Steps that an error or Ctrl+C breaks off are not kept, and so begin anew.
        steps, self._steps = self._steps or start(), None
        try:
            self.last, self._steps = next(steps), steps
        except StopIteration:
            self.has_ended = True
