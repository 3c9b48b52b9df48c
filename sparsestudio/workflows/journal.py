"""The record in a folder of results that lets a batch resume."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..files.atomic import identity
from .recipes import recipe_text
from .steps import Step
from .workers import FileJob

JOURNAL = ".sparsestudio-journal"


def digest(paths: Iterable[Path], start: Any = None) -> str:
    """A hash of files' content. Name, size and time can all be equal for another picture."""
    hash = start or hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: hash)
    return hash.hexdigest()


class Journal:
    """Which targets in a folder were made from which source by which steps.

    An entry is a hash of the steps and of both files' contents. It is written before its file,
    so a kill at any moment leaves no entry that vouches for the wrong content.
    """

    def __init__(self, folder: Path, steps: Sequence[Step]) -> None:
        self.path = folder / JOURNAL
        self.recipe = hashlib.sha256(recipe_text(steps).encode())
        for array in (array for step in steps for array in step.model.arrays.values()):
            self.recipe.update(array.tobytes())
        self.entries = set(self.path.read_bytes().split()) if self.path.is_file() else set()

    def _entry(self, job: FileJob, source_digest: str, results: Iterable[Path]) -> bytes:
        # A source that its result replaces is gone, so the result alone must tell.
        stamp = [] if identity(job.source) == identity(job.target) else [source_digest]
        stamp += [f"quality {job.quality}"] if job.quality else []
        entry = self.recipe.copy()
        entry.update(json.dumps([job.target.name, *stamp]).encode())
        return digest(results, entry).encode()

    def has(self, job: FileJob) -> bool:
        """Whether the job's target is already what these steps made of its source."""
        with suppress(OSError):  # the job itself reports a file that cannot be read
            if self.entries and all(map(Path.is_file, job.targets)):
                return self._entry(job, digest(job.sources), job.targets) in self.entries
        return False

    def add(self, job: FileJob, source_digest: str, results: Iterable[Path]) -> None:
        """Records that these files are about to take the place of the job's target."""
        with self.path.open("ab") as file:
            file.write(b"\n" + self._entry(job, source_digest, results))
