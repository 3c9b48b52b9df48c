"""The tasks: what the user sets, and the degradation that it stands for."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..core.errors import InputError
from ..core.image import Image, Plane, size_of
from ..core.settings import Settings, setting
from ..restoring import blur_kernels
from ..restoring.degradations import Blur, Degradation, Identity, Mask, Shrink
from ..restoring.sampling import Sampling

MAX_RATIO = 16  # of a guide's size to its depth map's


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(Settings):
    name: ClassVar[str]
    summary: ClassVar[str]
    measures_noise: ClassVar[bool] = True  # False: without `sigma`, the input is taken as clean
    trusts_clean_pixels: ClassVar[bool] = True  # without noise, what is known stays as it is
    array_name: ClassVar[str | None] = None  # the one field that holds an array, if any

    sigma: float | None = setting(
        None,
        "Noise",
        "The noise's standard deviation, in the image's own units.",
        symbol="σ", limits=(0, math.inf),
    )  # fmt: skip
    strength: float = setting(
        1.0, "Strength", "Raising it removes more noise, and more detail with it.", span=(0, 3)
    )
    colour_strength: float = setting(
        1.0, "Colour strength", "Raising it removes more of the coloured blotches.", span=(0, 3)
    )
    lam: float | None = setting(
        None,
        "Sparsity",
        "Raising it trusts sparsity more, and the data less.",
        symbol="λ", span=(1e-2, 1e2), limits=(1e-4, 1e4), log=True,
    )  # fmt: skip
    p: float | None = setting(
        None, "Exponent", "Raising it moves the penalty from logarithmic to ℓ1-like.", symbol="p"
    )
    nu: float | None = setting(
        None,
        "Smoothing",
        "Raising it rounds the penalty off near zero, which leaves faint texture and noise.",
        symbol="ν", span=(1e-4, 1), limits=(1e-6, 1e2), log=True,
    )  # fmt: skip
    coder: str | None = setting(
        None,
        "Coder",
        "How a dictionary's atoms are chosen: greedily (omp), or by the ℓ1 norm (fista).",
        choices=("omp", "fista"),
    )
    slices: int | None = setting(
        None,
        "Slices",
        "How many slices of a stack a separable dictionary sees at once; 1 takes each by itself.",
        span=(1, 9),
        whole=True,
    )

    __eq__, __hash__ = object.__eq__, object.__hash__  # fields may hold arrays

    @property
    def array(self) -> np.ndarray | None:
        return getattr(self, self.array_name) if self.array_name else None

    @property
    def is_noisy(self) -> bool:
        return self.measures_noise if self.sigma is None else self.sigma > 0

    @property
    def noise_kept(self) -> float:
        """The share of the colourless noise that is put back."""
        return 0.0

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        """The map that led to an observation of this shape."""
        raise NotImplementedError

    def margin(self, usual: int) -> int:
        """A model's usual margin around a tile, widened if the task needs that."""
        return usual

    def describe(self) -> str:
        return self.name.capitalize()


@dataclass(frozen=True, kw_only=True, eq=False)
class Denoise(Task):
    name = "denoise"
    summary = "Remove noise"

    grain: float = setting(
        0.0, "Grain kept", "Raising it puts back a share of the fine, colourless noise."
    )

    @property
    def noise_kept(self) -> float:
        return self.grain

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Identity()


def as_mask(picture: Any) -> np.ndarray:
    """True where the picture is non-zero and not transparent; black on transparent counts too."""
    picture = np.asarray(picture)
    if picture.dtype.kind not in "buif" or picture.ndim not in (2, 3):
        raise InputError("Inpainting needs a mask: a picture that is non-zero where to fill.")
    plane = Plane(np.atleast_3d(picture))
    marked = np.asarray(plane.colours.any(axis=2))
    if plane.alpha is None or plane.alpha.all():
        return marked
    visible = plane.alpha != 0
    return visible & marked if (visible & marked).any() else visible


@dataclass(frozen=True, kw_only=True, eq=False)
class Inpaint(Task):
    name = "inpaint"
    summary = "Fill scratches, holes and missing pixels"
    measures_noise = False
    array_name = "mask"

    mask: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "mask", as_mask(self.mask))

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        if self.mask.shape != shape:
            raise InputError(
                f"The mask is {size_of(self.mask.shape)} pixels, but the image is {size_of(shape)}."
            )
        if self.mask.all():
            raise InputError("The mask covers the whole image, so nothing is left to fill it from.")
        return Mask(self.mask)


@dataclass(frozen=True, kw_only=True, eq=False)
class Upscale(Task):
    name = "upscale"
    summary = "Enlarge, with sharp edges"
    measures_noise = False

    factor: float = setting(
        2.0, "Factor", "How many times wider and taller the result is.", span=(1.5, 8)
    )

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Shrink((round(shape[0] * self.factor), round(shape[1] * self.factor)), shape)

    def describe(self) -> str:
        return f"Upscale ×{self.factor:g}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Deblur(Task):
    name = "deblur"
    summary = "Undo a known blur"
    trusts_clean_pixels = False
    array_name = "psf"
    shapes: ClassVar = ("gaussian", "disc", "motion")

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
        if sum(getattr(self, name) is not None for name in (*self.shapes, "psf")) != 1:
            raise InputError("Deblurring needs exactly one of gaussian, disc, motion and psf.")
        if self.psf is not None:
            object.__setattr__(self, "psf", blur_kernels.checked(self.psf))

    @property
    def kernel(self) -> np.ndarray:
        if self.gaussian:
            return blur_kernels.gaussian(self.gaussian)
        if self.disc:
            return blur_kernels.disc(self.disc)
        if self.motion:
            return blur_kernels.motion(self.motion, self.angle)
        return blur_kernels.trimmed(self.psf / self.psf.sum())

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Blur(self.kernel, shape)

    def margin(self, usual: int) -> int:
        return usual + math.ceil(max(self.kernel.shape) / 8) * 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Depth(Task):
    name = "depth"
    summary = "Enlarge, fill and denoise a depth map, guided by a picture"
    array_name = "guide"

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

    def margin(self, usual: int) -> int:
        return max(usual, 32)


TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Denoise, Inpaint, Upscale, Deblur, Depth)
}
