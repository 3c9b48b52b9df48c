"""Masks, blur kernels and guides, from the pictures that people keep them in."""

from collections.abc import Callable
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


_CONVERSIONS: dict[str, Callable[[Plane, str], np.ndarray]] = {
    "mask": _mask,
    "psf": lambda plane, name: plane.colours.mean(axis=2, dtype=float),
}


def attached(role: str, picture: Picture) -> np.ndarray:
    """A picture as a task's attachment of that name: its pixels, unless the role says more."""
    planes = picture.image.planes
    if len(planes) > 1:
        raise InputError(f"{picture.name} has {len(planes)} planes, but a {role} has one.")
    return (
        _CONVERSIONS[role](planes[0], picture.name) if role in _CONVERSIONS else planes[0].samples
    )


def read_attachment(role: str, path: Path) -> np.ndarray:
    """A file as a task's attachment of that name."""
    return attached(role, read_picture(path))
