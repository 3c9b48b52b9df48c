"""Recipes: a chain of steps as a small TOML file."""

import base64
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.models.model import SparseModel
from ..files import library
from ..files.atomic import write_bytes
from ..files.attachments import attached, read_attachment
from ..files.pictures.picture import Picture
from ..files.pictures.reading import decode
from ..files.pictures.writing import encode
from ..files.tables import MAX_BYTES, read_toml
from .auto import Auto, kind_called
from .steps import Step, roles_of

VERSION = 2  # has where and restore. A recipe with neither is written as 1, which 0.2.0 reads too.
EMBEDDED = {
    ".png": "data:image/png;base64,",
    ".npy": "data:application/x-npy;base64,",
    ".tif": "data:image/tiff;base64,",
}


def _embedded(name: str, array: np.ndarray) -> Any:
    if array.dtype == float and array.ndim == 2:  # a kernel stays legible
        return array.tolist()
    return EMBEDDED[suffix_for(name, array)] + base64.b64encode(encoded(name, array)).decode()


def entry_of(step: Step, stand_in: Callable[[str, np.ndarray], Any] = _embedded) -> dict[str, Any]:
    """A step as plain values. `stand_in` gives the value for a mask, kernel or guide."""
    arrays = {name: stand_in(name, array) for name, array in step.arrays.items()}
    return {"task": step.task.name, "model": step.model_name, **step.changes(), **arrays}


def recipe_text(steps: Sequence[Step]) -> str:
    """Steps as TOML."""
    entries = [*map(entry_of, steps)]
    is_new = any("where" in entry or entry["task"] == Auto.name for entry in entries)
    lines = [
        "# A SparseStudio recipe: sparsestudio run THIS_FILE IN... -o OUT",
        f"version = {VERSION if is_new else 1}",
    ]
    for entry in entries:
        lines += ["", "[[step]]"]
        # JSON's numbers, strings and lists are TOML's too.
        lines += [
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entry.items()
        ]
    return "\n".join(lines) + "\n"


def write_recipe(steps: Sequence[Step], path: Path, overwrite: bool = False) -> None:
    """Saves steps as one file, with their masks, kernels and guides inside it."""
    if len(content := recipe_text(steps).encode()) > MAX_BYTES:
        raise InputError(
            f"With its mask or guide, the recipe is over the limit of {MAX_BYTES >> 20} MiB."
        )
    write_bytes(content, path, overwrite)


def read_recipe(path: Path) -> list[Step]:
    """The steps in a recipe file, with their models and attachments loaded."""
    return read_toml(path, "recipe", VERSION, lambda entry: step_of(entry, path.parent, [path]))[1]


def step_of(
    entry: dict[str, Any],
    folder: Path,
    files: Sequence[Path] = (),
    model: SparseModel | None = None,
) -> Step:
    """The step that an entry describes. The files that it names lie in `folder`.

    `files` are those that the entry came from, and `model` stands for the one that it names.
    """
    kind, name = kind_called(entry.pop("task", None)), str(entry.pop("model", library.DEFAULT))
    for key, role in roles_of(kind).items():
        if not isinstance(source := entry.get(key), str):
            continue
        if source.startswith(tuple(EMBEDDED.values())):
            try:
                data = base64.b64decode(source.partition(",")[2])
            except ValueError:
                raise InputError(f"the {role} is truncated.") from None
            entry[key] = attached(role, decode(io.BytesIO(data), f"the {role}"))
        else:
            entry[key] = read_attachment(role, folder / source)
            files = [*files, folder / source]
    if model:
        return Step.of(kind, entry, (name, model), files)
    is_file = not library.named(name) and (folder / name).is_file()
    return Step.of(kind, entry, folder / name if is_file else name, files)


def suffix_for(name: str, array: np.ndarray) -> str:
    """The ending of the file that holds a step's array. Only TIFF can say that a kernel is a volume."""
    if name == "psf" and array.ndim == 3:
        return ".tif"
    return ".png" if array.dtype in (bool, np.uint8) else ".npy"


def encoded(name: str, array: np.ndarray) -> bytes:
    """A step's mask, kernel or guide as a file's content."""
    pixels, suffix = (
        array * np.uint8(255) if array.dtype == bool else array,
        suffix_for(name, array),
    )
    image = Image(pixels, "ZYX" if suffix == ".tif" else None)
    encode(file := io.BytesIO(), Picture("", [image]), "array" + suffix)
    return file.getvalue()
