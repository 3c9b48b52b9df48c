"""Opening a picture by what it holds, whatever its name says."""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image

from ...engine.errors import InputError
from ...engine.image import Image, Plane, check_size, default_axes
from ...engine.tasks import as_mask
from . import common_formats, tiff
from .picture import Picture

READ = (
    ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".pgm",
    ".ppm", ".pbm", ".pnm", ".pfm", ".npy",
)  # fmt: skip
RAW = (
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".orf", ".pef",
    ".raf", ".raw", ".rw2", ".srw", ".x3f",
)  # fmt: skip
NOT_READ = (
    ".avif", ".czi", ".dcm", ".exr", ".fits", ".hdr", ".heic", ".heif", ".jp2", ".jxl", ".lif",
    ".nd2", ".psd", ".svg", ".tga", ".xcf",
)  # fmt: skip
_BRANDS = {
    b"heic": "HEIC", b"heix": "HEIC", b"mif1": "HEIC", b"avif": "AVIF", b"crx ": "camera RAW",
}  # fmt: skip


def read_picture(path: Path) -> Picture:
    with path.open("rb") as file:
        return decode(file, path.name)


def decode(file: BinaryIO, name: str) -> Picture:
    start, suffix = file.read(16), Path(name).suffix.lower()
    file.seek(0)
    try:
        if not start:
            raise InputError(f"{name} is empty.")
        if start[:4] in tiff.SIGNATURES:
            if suffix in RAW or start[8:10] == b"CR":
                raise tiff.RawFile
            return tiff.read(file, name)
        if start.startswith(b"\x93NUMPY"):
            return Picture(name, [_read_npy(file, name)])
        if start.startswith(b"PF"):
            return Picture(name, [common_formats.read_colour_pnm(file)])
        return common_formats.read(file, name)
    except tiff.RawFile:
        raise _not_read(name, "camera RAW") from None
    except PIL.UnidentifiedImageError:
        raise _unidentified(name, start) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # decoders raise every kind of error on damaged data
        raise InputError(f"{name} is truncated or damaged.") from error


def _not_read(name: str, format: str) -> InputError:
    return InputError(f"{name} is {format}, which is not read; export it as 16-bit TIFF or PNG.")


def _unidentified(name: str, start: bytes) -> InputError:
    suffix = Path(name).suffix.lower()
    if start[4:8] == b"ftyp" and start[8:12] in _BRANDS:
        return _not_read(name, _BRANDS[start[8:12]])
    if suffix in RAW + NOT_READ:
        return _not_read(name, "camera RAW" if suffix in RAW else suffix[1:].upper())
    return InputError(
        f"{name} is damaged, or is not a PNG, JPEG, TIFF, WebP, BMP, GIF, PNM or NPY."
    )


def _read_npy(file: BinaryIO, name: str) -> Image:
    npy = np.lib.format
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if dtype.kind not in "buif" or not 2 <= len(shape) <= 5:
        raise InputError(f"{name} holds {dtype} of shape {shape}, not an image.")
    has_channels = len(shape) > 2 and shape[-1] <= 16
    axes = default_axes(shape[-3:]) if has_channels else "YX"
    outer = "TZ" if "C" in axes else "TCZ"
    axes = (outer + axes)[-len(shape) :]
    check_size(name, shape, axes, dtype)
    if file.tell() + math.prod(shape) * dtype.itemsize > file.seek(0, 2):
        raise EOFError("the pixels end early")
    file.seek(0)
    pixels = np.load(file, allow_pickle=False)
    return Image(pixels.astype(dtype.newbyteorder("="), copy=False), axes)


def _only_plane(path: Path, what: str) -> Plane:
    planes = read_picture(path).image.planes
    if len(planes) > 1:
        raise InputError(f"{path.name} has {len(planes)} planes, but {what} has one.")
    return planes[0]


def read_mask(path: Path) -> np.ndarray:
    """True where to fill. A mask may be drawn in grey, in colour, or in alpha alone."""
    plane = _only_plane(path, "a mask")
    is_lossy = path.suffix.lower() in (".jpg", ".jpeg")  # compression leaves few zeros exact
    marked = (plane.colours > plane.colours.max() // 2 if is_lossy else plane.colours).any(axis=2)
    return as_mask(np.dstack([marked, plane.alpha]) if plane.alpha is not None else marked)


def read_guide(path: Path) -> np.ndarray:
    return _only_plane(path, "a guide").samples


def read_psf(path: Path) -> np.ndarray:
    return _only_plane(path, "a blur kernel").colours.mean(axis=2, dtype=float)
