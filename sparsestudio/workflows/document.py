"""An open image with what has been done to it, and opening files as such."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError, explain
from ..engine.core.image import Image, value_range
from ..engine.tasks.denoise import FEW_LEVELS
from ..files import samples
from ..files.attachments import read_attachment
from ..files.finding import find_pictures
from ..files.pairs import DEPTH
from ..files.pictures.picture import Picture
from ..files.pictures.ranges import automatic_range, natural_range, sample_values
from ..files.pictures.reading import read_picture
from ..files.pictures.sequences import find_frames, read_frames
from ..files.pictures.writing import format_for
from .display import Display
from .history import History
from .mask import MaskEditor
from .steps import Step
from .unfinished import Chain, Origin

MAX_OPENED = 40


def _takes(step: Step, role: str) -> bool:
    return bool(step.task.attachment and step.task.attachment.name == role)


def _other_axes(picture: Picture) -> str | None:
    """The axes that take three or four colours as channels, or the reverse; None if it has neither."""
    axes = picture.image.axes
    if ("S" in axes) == ("C" in axes):
        return None
    own, other = ("S", "C") if "S" in axes else ("C", "S")
    fits = all(
        page.axes == axes and page.pixels.shape[axes.index(own)] in (3, 4) for page in picture.pages
    )
    return axes.replace(own, other) if fits else None


def _first_range(image: Image) -> tuple[float, float]:
    """The range in which a picture opens. A few photons in 8 bits would else be all black."""
    if image.pixels.dtype == np.uint8 and image.planes[0].colours.shape[2] == 1:
        low, high = automatic_range(image)
        if high <= FEW_LEVELS:
            return low, high
    return natural_range(image)


@dataclass(eq=False)
class Document:
    """An open picture: its steps, the plane on show, and the mask and guide that belong to it."""

    history: History
    display: Display
    origin: Origin | None = None
    sample: samples.Sample | None = None
    guide: Picture | None = None
    page: int = 0
    plane: int = 0
    mask: MaskEditor = field(default_factory=MaskEditor)
    exported: Sequence[Step] = ()
    is_switched: bool = False  # its colours are taken as separate channels, or the reverse

    @classmethod
    def of(cls, history: History, origin: Origin | None = None) -> "Document":
        """Opens a history. A volume shows its middle slice, as the outer ones are often empty."""
        image, icc = history.current.image, history.current.metadata.icc
        slices = image.stack_through(0)
        display = Display(*_first_range(image), icc=icc)
        return cls(history, display, origin, plane=slices[len(slices) // 2])

    @classmethod
    def recovered(cls, chain: Chain) -> "Document":
        """Opens work that was kept against a crash, with its guide and its mask."""
        document = cls.of(chain.history, chain.origin)
        for step in chain.steps:
            if _takes(step, "guide"):
                document.set_guide(Picture("Its guide", [Image(step.task.array, "YXS")]))
        if chain.steps and chain.steps[-1].axes == _other_axes(chain.history.current):
            document.take_apart(not document.is_apart)
        if chain.mask is not None:
            document.mask.replace(chain.mask)
            document.mask.is_unsaved = True
        return document

    @property
    def path(self) -> Path | None:
        """The file that it was read from, if any."""
        return self.origin.path if self.origin else None

    def set_guide(self, guide: Picture) -> None:
        """Makes this a depth map, which is shown in colours over the range of its distances."""
        self.guide, values = guide, sample_values(self.image)
        if not self.display.is_depth and self.image.planes[0].channels == 1:
            self.display = Display(*value_range(values[values != 0]), "viridis", is_depth=True)

    @property
    def name(self) -> str:
        """What the window calls it."""
        return self.history.current.name

    @property
    def axes(self) -> str | None:
        """How the next step is to take its axes, if not as the picture names them."""
        return _other_axes(self.history.current) if self.is_switched else None

    @property
    def is_apart(self) -> bool | None:
        """Whether its three or four channels are separate, and not colours; None if it has none."""
        return "C" in self.image.axes if _other_axes(self.history.current) else None

    def take_apart(self, is_apart: bool) -> None:
        """Takes its channels as separate ones or as colours, and stays at its place in a stack."""
        if self.is_apart in (None, is_apart):
            return
        old = self.image.stack_axes
        places = dict(zip(old, np.unravel_index(self.plane, (*old.values(), 1)), strict=False))
        self.is_switched, self.plane = not self.is_switched, 0
        for axis, size in self.image.stack_axes.items():
            self.plane = self.plane * size + int(places.get(axis, 0))

    @property
    def image(self) -> Image:
        """The page on show, after the steps that are in force."""
        return self.history.current.pages[self.page].with_axes(self.axes)

    @property
    def original(self) -> Image:
        """The page on show, before any step."""
        return self.history.states[0].pages[self.page].with_axes(self.axes)

    def for_export(self, picture: Picture, name: str) -> Picture:
        """One of its results, with its file's axes; or as colours, where only they fit the format."""
        is_joined = self.axes and not self.is_apart and picture.image.stack_axes
        return (
            picture.with_axes(self.axes) if is_joined and not format_for(name).stacks else picture
        )

    @property
    def plane_image(self) -> Image:
        """The plane on show, as an image of its own."""
        return self.image.planes[self.plane].as_image()

    @property
    def is_unsaved(self) -> bool:
        """Whether it has steps or a painted mask that no file holds."""
        applied = self.history.applied
        return applied != list(self.exported[: len(applied)]) or self.mask.is_unsaved

    def attachment(self, role: str) -> np.ndarray | Image | None:
        """Its mask or its guide, for the task that takes one; None while there is none."""
        if role == "mask":
            self.mask.fit(self.image.shape)
            return self.mask.pixels if self.mask.pixels.any() else None
        return self.guide.image if role == "guide" and self.guide else None

    def push(self, step: Step, result: Picture) -> None:
        """Adds a step to the history. A step that takes the mask uses it up."""
        self.history.push(step, result)
        if _takes(step, "mask"):
            self.mask.reset(self.image.shape)

    def mark_exported(self, applied: Sequence[Step], pending: Sequence[Step]) -> None:
        """Notes that a file holds these steps: those of the history, and any in the preview."""
        self.exported = [*applied, *pending]
        self.mask.is_unsaved &= not any(_takes(step, "mask") for step in pending)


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
