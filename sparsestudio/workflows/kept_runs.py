"""The runs that Train has made, kept as model files in the user's folder until they are deleted."""

import re
from pathlib import Path

from ..engine.models.model import SparseModel
from ..files.models import save_model
from ..files.places import user_folder


def kept_runs() -> list[Path]:
    """Their files, newest first."""
    paths = (user_folder() / "runs").glob("*.npz")
    return sorted(paths, key=lambda path: (_number(path), path.name), reverse=True)


def _number(path: Path) -> int:
    found = re.search(r"\d+$", path.stem)
    return int(found[0]) if found else 0


def keep_run(model: SparseModel, method: str, path: Path | None = None) -> Path:
    """Saves a run's newest model: over its earlier one at `path`, or else under the next number."""
    if path:
        save_model(model, path)
        return path
    first = max(map(_number, kept_runs()), default=0) + 1
    path = user_folder() / "runs" / f"{method} {first}.npz"
    save_model(model, path, overwrite=False)
    return path
