"""Writing a file so that it is always either the old one or the whole new one."""

import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from ..engine.core.errors import InputError


def real_path(path: Path) -> Path:
    """Where a path's links lead. Unlike `Path.resolve`, it takes links that form a loop."""
    return Path(os.path.realpath(path))


def folded(path: Path) -> str:
    """A path's spelling on systems that ignore letter case and how accents are encoded."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def identity(path: Path) -> object:
    """A key that two paths share if saving to one would change what is read from the other.

    Hard links differ, since saving puts a new file under one name and leaves the others alone.
    """
    with suppress(OSError):
        status = path.stat()
        if status.st_ino and status.st_nlink == 1:  # some shares do not number their files
            return status.st_dev, status.st_ino
    return folded(real_path(path))


def check_apart(path: Path, others: Iterable[Path]) -> None:
    """Refuses to save over a file that the same command reads or writes, under whatever name."""
    own = identity(path)
    for other in others:
        if identity(other) == own:
            raise InputError(
                f"Saving {path} would replace {other}, which is needed too; choose another name."
            )


def check_target(path: Path, overwrite: bool) -> None:
    """Refuses a path that cannot be saved to, so that no work is done in vain."""
    target = real_path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"{path} is a device, a pipe or a loop of links, not a file.")
    if target.exists() and not overwrite:
        raise InputError(f"{path} exists already; choose another name, or allow overwriting.")
    folder = next(parent for parent in target.parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"{path} cannot be written: {folder.name} is not a folder.")
    if not all(os.access(each, os.W_OK) for each in (folder, target) if each.exists()):
        raise InputError(f"{path} cannot be written: it or its folder is read-only.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} was not saved: {error.strerror or error}.") from error


class Drafts:
    """Temporary files that take their targets' places only when all are safely on disk.

    Any thread may write them. Closing removes those that were not committed.
    """

    def __init__(self, overwrite: bool) -> None:
        self.overwrite = overwrite
        self.files: dict[Path, Path] = {}  # the temporary one for each target
        self._places: dict[Path, Path] = {}
        self._lock, self._is_closed = Lock(), False

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """Yields the temporary file for a target."""
        check_target(path, self.overwrite)
        place = self._places[path] = real_path(path)  # write through a link, not over it
        try:
            with _explained(path):
                with self._lock:
                    if self._is_closed:
                        raise InputError(f"{path} was not saved: saving was stopped.")
                    place.parent.mkdir(parents=True, exist_ok=True)
                    self.files[path] = place.with_name(f".sparsestudio-{secrets.token_hex(6)}.part")
                    file = self.files[path].open("x+b")
                with file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
        finally:
            if self._is_closed:  # Windows could not remove it while it was open
                self.close()

    def commit(self) -> None:
        """Puts each file in its place."""
        for path in self.files:
            check_target(path, self.overwrite)
        for path, temporary in self.files.items():
            with suppress(OSError):  # there is no earlier file, or the share refuses to set modes
                shutil.copymode(self._places[path], temporary)
            with _explained(path):
                temporary.replace(self._places[path])

    def close(self) -> None:
        """Removes what is left, and lets no more be written."""
        with self._lock:
            self._is_closed = True
        for temporary in self.files.values():
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def replacing(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Yields a temporary file, which takes the place of `path` once it is safely on disk."""
    with closing(Drafts(overwrite)) as drafts:
        with drafts.writing(path) as file:
            yield file
        drafts.commit()


def write_bytes(content: bytes, path: Path, overwrite: bool = True) -> None:
    """Saves `content` as a whole, or leaves the file as it was."""
    with replacing(path, overwrite) as file:
        file.write(content)
