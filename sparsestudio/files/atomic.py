"""Writing a file so that it is always either the old one or the whole new one."""

import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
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
def replacing(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Yields a temporary file, which takes the place of `path` once it is safely on disk."""
    check_target(path, overwrite)
    target = real_path(path)  # write through a link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".sparsestudio-{secrets.token_hex(6)}.part")
    try:
        with temporary.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        check_target(path, overwrite)
        with suppress(OSError):  # there is no earlier file, or the share refuses to set modes
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"{path} was not saved: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(content: bytes, path: Path, overwrite: bool = True) -> None:
    """Saves `content` as a whole, or leaves the file as it was."""
    with replacing(path, overwrite) as file:
        file.write(content)
