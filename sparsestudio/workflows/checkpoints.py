"""The copy of a training run that lets it go on after a stop, a failure or a kill."""

import time
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError
from ..engine.models.model import Learned
from ..files.atomic import check_target, identity
from ..files.models import save_model

INTERVAL = 60  # seconds


class Checkpoint:
    """The file MODEL.checkpoint, which holds a training run's model so far.

    That of an earlier run is replaced only with `overwrite`, or if this run starts from it.
    """

    def __init__(self, output: Path, start: str | None, overwrite: bool) -> None:
        self.path = output.with_name(output.name + ".checkpoint")
        self.is_own = overwrite or bool(start and identity(Path(start)) == identity(self.path))
        if self.path.exists() and not self.is_own:
            raise InputError(
                f"{self.path} holds an unfinished run; "
                "continue from it with --start, or drop it with --overwrite."
            )
        check_target(self.path, self.is_own)
        self.latest: Learned | None = None
        self.saved_at = time.monotonic()

    def follow(self, snapshot: Learned) -> None:
        """Takes note of the run's newest model, and saves it every `INTERVAL` seconds."""
        self.latest = snapshot
        if time.monotonic() - self.saved_at > INTERVAL:
            self.save()

    def save(self) -> bool:
        """Saves the newest model, and returns whether it did.

        It does not if nothing has been learned yet, or if the model could not be read back.
        """
        if not (self.latest and self.latest.iteration):
            return False
        if not all(np.isfinite(array).all() for array in self.latest.model.arrays.values()):
            return False
        save_model(self.latest.model, self.path, self.is_own)
        self.is_own, self.saved_at = True, time.monotonic()
        return True

    def remove(self) -> None:
        """Deletes the file, unless it is another run's."""
        if self.is_own:
            self.path.unlink(missing_ok=True)
