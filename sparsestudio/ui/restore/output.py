"""What the preview becomes: a step in the history, or an exported file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from ...engine.core.errors import InputError
from ...engine.core.image import Image, to_dtype
from ...engine.core.runs import Run
from ...files.pictures.metadata import Metadata
from ...files.pictures.picture import Picture
from ...files.pictures.writing import losses, writable_name, write_picture
from ...workflows.document import Document
from ...workflows.previewing import Prepared
from ...workflows.recipes import read_recipe
from ...workflows.steps import Applied, Step, apply_each, apply_steps, foreseen
from .. import dialogs, jobs
from ..session import Session
from .preview import Preview


class Output(QObject):
    """Applies the previewed step or a recipe, and exports. It does one of these at a time."""

    busy_changed = Signal(bool)
    position_wanted = Signal(int)  # in the current document's history

    def __init__(self, parent: QWidget, session: Session, preview: Preview) -> None:
        super().__init__(parent)
        self.widget, self.session, self.preview = parent, session, preview
        self.choices = session.choices
        self.doing = ""  # such as "Applying"

    def _set_doing(self, doing: str = "") -> None:
        self.doing = doing
        self.busy_changed.emit(bool(doing))

    def show_progress(self, progress: float) -> None:
        """Reports how far the preview is, under the name of what it is wanted for."""
        self.session.busy.emit(self, self.doing or "Previewing", progress, self.stop)

    def stop(self) -> None:
        """Stops the preview, and whatever waits for it."""
        self.cancel()
        self.preview.stop()

    def cancel(self) -> None:
        """Gives up applying or exporting, if that still waits for the preview."""
        if self.preview.is_finishing:
            self.preview.stop()
            self.session.tell(f"{self.doing} was stopped.")
        self._set_doing()

    def _finish(
        self, doing: str, document: Document, then: Callable[[Picture, Step], object]
    ) -> None:
        """Completes the preview, and passes on the whole picture that it is part of."""

        def finished(prepared: Prepared, result: Image) -> None:
            picture, step = document.history.current, prepared.step
            if prepared.trial:
                values = np.nan_to_num(result.pixels)  # a hole that was left in a depth map
                pixels = Image(to_dtype(values, document.image.pixels.dtype), result.axes)
                self._set_doing()
                then(Picture(picture.name, [pixels], Metadata(icc=document.display.icc)), step)
                return
            run = apply_steps(picture, [step], {prepared.request.image: result})
            self.session.follow(
                doing, run, lambda last: last.picture and then(last.picture, step), self._set_doing
            )

        if not self.preview.is_active and (request := self.choices.request()):
            self.preview.request(request)
        self._set_doing(doing)
        self.show_progress(0.0)
        self.preview.finish(finished)

    def apply(self) -> None:
        """Finishes the preview, and adds it to the document as a step."""
        document = self.session.current
        if document and self.choices.can_apply and not self.doing:
            self._finish(
                "Applying", document, lambda picture, step: self._push(document, [(step, picture)])
            )

    def _push(self, document: Document, results: Sequence[tuple[Step, Picture]]) -> None:
        for step, picture in results:
            document.push(step, picture)
        jobs.call(document.history.spill, lambda _: None, self.session.fail)
        if document is self.session.current:
            self.position_wanted.emit(document.history.position)

    def export(self) -> None:
        """Saves what the preview shows."""
        if not (document := self.session.current) or self.doing:
            return
        applied = document.history.applied
        name = writable_name(Path(document.name))
        name = name.with_stem(f"{name.stem}-restored")
        path = dialogs.choose_target(self.widget, "Export", name.name, dialogs.EXPORTS)
        if not path:
            return
        try:
            # The result's size may rule the format out; its values are best guessed from these.
            losses(
                foreseen(document.history.current, self.choices.chain()[len(applied) :]), path.name
            )
            lost = losses(document.history.current, path.name)
        except InputError as error:
            self.session.fail(str(error))
            return
        if lost and not dialogs.confirm(self.widget, "\n\n".join(lost), "Export anyway"):
            return
        is_experiment = self.choices.task and self.choices.is_experiment

        def save(picture: Picture, *pending: Step) -> None:
            def saved() -> None:
                if not is_experiment:
                    document.mark_exported(applied, pending)

            self.session.save(path, lambda: write_picture(picture, path, overwrite=True), saved)

        if self.choices.can_apply or self.preview.is_active:
            self._finish("Exporting", document, save)
        else:
            save(document.history.current)

    def choose_recipe(self) -> None:
        """Asks for a recipe, and applies it."""
        if paths := dialogs.choose_files(self.widget, "Apply a recipe", dialogs.RECIPES):
            self.apply_recipe(paths[0])

    def apply_recipe(self, path: Path) -> None:
        """Adds a recipe's steps to the document, and tells which of its settings did nothing."""
        if not (document := self.session.current) or self.doing:
            return

        def run(picture: Picture) -> Run[Applied]:
            yield from apply_each(picture, read_recipe(path))

        def applied(last: Applied) -> None:
            remarks = [
                remark for step, result in last.results for remark in step.remarks(result.image)
            ]
            self._push(document, last.results)
            if remarks:
                self.session.tell(" ".join(remarks))

        self.position_wanted.emit(document.history.position)
        self._set_doing("Applying")
        self.session.follow("Applying", run(document.history.current), applied, self._set_doing)
