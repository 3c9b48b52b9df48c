"""Undoing a blur that is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ..core.errors import InputError
from ..core.image import Image
from ..core.settings import restated, setting
from ..measuring.blur import noise_under_blur
from ..measuring.noise import Noise
from ..restoring import blur_kernels
from ..restoring.degradations import Blur, Degradation
from .observation import Observation
from .task import Attachment, Damage, Task


class DeblurObservation(Observation):
    """Counts as noise whatever no sharp picture under the blur could have caused."""

    settings: Deblur
    trusts_clean_pixels = False

    def measured_noise(self) -> Noise:
        return self.plane.measured(noise_under_blur, self.settings.kernel)


@dataclass(frozen=True, kw_only=True)
class BlurDamage(Damage):
    """The task's own blur, and a little noise."""

    noise: float = restated(Damage, "noise", 2.55)


@dataclass(frozen=True, kw_only=True, eq=False)
class Deblur(Task):
    """Undoes convolution with a kernel, which is given by its shape and size, or as an array."""

    name = function = "deblur"
    summary, icon, kind = "Undo a known blur", "aperture", Blur.kind
    attachment = Attachment(
        "psf", "a picture or .npy of the blur kernel, centred at shape // 2",
        is_required=False, suits_other_images=True,
        prompt="Load a picture or .npy of the blur kernel.",
    )  # fmt: skip
    damage, observation = BlurDamage, DeblurObservation
    alternatives: ClassVar = {"gaussian": 1.5, "disc": 3.0, "motion": 12.0, "psf": None}

    gaussian: float | None = setting(
        None, "Width", "A Gaussian blur's standard deviation, in pixels.", span=(0.3, 10), log=True
    )
    disc: float | None = setting(
        None, "Radius", "An out-of-focus blur's radius, in pixels.", span=(0.6, 30), log=True
    )
    motion: float | None = setting(
        None, "Length", "A straight motion blur's length, in pixels.", span=(1, 100), log=True
    )
    angle: float = setting(
        0.0,
        "Angle",
        "The motion's direction, in degrees anticlockwise from horizontal.",
        span=(-90, 90), limits=(-360, 360),
    )  # fmt: skip
    psf: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(getattr(self, name) is not None for name in self.alternatives) != 1:
            raise InputError("Deblurring needs exactly one of gaussian, disc, motion and psf.")
        if self.psf is not None:
            object.__setattr__(self, "psf", blur_kernels.checked(self.psf))

    @cached_property
    def kernel(self) -> np.ndarray:
        """The blur as an array that sums to one."""
        if self.gaussian:
            return blur_kernels.gaussian(self.gaussian)
        if self.disc:
            return blur_kernels.disc(self.disc)
        if self.motion:
            return blur_kernels.motion(self.motion, self.angle)
        return blur_kernels.trimmed(self.psf / self.psf.sum())

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Blur(self.kernel, shape)

    def idle(self, image: Image | None = None) -> set[str]:
        return super().idle(image) | (set() if self.motion else {"angle"})

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        return cls(gaussian=1.5, sigma=0.01 * span)
