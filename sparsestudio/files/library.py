"""Models by name: those that are included, and those in the user's own library."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import inf
from os import PathLike
from pathlib import Path

from ..engine.core.errors import InputError
from ..engine.models.model import SparseModel
from .matrices import SUFFIXES, Reading, read_matrix
from .models import read_model, read_record
from .places import RESOURCES, user_folder

DEFAULT = "cascade"
INCLUDED = {path.stem: path for path in (RESOURCES / "models").glob("*.npz")}


@dataclass(frozen=True)
class Entry:
    """What a list of models shows about one. Included models keep it in their record's `listing`."""

    family: type[SparseModel] | None  # None: its file cannot be read, which choosing it will say
    title: str
    summary: str = ""
    rank: float = inf
    kinds: Sequence[str] = ()  # of problems that it is meant for, if not all that its family solves

    def suits(self, kind: str) -> bool:
        """Whether to offer it for that kind of problem."""
        return kind in self.kinds if self.kinds else not self.family or self.family.solves(kind)


@cache
def included() -> dict[str, Entry]:
    """The models that come with SparseStudio, in the order of their ranks."""
    records = {name: read_record(path) for name, path in INCLUDED.items()}
    found = {name: Entry(family, **record["listing"]) for name, (family, record) in records.items()}
    return dict(sorted(found.items(), key=lambda item: item[1].rank))


def entries() -> dict[str, Entry]:
    """All models by name: those that are included, and then the user's own."""
    found = dict(included())
    for name, path in own_models().items():
        try:
            found[name] = Entry(read_record(path)[0], name)
        except InputError, OSError:
            found[name] = Entry(None, name)
    return found


def own_models() -> dict[str, Path]:
    """The files in the user's library, apart from those that an included model hides."""
    paths = sorted((user_folder() / "models").glob("*.npz"))
    return {path.stem: path for path in paths if path.stem.lower() not in INCLUDED}


def names() -> list[str]:
    """The names of the included models, and of the user's own."""
    return [*included(), *own_models()]


def named(name: str | PathLike[str]) -> Path | None:
    """The file of the included or the user's own model of that name, in any letter case."""
    if not isinstance(name, str):
        return None
    if name.lower() in INCLUDED:
        return INCLUDED[name.lower()]
    return next((path for own, path in own_models().items() if own.lower() == name.lower()), None)


def locate(name: str | PathLike[str]) -> Path:
    """The file of a model: an included one of that name, else one in the library, else a path."""
    if path := named(name):
        return path
    if not Path(name).is_file():
        raise InputError(
            f"There is no model or file called {name}; there are {', '.join(names())}."
        )
    return Path(name)


def load(name: str | PathLike[str] | None = None, reading: Reading | None = None) -> SparseModel:
    """The model of that name or path, or the default. `reading` is for a plain matrix."""
    path = locate(DEFAULT if name is None else name).resolve()
    status = path.stat()
    return _cached(path, (status.st_ino, status.st_mtime_ns, status.st_size), reading)


@lru_cache(32)
def _cached(path: Path, version: tuple[int, ...], reading: Reading | None) -> SparseModel:
    return read_matrix(path, reading) if path.suffix.lower() in SUFFIXES else read_model(path)


def path_for(name: str) -> Path:
    """Where a model of this name is, or would be, in the library."""
    if name.lower() in INCLUDED:
        raise InputError(f"{name} is an included model; choose another name.")
    if not re.fullmatch(r"\w([\w .,()+=-]{0,78}[\w)])?", name):
        raise InputError("A model's name is up to 80 letters, digits, spaces and . , ( ) + = - _")
    return named(name) or user_folder() / "models" / f"{name}.npz"
