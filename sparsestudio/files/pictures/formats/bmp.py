"""BMP, through Pillow."""

import struct
from typing import BinaryIO

from ..format import Format
from ..metadata import INCH, Metadata
from ..picture import Picture
from .pillow import opened, save


def read(file: BinaryIO, name: str) -> Picture:
    """A BMP's pixels, with its resolution and colour profile."""
    from PIL.BmpImagePlugin import BmpImageFile

    header = file.read(138).ljust(138)
    size, space, offset, length = struct.unpack("<14xI52x4s52xII4x", header)
    icc = None
    if size == 124 and space == b"DEBM":  # the newest header, with an embedded profile
        file.seek(14 + offset)
        icc = file.read(min(length, 2**24))
    file.seek(0)
    image, _, info = opened(BmpImageFile, file, name)
    dpi = info.get("dpi", (0, 0))
    return Picture(name, [image], Metadata(icc=icc, resolution=dpi if min(dpi) > 0 else None))


def _dpi(metadata: Metadata) -> tuple[float, float] | None:
    return metadata.pixels_in(INCH) if metadata.whole_pixels_in(1, 2**31 - 1) else None


def write(file: BinaryIO, picture: Picture) -> None:
    """Saves a picture as an uncompressed BMP."""
    save(picture.image, file, "BMP", dpi=_dpi(picture.metadata) or (0, 0))


def _own_losses(picture: Picture) -> list[str]:
    return ["the pixel size"] if picture.metadata.has_scale and not _dpi(picture.metadata) else []


BMP = Format("BMP", (".bmp",), rb"BM", read, write, resolution=True, own_losses=_own_losses)
