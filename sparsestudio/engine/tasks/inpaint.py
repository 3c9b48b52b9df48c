"""Filling scratches, holes and missing pixels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..core.errors import InputError
from ..core.holes import has_wide_gap, smoothly_filled
from ..core.image import Image, Plane, Window, size_of
from ..core.settings import setting
from ..finding.specks import SENSITIVITY, USUAL_SENSITIVITY, SpeckSearch
from ..restoring.degradations import Mask
from ..restoring.grain import with_grain
from ..restoring.problem import Problem
from ..restoring.wide_holes import DEEPEST, Part, copied, copies, wide_holes
from .observation import Observation
from .task import Attachment, Damage, Task

TINY = 64 * 64  # pixels
NO_SPECKS = "No dust or scratches were found."


def as_mask(picture: Any) -> np.ndarray:
    """True where the picture is non-zero and not transparent; black on transparent counts too."""
    picture = np.asarray(picture)
    if picture.dtype.kind not in "buif" or picture.ndim not in (2, 3):
        raise InputError(
            "Inpainting needs a mask, a picture that is non-zero where to fill; or specks, to find one."
        )
    plane = Plane(np.atleast_3d(picture))
    marked = np.asarray(plane.colours.any(axis=2))
    if plane.alpha is None or plane.alpha.all():
        return marked
    visible = plane.alpha != 0
    return visible & marked if (visible & marked).any() else visible


def _hiding(plane: Plane, mask: np.ndarray) -> Plane:
    return Plane(plane.samples, mask, plane.no_data)


def _parts(plane: Plane) -> list[Part]:
    assert plane.hidden is not None
    holes = wide_holes(plane.hidden)
    return [part for hole in holes if hole.depth <= DEEPEST for part in hole.parts()]


class InpaintObservation(Observation):
    """Fills wide holes with the picture's own patches, and adds grain to what the model fills.

    To the model, those holes are known. If they are left to it, their depths are anchored, since a
    tile cannot see their rim.
    """

    settings: Inpaint

    @property
    def is_textured(self) -> bool:
        """A tiny picture has too little to copy from, so its holes are left to the model."""
        return self.settings.fill == "texture" and math.prod(self.plane.shape) > TINY

    @property
    def parts(self) -> list[Part]:
        """Of the holes that are filled with patches."""
        return self.plane.measured(_parts) if self.is_textured else []

    def stays_missing(self, window: Window) -> np.ndarray:
        """NaN is filled wherever it is, and a map's no-data value under the mask."""
        assert self.plane.hidden is not None
        return self.plane.is_no_data(window) & ~self.plane.hidden[window]

    def read(self, window: Window) -> np.ndarray:
        values, known = self.plane.read(window), self.plane.known(window)
        if (is_copied := copied(self.plane, self.parts, window)).any():
            values += self.plane.normalised(copies(self.plane, self.parts, window), is_copied)
            known |= is_copied
        if has_wide_gap(known):
            return np.where(known, values, super().read(window))
        return values if known.all() else smoothly_filled(values, known.astype(np.float32))

    def posed(self, problem: Problem, window: Window, margin: int) -> Problem:
        assert isinstance(problem.degradation, Mask)
        left = Mask(problem.degradation.missing & ~copied(self.plane, self.parts, window))
        return replace(problem, degradation=left.anchored(2 * margin // 3))

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        if self.noise or not self.is_textured:
            return values
        mask = problem.degradation
        assert isinstance(mask, Mask)
        values = np.where(mask.missing, values, problem.observed)
        return with_grain(values, mask.missing, self.plane, problem.window)


@dataclass(frozen=True, kw_only=True)
class MissingDamage(Damage):
    """Pixels removed at random."""

    missing: float = setting(
        80.0, "Missing pixels, %", "The share of pixels that is removed at random.", span=(0, 98)
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class Inpaint(Task):
    """Fills the pixels under a mask. Without `sigma`, all others stay bit for bit."""

    name = function = "inpaint"
    summary, icon, kind = "Fill scratches, holes and missing pixels", "bandaids", Mask.kind
    measures_noise = False
    attachment = Attachment(
        "mask", "a picture of the same size; non-zero pixels are filled",
        prompt="Paint over what is to be filled, or import a mask.", is_made_by_trials=True,
    )  # fmt: skip
    damage, observation = MissingDamage, InpaintObservation

    mask: Any = None
    specks: float | None = setting(
        None,
        "Dust and scratches",
        f"Also fills those that are found at this sensitivity; {USUAL_SENSITIVITY} is usual.",
        span=SENSITIVITY.span, whole=True,
    )  # fmt: skip
    fill: str = setting(
        "texture",
        "Fill",
        "Texture copies patches and grain from around a hole. Smooth is the model's estimate alone.",
        choices=("texture", "smooth"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mask is not None or not self.specks:
            object.__setattr__(self, "mask", as_mask(self.mask))

    def degradation(self, shape: tuple[int, int]) -> Mask:
        if self.mask is None:
            return Mask(np.broadcast_to(False, shape))
        if self.mask.shape != shape:
            raise InputError(
                f"The mask is {size_of(self.mask.shape)} pixels, but the image is {size_of(shape)}."
            )
        if self.mask.all():
            raise InputError("The mask covers the whole image, so nothing is left to fill it from.")
        return Mask(self.mask)

    def searching(self, plane: Plane) -> Iterator[object]:
        return plane.measured(SpeckSearch).run() if self.specks else iter(())

    def _missing(self, plane: Plane) -> np.ndarray:
        given = self.degradation(plane.shape).missing
        return given | plane.measured(SpeckSearch).mask(self.specks) if self.specks else given

    def observe(self, plane: Plane) -> Observation:
        missing = self._missing(plane)
        return self.observation(plane.measured(_hiding, missing), Mask(missing), self)

    def idle(self, image: Image | None = None) -> set[str]:
        return super().idle(image) | (set() if self.specks else {"specks"})

    def remarks(self, image: Image) -> list[str]:
        if self.mask is None:
            is_found = any(self._missing(plane).any() for plane in image.planes)
            return [] if is_found else [NO_SPECKS]
        if self.fill == "smooth" or all(hole.depth <= DEEPEST for hole in wide_holes(self.mask)):
            return []
        return [f"A hole of over {2 * DEEPEST} pixels across is filled smoothly, without texture."]

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        # A trial makes its own mask, and is to show what the model fills, not what is copied.
        return cls(mask=np.zeros((1, 1)), fill="smooth")

    def degraded(
        self, clean: np.ndarray, damage: MissingDamage, rng: np.random.Generator
    ) -> tuple[Task, np.ndarray]:
        mask = rng.random(clean.shape[1:]) < damage.missing / 100
        return replace(self, mask=mask), clean * ~mask
