"""Where the included resources and the user's own files are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the resources inside the package; a checkout keeps them beside it.
RESOURCES = next(
    path for root in (_PACKAGE, _PACKAGE.parent) if (path := root / "resources").is_dir()
)


def user_folder() -> Path:
    """The folder of the user's own models, lessons and unfinished work."""
    chosen = os.environ.get("SPARSESTUDIO_HOME")
    return Path(chosen or platformdirs.user_data_dir("SparseStudio", False))
