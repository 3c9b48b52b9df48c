"""Work that lasts: an index of the open pictures and their steps, and the files that it names.

A window keeps its work as a folder, for its next start. A project is such a folder in a ZIP file.
"""

import json
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..engine.core.errors import InputError, explain
from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.models.model import SparseModel
from ..files import library
from ..files.atomic import check_apart, real_path, replacing, write_bytes
from ..files.attachments import read_attachment
from ..files.models import read_model, save_model
from ..files.pictures.picture import Picture
from ..files.pictures.reading import read_picture
from ..files.pictures.sequences import read_file_or_frames
from ..files.pictures.writing import write_picture
from .document import Document
from .history import Chain, History
from .local import Places
from .origins import Origin
from .recipes import encoded, entry_of, read_recipe, step_of, suffix_for
from .steps import Step

VERSION = 2  # 1 had a recipe file for each picture, and was never a project
INDEX, SUFFIX = "work.json", ".sparsestudio"
MOST_REPORTS = 3
SPARE_BYTES = 64 * 2**20  # that a project may unpack to, beyond ten times its size

type Entry = dict[str, Any]


@dataclass(frozen=True)
class Training:
    """An unfinished training run: its model so far, its method and what it learns from."""

    model: SparseModel
    method: str
    sources: Sequence[Path | Picture]


@dataclass(frozen=True)
class Kept:
    """What lasts of a document, as it was at one moment. Another thread may write it."""

    original: Picture
    origin: Origin | None
    chain: Chain
    mask: np.ndarray | None  # painted, and not applied yet
    places: Mapping[str, np.ndarray]  # likewise, by task
    guide: Picture | None
    facts: Entry

    @classmethod
    def of(cls, document: Document, is_shown: bool = False) -> Kept:
        """Copies what can still change."""
        history, (mask, places) = document.history, document.pending
        wheres = {task: where for task in places if (where := places[task].where) is not None}
        facts = {"shown": is_shown, "switched": document.is_switched}
        return cls(
            history.original, document.origin, history.chain,
            mask.pixels.copy() if mask.pixels.any() else None, wheres, document.guide,
            facts | {"exported": not document.is_unsaved},
        )  # fmt: skip


class Keeper:
    """Writes work into a folder. What has not changed since the last time is not written again.

    Originals are named by their place as seen from `base`, too, so that they can move with it.
    """

    def __init__(self, folder: Path, base: Path | None = None) -> None:
        self.folder, self.base = folder, base
        self._files: dict[int, tuple[object, str]] = {}  # holding a thing keeps its id its own
        self._needed: set[int] = set()

    def keep(self, documents: Sequence[Kept], training: Training | None = None) -> None:
        """Makes the folder hold this work, and removes what it no longer needs."""
        self._needed = set()
        index: Entry = {"version": VERSION, "chains": [*map(self._entry, documents)]}
        if training:
            sources = [
                str(each.absolute() if isinstance(each, Path) else self.folder / self._copy(each))
                for each in training.sources
            ]
            model = self._model(training.model)
            index["training"] = {"method": training.method, "sources": sources, "model": model}
        write_index(index, self.folder)
        for key in self._files.keys() - self._needed:
            (self.folder / self._files.pop(key)[1]).unlink(missing_ok=True)

    def _file(self, thing: object, suffix: str, write: Callable[[Path], None]) -> str:
        if id(thing) not in self._files:
            write(self.folder / (name := token_hex(6) + suffix))
            self._files[id(thing)] = thing, name
        self._needed.add(id(thing))
        return self._files[id(thing)][1]

    def _copy(self, picture: Picture) -> str:
        return self._file(picture, ".tif", partial(write_picture, picture))

    def _model(self, model: SparseModel) -> str:
        return self._file(model, ".npz", partial(save_model, model))

    def _array(self, name: str, array: np.ndarray) -> str:
        suffix = suffix_for(name, array)
        return self._file(array, suffix, lambda path: write_bytes(encoded(name, array), path))

    def _entry(self, kept: Kept) -> Entry:
        original, origin, chain = kept.original, kept.origin, kept.chain
        entry: Entry = {"name": original.name, **kept.facts}
        is_intact = origin and origin.is_intact
        if origin and (is_intact or not (chain.steps or kept.places or kept.mask is not None)):
            entry |= {"picture": str(origin.path), "stamp": origin.stamp}
            entry |= {"sha256": origin.digest} if is_intact else {}
            with suppress(ValueError):  # on Windows, it may lie on another drive
                if self.base:
                    place = real_path(origin.path.parent) / origin.path.name
                    entry["relative"] = Path(os.path.relpath(place, self.base)).as_posix()
        else:  # it was pasted, or its file was saved over
            entry |= {"copy": self._copy(original), "axes": [page.axes for page in original.pages]}
        entry["steps"] = [self._step(step, step not in chain.off) for step in chain.steps]
        entry["places"] = {task: self._array("where", each) for task, each in kept.places.items()}
        if kept.mask is not None:
            entry["mask"] = self._array("mask", kept.mask)
        if kept.guide:
            entry["guide"] = {"name": kept.guide.name, "copy": self._copy(kept.guide)}
        return entry

    def _step(self, step: Step, is_on: bool) -> Entry:
        entry = entry_of(step, self._array) | {"on": is_on, "automatic": step.is_automatic}
        if step.model_name not in library.INCLUDED:
            entry["model_file"] = self._model(step.model)
        return entry


