"""What the workspaces share: the open images, the model library, and the ways to reach the user."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QByteArray, QObject, QSettings, Signal
from PySide6.QtWidgets import QSplitter

from ..engine.core.runs import Run, Snapshot
from ..files import samples
from ..files.pictures.picture import Picture
from ..workflows import projects
from ..workflows.choices import Choices
from ..workflows.document import Document
from ..workflows.opening import read_documents, read_sequence, twins_of
from ..workflows.steps import apply_all
from . import dialogs, jobs

RECENT = 10


class Session(QObject):
    """One window's documents and choices, and the signals by which its parts reach each other."""

    documents_changed = Signal()
    current_changed = Signal()
    models_changed = Signal()
    model_chosen = Signal(str)
    workspace_wanted = Signal(str)
    opening_wanted = Signal(object)  # of a lesson's step
    offered = Signal(str, str, object, object)  # a sentence, its action, accepting, discarding
    closing = Signal()
    pointed = Signal(str)  # what lies under the pointer
    told = Signal(str, bool)  # a sentence, and whether it is about a failure
    save_ended = Signal(str, str)  # a file's name, and why it was not saved; "" if it was
    busy = Signal(object, str, float, object)  # who, doing what, progress (1: done), how to stop

    def __init__(self) -> None:
        super().__init__()
        self.documents: list[Document] = []
        self.choices = Choices()
        self.saved_model = ""
        self.settings = dialogs.stored_settings()
        self.settings.allKeys()  # reads the file, which sets the status
        self.had_damaged_settings = self.settings.status() == QSettings.Status.FormatError

    @staticmethod
    def of(widget: QObject) -> Session:
        """The session of the workspace that a widget lies in."""
        while not isinstance(session := getattr(widget, "session", None), Session):
            widget = cast(QObject, widget.parent())
        return session

    @property
    def current(self) -> Document | None:
        """The document on show."""
        return self.choices.document

    def fail(self, message: str) -> None:
        """Shows a sentence about a failure, until the user goes on to something else."""
        self.told.emit(message, True)

    def tell(self, message: str) -> None:
        """Shows a sentence in the status bar for a while."""
        self.told.emit(message, False)

    def in_background(
        self,
        what: str,
        work: Callable[[], Any],
        then: Callable[[Any], object],
        fail: Callable[[str], object] | None = None,
    ) -> None:
        """Does `work` on another thread, named in the status bar, and gives `then` its result."""

        def ended(action: Callable[[Any], object], value: Any) -> None:
            self.rest(work)
            action(value)

        self.busy.emit(work, what, -1.0, None)
        jobs.call(work, partial(ended, then), partial(ended, fail or self.fail))

    def save(
        self,
        path: Path,
        write: Callable[[], object],
        then: Callable[[], object] = lambda: None,
        remarks: Sequence[str] = (),
    ) -> None:
        """Calls `write` in the background, and says when the file is saved, with any remarks."""

        def saved(_: object) -> None:
            then()
            self.save_ended.emit(path.name, "")
            self.tell(" ".join([f"Saved {path.name}.", *remarks]))

        self.in_background("Saving", write, saved, partial(self.fail_to_save, path))

    def fail_to_save(self, path: Path, message: str) -> None:
        """Shows why a file was not saved. That stays in sight while the user goes on with others."""
        message = message if path.name in message else f"{path.name} was not saved. {message}"
        self.save_ended.emit(path.name, message)
        self.fail(message)

    def follow[S: Snapshot](
        self,
        what: str,
        run: Run[S],
        then: Callable[[S], object] = lambda last: None,
        ended: Callable[[], object] = lambda: None,
        watch: Callable[[list[S]], object] = lambda snapshots: None,
        fail: Callable[[str], object] | None = None,
    ) -> Callable[[], None]:
        """Shows a run's progress, and returns what stops it. `ended` is called however it ends."""

        def stop() -> None:
            job.stop()
            self.rest(run)
            ended()

        def advanced(snapshots: list[S]) -> None:
            self.busy.emit(run, what, snapshots[-1].progress, stop)
            watch(snapshots)
            if snapshots[-1].progress >= 1:
                ended()
                then(snapshots[-1])

        def failed(message: str) -> None:
            stop()
            (fail or self.fail)(message)

        self.busy.emit(run, what, 0.0, stop)
        job = jobs.Job(run, advanced, failed, interval=0.06)
        return stop

    def rest(self, who: object) -> None:
        """Takes someone's work off the status bar."""
        self.busy.emit(who, "", 1.0, None)

    def stored_layout(self, key: str) -> QByteArray:
        """A layout from the settings file; empty if it is missing or damaged."""
        stored = self.settings.value(key)
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def remember(self, key: str, splitter: QSplitter) -> None:
        """Puts a splitter as it was left, and stores it again when the window closes."""
        splitter.restoreState(self.stored_layout(key))
        self.closing.connect(lambda: self.settings.setValue(key, splitter.saveState()))

    def recent(self) -> list[Path]:
        """The files that were opened last, newest first."""
        return [Path(str(path)) for path in self.settings.value("recent", [], list)]  # type: ignore[attr-defined]

    def open(self, paths: Sequence[Path], sample: samples.Sample | None = None) -> None:
        """Reads pictures, folders and projects in the background, and adds them as documents."""

        def opened(found: tuple[list[Document], list[str]]) -> None:
            documents, failures = found
            if not sample:
                self._note_recent([document.path for document in documents])
            self.add(documents)
            if failures:
                self.fail(" ".join(failures[:3]))

        for path in (each for each in paths if each.suffix.lower() == projects.SUFFIX):
            self._note_recent([path.absolute()])
            self.follow("Opening", projects.opening_project(path), self.add_reopened)
        if paths := [each for each in paths if each.suffix.lower() != projects.SUFFIX]:
            self.in_background("Opening", partial(read_documents, paths, sample), opened)

    def _note_recent(self, paths: Sequence[Path | None]) -> None:
        known = dict.fromkeys([*paths, *self.recent()])
        self.settings.setValue("recent", [str(path) for path in known][:RECENT])

    def add_reopened(self, found: projects.Reopened, is_asked_for: bool = True) -> None:
        """Adds the documents of a project; or of the last window, which yield to any on show."""
        self.add(found.documents, found.shown if is_asked_for else self.current or found.shown)
        if is_asked_for and found.reports:
            self.fail(found.summary)

    def kept(self) -> list[projects.Kept]:
        """What lasts of the documents, as they are now."""
        return [projects.Kept.of(each, each is self.current) for each in self.documents]

    def save_project(self, path: Path) -> None:
        """Saves all documents with their steps, in the background."""
        kept, states = self.kept(), {each: each.state for each in self.documents}

        def saved() -> None:
            self._note_recent([path.absolute()])
            for document in (each for each in states if each.state == states[each]):
                document.exported = document.history.applied
                document.pending[0].is_unsaved = False

        self.save(path, partial(projects.save_project, kept, path), saved)

    def with_results(self, then: Callable[[list[Picture]], object]) -> None:
        """Gives `then` each document's result, once any steps that are behind are worked out."""
        work = [each.history.reached(each.history.applied) for each in self.documents]
        if any(steps for _, steps in work):
            self.follow(
                "Working out the steps", apply_all(work), lambda last: then([*last.results])
            )
        else:
            then([picture for picture, _ in work])

    def open_frames(self, folder: Path | None) -> None:
        """Reads a folder of numbered frames in the background, and adds it as one document."""
        if folder:
            self.in_background("Opening", lambda: [read_sequence(folder)], self.add)

    def open_sample(self, sample: samples.Sample) -> None:
        """Opens a sample, with the task that it is meant to show."""
        self.open([sample.path], sample)

    def add(self, documents: Sequence[Document], shown: Document | None = None) -> None:
        """Adds documents, and shows one in Restore: the first, unless another is named."""
        if not documents:
            return
        listed = {document: self._listed(document) for document in documents}
        shown = shown or documents[0]
        shown = listed.get(shown, shown)
        self.documents_changed.emit()
        self.show(shown if shown in self.documents else twins_of(shown, self.documents)[0])
        self.workspace_wanted.emit("restore")

    def _listed(self, document: Document) -> Document:
        """Puts a document into the list, or returns the one that stands for it there.

        A file is there twice only if it has two different pieces of work.
        """
        twins = twins_of(document, self.documents)
        is_plain = not (document.has_work or document.sample or document.guide)
        spare = [each for each in twins if not (each.history.steps or each.is_unsaved or is_plain)]
        holders = [each for each in twins if each.holds(document) and not document.sample]
        if spare:
            self.documents[self.documents.index(spare[0])] = document
        elif holders:
            return holders[0]
        else:
            self.documents.append(document)
        return document

    def show(self, document: Document | None) -> None:
        """Makes a document the current one."""
        if document is not self.current:
            self.choices.open(document)
            self.current_changed.emit()

    def close(self, document: Document) -> None:
        """Removes a document, without asking."""
        index = self.documents.index(document)
        self.documents.remove(document)
        self.documents_changed.emit()
        if document is self.current:
            self.show(self.documents[max(index - 1, 0)] if self.documents else None)
