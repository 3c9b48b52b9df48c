"""Opening a picture by what it holds, whatever its name says."""

import re
from pathlib import Path
from typing import BinaryIO

from ...engine.core.errors import InputError
from ...engine.measuring.channels import likely_axes
from .format import not_read, quiet_decoders
from .microscopes import acquisitions_of
from .picture import Picture
from .register import FORMATS

READ = tuple(suffix for format in FORMATS for suffix in format.suffixes)
RAW = (
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".orf", ".pef",
    ".raf", ".raw", ".rw2", ".srw", ".x3f",
)  # fmt: skip
NOT_READ = (
    ".avif", ".czi", ".dcm", ".exr", ".fits", ".hdr", ".heic", ".heif", ".jp2", ".jxl", ".lif",
    ".nd2", ".psd", ".svg", ".tga", ".xcf",
)  # fmt: skip
_NO_PICTURES = {
    ".mat": "a MATLAB file", ".npz": "a model or an archive of arrays", ".csv": "a table",
    ".toml": "a recipe or a lesson", ".pdf": "a PDF document",
}  # fmt: skip
_BRANDS = {
    b"heic": "HEIC", b"heix": "HEIC", b"mif1": "HEIC", b"avif": "AVIF", b"crx ": "camera RAW",
}  # fmt: skip


def read_picture(path: Path) -> Picture:
    """Opens a picture's file; raises `InputError` if it is damaged or of a format not read."""
    with path.open("rb") as file:
        return decode(file, path.name)


def decode(file: BinaryIO, name: str) -> Picture:
    """The picture in an open file. `name` is for messages, and tells camera RAW from TIFF."""
    start, suffix = file.read(64), Path(name).suffix.lower()
    file.seek(0)
    if not start:
        raise InputError(f"{name} is empty.")
    found = [format for format in FORMATS if re.match(format.signature, start, re.DOTALL)]
    # Most RAW files look like a TIFF of their preview.
    if not found or (suffix in RAW and found[0].name == "TIFF"):
        raise _unidentified(name, start)
    try:
        with quiet_decoders():
            picture = found[0].read(file, name)
        for index, page in enumerate(picture.pages):
            page.acquisitions = acquisitions_of(picture, index)
        return _with_true_channels(picture) if found[0].stacks else picture
    except InputError, MemoryError:
        raise
    except Exception as error:  # decoders raise every kind of error on damaged data
        raise InputError(f"{name} is truncated or damaged.") from error


def _with_true_channels(picture: Picture) -> Picture:
    """Programs save any three or four channels of an array as colours, unless they are told not to."""
    image = picture.image
    if (
        image.axes != "YXS"
        or image.pixels.shape[2] < 3
        or len(picture.pages) > 1
        or picture.metadata.icc
    ):
        return picture
    return picture.with_axes(likely_axes(image.pixels))


def _unidentified(name: str, start: bytes) -> InputError:
    suffix = Path(name).suffix.lower()
    if start[4:8] == b"ftyp" and start[8:12] in _BRANDS:
        return not_read(name, _BRANDS[start[8:12]])
    if suffix in RAW + NOT_READ:
        return not_read(name, "camera RAW" if suffix in RAW else suffix[1:].upper())
    if suffix in _NO_PICTURES:
        return InputError(f"{name} is {_NO_PICTURES[suffix]}, not a picture.")
    *most, last = (format.name for format in FORMATS)
    return InputError(f"{name} is damaged, or is not a {', '.join(most)} or {last}.")
