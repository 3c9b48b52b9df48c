"""The pictures that demonstrations work on: the included ones, or the class's own in their place.

Only `sample` always gives the same, so nothing that comes from the others may be cached.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from ..engine.core.errors import InputError
from ..engine.core.image import EVERYTHING, Image, Window, size_of, value_range
from ..files import samples
from ..files.pictures.reading import read_picture
from ..workflows.display import Display
from ..workflows.training import read_images

LEAST_SIDE, MOST_SIDE = 32, 768
PORTRAIT_FILE = samples.FOLDER / "training/camera.png"  # which `portrait` is cut from


@dataclass(eq=False)
class OwnPicture:
    """A picture that stands in for the included ones, and whether a demonstration has taken it."""

    name: str
    picture: Pillow.Image
    is_used: bool = False

    @classmethod
    def read(cls, path: Path) -> OwnPicture:
        """The middle plane of a file, in 8 bits and at a size that keeps the lessons quick."""
        planes = read_picture(path).image.planes
        plane = planes[len(planes) // 2]
        if min(plane.shape) * min(MOST_SIDE / max(plane.shape), 1) < LEAST_SIDE:
            raise InputError(
                f"{path.name} is too small or too narrow for a lesson: {size_of(plane.shape)}."
            )
        pixels = plane.colours
        levels = (0, 255) if pixels.dtype == np.uint8 else value_range(pixels.astype(np.float32))
        picture = Pillow.fromarray(Display(*levels).bytes_of(pixels).squeeze())
        picture.thumbnail((MOST_SIDE, MOST_SIDE), Pillow.Resampling.LANCZOS)
        if np.ptp(np.asarray(picture.convert("L"))) == 0:
            raise InputError(f"{path.name} is blank, so a lesson has nothing to show on it.")
        return cls(path.name, picture)

    def pixels(self, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """All of it in grey; or its middle, scaled to fill a shape."""
        self.is_used = True
        picture = self.picture.convert("RGB" if shape and shape[2:] else "L")
        if shape:
            picture = ImageOps.fit(picture, (shape[1], shape[0]), Pillow.Resampling.LANCZOS)
        return np.asarray(picture, np.float32)


_own: ContextVar[OwnPicture | None] = ContextVar("own picture", default=None)


@contextmanager
def using(own: OwnPicture | None) -> Iterator[None]:
    """Meanwhile, the demonstrations on this thread get that picture."""
    token = _own.set(own)
    try:
        yield
    finally:
        _own.reset(token)


@cache
def sample(name: str) -> np.ndarray:
    """The pixels of an included picture, as floats. It is for what nothing can stand in for."""
    return read_picture(samples.FOLDER / name).image.pixels.astype(np.float32)


def scene(name: str, window: Window = EVERYTHING) -> np.ndarray:
    """A window of an included picture, or the class's own in the same shape, from 0 to 255."""
    included = sample(name)[window]
    return own.pixels(included.shape) if (own := _own.get()) else included


def portrait() -> np.ndarray:
    """The head of the camera man, or the class's own picture: 160×160 and grey."""
    return scene("training/camera.png", np.s_[60:220, 160:320])


@cache
def _included_training() -> list[Image]:
    return read_images(samples.training())


def training() -> list[Image]:
    """What to learn from: the included pictures, or the class's own."""
    return [Image(own.pixels().astype(np.uint8))] if (own := _own.get()) else _included_training()


def noisy(clean: np.ndarray, sigma: float) -> np.ndarray:
    """A picture with white noise, which is the same at every call."""
    return clean + sigma * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
