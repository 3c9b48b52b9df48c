"""The record in a folder of results that lets a batch resume."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from .recipes import recipe_text
from .steps import Step
from .workers import Job

JOURNAL = ".sparsestudio-journal"


class Journal:
    """Which targets in a folder were made from which source by which steps.

    An entry is written before its file and holds the file's hash, so a kill at any moment
    leaves no entry that vouches for the wrong content.
    """

    def __init__(self, folder: Path, steps: Sequence[Step]) -> None:
        self.path = folder / JOURNAL
        self.recipe = hashlib.sha256(recipe_text(steps).encode())
        for array in (array for step in steps for array in step.model.arrays.values()):
            self.recipe.update(array.tobytes())
        self.entries = set(self.path.read_bytes().split()) if self.path.is_file() else set()

    def _entry(self, job: Job, content: bytes) -> bytes:
        status, entry = job.source.stat(), self.recipe.copy()
        in_place = job.source.resolve() == job.target.resolve()
        stamp = [] if in_place else [job.source.name, status.st_size, status.st_mtime_ns]
        entry.update(json.dumps([job.target.name, *stamp]).encode())
        entry.update(content)
        return entry.hexdigest().encode()

    def has(self, job: Job) -> bool:
        if not (self.entries and job.target.is_file()):
            return False
        return self._entry(job, job.target.read_bytes()) in self.entries

    def add(self, job: Job, content: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(b"\n" + self._entry(job, content))
