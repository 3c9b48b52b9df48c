"""An open image with what has been done to it, and opening files as such."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.image import Image, value_range
from ..files import samples
from ..files.pictures.picture import Picture
from ..files.pictures.presentation import Presentation, presentation_of
from ..files.pictures.ranges import sample_values
from ..files.pictures.writing import format_for
from .channels import Channel, channels_of, tick
from .display import Display
from .history import History, Steps
from .local import Places, resized
from .marks import Mark
from .mask import MaskEditor
from .origins import Origin
from .steps import Step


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


@dataclass
class Outlook:
    """How a page is looked at, besides its plane. An axis is "" where none is chosen."""

    projected: str = ""  # the axis whose planes are shown as one
    projection: str = "mean"  # or "max"
    cut: str = ""  # the axis that runs down the side view
    row: float = 0.0  # where it cuts, as a share of the height; 0 until it is first opened
    playing: str = ""
    tool: str = ""  # the kind of mark that a drag draws
    mark: Mark | None = None


@dataclass(eq=False)
class Document:
    """An open picture: its steps, the plane on show, and the mask and guide that belong to it."""

    history: History
    origin: Origin | None = None
    sample: samples.Sample | None = None
    guide: Picture | None = None
    page: int = 0
    plane: int = 0
    opened: int | None = None  # the step that is being changed; None: a new one would follow all
    mask: MaskEditor = field(default_factory=MaskEditor)  # of that step, or of the new one
    places: dict[str, Places] = field(default_factory=lambda: defaultdict(Places))  # and by task
    values: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))  # likewise
    drafts: Steps = ()  # those that were last previewed after its steps
    exported: Steps = ()
    is_switched: bool = False  # its colours are taken as separate channels, or the reverse
    outlook: Outlook = field(default_factory=Outlook)
    _aside: tuple[Any, ...] = ()  # the new step's mask, places and values, while another is opened
    _presentations: dict[int, Presentation] = field(default_factory=dict)  # by page
    _channels: dict[tuple[int, str], list[Channel]] = field(default_factory=dict)  # and by axes

    @classmethod
    def of(cls, history: History, origin: Origin | None = None) -> Document:
        """Opens a history. A volume shows its middle slice, as the outer ones are often empty."""
        slices = history.current.image.stack_through(0)
        document = cls(history, origin, plane=slices[len(slices) // 2])
        _ = document.channels  # sampled here, off the window's thread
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
        return self.history.original.name

    @property
    def axes(self) -> str | None:
        """How the next step is to take its axes, if not as the picture names them."""
        return _other_axes(self.picture) if self.is_switched else None

    @property
    def is_apart(self) -> bool | None:
        """Whether its three or four channels are separate, and not colours; None if it has none."""
        return "C" in self.image.axes if _other_axes(self.picture) else None

    def take_apart(self, is_apart: bool) -> None:
        """Takes its channels as separate ones or as colours, and stays at its place in a stack."""
        if self.is_apart is not None:
            self.switch_axes(self.is_switched ^ (is_apart != self.is_apart))

    def switch_axes(self, is_switched: bool) -> None:
        """Takes its channels as its file names them, or in the other way."""
        if is_switched == self.is_switched:
            return
        place = self.place
        self.is_switched, self.plane = is_switched, 0
        self.move_to({axis: at for axis, at in place.items() if axis != "C"})

    @property
    def presentation(self) -> Presentation:
        """What its file says about showing the page."""
        if self.page not in self._presentations:
            self._presentations[self.page] = presentation_of(self.history.original, self.page)
        return self._presentations[self.page]

    @property
    def channels(self) -> list[Channel]:
        """The page's separate channels, each with its own display; or one for the whole page."""
        image = self.original
        if (key := (self.page, image.axes)) not in self._channels:
            icc = self.history.original.metadata.icc
            self._channels[key] = channels_of(image, self.presentation, icc)
        return self._channels[key]

    @property
    def channel(self) -> int:
        """The one that is chosen. Contrast, findings and measurements are about it."""
        return self.place["C"] if self.channels[1:] else 0

    @property
    def shown_channels(self) -> list[int]:
        """Those that are ticked; or the chosen one, while none is."""
        return [i for i, each in enumerate(self.channels) if each.is_ticked] or [self.channel]

    def choose_channel(self, index: int) -> None:
        """Chooses a channel, and adds it to the composite if there is one."""
        tick(self.channels, index, any(each.is_ticked for each in self.channels))
        self.move_to({"C": index})

    def tick_channel(self, index: int, is_ticked: bool) -> None:
        """Puts a channel into the composite or takes it out. The chosen one stays among those shown."""
        tick(self.channels, index, is_ticked)
        if self.channel not in self.shown_channels:
            self.move_to({"C": self.shown_channels[0]})

    @property
    def display(self) -> Display:
        """How the chosen channel is shown."""
        return self.channels[self.channel].display

    @display.setter
    def display(self, display: Display) -> None:
        self.channels[self.channel].display = display

    @property
    def place(self) -> dict[str, int]:
        """Where the plane on show lies along each axis of the stack."""
        axes = self.image.stack_axes
        indices = np.unravel_index(self.plane, (*axes.values(), 1))
        return dict(zip(axes, map(int, indices), strict=False))

    def move_to(self, place: Mapping[str, int]) -> None:
        """Goes to another plane, along the axes that are named."""
        self.plane = self.planes("", [place.get("C", self.channel)], place)[0][0]

    def turn_to(self, page: int) -> None:
        """Goes to the first plane of another page, which may have other axes."""
        self.page, self.plane, self.outlook = page, 0, Outlook()

    def cut_along(self, axis: str) -> None:
        """Opens the side view; at first, through the brightest row, as the middle may be empty."""
        self.outlook.cut = axis
        if not self.outlook.row:
            plane = self.image.planes[self.plane]
            window = slice(None), slice(None, None, plane.shape[1] // 1024 + 1)
            sums = plane.colours[window].sum((1, 2), float, where=plane.known(window)[..., None])
            self.cut_at((int(sums.argmax()) + 0.5) / len(sums))

    def cut_at(self, share: float) -> None:
        """Has the side view cut through the middle of the row at a share of the height."""
        height = self.image.shape[0]
        self.outlook.row = (min(max(int(share * height), 0), height - 1) + 0.5) / height

    def depth_share(self, axis: str) -> float | None:
        """How deep the stack is along an axis, as a share of its width; None if that is not known."""
        width, step = self.presentation.width, self.presentation.steps.get(axis)
        return (
            step * self.image.stack_axes[axis] / width if axis == "Z" and width and step else None
        )

    def planes(
        self,
        along: str,
        channels: Sequence[int] | None = None,
        place: Mapping[str, int] | None = None,
    ) -> list[list[int]]:
        """For each position along an axis, or just this one: the planes of the channels on show."""
        axes, at = self.image.stack_axes, dict[str, Any]({**self.place, **(place or {})})
        if self.channels[1:]:
            at["C"] = np.array(channels or self.shown_channels)
        if along:
            at[along] = np.arange(axes[along])[:, None]
        indices = np.zeros((1, 1), int)
        for axis, size in axes.items():
            indices = indices * size + at[axis]
        return indices.tolist()

    @property
    def earlier(self) -> Steps:
        """The steps in force before the opened one; or all of them, while none is opened."""
        return self.history.before(self.opened)

    @property
    def picture(self) -> Picture:
        """The result of the earlier steps, or of as many of them as are worked out."""
        return self.history.reached(self.earlier)[0]

    @property
    def is_behind(self) -> bool:
        """Whether some of the earlier steps are yet to be worked out."""
        return bool(self.history.reached(self.earlier)[1])

    @property
    def shape(self) -> tuple[int, int]:
        """The size that the page on show has, or will have, after the earlier steps."""
        if self.is_behind and not self.history.original.pages[1:]:
            return self.history.shapes[-1 if self.opened is None else self.opened]
        return self.image.shape

    @property
    def image(self) -> Image:
        """The page on show of that picture."""
        return self.picture.pages[self.page].with_axes(self.axes)

    @property
    def original(self) -> Image:
        """The page on show, before any step."""
        return self.history.original.pages[self.page].with_axes(self.axes)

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
    def has_work(self) -> bool:
        """Whether it holds anything that opening its file again would not bring back."""
        mask, places = self.pending
        return bool(self.history.steps) or any(e.pixels.any() for e in (mask, *places.values()))

    def holds(self, other: Document) -> bool:
        """Whether it has all the work that another document of the same file has."""
        mask, others = self.pending[0].pixels, other.pending[0].pixels
        return not other.has_work or (
            self.history.chain.is_like(other.history.chain)
            and (not others.any() or np.array_equal(mask, others))
        )

    @property
    def state(self) -> object:
        """Something that differs whenever what lasts of it does."""
        mask, places = self.pending
        painted = [(each, each.revision) for each in (mask, *places.values()) if each.revision]
        return self, self.history.chain, painted, self.guide, self.is_switched, self.exported

    @property
    def status(self) -> str:
        """A word or two on how far it has got."""
        if self.exported and not self.is_unsaved:
            return "saved"
        count = len(self.history.applied)
        return f"{count} step{'s' * (count > 1)}" if count else ""

    @property
    def is_unsaved(self) -> bool:
        """Whether it has steps or a painted mask that no file holds."""
        applied = self.history.applied
        return applied != self.exported[: len(applied)] or self.pending[0].is_unsaved

    def attachment(self, role: str) -> np.ndarray | Image | None:
        """Its mask or its guide, for the task that takes one; None while there is none."""
        if role == "mask":
            self.fit_masks()
            return self.mask.pixels if self.opened is not None or self.mask.pixels.any() else None
        return self.guide.image if role == "guide" and self.guide else None

    @property
    def pending(self) -> tuple[MaskEditor, dict[str, Places]]:
        """What has been painted for a step that is not applied yet."""
        return self._aside[:2] or (self.mask, self.places)

    def fit_masks(self) -> None:
        """Scales what is painted to the picture's size, which a change of the steps may change."""
        shape = self.shape
        for editor in (self.mask, *self.places.values()):
            if editor.pixels.shape != shape and editor.pixels.any():
                pixels, is_unsaved = resized(editor.pixels, shape), editor.is_unsaved
                editor.reset(shape)
                editor.pixels, editor.is_unsaved = pixels, is_unsaved
            editor.fit(shape)

    def follow(self, step: Step) -> None:
        """Takes a step's guide and its way with the channels for its own."""
        self.switch_axes(bool(step.axes) and step.axes == _other_axes(self.picture))
        own = self.guide and self.guide.image.planes[0].samples
        if (guide := step.arrays.get("guide")) is not None and not np.array_equal(guide, own):  # type: ignore[arg-type]
            self.set_guide(Picture("Its guide", [Image(guide, "YXS")]))

    def open_step(self, index: int | None) -> None:
        """Turns to a step, with its own masks; or with None, back to the new step's."""
        self._aside = self._aside or (self.mask, self.places, self.values)
        self.opened = index
        if index is None:
            (self.mask, self.places, self.values), self._aside = self._aside, ()
            return
        step = self.history.steps[index]
        self.mask, self.values = MaskEditor(), defaultdict(dict)
        self.places = defaultdict(Places, {step.task.name: Places.of(step.where)})
        if "mask" in step.arrays:
            self.mask.pixels = step.arrays["mask"].copy()
        self.follow(step)

    def add(self, steps: Sequence[Step], off: Sequence[Step] = ()) -> None:
        """Adds steps to the history. A step that takes the mask uses it up."""
        self.history.add(steps, off)
        self.drafts = ()
        if any(_takes(step, "mask") for step in steps):
            self.mask = MaskEditor()

    def mark_exported(self, steps: Steps) -> None:
        """Notes that a file holds the result of these steps, of which the last may be a preview."""
        self.exported, mask = steps, self.pending[0]
        mask.is_unsaved &= not any(
            np.array_equal(each.arrays.get("mask", 0), mask.pixels) for each in steps
        )
