"""Undoing a blur, which is found unless it is given."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from ..core.errors import InputError
from ..core.holes import smoothly_filled
from ..core.image import OUTLIER, Image, Plane, Window
from ..core.settings import restated, setting
from ..finding.blur import NO_BLUR, BlurSearch, borne_out
from ..measuring.blur import clipped, misfit_sigma, noise_to_deblur
from ..measuring.findings import Finding
from ..measuring.noise import Noise
from ..restoring import blur_kernels
from ..restoring.degradations import KERNEL_NOISE, Blur, Degradation
from ..restoring.highlights import gathered, highlights
from ..restoring.problem import Problem
from ..restoring.volumes.blocks import Deconvolution, exposures_in
from ..restoring.volumes.optics import without_tails
from .microscopy import FEWEST_SLICES, OpticsSettings, exposure_finding, is_z_stack
from .observation import Observation
from .task import Attachment, Damage, Task

GENTLE = 0.4  # the amount at which the kernel is in full doubt; with less, the result fades too
# The usual amounts, for a kernel that was found, given as an array, or guessed by its shape.
FOUND, MEASURED, GUESSED = 0.8, 0.9, 0.7
TRIAL_SHAKE = 8  # pixels to either side


class DeblurObservation(Observation):
    """Doubts the kernel as far as the picture contradicts it, and keeps lamps from the model."""

    settings: Deblur
    degradation: Blur
    trusts_clean_pixels = False

    @cached_property
    def amount(self) -> float:
        """As it is set, or else as suits this kernel."""
        if self.settings.amount is not None:
            return self.settings.amount
        usual = GUESSED if self.settings.psf is None else MEASURED
        usual = FOUND if self.settings.is_blind else usual
        return min(usual, 1 - (1 - GENTLE) * min(self.misfit / KERNEL_NOISE, 1))

    @cached_property
    def misfit(self) -> float:
        """What no sharp picture under this blur explains, unless the noise was given."""
        if self.settings.sigma is not None:
            return 0.0
        return self.plane.measured(misfit_sigma, self.degradation.psf)

    @cached_property
    def doubt(self) -> float:
        """From 0 for a kernel that is exact, to 1."""
        return min((1 - self.amount) / (1 - GENTLE), 1)

    def measured_noise(self) -> Noise:
        return self.plane.measured(noise_to_deblur)

    def automatic(self) -> dict[str, float]:
        return {"amount": self.amount}

    def parted(self, problem: Problem) -> tuple[Problem, np.ndarray | None]:
        y, blur = problem.observed, problem.degradation
        assert isinstance(blur, Blur)
        is_clipped = clipped(self.plane, problem.window)
        hidden = highlights(y, is_clipped, blur)
        if hidden.all() or not hidden.any():
            return super().parted(problem)
        ground = smoothly_filled(y.clip(-OUTLIER, OUTLIER), ~hidden)
        around = Blur(blur.psf, blur.shape, known=~hidden)
        light = gathered((y - ground) * hidden, is_clipped, blur)
        return replace(problem, degradation=around, observed=ground), light

    def posed(self, problem: Problem, window: Window, margin: int) -> Problem:
        sigma = problem.noise.sigma if problem.noise else 0
        beyond = max(KERNEL_NOISE * self.doubt, self.misfit * self.settings.strength)
        noise = (
            Noise.white(math.hypot(sigma, beyond), self.plane.channels) if beyond else problem.noise
        )
        return replace(problem, noise=noise, doubt=self.doubt)

    def in_own_units(self, values: np.ndarray, window: Window) -> np.ndarray:
        if self.amount < GENTLE:
            values = values + (1 - self.amount / GENTLE) * (self.read(window) - values)
        return super().in_own_units(values, window)

    def kept(self, window: Window) -> np.ndarray | None:
        is_sharp = self.degradation.psf is NO_BLUR
        return np.ones_like(self.plane.known(window)) if is_sharp else super().kept(window)


@dataclass(frozen=True, kw_only=True)
class BlurDamage(Damage):
    """The task's own blur, and a little noise."""

    noise: float = restated(Damage, "noise", 2.55)


