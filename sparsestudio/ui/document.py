"""An open image with what has been done to it, and opening files as such."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError, explain
from ..engine.core.image import Image, value_range
from ..engine.tasks.depth.task import Depth
from ..files import samples
from ..files.attachments import read_attachment
from ..files.finding import find_pictures
from ..files.pairs import DEPTH
from ..files.pictures.picture import Picture
from ..files.pictures.ranges import natural_range, sample_values
from ..files.pictures.reading import read_picture
from ..workflows.history import History
from ..workflows.mask import MaskEditor
from ..workflows.steps import Step
from ..workflows.unfinished import Chain, Origin
from .widgets.layers import Display

MAX_OPENED = 40


@dataclass(eq=False)
class Document:
    history: History
    display: Display
    origin: Origin | None = None
    sample: samples.Sample | None = None
    guide: Picture | None = None
    page: int = 0
    plane: int = 0
    mask: MaskEditor = field(default_factory=MaskEditor)
    exported: Sequence[Step] = ()

    @classmethod
    def of(cls, history: History, origin: Origin | None = None) -> "Document":
        """A volume opens on its middle slice, as the outer ones are often empty."""
        image, icc = history.current.image, history.current.metadata.icc
        slices = image.stack_through(0)
        display = Display(*natural_range(image), icc=icc)
        return cls(history, display, origin, plane=slices[len(slices) // 2])

    @classmethod
    def recovered(cls, chain: Chain) -> "Document":
        document = cls.of(chain.history, chain.origin)
        for step in chain.steps:
            if isinstance(step.task, Depth):
                document.set_guide(Picture("Its guide", [step.task.guide]))
        if chain.mask is not None:
            document.mask.replace(chain.mask)
            document.mask.is_unsaved = True
        return document

    @property
    def path(self) -> Path | None:
        return self.origin.path if self.origin else None

    def set_guide(self, guide: Picture) -> None:
        """This makes it a depth map, which is shown in colours over the range of its distances."""
        self.guide, values = guide, sample_values(self.image)
        if not self.display.is_depth and self.image.planes[0].channels == 1:
            self.display = Display(*value_range(values[values != 0]), "viridis", is_depth=True)

    @property
    def name(self) -> str:
        return self.history.current.name

    @property
    def image(self) -> Image:
        return self.history.current.pages[self.page]

    @property
    def is_unsaved(self) -> bool:
        applied = self.history.applied
        return applied != list(self.exported[: len(applied)]) or self.mask.is_unsaved


def read_documents(
    paths: Sequence[Path], sample: samples.Sample | None
) -> tuple[list[Document], list[str]]:
    found, documents, failures = find_pictures(paths), [], []
    if len(found) > MAX_OPENED:
        raise InputError(f"That is {len(found)} pictures; open one, and use Batch for the rest.")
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
