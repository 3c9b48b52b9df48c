"""What the window asks of each workspace."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFrame

from ..lessons.frames import Opening
from ..workflows.unfinished import Training
from .session import Session


class Workspace(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def receive(self, paths: Sequence[Path]) -> None:
        """Files that were dropped or pasted while it is on show."""
        self.session.open(paths)

    def present(self, opening: Opening) -> None:
        raise NotImplementedError

    def export(self) -> None:
        raise NotImplementedError

    def unsaved(self) -> list[str]:
        """What quitting would lose."""
        return []

    def unsaved_training(self) -> Training | None:
        return None

    def resume_training(self, run: Training) -> bool:
        """Takes a recovered run; False if the user would rather keep the present one."""
        raise NotImplementedError
