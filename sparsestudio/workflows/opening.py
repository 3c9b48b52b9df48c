"""Opening files as documents, and telling the open ones apart."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError, explain
from ..files import samples
from ..files.attachments import read_attachment
from ..files.finding import find_pictures
from ..files.pairs import DEPTH
from ..files.pictures.reading import read_picture
from ..files.pictures.sequences import find_frames, read_frames
from .document import Document
from .history import History
from .origins import Origin

MAX_OPENED = 40


def read_sequence(folder: Path) -> Document:
    """Opens a folder of numbered frames as one document."""
    frames, origin = find_frames(folder), Origin.of(folder)
    return Document.of(History(read_frames(frames)), origin)


def read_documents(
    paths: Sequence[Path], sample: samples.Sample | None
) -> tuple[list[Document], list[str]]:
    """Opens files and folders; also returns a sentence for each file that failed.

    Of two files, one that is named as a depth map gets the other as its guide.
    """
    found, documents, failures = find_pictures(paths), [], []
    if len(found) > MAX_OPENED:
        raise InputError(
            f"That is {len(found)} pictures; open one, and use Batch for the rest. "
            "File → Open frames takes a folder as one sequence."
        )
    for path in found:
        try:
            origin = Origin.of(path)
            documents.append(document := Document.of(History(read_picture(path)), origin))
        except (InputError, OSError) as error:
            failures.append(explain(error))
            continue
        document.sample = sample
        if sample and sample.mask:
            document.mask.replace(np.array(read_attachment("mask", samples.FOLDER / sample.mask)))
        if sample and sample.guide:
            document.set_guide(read_picture(samples.FOLDER / sample.guide))
    if len(documents) == 2 and sum(bool(DEPTH.search(each.name)) for each in documents) == 1:
        documents.sort(key=lambda each: not DEPTH.search(each.name))
        documents[0].set_guide(documents[1].history.current)
    return documents, failures


def twins_of(document: Document, others: Sequence[Document]) -> list[Document]:
    """Those among the others that were read from the same file, when that held the same."""
    return [each for each in others if document.origin and document.origin.is_same(each.origin)]


def titles(documents: Sequence[Document]) -> list[str]:
    """A title for each. Equal names get a folder that tells them apart, or else a number."""
    found, seen = [], Counter[str]()
    for document in documents:
        title, path = document.name, document.path
        namesakes = {each.path for each in documents if each.name == title} - {None, path}
        if path and namesakes:
            shared = set.intersection(*(set(each.parts) for each in namesakes if each))
            own = [part for part in path.parent.parts if part not in shared]
            title += f"\nin {own[-1] if own else path.parent.name}"
        seen[title] += 1
        found.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
    return found
