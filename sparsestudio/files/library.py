"""Models by name: those that are included, and those in the user's own library."""

import re
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

from ..engine.errors import InputError
from ..engine.model import Model
from .models import read_model
from .places import RESOURCES, user_folder

DEFAULT = "cascade"


@dataclass(frozen=True)
class Included:
    title: str
    summary: str
    family: str
    tasks: tuple[str, ...] = ("denoise", "inpaint", "upscale", "deblur")


INCLUDED = {
    "cascade": Included(
        "Cascade (best)", "Stages of analysis operators, trained for each task.", "cascade"
    ),
    "goal": Included(
        "GOAL", "The thesis's analysis operator: 128 learned atoms of 8×8.", "analysis"
    ),
    "tv": Included(
        "Total variation", "Two finite differences: the classic, not learned.", "analysis"
    ),
}


def own_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted((user_folder() / "models").glob("*.npz"))}


def names() -> list[str]:
    return [*INCLUDED, *(name for name in own_models() if name.lower() not in INCLUDED)]


def locate(name: str | PathLike[str]) -> Path:
    """An included model, then one in the library, then a file."""
    if isinstance(name, str):
        if name.lower() in INCLUDED:
            return RESOURCES / "models" / f"{name.lower()}.npz"
        for own, path in own_models().items():
            if own.lower() == name.lower():
                return path
    if not Path(name).is_file():
        raise InputError(
            f"There is no model or file called {name}; there are {', '.join(names())}."
        )
    return Path(name)


def load(name: str | PathLike[str] | None = None) -> Model:
    path = locate(DEFAULT if name is None else name).resolve()
    status = path.stat()
    return _cached(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(8)
def _cached(path: Path, version: tuple[int, ...]) -> Model:
    return read_model(path)


def path_for(name: str) -> Path:
    """Where a model of this name is, or would be, in the library."""
    if name.lower() in INCLUDED:
        raise InputError(f"{name} is an included model; choose another name.")
    if not re.fullmatch(r"\w([\w .,()+=-]{0,78}[\w)])?", name):
        raise InputError("A model's name is up to 80 letters, digits, spaces and . , ( ) + = - _")
    same = (path for own, path in own_models().items() if own.lower() == name.lower())
    return next(same, user_folder() / "models" / f"{name}.npz")
