"""Exporting what the steps make, and adding the steps of a recipe."""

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
from ...files.pictures.sequences import frame_losses, frame_names, write_frames
from ...files.pictures.writing import format_for, losses, write_picture
from ...workflows.document import Document
from ...workflows.exporting import (
    Export,
    Exported,
    exporting,
    has_new_type,
    is_unheld,
    plan_exports,
    suggested_name,
)
from ...workflows.history import Steps
from ...workflows.previewing import Prepared, Request, View, previewing
from ...workflows.recipes import read_recipe
from ...workflows.steps import Applied, Step, apply_each, foreseen
from .. import dialogs
from ..session import Session
from .preview import Preview
from .quality import QualityDialog

MOST_LOSSES = 8


@dataclass(frozen=True)
class Destination:
    """The file or folder that an export goes to, what it would lose of a picture, and the saving."""

    path: Path
    format: Format
    losses: Callable[[Picture], list[str]]
    write: Callable[[Picture, int | None], None]  # at a quality, if the format is lossy


def _tried(document: Document, request: Request) -> Run[Applied]:
    """An experiment's result, in the picture's own type."""
    run = previewing(request, View(request.plane, []))
    prepared = next(each for each in run if isinstance(each, Prepared))
    result, dtype = prepared.restoration.result(), request.image.pixels.dtype
    values = np.nan_to_num(result.pixels)  # a hole that was left in a depth map
    is_counts = is_coarse(request.image.planes[request.plane], dtype)
    pixels = Image(values if is_counts else to_dtype(values, dtype), result.axes)
    yield Applied(1.0, Picture(document.name, [pixels], Metadata(icc=document.display.icc)))


