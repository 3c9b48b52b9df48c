"""What the workspaces share: the open images, the model library, and the ways to reach the user."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QByteArray, QObject, QSettings, Signal
from PySide6.QtWidgets import QSplitter

from ..engine.errors import InputError, explain
from ..engine.image import Image, value_range
from ..engine.runs import Run, S
from ..files import samples
from ..files.history import History
from ..files.pairs import DEPTH
from ..files.picture import Picture, natural_range, sample_values
from ..files.places import user_folder
from ..files.steps import Step
from . import jobs
from .mask import MaskEditor
from .widgets.layers import Display

SETTINGS_VERSION = 1
RECENT = 10


@dataclass(eq=False)
class Document:
    """An open image, and what has been done to it."""

    history: History
    display: Display
    path: Path | None = None
    sample: samples.Sample | None = None
    guide: Picture | None = None
    page: int = 0
    plane: int = 0
    mask: MaskEditor = field(default_factory=MaskEditor)
    exported: Sequence[Step] = ()

    @classmethod
    def of(cls, picture: Picture, path: Path | None = None) -> "Document":
        return cls(
            History(picture), Display(*natural_range(picture.image), icc=picture.metadata.icc), path
        )

    def set_guide(self, guide: Picture) -> None:
        """This makes it a depth map, which is shown in colours over the range of its distances."""
        self.guide, values = guide, sample_values(self.image)
        if not self.display.is_depth and self.image.planes[0].channels == 1:
            self.display = Display(*value_range(values[values != 0]), "viridis", is_depth=True)

    @property
    def name(self) -> str:
        return self.history.current.name

    @property
    def image(self) -> Image:
        return self.history.current.pages[self.page]

    @property
    def is_unsaved(self) -> bool:
        applied = self.history.applied
        return applied != list(self.exported[: len(applied)]) or self.mask.is_unsaved


class Session(QObject):
    documents_changed = Signal()
    current_changed = Signal()
    models_changed = Signal()
    model_chosen = Signal(str)
    workspace_wanted = Signal(str)
    opening_wanted = Signal(object)  # of a lesson's step, in its full workspace
    offered = Signal(
        str, str, object, object
    )  # a sentence, its action, and how to accept or discard
    closing = Signal()
    pointed = Signal(str)  # what lies under the pointer
    told = Signal(str, bool)  # a sentence, and whether it is about a failure
    busy = Signal(object, str, float, object)  # who, doing what, progress (1: done), how to stop

    def __init__(self) -> None:
        super().__init__()
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.saved_model = ""
        self.settings = QSettings(str(user_folder() / "settings.ini"), QSettings.Format.IniFormat)
        self.settings.allKeys()  # reads the file, which sets the status
        self.had_damaged_settings = self.settings.status() == QSettings.Status.FormatError
        if not self.settings.contains("version"):
            self.settings.setValue("version", SETTINGS_VERSION)

    def fail(self, message: str) -> None:
        self.told.emit(message, True)

    def tell(self, message: str) -> None:
        self.told.emit(message, False)

    def in_background(
        self, what: str, work: Callable[[], Any], then: Callable[[Any], object]
    ) -> None:
        def ended(action: Callable[[Any], object], value: Any) -> None:
            self.busy.emit(work, what, 1.0, None)
            action(value)

        self.busy.emit(work, what, -1.0, None)
        jobs.call(work, partial(ended, then), partial(ended, self.fail))

    def save(
        self, path: Path, write: Callable[[], object], then: Callable[[], object] = lambda: None
    ) -> None:
        def saved(_: object) -> None:
            self.tell(f"Saved {path.name}.")
            then()

        self.in_background("Saving", write, saved)

    def follow(
        self, what: str, run: Run[S], then: Callable[[S], object], ended: Callable[[], object]
    ) -> None:
        """Shows a run's progress, with a button that stops it. `ended` is called however it ends."""

        def stop() -> None:
            job.stop()
            self.busy.emit(run, what, 1.0, None)
            ended()

        def advanced(snapshots: list[S]) -> None:
            self.busy.emit(run, what, snapshots[-1].progress, stop)
            if snapshots[-1].progress >= 1:
                ended()
                then(snapshots[-1])

        def failed(message: str) -> None:
            stop()
            self.fail(message)

        self.busy.emit(run, what, 0.0, stop)
        job = jobs.Job(run, advanced, failed, interval=0.05)

    def stored_layout(self, key: str) -> QByteArray:
        stored = self.settings.value(key)
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def remember(self, key: str, splitter: QSplitter) -> None:
        splitter.restoreState(self.stored_layout(key))
        self.closing.connect(lambda: self.settings.setValue(key, splitter.saveState()))

    def recent(self) -> list[Path]:
        return [Path(str(path)) for path in self.settings.value("recent", [], list)]  # type: ignore[attr-defined]

    def open(self, paths: Sequence[Path], sample: samples.Sample | None = None) -> None:
        def opened(found: tuple[list[Document], list[str]]) -> None:
            documents, failures = found
            if not sample:
                known = [*(document.path for document in documents), *self.recent()]
                self.settings.setValue(
                    "recent", [str(path) for path in dict.fromkeys(known)][:RECENT]
                )
            self.add(documents)
            if failures:
                self.fail(" ".join(failures[:3]))

        if paths:
            self.in_background("Opening", partial(_read, paths, sample), opened)

    def open_sample(self, sample: samples.Sample) -> None:
        self.open([sample.path], sample)

    def add(self, documents: Sequence[Document]) -> None:
        if documents:
            self.documents += documents
            self.documents_changed.emit()
            self.show(documents[0])
            self.workspace_wanted.emit("restore")

    def show(self, document: Document | None) -> None:
        if document is not self.current:
            self.current = document
            self.current_changed.emit()

    def close(self, document: Document) -> None:
        index = self.documents.index(document)
        self.documents.remove(document)
        self.documents_changed.emit()
        if document is self.current:
            self.show(self.documents[max(index - 1, 0)] if self.documents else None)


MAX_OPENED = 40


def _read(paths: Sequence[Path], sample: samples.Sample | None) -> tuple[list[Document], list[str]]:
    from ..files.reading import find_pictures, read_mask, read_picture

    found, documents, failures = find_pictures(paths), [], []
    if len(found) > MAX_OPENED:
        raise InputError(f"That is {len(found)} pictures; open one, and use Batch for the rest.")
    for path in found:
        try:
            documents.append(document := Document.of(read_picture(path), path.absolute()))
        except (InputError, OSError) as error:
            failures.append(explain(error))
            continue
        document.sample = sample
        if sample and sample.mask:
            document.mask.replace(np.array(read_mask(samples.FOLDER / sample.mask)))
        if sample and sample.guide:
            document.set_guide(read_picture(samples.FOLDER / sample.guide))
    if len(documents) == 2 and sum(bool(DEPTH.search(each.name)) for each in documents) == 1:
        documents.sort(key=lambda each: not DEPTH.search(each.name))
        documents[0].set_guide(documents[1].history.current)
    return documents, failures
