"""Models by name: those that are included, and those in the user's own library."""

import re
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

from ..engine.core.errors import InputError
from ..engine.models.model import SparseModel
from ..engine.tasks.task import TASKS
from .matrices import SUFFIXES, Reading, read_matrix
from .models import read_model
from .places import RESOURCES, user_folder

DEFAULT = "cascade"
PICTURES = ("denoise", "inpaint", "upscale", "deblur")


@dataclass(frozen=True)
class Included:
    title: str
    summary: str
    family: str
    tasks: tuple[str, ...] = tuple(TASKS)


INCLUDED = {
    "cascade": Included(
        "Cascade (best)", "Stages of analysis operators, trained for each task.", "cascade"
    ),
    "goal": Included(
        "GOAL", "The thesis's analysis operator: 128 learned atoms of 8×8.", "analysis"
    ),
    "jid": Included(
        "Coupled operators",
        "The thesis's pair of operators for intensity and depth.",
        "coupled",
        ("depth",),
    ),
    "goal-separable": Included(
        "GOAL, separable",
        "Two small factors: nearly as good as GOAL, and faster.",
        "separable analysis",
    ),
    "sedil": Included("SeDiL", "A learned dictionary of 256 atoms.", "dictionary", PICTURES),
    "sedil-separable": Included(
        "SeDiL, separable",
        "A dictionary of two factors; it takes a stack as a volume.",
        "dictionary",
        PICTURES,
    ),
    "ksvd": Included(
        "K-SVD", "The classic learned dictionary, with 256 atoms.", "dictionary", PICTURES
    ),
    "odct": Included(
        "Overcomplete DCT",
        "A separable dictionary of cosines, not learned.",
        "dictionary",
        PICTURES,
    ),
    "transform": Included(
        "Adaptive transform",
        "Learns a sparsifying transform from the noisy image itself.",
        "transform",
        PICTURES,
    ),
    "faces": Included(
        "Faces", "One separable dictionary for whole faces of 64×64.", "dictionary", ("inpaint",)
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


def load(name: str | PathLike[str] | None = None, reading: Reading | None = None) -> SparseModel:
    """`reading` says how to understand a plain matrix."""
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
    same = (path for own, path in own_models().items() if own.lower() == name.lower())
    return next(same, user_folder() / "models" / f"{name}.npz")
