"""Advancing a viewer's tallies in the background."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...workflows.tallies import Tallied, Tally, tallying
from ..jobs import Job
from ..session import Session


class Tallier(QObject):
    """Has a job for as long as there are tallies, and shows its progress in the status bar."""

    answered = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.job: Job[Tallied] | None = None
        self.tallies: Sequence[Tally[Any]] = ()

    def catch_up(self, tallies: Sequence[Tally[Any]]) -> None:
        """Drops all other tallies, and has these take what has arrived since they last answered."""
        is_new, self.tallies = tallies != self.tallies, tallies
        if not tallies:
            self._stop()
        elif is_new or not all(each.is_up_to_date for each in tallies):
            self.job = self.job or Job(tallying(), self._receive, self._fail, resident=True)
            self.job.send(tallies)

    def _stop(self) -> None:
        if self.job:
            self.job.stop()
            self.session.rest(self)
        self.job = None

    def _receive(self, snapshots: list[Tallied]) -> None:
        self.session.busy.emit(self, "Reading the stack", snapshots[-1].progress, None)
        self.answered.emit()

    def _fail(self, message: str) -> None:
        self._stop()
        self.session.fail(message)
