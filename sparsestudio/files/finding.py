"""Finding the pictures among files and folders."""

from collections.abc import Sequence
from pathlib import Path

from ..engine.errors import InputError
from .pictures.reading import NOT_READ, RAW, READ


def find_pictures(inputs: Sequence[Path], skip: Path | None = None) -> dict[Path, Path]:
    """Each file given, and the pictures in each folder and below, with the name it goes by.

    Hidden files, and files that are not pictures by their ending, are passed over.
    """
    found = {}
    for given in inputs:
        if not given.exists():
            raise InputError(f"There is no file or folder called {given}.")
        if not given.is_dir():
            found[given] = Path(given.name)
            continue
        for path in sorted(given.rglob("*")):
            relative = path.relative_to(given)
            is_hidden = any(part.startswith(".") for part in relative.parts)
            is_output = (
                skip
                and skip.resolve() != given.resolve()
                and skip.resolve() in path.resolve().parents
            )
            if (
                path.suffix.lower() in READ + RAW + NOT_READ
                and path.is_file()
                and not (is_hidden or is_output)
            ):
                found[path] = relative
    if not found:
        raise InputError(f"There are no pictures in {', '.join(map(str, inputs))}.")
    return found
