"""Unfinished work in a folder: an index, and the pictures, recipes, masks and model that it names."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np

from ..engine.core.errors import InputError, explain
from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.models.model import SparseModel
from ..files.atomic import identity, write_bytes
from ..files.attachments import read_attachment
from ..files.models import read_model, save_model
from ..files.pictures.picture import Picture
from ..files.pictures.reading import read_picture
from ..files.pictures.sequences import find_frames, read_file_or_frames
from ..files.pictures.writing import write_mask, write_picture
from .history import History
from .recipes import read_recipe, write_recipe_with_files
from .steps import Step, apply_each

VERSION = 1
INDEX, MODEL = "work.json", "unfinished.npz"


@dataclass(frozen=True)
class Origin:
    """A file, or a folder of frames, as it was when it was opened."""

    path: Path
    stamp: Sequence[int]

    @classmethod
    def of(cls, path: Path) -> Origin:
        """Notes each file's size and time as they are now."""
        files = map(Path.stat, find_frames(path) if path.is_dir() else [path])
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


@dataclass(frozen=True)
class Chain:
    """One document's unfinished work: where it came from, its steps and its mask."""

    origin: Origin | None
    history: History
    steps: Sequence[Step]
    mask: np.ndarray | None = None  # painted, and not applied yet


@dataclass(frozen=True)
class Training:
    """An unfinished training run: its model so far, its method and what it learns from."""

    model: SparseModel
    method: str
    sources: Sequence[Path | Picture]


class Keeper:
    """Writes unfinished work into a folder. Pictures and steps are written only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[int, tuple[object, Path]] = {}

    def keep(self, chains: Sequence[Chain], training: Training | None) -> None:
        """Makes the folder hold this work, and removes what it no longer needs."""
        earlier, files = self._files, dict[int, tuple[object, Path]]()

        def kept(thing: object, suffix: str, write: Callable[[Path], None]) -> Path:
            if id(thing) not in earlier:
                write(path := self.folder / (token_hex(6) + suffix))
                earlier[id(thing)] = thing, path  # holding it keeps its id from being used again
            return files.setdefault(id(thing), earlier[id(thing)])[1]

        def located(source: Path | Picture) -> str:
            if isinstance(source, Path):
                return str(source.absolute())
            return str(kept(source, ".tif", partial(write_picture, source)))

        def entry(chain: Chain) -> dict[str, Any]:
            first, origin = chain.history.states[0], chain.origin
            found: dict[str, Any] = {"name": first.name}
            if origin and origin.is_intact:
                found |= {"picture": str(origin.path), "stamp": origin.stamp}
            else:
                found |= {"picture": located(first), "axes": [page.axes for page in first.pages]}
            if chain.steps:
                write = partial(write_recipe_with_files, chain.steps)
                found["recipe"] = kept(chain.steps[-1], ".toml", write).name
            if chain.mask is not None:
                found["mask"] = kept(chain.mask, ".png", partial(write_mask, chain.mask)).name
            return found

        index: dict[str, Any] = {"version": VERSION, "chains": [*map(entry, chains)]}
        if training:
            save_model(training.model, self.folder / MODEL)
            sources = [*map(located, training.sources)]
            index["training"] = {"method": training.method, "sources": sources}
        write_bytes(json.dumps(index).encode(), self.folder / INDEX)
        self._files = files
        for key in earlier.keys() - files.keys():
            for path in self.folder.glob(f"{earlier[key][1].stem}*"):
                path.unlink()


def read_index(folder: Path) -> tuple[dict[str, Any], list[str]] | None:
    """A folder's index, and what to call each piece of work in it; None if it cannot be read."""
    try:
        index = json.loads((folder / INDEX).read_bytes())
        names = [chain.get("name") or Path(chain["picture"]).name for chain in index["chains"]]
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return None
    return index, names + ["a training run"] * ("training" in index)


@dataclass(frozen=True)
class Replayed:
    """Recovered work, which needs nothing of its folder any more."""

    progress: float
    chains: Sequence[Chain] = ()
    training: Training | None = None
    failures: Sequence[str] = ()


def replay(folder: Path, index: dict[str, Any]) -> Run[Replayed]:
    """Applies each chain's steps again. One that fails does not cost the others."""
    if index.get("version") != VERSION:
        raise InputError("That work was kept by a newer SparseStudio; please upgrade.")
    chains, failures = [], []
    for done, entry in enumerate(index["chains"]):
        path = Path(entry["picture"])
        try:
            if not path.exists() or (
                "stamp" in entry and not Origin(path, entry["stamp"]).is_intact
            ):
                raise InputError(f"{path} has changed or gone since, so its steps were not redone.")
            origin = None if path.parent == folder else Origin.of(path)
            picture = read_file_or_frames(path)
            pages = [*map(_as_kept, picture.pages, entry.get("axes", ()))] or picture.pages
            history = History(Picture(entry.get("name", path.name), pages, picture.metadata))
            steps = read_recipe(folder / entry["recipe"]) if "recipe" in entry else []
            for applied in apply_each(history.current, steps):
                yield Replayed(0.99 * (done + applied.progress) / len(index["chains"]))
            for step, result in applied.results:
                history.push(step, result)
            mask = read_attachment("mask", folder / entry["mask"]) if "mask" in entry else None
            chains.append(Chain(origin, history, steps, mask))
        except (InputError, OSError) as error:
            failures.append(explain(error))
    try:
        training = _training(folder, index["training"]) if "training" in index else None
    except (InputError, OSError) as error:
        training, failures = None, [*failures, explain(error)]
    yield Replayed(1.0, chains, training, failures)


def _as_kept(page: Image, axes: str) -> Image:
    """A copy's page with the axes that its steps were made for.

    A TIFF holds them in an order of its own, and reading it may take colours for channels.
    """
    read = page.axes if "C" in axes else page.axes.replace("C", "S")
    if sorted(read) != sorted(axes):
        return page
    return Image(page.pixels.transpose([*map(read.index, axes)]), axes, page.no_data)


def _training(folder: Path, entry: dict[str, Any]) -> Training:
    paths = map(Path, entry["sources"])
    sources = [read_picture(path) if path.parent == folder else path for path in paths]
    return Training(read_model(folder / MODEL), entry["method"], sources)
