"""What the preview becomes: a step in the history, or an exported file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from ...engine.core.errors import InputError
from ...engine.core.image import Image, to_dtype
from ...engine.core.runs import Run
from ...engine.tasks.denoise import is_coarse
from ...files.pictures.format import Format
from ...files.pictures.metadata import Metadata
from ...files.pictures.picture import Picture
from ...files.pictures.sequences import Frames, frame_losses, frame_names, write_frames
from ...files.pictures.writing import format_for, losses, writable_name, write_picture
from ...workflows.document import Document
from ...workflows.previewing import Prepared
from ...workflows.recipes import read_recipe
from ...workflows.steps import Applied, Step, apply_each, apply_steps, foreseen
from .. import dialogs, jobs
from ..session import Session
from .preview import Preview
from .quality import QualityDialog


def _has_new_type(result: Picture, earlier: Picture) -> bool:
    types = {page.pixels.dtype for page in earlier.pages}
    return any(page.pixels.dtype not in types for page in result.pages)


def _is_unheld(document: Document, result: Picture, name: str) -> bool:
    """Whether the steps have made a type which the format of that name cannot hold."""
    held, dtype = format_for(name).dtypes, result.image.pixels.dtype
    return bool(
        held and dtype.name not in held and _has_new_type(result, document.history.states[0])
    )


def _suggested_name(document: Document, result: Picture) -> str:
    """In the file's own format, or as TIFF if that cannot hold the result."""
    name = writable_name(Path(document.name))
    needs_tiff = result.metadata.block(Frames) or _is_unheld(document, result, name.name)
    return f"{name.stem}-restored{'.tif' if needs_tiff else name.suffix}"


@dataclass(frozen=True)
class Destination:
    """The file or folder that an export goes to, what it would lose of a picture, and the saving."""

    path: Path
    format: Format
    losses: Callable[[Picture], list[str]]
    write: Callable[[Picture, int | None], None]  # at a quality, if the format is lossy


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

    def _finish(self, doing: str, document: Document, then: Callable[..., object]) -> None:
        """Completes the preview, and passes on its whole picture, the step, and any `remarks`."""

        def finished(prepared: Prepared, result: Image) -> None:
            picture, step = document.history.current, prepared.step
            if prepared.trial:
                values = np.nan_to_num(result.pixels)  # a hole that was left in a depth map
                dtype = document.image.pixels.dtype
                is_counts = is_coarse(document.image.planes[document.plane], dtype)
                pixels = Image(values if is_counts else to_dtype(values, dtype), result.axes)
                self._set_doing()
                then(Picture(picture.name, [pixels], Metadata(icc=document.display.icc)), step)
                return
            run = apply_steps(picture, [step], {prepared.request.image: result})
            self.session.follow(
                doing,
                run,
                lambda last: then(last.picture, step, remarks=last.remarks),
                self._set_doing,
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
                "Applying",
                document,
                lambda picture, step, remarks: self._push(document, [(step, picture)], remarks),
            )

    def _push(
        self, document: Document, results: Sequence[tuple[Step, Picture]], remarks: Sequence[str]
    ) -> None:
        for step, picture in results:
            document.push(step, picture)
        jobs.call(document.history.spill, lambda _: None, self.session.fail)
        if document is self.session.current:
            self.position_wanted.emit(document.history.position)
        if remarks:
            self.session.tell(" ".join(dict.fromkeys(remarks)))

    def export(self) -> None:
        """Saves what the preview shows."""
        self._export(self._choose_file)

    def export_frames(self) -> None:
        """Saves what the preview shows of a sequence or a stack, as a file for each frame."""
        self._export(self._choose_frames)

    def _choose_file(self, document: Document, coming: Picture) -> Destination | None:
        name = _suggested_name(document, coming)
        if not (path := dialogs.choose_target(self.widget, "Export", name, dialogs.EXPORTS)):
            return None
        arranged = partial(document.for_export, name=path.name)
        return Destination(
            path,
            format_for(path.name),
            lambda picture: losses(arranged(picture), path.name),
            lambda picture, quality: write_picture(arranged(picture), path, True, quality),
        )

    def _choose_frames(self, document: Document, coming: Picture) -> Destination | None:
        if _is_unheld(document, coming, (names := frame_names(coming))[0]):
            names = frame_names(coming, ".tif")
        if not (folder := dialogs.choose_folder(self.widget, "Export frames into")):
            return None
        paths = [folder / name for name in names]
        count = sum(map(Path.exists, paths))
        question = f"{folder.name} already holds {count} of these {len(paths)} frames."
        if count and not dialogs.confirm(self.widget, question, "Replace"):
            return None
        return Destination(
            folder,
            format_for(names[0]),
            partial(frame_losses, names=names),
            lambda picture, quality: write_frames(picture, paths, count > 0, quality),
        )

    def _export(self, choose: Callable[[Document, Picture], Destination | None]) -> None:
        if not (document := self.session.current) or self.doing:
            return
        applied, current = document.history.applied, document.history.current
        try:
            coming = foreseen(current, self.choices.chain()[len(applied) :])
            if not (destination := choose(document, coming)):
                return
            # The result's size may rule the format out. Its values are best guessed from the
            # present ones; but if its type is another, only the result can say what is lost.
            destination.losses(coming)
            if not (_has_new_type(coming, current) or self._accepts(destination.losses(current))):
                return
        except InputError as error:
            self.session.fail(str(error))
            return
        format, quality = destination.format, None
        if format.lossy and not (quality := QualityDialog(self.widget, format).ask()):
            return
        is_experiment = self.choices.task and self.choices.is_experiment

        def save(picture: Picture, *pending: Step, remarks: Sequence[str] = ()) -> None:
            def saved() -> None:
                if not is_experiment:
                    document.mark_exported(applied, pending)

            if not _has_new_type(picture, current) or self._accepts(destination.losses(picture)):
                self.session.save(
                    destination.path, partial(destination.write, picture, quality), saved, remarks
                )

        if self.choices.can_apply or self.preview.is_active:
            self._finish("Exporting", document, save)
        else:
            save(current)

    def _accepts(self, lost: Sequence[str]) -> bool:
        return not lost or dialogs.confirm(self.widget, "\n\n".join(lost), "Export anyway")

    def choose_recipe(self) -> None:
        """Asks for a recipe, and applies it."""
        if paths := dialogs.choose_files(self.widget, "Apply a recipe", dialogs.RECIPES):
            self.apply_recipe(paths[0])

    def apply_recipe(self, path: Path) -> None:
        """Adds a recipe's steps to the document, and tells what they found or did in vain."""
        if not (document := self.session.current) or self.doing:
            return

        def run(picture: Picture, axes: str | None) -> Run[Applied]:
            steps = [replace(step, axes=axes or step.axes) for step in read_recipe(path)]
            yield from apply_each(picture, steps)

        def applied(last: Applied) -> None:
            in_vain = [
                remark
                for step, result in last.results
                for remark in step.remarks(result.image.with_axes(step.axes))
            ]
            self._push(document, last.results, [*in_vain, *last.remarks])

        self.position_wanted.emit(document.history.position)
        self._set_doing("Applying")
        self.session.follow(
            "Applying", run(document.history.current, document.axes), applied, self._set_doing
        )
