"""Enlarging, filling and denoising a depth map, guided by a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.image import Image, Plane, Window, enlarged, size_of
from ...core.settings import setting
from ...measuring.depth import depth_plane, large_holes, nearest_fill
from ...restoring.degradations import Degradation, Shrink
from ...restoring.sampling import Sampling
from ..observation import Observation
from ..task import Attachment, Damage, Task, Trial
from .observation import DepthObservation

MAX_RATIO = 16  # of a guide's size to its depth map's


@dataclass(frozen=True, kw_only=True)
class SamplingDamage(Damage):
    """A coarse sensor with holes, and the error that counts as bad."""

    coarser: float = setting(
        4.0, "Coarser by", "How many pixels apart the depth is sampled.", span=(1, 16)
    )
    holes: float = setting(
        0.0, "Holes, %", "The share of depth samples that is removed at random.", span=(0, 80)
    )
    bad: float | None = setting(
        None, "Bad above",
        "A larger error makes a bad pixel. In the map's units; unless set, 2 % of its range.",
        span=(0.01, 1000), limits=(0, np.inf), log=True,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False)
class Depth(Task):
    """Brings a depth map to the size of its guide, denoised, with 0 and NaN filled."""

    name, function = "depth", "upsample_depth"
    summary = "Enlarge, fill and denoise a depth map, guided by a picture"
    icon, kind, damage = "cube", Sampling.kind, SamplingDamage
    attachment = Attachment(
        "guide", "a picture of the same view, 1 to 16 times as large",
        prompt="Open the depth map, and choose its guide: a picture of the same view.",
    )  # fmt: skip
    by_product = Attachment("filled", "write a mask that is white where holes were filled", False)

    max_hole: float | None = setting(
        None,
        "Widest hole",
        "Holes wider than this, in the depth map's pixels, stay holes. Unless set, all are filled.",
        span=(1, 300), limits=(0, math.inf), log=True,
    )  # fmt: skip
    guide_sigma: float | None = setting(
        None,
        "Guide's noise",
        "The deviation of the guide's noise, in its own units; unless set, it is measured.",
        span=(0, 50), limits=(0, math.inf),
    )  # fmt: skip
    guide: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.guide is None:
            raise InputError("Depth needs a guide: a picture of the same scene.")
        image = self.guide if isinstance(self.guide, Image) else Image(self.guide)
        if len(image.planes) > 1:
            raise InputError(f"A guide is one grey or RGB picture, not {len(image.planes)} planes.")
        object.__setattr__(self, "guide", image)

    @property
    def guide_plane(self) -> Plane:
        """The guide's only plane."""
        return self.guide.planes[0]

    @property
    def array(self) -> np.ndarray:
        return self.guide_plane.samples

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        (tall, wide), (height, width) = self.guide.shape, shape
        sizes = (
            f"The depth map is {size_of(shape)} pixels and the guide is {size_of(self.guide.shape)}"
        )
        # Rounding may have cost the depth map up to a pixel on each side.
        if tall * (width - 1) >= wide * (height + 1) or wide * (height - 1) >= tall * (width + 1):
            raise InputError(
                f"{sizes}: their proportions differ, so they cannot show the same view."
            )
        if not (
            height <= tall < MAX_RATIO * (height + 1) and width <= wide < MAX_RATIO * (width + 1)
        ):
            raise InputError(f"{sizes}, but a guide must be 1 to {MAX_RATIO} times as large.")
        return Sampling(self.guide.shape, np.broadcast_to(True, shape), is_point=False)

    def observe(self, plane: Plane) -> Observation:
        depth, guide = plane.measured(depth_plane), self.guide_plane
        return DepthObservation(depth, self, guide, self.guide_sigma, self.max_hole)

    def marked(self, image: Image) -> np.ndarray:
        """At the guide's size: True where the result stands in for a hole."""
        plane = image.planes[0].measured(depth_plane)
        is_filled = ~plane.known() & ~plane.measured(large_holes, self.max_hole)
        return enlarged(is_filled, self.blank(image).shape)

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        return cls(guide=group[0])

    def trial(
        self,
        plane: Plane,
        damage: SamplingDamage,
        levels: tuple[float, float],
        window: Window,
        seed: int = 0,
    ) -> Trial:
        """The map itself is the truth, so the guide is brought to its size."""
        plane = plane.measured(depth_plane)
        rng, (low, span) = np.random.default_rng(seed), plane.levels
        self.degradation(plane.shape)  # refuses a pair that cannot match
        task = replace(self, guide=Image(enlarged(self.array, plane.shape, window), "YXS"))
        truth = plane.in_own_units(plane.measured(nearest_fill)[:, *window])[..., 0].astype(
            np.float32
        )
        height, width = (max(1, round(side / damage.coarser)) for side in truth.shape)
        samples = task.degradation((height, width)).apply(truth)
        samples += damage.noise / 255 * span * rng.standard_normal(samples.shape, np.float32)
        samples[rng.random(samples.shape) < damage.holes / 100] = np.nan
        clean = Image(np.where(plane.known(window), truth, np.nan)[..., None])
        bad = 0.02 * span if damage.bad is None else damage.bad
        return Trial(clean, Image(samples[..., None]), task, (low, low + span), bad)

    def plain(self, plane: Plane) -> np.ndarray:
        depth = plane.measured(depth_plane)
        smooth = Shrink(self.guide.shape, plane.shape).start(depth.measured(nearest_fill))
        return depth.in_own_units(smooth)[..., :1].astype(np.float32)
