"""Masks, blur kernels and guides, from the pictures that people keep them in."""

from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Plane
from ..engine.tasks.inpaint import as_mask
from .pictures.formats.jpeg import JPEG
from .pictures.picture import Picture
from .pictures.reading import read_picture


def _mask(plane: Plane, name: str) -> np.ndarray:
    """A mask may be drawn in grey, in colour, or in alpha alone."""
    is_lossy = Path(name).suffix.lower() in JPEG.suffixes  # compression leaves few zeros exact
    marked = (plane.colours > plane.colours.max() // 2 if is_lossy else plane.colours).any(axis=2)
    return as_mask(np.dstack([marked, plane.alpha]) if plane.alpha is not None else marked)


def attached(role: str, picture: Picture) -> np.ndarray:
    """Turns a picture into the array that a task takes as its mask, psf or guide (the `role`)."""
    planes, axes = picture.image.planes, picture.image.axes
    # A narrow volume in NPY, which names no axes, is read as YXC.
    if role == "psf" and len(planes) > 1 and axes in ("ZYX", "QYX", "IYX", "YXC"):
        return np.array(picture.image.pixels, float)
    if len(planes) > 1:
        usual = "is one picture or one Z stack" if role == "psf" else "has one"
        raise InputError(f"{picture.name} has {len(planes)} planes, but a {role} {usual}.")
    if role == "mask":
        return _mask(planes[0], picture.name)
    return planes[0].colours.mean(axis=2, dtype=float) if role == "psf" else planes[0].samples


def read_attachment(role: str, path: Path) -> np.ndarray:
    """Reads a file as the array that a task takes as its mask, psf or guide (the `role`)."""
    return attached(role, read_picture(path))
