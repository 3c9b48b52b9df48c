"""XMP: carried as its text, with what a restored picture would make untrue changed or taken out."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from ..metadata import Block, Metadata

# What points to pictures and videos that follow the main picture in a file.
APPENDED = rb"(?:hdrgm|HDRGainMap|G?Container):\w+|G?Camera:(?:MotionPhoto|MicroVideo)\w*"
WIDTHS = rb"tiff:ImageWidth|exif:PixelXDimension"
HEIGHTS = rb"tiff:Image(?:Length|Height)|exif:PixelYDimension"
ACROSS = rb"tiff:XResolution|exif:FocalPlaneXResolution|GPano:\w+(?:Width|Left)Pixels"
DOWN = rb"tiff:YResolution|exif:FocalPlaneYResolution|GPano:\w+(?:Height|Top)Pixels"


def without(packet: bytes, names: bytes) -> bytes:
    """Takes out the properties that match a pattern, be they attributes or elements."""
    attribute = rb"""\s(?:%b)\s*=\s*(?:"[^"]*"|'[^']*')""" % names
    element = rb"<(%b)(?:\s[^>]*?)?(?:/>|>.*?</\1>)" % names
    return re.sub(attribute + b"|" + element, b"", packet, flags=re.DOTALL)


def _changed(packet: bytes, names: bytes, change: Callable[[int], float]) -> bytes:
    """Changes whole numbers, and the numerators of fractions."""
    pattern = rb"""([\s<](?:%b)(?:\s*=\s*["']|>\s*))(\d+)""" % names
    return re.sub(pattern, lambda at: at[1] + b"%d" % round(change(int(at[2]))), packet)


@dataclass(frozen=True)
class Xmp(Block):
    """The XML in which photo editors keep titles, ratings and their own settings."""

    packet: bytes
    title = "XMP"

    @classmethod
    def of(cls, packet: bytes | None) -> Self | None:
        """For a picture that has been turned upright, and has lost what was appended to it."""
        if not packet:
            return None
        packet = without(packet, rb"x[ma]p:Thumbnails|xmpNote:HasExtendedXMP|" + APPENDED)
        packet = re.sub(rb"""\sxmlns:(?:hdrgm|HDRGainMap)=("[^"]*"|'[^']*')""", b"", packet)
        return cls(_changed(packet, b"tiff:Orientation", lambda _: 1))

    def enlarged(self, across: float, down: float) -> Self:
        packet = _changed(self.packet, ACROSS, lambda number: number * across)
        return type(self)(_changed(packet, DOWN, lambda number: number * down))


@dataclass(frozen=True)
class ExtendedXmp(Block):
    """The part of a JPEG's XMP that did not fit into its first segment."""

    packet: bytes
    title = "the extended XMP"


def xmp_for(metadata: Metadata, shape: tuple[int, int]) -> bytes:
    """The packet to save with pixels of this shape, or nothing."""
    packet = xmp.packet if (xmp := metadata.block(Xmp)) else b""
    return _changed(_changed(packet, HEIGHTS, lambda _: shape[0]), WIDTHS, lambda _: shape[1])
