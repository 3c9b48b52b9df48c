"""The names under which documents are exported, and exporting many at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..engine.core.errors import InputError, explain
from ..engine.core.runs import Run
from ..files.atomic import folded
from ..files.pictures.picture import Picture
from ..files.pictures.sequences import Frames
from ..files.pictures.writing import format_for, writable_name, write_picture
from .document import Document
from .history import Steps
from .steps import apply_steps, foreseen


def has_new_type(result: Picture, earlier: Picture) -> bool:
    """Whether steps have changed the type of a picture's pixels."""
    types = {page.pixels.dtype for page in earlier.pages}
    return any(page.pixels.dtype not in types for page in result.pages)


def is_unheld(document: Document, result: Picture, name: str) -> bool:
    """Whether the steps have made a type which the format of that name cannot hold."""
    held, dtype = format_for(name).dtypes, result.image.pixels.dtype
    return bool(held and dtype.name not in held and has_new_type(result, document.history.original))


def suggested_name(document: Document, result: Picture) -> str:
    """In the file's own format, or as TIFF if that cannot hold the result."""
    name = writable_name(Path(document.name))
    needs_tiff = result.metadata.block(Frames) or is_unheld(document, result, name.name)
    return f"{name.stem}-restored{'.tif' if needs_tiff else name.suffix}"


@dataclass(frozen=True)
class Export:
    """One of many documents: its steps, how far they are worked out, and the file to write."""

    document: Document
    steps: Steps
    start: Picture
    left: Steps
    path: Path


def plan_exports(chains: Mapping[Document, Steps], folder: Path) -> list[Export]:
    """No file is replaced: a name that is taken gets a number."""
    exports, taken = [], set[str]()
    for document, steps in chains.items():
        start, left = document.history.reached(steps)
        path = wanted = folder / suggested_name(document, foreseen(start, left))
        numbers = count(2)
        while path.exists() or folded(path) in taken:
            path = wanted.with_stem(f"{wanted.stem} ({next(numbers)})")
        taken.add(folded(path))
        exports.append(Export(document, steps, start, left, path))
    return exports


@dataclass(frozen=True)
class Exported:
    """A snapshot of `exporting`, with the export that has just ended, if one has."""

    progress: float
    export: Export | None = None
    failure: str = ""


def exporting(exports: Sequence[Export], qualities: Mapping[str, int]) -> Run[Exported]:
    """Works out and saves each in turn. `qualities` are by format. A failure costs only its own."""
    for done, export in enumerate(exports):
        name, failure = export.path.name, ""
        try:
            for snapshot in apply_steps(export.start, export.left):
                yield Exported((done + 0.9 * snapshot.progress) / len(exports))
            assert snapshot.picture
            result = export.document.for_export(snapshot.picture, name)
            write_picture(result, export.path, False, qualities.get(format_for(name).name))
        except (InputError, OSError, MemoryError) as error:
            failure = explain(error)
        yield Exported((done + 1) / len(exports), export, failure)
