"""What leaves the preview: a step in the history, an exported file, a recipe or a batch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QApplication

from ...engine.core.errors import InputError
from ...engine.core.image import Image, to_dtype
from ...engine.core.runs import Run
from ...files.pictures.metadata import Metadata
from ...files.pictures.picture import Picture
from ...files.pictures.writing import losses, writable_name, write_picture
from ...workflows.recipes import read_recipe, write_recipe
from ...workflows.snippets import as_command, as_python
from ...workflows.steps import Applied, Step, apply_each, apply_steps, foreseen
from .. import dialogs, jobs
from ..document import Document
from .batch import BatchDialog
from .preview import Prepared

if TYPE_CHECKING:
    from .workspace import RestoreWorkspace


class Output:
    def __init__(self, workspace: "RestoreWorkspace") -> None:
        self.workspace, self.session, self.preview = workspace, workspace.session, workspace.preview
        self.doing = ""
        self.batch: BatchDialog | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.doing)

    @property
    def is_batching(self) -> bool:
        return bool(self.batch and self.batch.stop)

    def _set_doing(self, doing: str) -> None:
        self.doing = doing
        for part in (self.workspace.panel, self.workspace.sidebar, self.workspace.stage.planes):
            part.setEnabled(not doing)

    def show_progress(self, progress: float) -> None:
        self.session.busy.emit(self, self.doing or "Previewing", progress, self.stop)

    def stop(self) -> None:
        self.cancel()
        self.preview.stop()

    def cancel(self) -> None:
        if self.preview.is_finishing:
            self.preview.stop()
            self.session.tell(f"{self.doing} was stopped.")
        self._set_doing("")

    def _finish(
        self, doing: str, document: Document, then: Callable[[Picture, Step], object]
    ) -> None:
        """Completes the preview, and passes on the whole picture that it is part of."""

        def finished(prepared: Prepared, result: Image) -> None:
            picture, step = document.history.current, prepared.step
            if prepared.trial:
                values = np.nan_to_num(result.pixels)  # a hole that was left in a depth map
                pixels = Image(to_dtype(values, document.image.pixels.dtype), result.axes)
                self._set_doing("")
                then(Picture(picture.name, [pixels], Metadata(icc=document.display.icc)), step)
                return
            run = apply_steps(picture, [step], {prepared.request.image: result})
            self.session.follow(
                doing,
                run,
                lambda last: last.picture and then(last.picture, step),
                lambda: self._set_doing(""),
            )

        if not self.preview.is_active:
            self.workspace.refresh()
        self._set_doing(doing)
        self.show_progress(0.0)
        self.preview.finish(finished)

    def apply(self) -> None:
        document = self.session.current
        if document and self.workspace.panel.apply.isEnabled():
            self._finish(
                "Applying", document, lambda picture, step: self._push(document, [(step, picture)])
            )

    def _push(self, document: Document, results: Sequence[tuple[Step, Picture]]) -> None:
        for step, picture in results:
            document.history.push(step, picture)
            if step.task.name == "inpaint":
                document.mask.reset(document.image.shape)
        jobs.call(document.history.spill, lambda _: None, self.session.fail)
        if document is self.session.current:
            self.workspace.go_to(document.history.position)

    @property
    def _has_pending_step(self) -> bool:
        panel = self.workspace.panel
        return panel.apply.isEnabled() or (self.preview.is_active and not self.is_busy)

    def export(self) -> None:
        """Saves what the preview shows."""
        if not (document := self.session.current) or self.is_busy:
            return
        applied = document.history.applied
        name = writable_name(Path(document.name))
        name = name.with_stem(f"{name.stem}-restored")
        path = dialogs.choose_target(self.workspace, "Export", name.name, dialogs.EXPORTS)
        if not path:
            return
        try:
            # The result's size may rule the format out; its values are best guessed from these.
            losses(foreseen(document.history.current, self.chain()[len(applied) :]), path.name)
            lost = losses(document.history.current, path.name)
        except InputError as error:
            self.session.fail(str(error))
            return
        if lost and not dialogs.confirm(self.workspace, "\n\n".join(lost), "Export anyway"):
            return
        is_experiment = bool(self.workspace.panel.task) and self.workspace.panel.experiment.is_open

        def save(picture: Picture, *pending: Step) -> None:
            def saved() -> None:
                if not is_experiment:
                    document.exported = [*applied, *pending]
                    document.mask.is_unsaved &= not any(
                        step.task.name == "inpaint" for step in pending
                    )

            self.session.save(path, lambda: write_picture(picture, path, overwrite=True), saved)

        if self._has_pending_step:
            self._finish("Exporting", document, save)
        else:
            save(document.history.current)

    def chain(self) -> list[Step]:
        """The steps that were applied, and the one in the preview."""
        if not (document := self.session.current):
            return []
        panel = self.workspace.panel
        request = panel.request(document) if panel.apply.isEnabled() else None
        pending = [Step.of(request.kind, request.values, request.model)] if request else []
        return [*document.history.applied, *pending]

    def _with_chain(self, use: Callable[[list[Step], Document], object]) -> None:
        try:
            if not (steps := self.chain()) or not self.session.current:
                raise InputError("There are no steps yet: choose a task first.")
            use(steps, self.session.current)
        except InputError as error:
            self.session.fail(str(error))

    def save_recipe(self) -> None:
        def save(steps: list[Step], document: Document) -> None:
            name = f"{Path(document.name).stem}.toml"
            if path := dialogs.choose_target(
                self.workspace, "Save the recipe", name, dialogs.RECIPES
            ):
                self.session.save(path, lambda: write_recipe(steps, path, True))

        self._with_chain(save)

    def copy_command(self) -> None:
        self._copy(as_command, "a command")

    def copy_python(self) -> None:
        self._copy(as_python, "Python")

    def _copy(self, write: Callable[[Sequence[Step], str, str], str], form: str) -> None:
        def copy(steps: list[Step], document: Document) -> None:
            source = document.path or Path(document.name)
            target = writable_name(Path(f"{source.stem}-restored{source.suffix}"))
            QApplication.clipboard().setText(write(steps, str(source), str(target)))
            self.session.tell(f"Copied the steps as {form}.")

        self._with_chain(copy)

    def choose_recipe(self) -> None:
        if paths := dialogs.choose_files(self.workspace, "Apply a recipe", dialogs.RECIPES):
            self.apply_recipe(paths[0])

    def apply_recipe(self, path: Path) -> None:
        if not (document := self.session.current) or self.is_busy:
            return

        def run(picture: Picture) -> Run[Applied]:
            yield from apply_each(picture, read_recipe(path))

        self.workspace.go_to(document.history.position)
        self._set_doing("Applying")
        self.session.follow(
            "Applying",
            run(document.history.current),
            lambda last: self._push(document, last.results),
            lambda: self._set_doing(""),
        )

    def open_batch(self) -> None:
        self.batch = self.batch or BatchDialog(self.workspace, self.session)
        try:
            self.batch.offer(self.chain(), is_recipe=False)
        except InputError as error:
            self.session.fail(str(error))
