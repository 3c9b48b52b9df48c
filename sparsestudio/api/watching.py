"""Watching, steering and stopping a run from Python."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from ..engine.core.errors import InputError
from ..engine.core.runs import Run, Snapshot
from ..engine.core.settings import Settings
from ..progress import progress_bar
from .models import Model


class Stopped(Exception):
    """Raised by a restoring function whose run was stopped, since half a picture is no result."""


class Progress:
    """The state of a run, as the `watch` callback of `train` and the restoring functions gets it.

    Attributes
    ----------
    share : float
        How much of the work is done, from 0 to 1.
    iteration : int
        In training, the number of steps so far.
    curves : dict
        In training, the cost and its terms, by name.
    model : Model or None
        In training, the model as it is now.

    Examples
    --------
    >>> def watch(run):
    ...     if run.iteration == 5:
    ...         run.change(kappa=1e3)
    ...     if run.iteration == 10:
    ...         run.stop()
    >>> model = ss.train("goal", [camera], patches=1000, watch=watch)
    >>> model.record["iterations"], model.record["settings"]["kappa"]
    (10, 1000.0)
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.share, self.iteration, self.is_stopped = 0.0, 0, False
        self.curves: dict[str, float] = {}
        self.model: Model | None = None
        self.settings = settings

    def stop(self) -> None:
        """Ends the run. `train` then returns the model so far; restoring raises `Stopped`."""
        self.is_stopped = True

    def change(self, **settings: Any) -> None:
        """Gives a training run new settings, as dragging a slider does. The model bends, and does
        not start again, so sizes and the seed cannot change.
        """
        if self.settings is None:
            raise InputError("Only a training run that is no replay can be steered.")
        changed = self.settings.create(self.settings.values() | settings)
        if fixed := [name for name in settings if not changed.specs()[name].live]:
            raise InputError(f"{fixed[0]} cannot change during a run.")
        self.settings = changed


Watcher = Callable[[Progress], object] | None


def follow[S: Snapshot](
    run: Run[S], state: Progress, title: str, has_bar: bool, watch: Callable[[S], object]
) -> S:
    """Drives a run until it ends or is stopped through `state`, and returns its last snapshot."""
    with closing(run), progress_bar(title, has_bar) as show:
        change = None
        while True:
            show(snapshot := run.send(change))
            state.share, before = min(snapshot.progress, 1.0), state.settings
            watch(snapshot)
            change = None if state.settings == before else state.settings
            if state.is_stopped or (state.share == 1 and not change):
                return snapshot
