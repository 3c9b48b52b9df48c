"""Recipes: a chain of steps as a small TOML file."""

import base64
import io
import json
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.tasks.register import task_called
from ..engine.tasks.task import Task
from ..files import library
from ..files.atomic import write_bytes
from ..files.attachments import attached, read_attachment
from ..files.pictures.picture import Picture
from ..files.pictures.reading import decode
from ..files.pictures.writing import encode
from ..files.tables import MAX_BYTES, read_toml
from .steps import Step

VERSION = 1
EMBEDDED = {".png": "data:image/png;base64,", ".npy": "data:application/x-npy;base64,"}


def _embedded(task: Task) -> Any:
    array = np.asarray(task.array)
    if array.dtype == float and array.ndim == 2:  # a kernel stays legible
        return array.tolist()
    content, suffix = encoded_attachment(task)
    return EMBEDDED[suffix] + base64.b64encode(content).decode()


def recipe_text(steps: Sequence[Step], array_entry: Callable[[Task], Any] = _embedded) -> str:
    """Steps as TOML. `array_entry` gives the value that stands for a mask, kernel or guide."""
    lines = [
        "# A SparseStudio recipe: sparsestudio run THIS_FILE IN... -o OUT",
        f"version = {VERSION}",
    ]
    for step in steps:
        task = step.task
        entries = {"task": task.name, "model": step.model_name, **step.changes()}
        if task.attachment and task.array is not None:
            entries[task.attachment.name] = array_entry(task)
        lines += ["", "[[step]]"]
        # JSON's numbers, strings and lists are TOML's too.
        lines += [
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entries.items()
        ]
    return "\n".join(lines) + "\n"


def write_recipe(steps: Sequence[Step], path: Path, overwrite: bool = False) -> None:
    """Saves steps as one file, with their masks, kernels and guides inside it."""
    if len(content := recipe_text(steps).encode()) > MAX_BYTES:
        raise InputError(
            f"With its mask or guide, the recipe is over the limit of {MAX_BYTES >> 20} MiB."
        )
    write_bytes(content, path, overwrite)


def write_recipe_with_files(steps: Sequence[Step], path: Path) -> None:
    """Saves steps with their masks and guides as files beside them, so that size is no limit."""
    numbers = count()

    def beside(task: Task) -> str:
        content, suffix = encoded_attachment(task)
        write_bytes(content, path.with_name(name := f"{path.stem}-{next(numbers)}{suffix}"))
        return name

    write_bytes(recipe_text(steps, beside).encode(), path)


def read_recipe(path: Path) -> list[Step]:
    """The steps in a recipe file, with their models and attachments loaded."""
    return read_toml(path, "recipe", VERSION, lambda entry: _step(entry, path))[1]


def _step(entry: dict[str, Any], recipe: Path) -> Step:
    folder, files = recipe.parent, [recipe]
    kind, model = task_called(entry.pop("task", None)), str(entry.pop("model", library.DEFAULT))
    if kind.attachment and isinstance(source := entry.get(role := kind.attachment.name), str):
        if source.startswith(tuple(EMBEDDED.values())):
            try:
                data = base64.b64decode(source.partition(",")[2])
            except ValueError:
                raise InputError(f"the {role} is truncated.") from None
            entry[role] = attached(role, decode(io.BytesIO(data), f"the {role}"))
        else:
            entry[role] = read_attachment(role, folder / source)
            files.append(folder / source)
    is_file = not library.named(model) and (folder / model).is_file()
    return Step.of(kind, entry, folder / model if is_file else model, files)


def encoded_attachment(task: Task) -> tuple[bytes, str]:
    """A task's mask, kernel or guide as a file's content and ending."""
    array = np.asarray(task.array)
    pixels = array * np.uint8(255) if array.dtype == bool else array
    suffix = ".png" if array.dtype in (bool, np.uint8) else ".npy"
    encode(file := io.BytesIO(), Picture("", [Image(pixels)]), "array" + suffix)
    return file.getvalue(), suffix
