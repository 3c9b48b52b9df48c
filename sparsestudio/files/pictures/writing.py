"""Saving a picture in the format that a name asks for, and saying first what that loses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...engine.errors import InputError
from ...engine.image import Image, opaque, to_dtype
from ..saving import replacing
from . import common_formats, tiff
from .common_formats import write_with_pillow
from .picture import Picture
from .ranges import natural_range


@dataclass(frozen=True)
class Format:
    name: str
    write: Callable[[BinaryIO, Picture], None]
    dtypes: tuple[str, ...] | None = None  # the deepest last; None: all
    alpha: bool = True
    stacks: bool = False
    animations: bool = False
    metadata: bool = True
    max_side: int = 2**31 - 1


def _write_npy(file: BinaryIO, picture: Picture) -> None:
    np.save(file, picture.image.pixels)


_TIFF = Format("TIFF", tiff.write, stacks=True)
_JPEG = Format(
    "JPEG", partial(write_with_pillow, format="JPEG", quality=95, subsampling=0), ("uint8",),
    alpha=False, max_side=65500,
)  # fmt: skip
_WEBP = Format(
    "WebP", partial(write_with_pillow, format="WEBP", lossless=True, exact=True, method=1, quality=20),
    ("uint8",), animations=True, max_side=16383,
)  # fmt: skip
_BMP = Format(
    "BMP", partial(write_with_pillow, format="BMP"), ("uint8",), alpha=False, metadata=False
)
_PNM = Format("PNM", common_formats.write_pnm, ("uint8", "uint16"), alpha=False, metadata=False)
FORMATS = {
    ".png": Format("PNG", common_formats.write_png, ("uint8", "uint16"), animations=True),
    **dict.fromkeys((".tif", ".tiff"), _TIFF),
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), _JPEG),
    ".webp": _WEBP,
    ".bmp": _BMP,
    **dict.fromkeys((".pgm", ".ppm", ".pnm"), _PNM),
    ".pfm": replace(_PNM, name="PFM", dtypes=("float32",)),
    ".npy": Format("NPY", _write_npy, stacks=True, metadata=False),
}


def format_for(name: str) -> Format:
    suffix = Path(name).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{name} does not end in a format that is written: {' '.join(FORMATS)}")
    return FORMATS[suffix]


def writable_name(name: Path) -> Path:
    """The same name, or as PNG if its own format is only read."""
    return name if name.suffix.lower() in FORMATS else name.with_name(f"{name.name}.png")


def losses(picture: Picture, name: str) -> list[str]:
    """What saving under this name loses. Planes are never dropped: that is refused."""
    format, image, metadata = format_for(name), picture.image, picture.metadata
    planes = sum(len(page.planes) for page in picture.pages)
    fits = format.stacks or (format.animations and bool(metadata.animation))
    if planes > 1 and not (fits if len(picture.pages) == 1 else format is _TIFF):
        raise InputError(
            f"{format.name} cannot hold the {planes} planes of {picture.name}; use TIFF."
        )
    if max(image.shape) > format.max_side:
        raise InputError(f"{format.name} holds at most {format.max_side} pixels a side; use TIFF.")
    found = []
    if (dtype := _stored_type(image, format)) != image.pixels.dtype and dtype.kind != "f":
        low, high = natural_range(image)
        found.append(
            f"{format.name} cannot hold {image.pixels.dtype}: values from {low:g} to {high:g} "
            f"are scaled to {8 * dtype.itemsize} bits."
        )
    elif not np.can_cast(image.pixels.dtype, dtype):
        found.append(f"{format.name} holds 32-bit floats, so {image.pixels.dtype} is rounded.")
    if image.planes[0].alpha is not None and not format.alpha:
        found.append(f"{format.name} has no transparency: the picture is laid over white.")
    if not format.metadata and (metadata.icc or metadata.exif or metadata.imagej or metadata.ome):
        found.append(f"{format.name} keeps no colour profile or metadata.")
    return found


def _stored_type(image: Image, format: Format) -> np.dtype:
    dtype = image.pixels.dtype
    return (
        dtype
        if format.dtypes is None or dtype.name in format.dtypes
        else np.dtype(format.dtypes[-1])
    )


def _fitted(image: Image, format: Format) -> Image:
    dtype, plane = _stored_type(image, format), image.planes[0]
    flatten = plane.alpha is not None and not format.alpha
    if dtype == image.pixels.dtype and not flatten:
        return image
    low, high = natural_range(image)
    shape = (*image.shape, plane.samples.shape[2] - flatten)
    fitted = np.empty(shape, dtype)
    for top in range(0, shape[0], 256):  # in strips, to bound the memory taken by floats
        rows = slice(top, top + 256)
        values = plane.colours[rows].astype(float)
        white = high
        if dtype.kind != "f":
            white = np.iinfo(dtype).max
            values = np.nan_to_num((values - low) / (high - low)).clip(0, 1) * white
        if plane.alpha is not None:
            alpha = np.nan_to_num(plane.alpha[rows, :, None] / opaque(plane.alpha)).clip(0, 1)
            values = (
                values * alpha + white * (1 - alpha)
                if flatten
                else np.dstack([values, alpha * white])
            )
        fitted[rows] = to_dtype(values, dtype)
    return Image(fitted, "YXS")


def encode(file: BinaryIO, picture: Picture, name: str) -> None:
    losses(picture, name)
    format = format_for(name)
    format.write(file, replace(picture, pages=[_fitted(page, format) for page in picture.pages]))


def write_picture(picture: Picture, path: Path, overwrite: bool = False) -> None:
    with replacing(path, overwrite) as file:
        encode(file, picture, path.name)


def write_mask(mask: np.ndarray, path: Path, overwrite: bool = False) -> None:
    write_picture(Picture(path.name, [Image(mask * np.uint8(255))]), path, overwrite)
