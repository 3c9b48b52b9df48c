"""Keeping unfinished work on disk, so that the next start can offer it after a crash or a kill."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from PySide6.QtCore import QLockFile, QObject, QTimer

from ..files.places import user_folder
from ..workflows import unfinished
from ..workflows.document import Document
from ..workflows.unfinished import Chain, Keeper, Replayed, Training
from . import jobs
from .session import Session

MILLISECONDS = 5000


def _lock(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock


def _chain(document: Document) -> Chain:
    mask = document.mask.pixels.copy() if document.mask.is_unsaved else None
    return Chain(document.origin, document.history, document.history.applied, mask)


def _time_kept(folder: Path) -> float:
    with suppress(OSError):  # another window may just have removed it
        return (folder / unfinished.INDEX).stat().st_mtime
    return 0


def _remove(folder: Path, lock: QLockFile) -> None:
    with suppress(OSError):  # first, so that no window offers what is about to go
        (folder / unfinished.INDEX).unlink()
    lock.unlock()
    shutil.rmtree(folder, ignore_errors=True)


class Recovery(QObject):
    """Keeps this window's unsaved work on disk, and offers what other windows left behind.

    A window locks its own folder, and each that it offers, so no other window touches them.
    """

    def __init__(
        self,
        session: Session,
        training: Callable[[], Training | None],
        resume: Callable[[Training], bool],
    ) -> None:
        """`training` gives the run to keep; `resume` takes one back, unless the user declines."""
        super().__init__(session)
        self.session, self.training, self.resume = session, training, resume
        self.keeper = Keeper(user_folder() / "unfinished" / token_hex(6))
        self.lock = _lock(self.keeper.folder)
        self.claimed: dict[Path, QLockFile] = {}
        self.recovered: list[Path] = []  # each stays until this window has a copy of its own
        self.kept: tuple[list[Any], Training | None] = ([], None)
        self.is_writing = False
        self.timer = QTimer(self, interval=MILLISECONDS)
        self.timer.timeout.connect(self.keep)
        self.timer.start()

    def keep(self) -> None:
        """Writes the unsaved work in the background, if it has changed."""
        documents = [each for each in self.session.documents if each.is_unsaved]
        marks = [(id(each), each.history.applied, each.mask.revision) for each in documents]
        state = marks, training = marks, self.training()
        if self.is_writing or (state == self.kept and not self.recovered):
            return
        self.is_writing, chains, copied = True, [*map(_chain, documents)], [*self.recovered]

        def write() -> None:
            self.keeper.folder.mkdir(parents=True, exist_ok=True)
            self.lock.tryLock(0)
            self.keeper.keep(chains, training)

        def written(_: None) -> None:
            self.kept, self.is_writing = state, False
            self.timer.setInterval(MILLISECONDS)
            self.recovered = self.recovered[len(copied) :]
            for folder in copied:
                self._discard(folder)

        jobs.call(write, written, self._fail)

    def _fail(self, message: str) -> None:
        self.is_writing = False
        self.timer.setInterval(12 * MILLISECONDS)  # or the message would never go away
        self.session.fail(f"Unfinished work cannot be kept against a crash: {message}")

    def close(self) -> None:
        """Removes this window's copy. Call it once the user has agreed and the jobs have ended."""
        self.timer.stop()
        _remove(self.keeper.folder, self.lock)
        while self.recovered:
            self._discard(self.recovered.pop())
        while self.claimed:  # what was offered, and is not answered, waits for the next start
            self.claimed.popitem()[1].unlock()

    def _discard(self, folder: Path) -> None:
        _remove(folder, self.claimed.pop(folder))

    def offer(self) -> None:
        """Offers the newest work that no running window has. An answer brings up the next."""
        indexes = self.keeper.folder.parent.glob(f"*/{unfinished.INDEX}")
        for folder in sorted((path.parent for path in indexes), key=_time_kept, reverse=True):
            if not (lock := _lock(folder)).tryLock(0):
                continue
            self.claimed[folder] = lock
            if not (found := unfinished.read_index(folder)):
                continue  # a newer version may understand it
            index, names = found
            if names:
                text = f"SparseStudio did not close properly. Unfinished: {', '.join(names)}."
                answers = partial(self._recover, folder, index), partial(self._decline, folder)
                self.session.offered.emit(text, "Recover", *answers)
                return
            self._discard(folder)

    def _decline(self, folder: Path) -> None:
        self._discard(folder)
        self.offer()

    def _recover(self, folder: Path, index: dict[str, Any]) -> None:
        def recovered(last: Replayed) -> None:
            self.session.add([*map(Document.recovered, last.chains)])
            is_taken = last.training is None or self.resume(last.training)
            if last.failures:
                self.session.fail(" ".join(last.failures))
            elif is_taken:  # otherwise the folder stays, and is offered at the next start
                self.recovered.append(folder)
                self.keep()

        self.session.follow("Recovering", unfinished.replay(folder, index), recovered, self.offer)
