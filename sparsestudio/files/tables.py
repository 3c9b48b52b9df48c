"""The TOML files that people edit: a version, and a list of steps. Letter case does not matter."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError

MAX_BYTES = 16 * 2**20


def lowered(table: dict[str, Any]) -> dict[str, Any]:
    """A table with its keys in lower case and with _ for -, refusing keys that then collide."""
    found: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key.lower().replace("-", "_")) in found:
            raise InputError(f"{name} is given in two spellings; keep one.")
        found[name] = value
    return found


def read_toml[T](
    path: Path,
    kind: str,
    newest: int,
    step: Callable[[dict[str, Any]], T],
    keys: Sequence[str] = (),
) -> tuple[dict[str, Any], list[T]]:
    """Reads a recipe or a lesson, and returns its version and other values, and the steps.

    `kind` names the file in messages, `newest` is the latest version that is understood, `step`
    makes a step from each [[step]], and `keys` are those allowed above the steps.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than a {kind} may be ({MAX_BYTES >> 20} MiB).")
    try:
        table = lowered(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save a {kind} as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError, InputError) as error:
        raise InputError(f"{path.name} is not a valid {kind}: {str(error).rstrip('.')}.") from None
    version, entries = table.pop("version", None), table.pop("step", None)
    if not isinstance(version, int | float):
        raise InputError(f"{path.name} is not a {kind}: it lacks the line version = {newest}.")
    if version > newest:
        raise InputError(f"{path.name} was saved by a newer SparseStudio; please upgrade.")
    if strays := [key for key in table if key not in keys]:
        raise InputError(f"{path.name} has {strays[0]!r} outside any [[step]].")
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise InputError(f"{path.name} has no [[step]].")
    steps = []
    for number, entry in enumerate(entries, 1):
        try:
            steps.append(step(lowered(entry)))
        except InputError as error:
            raise InputError(f"{path.name}, step {number}: {error}") from error
    return table | {"version": version}, steps
