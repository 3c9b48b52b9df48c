"""A chain of steps as a command or as Python, to be pasted elsewhere."""

import hashlib
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ..engine.core.errors import InputError
from ..files.atomic import write_bytes
from ..files.places import user_folder
from .recipes import encoded, recipe_text, suffix_for
from .steps import Step


def _kept(content: bytes, suffix: str) -> str:
    """Keeps what copied text refers to, in the user's folder."""
    path = user_folder() / "copied" / (hashlib.sha256(content).hexdigest()[:12] + suffix)
    write_bytes(content, path)
    return str(path)


def as_command(steps: Sequence[Step], source: str, target: str) -> str:
    """The shell command that applies these steps to `source` and saves `target`."""
    if len(steps) == 1:
        task = steps[0].task
        words = [task.name, source, "-o", target, "--model", steps[0].model_name]
        words += [
            f"--{name.replace('_', '-')}={value}" for name, value in steps[0].changes().items()
        ]
        for name, array in steps[0].arrays.items():
            words += [f"--{name}", _kept(encoded(name, array), suffix_for(name, array))]
    else:
        words = ["run", _kept(recipe_text(steps).encode(), ".toml"), source, "-o", target]
    words += ["--sequence"] * Path(source).is_dir()
    return (windows_command if os.name == "nt" else shlex.join)(["sparsestudio", *words])


def windows_command(words: Sequence[str]) -> str:
    """Joins words into a command for Windows, refusing those that cannot be quoted.

    For cmd and PowerShell alike. Both expand some signs even between quotes.
    """
    if signs := re.findall(r'[%$`"“”„]', "".join(words)):
        raise InputError(
            f"A shell would act on the {signs[0]} in a name here; copy the steps as Python instead."
        )
    return " ".join(word if re.fullmatch(r"[\w-]+", word) else f'"{word}"' for word in words)


def as_python(steps: Sequence[Step], source: str, target: str) -> str:
    """The Python program that applies these steps to `source` and saves `target`."""
    read = "read_frames" if Path(source).is_dir() else "read"
    lines = ["import sparsestudio as ss", "", f"picture = ss.{read}({source!r})"]
    for step in steps:
        task = step.task
        arguments = [] if task.function else [repr(task.name)]
        for name, array in step.arrays.items():
            arguments.append(
                f"{name}=ss.read({_kept(encoded(name, array), suffix_for(name, array))!r})"
            )
        settings = {**step.changes(), "model": step.model_name}
        arguments += [f"{name}={value!r}" for name, value in settings.items()]
        lines.append(f"picture = ss.{task.function or 'apply'}(picture, {', '.join(arguments)})")
    return "\n".join([*lines, f"ss.write(picture, {target!r})", ""])
