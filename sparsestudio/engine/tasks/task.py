"""What every task declares about itself, and how it is tried on a clean picture."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ..core.holes import read_filled
from ..core.image import Image, Plane, Window
from ..core.settings import Settings, setting
from ..measuring.findings import Finding
from ..restoring.degradations import Degradation
from ..restoring.scheduling import Solver
from .observation import NoiseSettings, Observation


@dataclass(frozen=True)
class Attachment:
    """A picture that goes into a task or comes out of it, besides the image itself."""

    name: str
    help: str
    is_required: bool = True
    suits_other_images: bool = False
    prompt: str = ""  # how the window asks for it, where `help` would not do
    is_made_by_trials: bool = False


@dataclass(frozen=True, kw_only=True)
class Damage(Settings):
    """How a trial degrades a picture, beyond what the task's own settings say."""

    noise: float = setting(
        0.0,
        "Added noise",
        "White noise, on a scale where white is 255.",
        span=(0, 75),
        limits=(0, 2550),
    )


@dataclass(frozen=True)
class Trial:
    """A picture that was degraded on purpose, with its truth and the task that undoes the damage."""

    clean: Image  # NaN where the truth is not known
    damaged: Image
    task: Task
    levels: tuple[float, float]  # black and white
    bad: float | None = None  # for distances: a larger error makes a bad pixel


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(NoiseSettings):
    """What the user sets for one kind of restoring, and the degradation that this stands for."""

    name: ClassVar[str]
    summary: ClassVar[str]
    icon: ClassVar[str] = "magic-wand"  # among the Phosphor icons
    function: ClassVar[str] = ""  # its own in the Python interface, if it has one
    kind: ClassVar[str] = Degradation.kind
    attachment: ClassVar[Attachment | None] = None  # which the field of that name holds
    by_product: ClassVar[Attachment | None] = None  # the mask that `marked` gives
    alternatives: ClassVar[Mapping[str, Any]] = {}  # one of these is chosen; a first value for each
    damage: ClassVar[type[Damage]] = Damage
    observation: ClassVar[type[Observation]] = Observation

    __eq__, __hash__ = object.__eq__, object.__hash__  # fields may hold arrays

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        """The map that led to an observation of this shape."""
        raise NotImplementedError

    def uses_model(self, image: Image) -> bool:
        """False where the task has a `solver` of its own."""
        return True

    def solver(self, image: Image) -> Solver | None:
        """What restores an image in place of a model, if the task does that itself."""
        return None

    def searching(self, plane: Plane) -> Iterator[object]:
        """The steps of any long search that `observe` waits for, between which a run can stop."""
        return iter(())

    def observe(self, plane: Plane) -> Observation:
        """This task, resolved against a plane."""
        return self.observation(plane, self.degradation(plane.shape), self)

    def observe_in(self, image: Image, index: int) -> Observation:
        """This task, resolved against one of an image's planes, which may have help from the others."""
        return self.observe(image.planes[index])

    def blank(self, image: Image) -> Image:
        """Zeros of the size and type that the result will have."""
        return image.blank(self.degradation(image.shape).result_shape(image.shape))

    def marked(self, image: Image) -> np.ndarray:
        """The mask that the task gives as its `by_product`."""
        raise NotImplementedError

    def idle(self, image: Image | None = None) -> set[str]:
        """The settings that do nothing, given the others; or on that image."""
        if not self.is_noisy:
            return {"strength", "colour_strength"}
        is_grey = image and image.planes[0].colours.shape[2] == 1
        return {"colour_strength"} if is_grey else set()

    def findings(self, image: Image, index: int) -> list[Finding]:
        """What this task finds in a plane and acts on, to be shown beside its settings."""
        return []

    def remarks(self, image: Image) -> list[str]:
        """What users are to be told once this task has been done on an image."""
        return []

    @property
    def array(self) -> np.ndarray | None:
        """The attachment's pixels, if there are any."""
        return getattr(self, self.attachment.name) if self.attachment else None

    def describe(self) -> str:
        """A few words for a list of steps."""
        return self.name.capitalize()

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        """A typical case, for an image of that range of values, or for a guide and its depth map."""
        return cls()

    def trial(
        self, plane: Plane, damage: Any, levels: tuple[float, float], window: Window, seed: int = 0
    ) -> Trial:
        """A window of the plane, degraded as this task assumes.

        The noise is seeded, and is neither rounded nor clipped.
        """
        rng, sigma = np.random.default_rng(seed), damage.noise / 255 * (levels[1] - levels[0])
        clean = np.moveaxis(plane.in_own_units(read_filled(plane, window)), -1, 0)
        clean = clean[: plane.channels].astype(np.float32)
        task, damaged = self.degraded(clean - levels[0], damage, rng)
        damaged = damaged + levels[0] + sigma * rng.standard_normal(damaged.shape, np.float32)
        if task.sigma is None and not task.measures_noise:
            task = replace(task, sigma=sigma)
        image = Image(np.moveaxis(damaged, 0, -1))
        height, width, channels = task.blank(image).pixels.shape
        clean = np.moveaxis(clean[:, :height, :width], 0, -1)  # grey stands for all colours
        return Trial(Image(np.broadcast_to(clean, (height, width, channels))), image, task, levels)

    def degraded(
        self, clean: np.ndarray, damage: Any, rng: np.random.Generator
    ) -> tuple[Task, np.ndarray]:
        """For a trial: the task to restore with, and (channels, height, width) without noise."""
        degradation = self.degradation((clean.shape[1], clean.shape[2]))
        return self, degradation.apply(degradation.start(clean))

    def plain(self, plane: Plane) -> np.ndarray:
        """What a result is compared with: the plane, brought to the result's size by bicubic."""
        return plane.colours
