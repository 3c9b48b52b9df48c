"""What the window asks of each workspace."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFrame

from ..lessons.frames import Opening
from ..workflows.projects import Training
from .session import Session


class Workspace(QFrame):
    """One of the window's tabs."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def receive(self, paths: Sequence[Path]) -> None:
        """Takes files that were opened, dropped or pasted while it is on show."""
        if paths[0].suffix.lower() in (".npz", ".mat"):
            self.session.opening_wanted.emit(Opening("explore", str(paths[0])))
        else:
            self.session.open(paths)

    def present(self, opening: Opening) -> None:
        """Sets itself up to go on from a lesson."""
        raise NotImplementedError

    def export(self) -> None:
        """Saves its main result, as the Export button does."""
        raise NotImplementedError

    def unsaved(self) -> list[str]:
        """A few words for each thing that quitting would lose."""
        return []

    def unsaved_training(self) -> Training | None:
        """The training run to keep against a crash, if it has one."""
        return None

    def resume_training(self, run: Training) -> bool:
        """Takes a recovered run; False if the user would rather keep the present one."""
        raise NotImplementedError
