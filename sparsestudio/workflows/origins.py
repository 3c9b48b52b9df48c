"""Which file a document was read from, and whether that still holds the same."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..engine.core.errors import InputError
from ..files.atomic import identity
from ..files.pictures.sequences import find_frames
from .journal import digest


def _files(path: Path) -> Sequence[Path]:
    return find_frames(path) if path.is_dir() else [path]


@dataclass(frozen=True)
class Origin:
    """A file, or a folder of frames, as it was when it was opened."""

    path: Path
    stamp: Sequence[int]

    @classmethod
    def of(cls, path: Path) -> Origin:
        """Notes each file's size and time as they are now."""
        files = map(Path.stat, _files(path))
        return cls(path.absolute(), [n for file in files for n in (file.st_size, file.st_mtime_ns)])

    def is_same(self, other: Origin | None) -> bool:
        """Whether both are one file as it was at one time, under whatever names."""
        return bool(
            other and self.stamp == other.stamp and identity(self.path) == identity(other.path)
        )

    @property
    def is_intact(self) -> bool:
        """Whether the file is still there, and unchanged."""
        with suppress(InputError, OSError):
            return self == Origin.of(self.path)
        return False

    @cached_property
    def digest(self) -> str:
        """A hash of the content, by which a copy is known. Ask for it only while `is_intact`."""
        return digest(_files(self.path))