class Output(QObject):
    """Exports, and applies recipes. An export goes on by itself, whatever is done meanwhile."""

    changed = Signal()  # a document's steps or results, or what is being exported

    def __init__(self, parent: QWidget, session: Session, preview: Preview) -> None:
        super().__init__(parent)
        self.widget, self.session, self.preview = parent, session, preview
        self.choices = session.choices
        self.exporting: list[Steps] = []  # those that each export under way works out

    def is_working_out(self, step: Step) -> bool:
        """Whether an export is solving that step, so that a preview need not."""
        return any(step in steps for steps in self.exporting)

    def export(self) -> None:
        """Saves the result of all steps that are on, and of the one in the preview."""
        self._export(self._choose_file)

    def export_frames(self) -> None:
        """Saves what the preview shows of a sequence or a stack, as a file for each frame."""
        self._export(self._choose_frames)

    def export_all(self) -> None:
        """Saves every open picture into one folder. Those without steps get Auto's."""
        if not (folder := dialogs.choose_folder(self.widget, "Export all pictures into")):
            return
        try:
            chains = {each: self.choices.chain_of(each) for each in self.session.documents}
        except InputError as error:
            self.session.fail(str(error))
            return

        def plan() -> tuple[list[Export], list[str]]:
            exports = plan_exports(chains, folder)
            return exports, [
                f"{each.document.name}: {loss}"
                for each in exports
                for loss in losses(
                    each.document.for_export(each.start, each.path.name), each.path.name
                )
            ]

        self.session.in_background("Exporting", plan, lambda planned: self._export_each(*planned))

    def _export_each(self, exports: Sequence[Export], lost: list[str]) -> None:
        if not self._accepts(lost[:MOST_LOSSES] + ["And more."] * bool(lost[MOST_LOSSES:])):
            return
        qualities, saved = dict[str, int](), list[Export]()
        for format in (format_for(each.path.name) for each in exports):
            if format.lossy and format.name not in qualities:
                if not (quality := QualityDialog(self.widget, format).ask()):
                    return
                qualities[format.name] = quality

        def note(snapshots: list[Exported]) -> None:
            for snapshot in snapshots:
                if (export := snapshot.export) and snapshot.failure:
                    self.session.fail_to_save(export.path, snapshot.failure)
                elif export:
                    export.document.mark_exported(export.steps)
                    self.session.save_ended.emit(export.path.name, "")
                    saved.append(export)

        def ended() -> None:
            self.exporting.remove(())
            self.session.tell(f"Saved {len(saved)} of {len(exports)} pictures.")

        self.exporting.append(())
        self.session.follow("Exporting", exporting(exports, qualities), ended=ended, watch=note)

    def _choose_file(self, document: Document, coming: Picture) -> Destination | None:
        name = suggested_name(document, coming)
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
        if is_unheld(document, coming, (names := frame_names(coming))[0]):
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
        if not (document := self.session.current):
            return
        try:
            current, left = document.history.reached(steps := self.choices.chain())
            coming = foreseen(current, left)
            trial = self.choices.request() if self.choices.is_experiment else None
            if not (destination := choose(document, coming)):
                return
            # The result's size may rule the format out. Its values are best guessed from the
            # present ones; but if its type is another, only the result can say what is lost.
            destination.losses(coming)
            if not (has_new_type(coming, current) or self._accepts(destination.losses(current))):
                return
        except InputError as error:
            self.session.fail(str(error))
            return
        format, quality = destination.format, None
        if format.lossy and not (quality := QualityDialog(self.widget, format).ask()):
            return

        def save(last: Applied, then: Callable[[], object] = lambda: None) -> None:
            picture = last.picture
            assert picture
            if not has_new_type(picture, current) or self._accepts(destination.losses(picture)):
                write = partial(destination.write, picture, quality)
                self.session.save(destination.path, write, then, [*dict.fromkeys(last.remarks)])

        fail = partial(self.session.fail_to_save, destination.path)
        if trial and trial.damage:
            self.session.follow("Exporting", _tried(document, trial), save, fail=fail)
        else:
            self._work_out(
                document, steps, partial(save, then=lambda: document.mark_exported(steps)), fail
            )

    def _work_out(
        self,
        document: Document,
        steps: Steps,
        then: Callable[[Applied], object],
        fail: Callable[[str], object],
    ) -> None:
        """Finishes what neither the history nor the preview has of these steps."""
        picture, left = document.history.reached(steps)

        def learn(snapshots: list[Applied]) -> None:
            if results := snapshots[-1].results:
                document.history.learn(steps, results)

        def ended() -> None:
            self.exporting.remove(left)
            self.changed.emit()

        self.exporting.append(left)
        run = apply_each(picture, left, self.preview.hand_over())
        self.session.follow("Exporting", run, then, ended, learn, fail)
        self.changed.emit()

    def _accepts(self, lost: Sequence[str]) -> bool:
        return not lost or dialogs.confirm(self.widget, "\n\n".join(lost), "Export anyway")

    def choose_recipe(self) -> None:
        """Asks for a recipe, and applies it."""
        if paths := dialogs.choose_files(self.widget, "Apply a recipe", dialogs.RECIPES):
            self.apply_recipe(paths[0])

    def apply_recipe(self, path: Path) -> None:
        """Adds a recipe's steps to the document, and tells what they found or did in vain."""
        if not (document := self.session.current):
            return
        axes, (picture, left) = document.axes, document.history.reached(document.history.applied)

        def read() -> list[Step]:
            steps = [replace(step, axes=axes or step.axes) for step in read_recipe(path)]
            foreseen(picture, [*left, *steps])  # refuses a mask or a guide of another picture
            return steps

        def add(steps: list[Step]) -> None:
            if document is self.session.current:
                self.choices.select("")
            document.history.add(steps)
            self.changed.emit()
            page = picture.image
            if in_vain := [r for step in steps for r in step.remarks(page.with_axes(step.axes))]:
                self.session.tell(" ".join(dict.fromkeys(in_vain)))

        self.session.in_background("Opening", read, add)
