"""Letting a command save its work when the system asks it to end, as it does after Ctrl+C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

REQUESTS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


class Terminated(KeyboardInterrupt):
    """The system asked the program to end, with the signal of this `number`."""

    def __init__(self, number: int) -> None:
        self.number = number


def _terminate(number: int, frame: object) -> NoReturn:
    raise Terminated(number)


@contextmanager
def interruptible() -> Iterator[None]:
    """Turns `kill` and a closed terminal into `Terminated`. What nohup ignores stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()  # only it can take signals
    with ExitStack() as restoring:
        for request in REQUESTS:
            if is_main and signal.getsignal(request) == signal.SIG_DFL:
                restoring.callback(signal.signal, request, signal.signal(request, _terminate))
        yield