@dataclass(frozen=True, kw_only=True, eq=False)
class Deblur(Task, OpticsSettings):
    """Undoes convolution with a kernel that is found, or given by its shape or as an array.

    With a kernel of three dimensions, or a microscope's optics, it deconvolves whole volumes.
    """

    name = function = "deblur"
    summary, icon, kind = "Undo camera shake and soft focus", "aperture", Blur.kind
    attachment = Attachment(
        "psf", "a picture, Z stack or .npy of the blur kernel or of a bead",
        is_required=False, suits_other_images=True,
        prompt="Load a picture, Z stack or .npy of the blur kernel.",
    )  # fmt: skip
    damage, observation = BlurDamage, DeblurObservation
    # The first stands for finding the blur, which needs no value.
    alternatives: ClassVar = {
        "subject_x": None, "gaussian": 1.5, "disc": 3.0, "motion": 12.0, "psf": None,
        "microscope": None,
    }  # fmt: skip

    amount: float | None = setting(
        None, "Amount", "From gentle to full. Raising it sharpens more, and trusts the blur more."
    )
    subject_x: float | None = setting(
        None, "Subject, across", "Where to look for the blur, as a share of the width."
    )
    subject_y: float | None = setting(
        None, "Subject, down", "Where to look for the blur, as a share of the height."
    )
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
        given = self.gaussian, self.disc, self.motion, self.psf, self.microscope
        if sum(each is not None for each in given) > 1:
            raise InputError(
                "Deblurring takes only one of gaussian, disc, motion, psf and microscope."
            )
        if self.psf is not None:
            object.__setattr__(self, "psf", blur_kernels.checked(self.psf, (2, 3)))

    @cached_property
    def kernel(self) -> np.ndarray:
        """The blur that was given, as an array that sums to one."""
        if self.gaussian:
            return blur_kernels.gaussian(self.gaussian)
        if self.disc:
            return blur_kernels.disc(self.disc)
        if self.motion:
            return blur_kernels.motion(self.motion, self.angle)
        if self.psf is None:
            return NO_BLUR
        trimmed = blur_kernels.trimmed if self.psf.ndim == 2 else without_tails
        return trimmed(self.psf / self.psf.sum())

    @property
    def is_blind(self) -> bool:
        """Whether the blur is yet to be found, or to be told by the optics."""
        return self.kernel is NO_BLUR

    def takes_volumes(self, image: Image) -> bool:
        """Whether it deconvolves the image in three dimensions."""
        if not is_z_stack(image):
            return False
        if self.is_blind:
            return self.has_optics or not self.unknown_optics(image)
        return self.kernel.ndim == 3

    def volume_psf(self, image: Image, index: int) -> np.ndarray:
        """The point-spread function of the volume through a plane."""
        return self.modelled_psf(image, index) if self.is_blind else self.kernel

    def uses_model(self, image: Image) -> bool:
        return not self.takes_volumes(image)

    def solver(self, image: Image) -> Deconvolution | None:
        if self.takes_volumes(image):
            psf_of = partial(self.volume_psf, image)
            for index in image.channel_planes():
                psf_of(index)  # refuses impossible optics before any work
            return Deconvolution(image, psf_of, self.strength, self.blank(image))
        if self.kernel.ndim == 3 or (self.is_blind and self.has_optics):
            raise InputError(
                f"A microscope's optics or a 3-D kernel need a stack of {FEWEST_SLICES} or more "
                f'slices along Z, but the axes are {image.axes}. Name them, as in axes="ZYX".'
            )
        return None

    def blank(self, image: Image) -> Image:
        # Gathered light can overflow any integer, and rounding would take the faintest.
        is_integer = self.takes_volumes(image) and image.pixels.dtype.kind != "f"
        return image.blank(image.shape, np.float32 if is_integer else None)

    def search(self, plane: Plane) -> BlurSearch:
        """The search for a plane's blur."""
        shares = self.subject_y, self.subject_x
        subject = shares != (None, None) and tuple(0.5 if each is None else each for each in shares)
        return plane.measured(BlurSearch, subject or None)

    def searching(self, plane: Plane) -> Iterator[object]:
        for guess in self.search(plane).run() if self.is_blind else ():
            if guess.progress >= 1:
                return
            yield guess

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Blur(self.kernel.sum(axis=0) if self.kernel.ndim == 3 else self.kernel, shape)

    def observe_in(self, image: Image, index: int) -> Observation:
        if self.takes_volumes(image):
            return Observation(image.planes[index], self.degradation(image.shape), self)
        return super().observe_in(image, index)

    def observe(self, plane: Plane) -> Observation:
        kernel = self.search(plane).result()[0] if self.is_blind else self.kernel
        if self.gaussian and self.amount is None:
            kernel = blur_kernels.gaussian(plane.measured(borne_out, self.gaussian))
        return DeblurObservation(plane, Blur(kernel, plane.shape), self)

    def findings(self, image: Image, index: int) -> list[Finding]:
        if self.takes_volumes(image):
            return [exposure_finding(exposures_in(image, index, self.volume_psf(image, index))[0])]
        return [self.search(image.planes[index]).result()[1]] if self.is_blind else []

    def remarks(self, image: Image) -> list[str]:
        if self.takes_volumes(image):
            return []
        found = [each for k in range(len(image.planes)) for each in self.findings(image, k)]
        is_unchanged = found and not any(each.amount for each in found)
        return [f"{found[0].sentence} The picture is unchanged."] if is_unchanged else []

    def idle(self, image: Image | None = None) -> set[str]:
        idle = super().idle(image) | (set() if self.motion else {"angle"})
        subject, optics = {"subject_x", "subject_y"}, set(OpticsSettings.specs())
        if not self.is_blind:
            idle |= subject | optics
        if image is None:
            return idle
        if not self.takes_volumes(image):
            return idle | optics
        kinds = {self.optics(image, index)["microscope"] for index in image.channel_planes()}
        idle |= subject | {"amount", "sigma", "colour_strength"}
        return idle if "confocal" in kinds else idle | {"pinhole"}

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        return cls(gaussian=1.5, sigma=0.01 * span)

    def degraded(
        self, clean: np.ndarray, damage: Damage, rng: np.random.Generator
    ) -> tuple[Task, np.ndarray]:
        if self.kernel.ndim == 3:
            raise InputError("An experiment takes one plane, and so cannot try a 3-D kernel.")
        kernel = blur_kernels.shake(rng, TRIAL_SHAKE) if self.is_blind else self.kernel
        return self, Task.degraded(Deblur(psf=kernel), clean, damage, rng)[1]
