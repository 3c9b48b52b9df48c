"""Writing a file so that it is always either the old one or the whole new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..engine.errors import InputError


def check_target(path: Path, overwrite: bool) -> None:
    """Refuses now what would otherwise fail after the work is done."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already; choose another name, or allow overwriting.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not all(
        os.access(each, os.W_OK) for each in (folder, path) if each.exists()
    ):
        raise InputError(f"{path} cannot be written: it or its folder is read-only.")


@contextmanager
def replacing(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Yields a temporary file, which takes the place of `path` once it is safely on disk."""
    check_target(path, overwrite)
    target = path.resolve()  # write through a link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".sparsestudio-{secrets.token_hex(6)}.part")
    try:
        with temporary.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        check_target(path, overwrite)
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"{path} was not saved: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(content: bytes, path: Path, overwrite: bool = True) -> None:
    with replacing(path, overwrite) as file:
        file.write(content)