def write_index(index: Entry, folder: Path) -> None:
    """Replaces a folder's index."""
    write_bytes(json.dumps(index, indent=1).encode(), folder / INDEX)


def read_index(folder: Path, name: str = "That work") -> tuple[Entry, list[str]]:
    """A folder's index, and what to call each piece of work in it. `name` is for messages."""
    with _as_damage(name):
        index = json.loads((folder / INDEX).read_bytes())
        if index["version"] > VERSION:
            raise InputError(f"{name} was saved by a newer SparseStudio; please upgrade.")
        return index, [*map(_name, index["chains"])] + ["a training run"] * ("training" in index)


def _name(entry: Entry) -> str:
    return str(entry.get("name") or Path(entry["picture"]).name)


@contextmanager
def _as_damage(name: str) -> Iterator[None]:
    """Turns whatever a damaged index raises into a sentence."""
    try:
        yield
    except InputError:
        raise
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise InputError(f"{name} is damaged.") from None


@dataclass
class Reopened:
    """Work that was read again, and needs nothing of its folder any more."""

    progress: float = 1.0
    documents: list[Document] = field(default_factory=list)
    shown: Document | None = None
    training: Training | None = None
    reports: list[str] = field(default_factory=list)  # on what has changed, or could not be read
    left: list[Entry] = field(default_factory=list)  # the entries with work that could not be read

    @property
    def summary(self) -> str:
        """The first few reports."""
        more = len(self.reports) - MOST_REPORTS
        return " ".join(self.reports[:MOST_REPORTS]) + f" And {more} more." * (more > 0)


def reopening(folder: Path, index: Entry, base: Path | None = None) -> Run[Reopened]:
    """Reads each picture with its steps, and works nothing out. A failure costs only its own."""
    found = Reopened()
    for done, entry in enumerate(index["chains"]):
        yield Reopened(done / len(index["chains"]))
        has_work = any(entry.get(key) for key in ("steps", "recipe", "mask", "places", "copy"))
        try:
            with _as_damage(f"The record of {_name(entry)}"):
                picture, origin, is_changed = _original(entry, folder, base)
                found.documents.append(document := _document(entry, folder, picture, origin))
        except (InputError, OSError) as error:
            found.reports.append(explain(error))
            found.left += [entry] * has_work
            continue
        if is_changed and (has_work or base):
            document.exported = ()
            found.reports.append(
                f"{picture.name} has changed since; check that its steps still fit."
            )
        found.shown = document if entry.get("shown") else found.shown
    try:
        with _as_damage("The record of the training run"):
            found.training = _training(index["training"], folder) if "training" in index else None
    except (InputError, OSError) as error:
        found.reports.append(explain(error))
    yield found


