"""Keeping a window's work on disk, and bringing it back at the next start."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from threading import Lock

from PySide6.QtCore import QLockFile, QObject, QTimer

from ..engine.core.errors import InputError, explain
from ..files.places import user_folder
from ..workflows import projects
from ..workflows.projects import Entry, Keeper, Reopened, Training
from . import jobs
from .session import Session

MILLISECONDS = 5000
LOCK = "lock"


def _lock(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / LOCK))
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock


def _time_kept(folder: Path) -> float:
    with suppress(OSError):  # another window may just have removed it
        return (folder / projects.INDEX).stat().st_mtime
    return 0


def _remove(folder: Path, lock: QLockFile) -> None:
    with suppress(OSError):  # first, so that no window takes what is about to go
        (folder / projects.INDEX).unlink()
    lock.unlock()
    shutil.rmtree(folder, ignore_errors=True)


class Recovery(QObject):
    """Keeps this window's work in a folder, and takes up the folders that other windows left.

    A window locks its own folder and each that it takes. One that is still locked by a window that
    has gone is only offered, since the work in it may be what ended that window.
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
        self.lock, self._writing = _lock(self.keeper.folder), Lock()
        self.claimed: dict[Path, QLockFile] = {}
        self.taken: dict[Path, Entry] = {}  # with what is to stay in each, once this has a copy
        self.kept: tuple[object, Training | None] = ([], None)
        self.is_writing = False
        self.timer = QTimer(self, interval=MILLISECONDS)
        self.timer.timeout.connect(self.keep)
        self.timer.start()
        session.save_ended.connect(self._keep_anew)

    def _keep_anew(self) -> None:
        """An original that was saved over needs a copy."""
        self.kept = None, None
        self.keep()

    def keep(self) -> None:
        """Writes the work in the background, if it has changed."""
        session = self.session
        marks = [(each.state, each is session.current) for each in session.documents]
        state = marks, self.training()
        if self.is_writing or (state == self.kept and not self.taken):
            return
        self.is_writing, self.kept, copied = True, state, [*self.taken]

        def written(_: None) -> None:
            self.is_writing = False
            self.timer.setInterval(MILLISECONDS)
            self._let_go(copied)

        jobs.call(partial(self._write, session.kept(), state[1]), written, self._fail)

    def _write(self, documents: list[projects.Kept], training: Training | None) -> None:
        with self._writing:
            self.keeper.folder.mkdir(parents=True, exist_ok=True)
            self.lock.tryLock(0)
            self.keeper.keep(documents, training)

    def _fail(self, message: str) -> None:
        self.is_writing, self.kept = False, (None, None)
        self.timer.setInterval(12 * MILLISECONDS)  # or the message would never go away
        self.session.fail(f"Your work cannot be kept for the next start: {message}")

    def _let_go(self, folders: list[Path]) -> None:
        """Takes out of these folders what this window now has a copy of."""
        for folder in folders:
            if (rest := self.taken.pop(folder, None)) is None:
                continue
            if rest["chains"] or "training" in rest:
                with suppress(InputError):
                    projects.write_index(rest, folder)
            else:
                self._discard(folder)

    def keep_for_next_start(self) -> str:
        """Writes the open pictures now. Returns why that failed, if it did."""
        try:
            if self.session.documents:
                self._write(self.session.kept(), self.training())
        except (InputError, OSError) as error:
            return explain(error)
        return ""

    def close(self) -> None:
        """Leaves the open pictures for the next start. Call it once all jobs have ended."""
        self.timer.stop()
        self.training = lambda: None  # the user has agreed to drop it
        if not self.keep_for_next_start():
            self._let_go([*self.taken])
        if not self.session.documents:
            _remove(self.keeper.folder, self.lock)
        for lock in (self.lock, *self.claimed.values()):
            lock.unlock()
        self.claimed.clear()

    def take_up(self) -> None:
        """Brings back or offers all the work that no running window has, the newest first."""
        indexes = self.keeper.folder.parent.glob(f"*/{projects.INDEX}")
        for folder in sorted((path.parent for path in indexes), key=_time_kept, reverse=True):
            has_crashed = (folder / LOCK).exists()
            if not (lock := _lock(folder)).tryLock(0):
                continue
            self.claimed[folder] = lock
            try:
                index, names = projects.read_index(folder)
            except InputError, OSError:
                continue  # a newer version may understand it
            if not names:
                self._discard(folder)
            elif has_crashed:
                listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
                text = f"SparseStudio did not close properly. Unfinished: {listed}."
                self._offer(text, "Recover", folder, index)
            else:
                self._reopen(folder, index)

    def _offer(self, text: str, action: str, folder: Path, index: Entry) -> None:
        """What is not answered waits on disk for the next start."""
        answers = partial(self._reopen, folder, index), partial(self._discard, folder)
        self.session.offered.emit(text, action, *answers)

    def _discard(self, folder: Path) -> None:
        self.taken.pop(folder, None)
        _remove(folder, self.claimed.pop(folder))

    def _reopen(self, folder: Path, index: Entry) -> None:
        def reopened(found: Reopened) -> None:
            self.session.add_reopened(found, is_asked_for=False)
            self.taken[folder] = rest = index | {"chains": found.left}
            if found.training and self.resume(found.training):
                del rest["training"]
            self.keep()
            if found.left:
                text = f"{found.summary} The steps are kept until you discard them."
                self._offer(text, "Try again", folder, rest)
            elif found.reports:
                self.session.fail(found.summary)

        self.session.follow("Opening your last work", projects.reopening(folder, index), reopened)
