"""Finding the pictures among files and folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from stat import S_IFDIR, S_ISDIR, S_ISREG

from ..engine.core.errors import InputError
from .atomic import identity, real_path
from .pictures.reading import NOT_READ, RAW, READ


def find_pictures(
    inputs: Sequence[Path], skip: Path | None = None, with_unreadable: bool = False
) -> dict[Path, Path]:
    """Each file given, and the pictures in each folder and below, with the name it goes by.

    Hidden files, files that are not pictures by their ending, and the subfolder `skip` are passed
    over. `with_unreadable` adds broken links and closed folders, for a caller that reports them.
    """
    skipped = {identity(skip)} if skip else set()

    def below(folder: Path, avoided: set[object]) -> Iterator[Path]:
        # A link to a folder that holds this one would lead round in a circle.
        avoided = avoided | {identity(each) for each in (folder, *real_path(folder).parents)}
        for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
            is_picture = path.suffix.lower() in READ + RAW + NOT_READ
            mode = 0 if path.suffix else S_IFDIR  # what it is taken for, if it cannot be asked
            try:
                mode = path.stat().st_mode
                if S_ISDIR(mode) and identity(path) not in avoided:
                    yield from below(path, avoided)
                elif S_ISREG(mode) and is_picture:
                    yield path
            except OSError:
                if with_unreadable and (is_picture or S_ISDIR(mode)):
                    yield path

    found: dict[Path, Path] = {}
    for given in inputs:
        if not given.exists():
            raise InputError(f"There is no file or folder called {given}.")
        if given.is_dir():
            found |= {path: path.relative_to(given) for path in below(given, skipped)}
        else:
            found[given] = Path(given.name)
    if not found:
        raise InputError(f"There are no pictures in {', '.join(map(str, inputs))}.")
    return found