def _original(entry: Entry, folder: Path, base: Path | None) -> tuple[Picture, Origin | None, bool]:
    """The picture, its file unless the folder holds a copy, and whether that file has changed."""
    path = folder / entry["copy"] if "copy" in entry else Path(entry["picture"])
    if path.parent == folder:
        copy = read_picture(path)
        pages = [*map(_as_kept, copy.pages, entry.get("axes", ()))] or copy.pages
        return Picture(_name(entry), pages, copy.metadata), None, False
    near = [base / entry.get("relative", ""), base / _name(entry)] if base else []
    places = [Path(os.path.normpath(each)) for each in (*near, path) if each != base]
    if not (origins := [Origin.of(each) for each in places if each.exists()]):
        raise InputError(f"{_name(entry)} is missing from {places[0].parent}.")
    same = next((each for each in origins if _is_recorded(each, entry)), None)
    origin = same or origins[0]
    return replace(read_file_or_frames(origin.path), name=_name(entry)), origin, not same


def _is_recorded(origin: Origin, entry: Entry) -> bool:
    """Copying a file changes its time, so its content has the last word."""
    return origin.stamp == entry.get("stamp", origin.stamp) or origin.digest == entry.get("sha256")


def _as_kept(page: Image, axes: str) -> Image:
    """A copy's page with the axes that its steps were made for.

    A TIFF holds them in an order of its own, and reading it may take colours for channels.
    """
    read = page.axes if "C" in axes else page.axes.replace("C", "S")
    if sorted(read) != sorted(axes):
        return page
    pixels = page.pixels.transpose([*map(read.index, axes)])
    return Image(pixels, axes, page.no_data, page.acquisitions)


def _document(entry: Entry, folder: Path, picture: Picture, origin: Origin | None) -> Document:
    steps, off = read_recipe(folder / entry["recipe"]) if "recipe" in entry else [], []
    for values in map(dict, entry.get("steps", ())):
        is_on, is_automatic = values.pop("on"), values.pop("automatic")
        file = values.pop("model_file", None)
        step = step_of(values, folder, model=file and read_model(folder / file))
        steps.append(replace(step, files=(), is_automatic=is_automatic))
        off += steps[-1:] * (not is_on)
    document = Document.of(History(picture, Chain(tuple(steps), frozenset(off))), origin)
    for step in steps:
        document.follow(step)
    if "switched" in entry:
        document.switch_axes(entry["switched"])
    if guide := entry.get("guide"):
        copy = read_picture(folder / guide["copy"])
        document.set_guide(Picture(guide["name"], [_as_kept(copy.image, "YXS")]))
    if "mask" in entry:
        document.mask.replace(read_attachment("mask", folder / entry["mask"]))
        document.mask.is_unsaved = not entry.get("exported")
    for task, file in entry.get("places", {}).items():
        document.places[task] = Places.of(read_attachment("mask", folder / file))
    if entry.get("exported"):
        document.exported = document.history.applied
    return document


def _training(entry: Entry, folder: Path) -> Training:
    paths = map(Path, entry["sources"])
    sources = [read_picture(path) if path.parent == folder else path for path in paths]
    model = read_model(folder / entry.get("model", "unfinished.npz"))
    return Training(model, entry["method"], sources)


def save_project(documents: Sequence[Kept], path: Path) -> None:
    """Saves work as one file, which names the originals and holds all else."""
    check_apart(path, (each.origin.path for each in documents if each.origin))
    with TemporaryDirectory() as name:
        Keeper(folder := Path(name), real_path(path).parent).keep(documents)
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for member in sorted(folder.iterdir()):
                archive.write(member, member.name)


def opening_project(path: Path) -> Run[Reopened]:
    """Reads a project's pictures with their steps."""
    with TemporaryDirectory() as name:
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > 10 * path.stat().st_size + SPARE_BYTES or INDEX not in archive.namelist():
                    raise zipfile.BadZipFile
                archive.extractall(name)
        except OSError:
            raise
        except Exception as error:  # each way of packing has errors of its own
            raise InputError(f"{path.name} is damaged, or is not a project.") from error
        index, _ = read_index(folder := Path(name), path.name)
        yield from reopening(folder, index, real_path(path).parent)
