"""Using the steps elsewhere: as a recipe, a project, a command, Python or a batch."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from ...engine.core.errors import InputError
from ...files.pictures.writing import writable_name
from ...workflows.auto import Auto
from ...workflows.document import Document
from ...workflows.projects import SUFFIX
from ...workflows.recipes import write_recipe
from ...workflows.snippets import as_command, as_python
from ...workflows.steps import Step, deciding_anew
from .. import dialogs
from ..session import Session
from .batch import BatchDialog


class Reuse:
    """Hands on the document's steps, with the one in the preview."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        self.parent, self.session = parent, session
        self.batch: BatchDialog | None = None

    def _with_chain(self, use: Callable[[Sequence[Step], Document], object]) -> None:
        try:
            if not (steps := self.session.choices.reusable()) or not self.session.current:
                raise InputError("There are no steps yet: choose a task first.")
            use(steps, self.session.current)
        except InputError as error:
            self.session.fail(str(error))

    def save_recipe(self) -> None:
        """Asks for a path, and saves the steps there as a recipe."""

        def save(steps: Sequence[Step], document: Document) -> None:
            name = f"{Path(document.name).stem}.toml"
            if path := dialogs.choose_target(self.parent, "Save the recipe", name, dialogs.RECIPES):
                self.session.save(path, lambda: write_recipe(steps, path, True))

        self._with_chain(save)

    def save_project(self) -> None:
        """Asks for a path, and saves all open pictures there with their steps."""
        paths = [each.path for each in self.session.documents if each.path]
        folder = paths[0].parent if paths else Path()  # so that it can be moved with its pictures
        name = str(folder / f"{folder.name or 'Pictures'}{SUFFIX}")
        if path := dialogs.choose_target(self.parent, "Save the project", name, dialogs.PROJECTS):
            self.session.save_project(path)

    def copy_command(self) -> None:
        """Copies the steps as a line for the shell."""
        self._copy(as_command, "a command")

    def copy_python(self) -> None:
        """Copies the steps as a Python program."""
        self._copy(as_python, "Python")

    def _copy(self, write: Callable[[Sequence[Step], str, str], str], form: str) -> None:
        def copy(steps: Sequence[Step], document: Document) -> None:
            source = document.path or Path(document.name)
            suffix = ".tif" if source.is_dir() else source.suffix
            target = writable_name(Path(f"{source.stem}-restored{suffix}"))
            QApplication.clipboard().setText(write(steps, str(source), str(target)))
            self.session.tell(f"Copied the steps as {form}.")

        self._with_chain(copy)

    def open_batch(self) -> None:
        """Shows the batch dialog, with the steps to tick; or with Auto, if there are none."""
        self.batch = self.batch or BatchDialog(self.parent, self.session)
        try:
            off = [*self.session.current.history.chain.off] if self.session.current else []
            steps = deciding_anew(self.session.choices.reusable(), off)
            self.batch.offer(steps or [Step.of(Auto, {})], is_recipe=False)
        except InputError as error:
            self.session.fail(str(error))
