"""Recipes: a chain of steps as a small TOML file, a command, or Python."""

import base64
import hashlib
import io
import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.tasks.task import TASKS, Task
from ..files import library
from ..files.atomic import write_bytes
from ..files.pictures.picture import Picture
from ..files.pictures.reading import decode, read_guide, read_mask, read_psf
from ..files.pictures.writing import encode
from ..files.places import user_folder
from ..files.tables import MAX_BYTES, read_toml
from .steps import Step

VERSION = 1
EMBEDDED = {".png": "data:image/png;base64,", ".npy": "data:application/x-npy;base64,"}
ARRAY_READERS = {"mask": read_mask, "psf": read_psf, "guide": read_guide}


def _embedded(task: Task) -> Any:
    if task.array_name == "psf":
        return np.asarray(task.array).tolist()
    content, suffix = _encoded(task)
    return EMBEDDED[suffix] + base64.b64encode(content).decode()


def recipe_text(steps: Sequence[Step], array_entry: Callable[[Task], Any] = _embedded) -> str:
    lines = [
        "# A SparseStudio recipe: sparsestudio run THIS_FILE IN... -o OUT",
        f"version = {VERSION}",
    ]
    for step in steps:
        task = step.task
        entries = {"task": task.name, "model": step.model_name, **task.changes()}
        if task.array is not None:
            entries[str(task.array_name)] = array_entry(task)
        lines += ["", "[[step]]"]
        # JSON's numbers, strings and lists are TOML's too.
        lines += [
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entries.items()
        ]
    return "\n".join(lines) + "\n"


def write_recipe(steps: Sequence[Step], path: Path, overwrite: bool = False) -> None:
    if len(content := recipe_text(steps).encode()) > MAX_BYTES:
        raise InputError(
            f"With its mask or guide, the recipe is over the limit of {MAX_BYTES >> 20} MiB."
        )
    write_bytes(content, path, overwrite)


def write_recipe_with_files(steps: Sequence[Step], path: Path) -> None:
    """Masks and guides of any size, as files beside it whose names begin like its own."""
    numbers = count()

    def beside(task: Task) -> str:
        content, suffix = _encoded(task)
        write_bytes(content, path.with_name(name := f"{path.stem}-{next(numbers)}{suffix}"))
        return name

    write_bytes(recipe_text(steps, beside).encode(), path)


def read_recipe(path: Path) -> list[Step]:
    return read_toml(path, "recipe", VERSION, lambda entry: _step(entry, path))[1]


def _step(entry: dict[str, Any], recipe: Path) -> Step:
    folder, files = recipe.parent, [recipe]
    name, model = entry.pop("task", None), str(entry.pop("model", library.DEFAULT))
    if (kind := TASKS.get(str(name).strip().lower())) is None:
        raise InputError(f"task must be one of {', '.join(TASKS)}, not {name!r}.")
    if kind.array_name and isinstance(source := entry.get(kind.array_name), str):
        if source.startswith(tuple(EMBEDDED.values())):
            try:
                data = base64.b64decode(source.partition(",")[2])
            except ValueError:
                raise InputError(f"the {kind.array_name} is truncated.") from None
            entry[kind.array_name] = decode(io.BytesIO(data), f"the {kind.array_name}").image.pixels
        else:
            entry[kind.array_name] = ARRAY_READERS[kind.array_name](folder / source)
            files.append(folder / source)
    is_file = model.lower() not in map(str.lower, library.names()) and (folder / model).is_file()
    return Step.using(kind.create(entry), folder / model if is_file else model, *files)


def _encoded(task: Task) -> tuple[bytes, str]:
    """A task's mask, kernel or guide as a file's content and ending."""
    array = np.asarray(task.array)
    pixels = array * np.uint8(255) if array.dtype == bool else array
    suffix = ".png" if array.dtype in (bool, np.uint8) else ".npy"
    encode(file := io.BytesIO(), Picture("", [Image(pixels)]), "array" + suffix)
    return file.getvalue(), suffix


def _kept(content: bytes, suffix: str) -> str:
    """Keeps what copied text refers to, in the user's folder."""
    path = user_folder() / "copied" / (hashlib.sha256(content).hexdigest()[:12] + suffix)
    write_bytes(content, path)
    return str(path)


def as_command(steps: Sequence[Step], source: str, target: str) -> str:
    if len(steps) == 1:
        task = steps[0].task
        words = [task.name, source, "-o", target, "--model", steps[0].model_name]
        words += [f"--{name.replace('_', '-')}={value}" for name, value in task.changes().items()]
        if task.array is not None:
            words += [f"--{task.array_name}", _kept(*_encoded(task))]
    else:
        words = ["run", _kept(recipe_text(steps).encode(), ".toml"), source, "-o", target]
    return (windows_command if os.name == "nt" else shlex.join)(["sparsestudio", *words])


def windows_command(words: Sequence[str]) -> str:
    """For cmd and PowerShell alike. Both expand some signs even between quotes."""
    if signs := re.findall(r'[%$`"“”„]', "".join(words)):
        raise InputError(
            f"A shell would act on the {signs[0]} in a name here; copy the steps as Python instead."
        )
    return " ".join(word if re.fullmatch(r"[\w-]+", word) else f'"{word}"' for word in words)


def as_python(steps: Sequence[Step], source: str, target: str) -> str:
    lines = ["import sparsestudio as ss", "", f"picture = ss.read({source!r})"]
    for step in steps:
        task = step.task
        arguments = [f"{name}={value!r}" for name, value in task.changes().items()]
        if task.array is not None:
            arguments.insert(
                0, f"{task.array_name}=ss.read({_kept(*_encoded(task))!r}).image.pixels"
            )
        function = "upsample_depth" if task.name == "depth" else task.name
        arguments.append(f"model={step.model_name!r}")
        lines.append(f"picture = ss.{function}(picture, {', '.join(arguments)})")
    return "\n".join([*lines, f"ss.write(picture, {target!r})", ""])
