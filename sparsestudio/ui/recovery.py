"""Keeping unfinished work on disk, so that the next start can offer it after a crash or a kill."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from PySide6.QtCore import QLockFile, QObject, QTimer

from ..files import unfinished
from ..files.places import user_folder
from ..files.unfinished import Chain, Keeper, Replayed, Training
from ..lessons.frames import Opening
from . import jobs
from .document import Document
from .session import Session

MILLISECONDS = 5000


def _lock(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock


def _chain(document: Document) -> Chain:
    mask = document.mask.pixels.copy() if document.mask.is_unsaved else None
    return Chain(document.origin, document.history, document.history.applied, mask)


class Recovery(QObject):
    def __init__(self, session: Session, training: Callable[[], Training | None]) -> None:
        super().__init__(session)
        self.session, self.training = session, training
        self._move_to(user_folder() / "unfinished" / token_hex(6))
        self.kept: tuple[list[Any], Training | None] = ([], None)
        self.is_writing = False
        self.timer = QTimer(self, interval=MILLISECONDS)
        self.timer.timeout.connect(self.keep)
        self.timer.start()

    def _move_to(self, folder: Path) -> None:
        self.keeper, self.lock = Keeper(folder), _lock(folder)

    def keep(self) -> None:
        documents = [each for each in self.session.documents if each.is_unsaved]
        marks = [(id(each), each.history.applied, each.mask.revision) for each in documents]
        state = marks, training = marks, self.training()
        if self.is_writing or state == self.kept:
            return
        self.kept, self.is_writing, chains = state, True, [*map(_chain, documents)]

        def write() -> None:
            self.keeper.folder.mkdir(parents=True, exist_ok=True)
            self.lock.tryLock(0)
            self.keeper.keep(chains, training)

        jobs.call(write, lambda _: self._written(), self._written)

    def _written(self, failure: str = "") -> None:
        self.is_writing = False
        if failure:
            self.timer.setInterval(12 * MILLISECONDS)  # or the message would never go away
            self.session.fail(f"Unfinished work cannot be kept against a crash: {failure}")

    def close(self) -> None:
        """After the jobs have ended: the user has been asked, so nothing is left to offer."""
        self.timer.stop()
        self._discard_own()

    def _discard_own(self) -> None:
        self.lock.unlock()
        shutil.rmtree(self.keeper.folder, ignore_errors=True)

    def offer(self) -> None:
        """The newest work that no running window owns."""
        indexes = self.keeper.folder.parent.glob(f"*/{unfinished.INDEX}")
        for path in sorted(indexes, key=lambda path: -path.stat().st_mtime):
            if not (lock := _lock(folder := path.parent)).tryLock(0):
                continue
            lock.unlock()
            index, names = unfinished.read_index(folder)
            discard = partial(shutil.rmtree, folder, ignore_errors=True)
            if names:
                text = f"SparseStudio did not close properly. Unfinished: {', '.join(names)}."
                recover = partial(self._recover, folder, index)
                self.session.offered.emit(text, "Recover", recover, discard)
                return
            discard()

    def _recover(self, folder: Path, index: dict[str, Any]) -> None:
        def recovered(last: Replayed) -> None:
            self.session.add([*map(Document.recovered, last.chains)])
            if run := index.get("training"):
                start, sources = str(folder / unfinished.MODEL), [*map(Path, run["sources"])]
                opening = Opening("train", run["method"], start=start, sources=sources)
                self.session.opening_wanted.emit(opening)
            if last.failures:  # the folder stays, and is offered again
                self.session.fail(" ".join(last.failures))
                return
            # This window carries on in that folder, so the work is never without a copy.
            self._discard_own()
            self._move_to(folder)
            self.lock.tryLock(0)

        self.session.follow("Recovering", unfinished.replay(folder, index), recovered)
