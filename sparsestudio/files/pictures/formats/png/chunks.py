"""The chunks of a PNG that are not its pixels. Those that no other format knows pass unchanged."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from .....engine.core.image import Image
from ...blocks.exif import exif_block, with_exif
from ...blocks.photoshop import Iptc, resources_for, with_resources
from ...blocks.xmp import Xmp, xmp_for
from ...colour import CURVES, PRIMARIES, SRGB_CURVE, profile_for
from ...metadata import Block, Comments, Metadata

Chunk = tuple[bytes, bytes]  # kind and content
PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"iDOT", b"acTL", b"fcTL", b"fdAT")
TEXTS = (b"tEXt", b"zTXt", b"iTXt")
COLOURS = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP")
# PNG marks these as unsafe to copy when the pixels change, but restoring leaves them true.
STILL_TRUE = (b"tIME", b"sPLT", b"pCAL", b"sCAL", b"mDCV", b"cLLI", b"sTER", b"bKGD")
# What only tells how and when the old file was written, and so is no loss in another format.
INCIDENTAL = re.compile(
    rb"tIME|bKGD|sBIT(\x08+|\x10+)$|(tEXt|zTXt|iTXt)(Software\0|Creation Time\0|date:)"
)
XMP, COMMENT = b"XML:com.adobe.xmp", b"Comment"
RAW = b"Raw profile type "  # how ImageMagick and ExifTool keep other formats' blocks, in hex
MOST_INFLATED = 2**28  # bytes


@dataclass(frozen=True)
class Chunks(Block):
    """Text and other chunks that only PNG holds."""

    chunks: Sequence[Chunk]

    @property
    def title(self) -> str:
        kinds = dict.fromkeys(
            "text" if kind in TEXTS else kind.decode("latin-1")
            for kind, data in self.chunks
            if not INCIDENTAL.match(kind + data[:80])
        )
        return f"the PNG's {', '.join(kinds)}" if kinds else ""

    def enlarged(self, across: float, down: float) -> Self:
        def scaled(kind: bytes, data: bytes) -> bytes:
            with suppress(ValueError, struct.error):
                if kind == b"sCAL":  # a unit, and the size of a pixel
                    x, y = map(float, data[1:].split(b"\0"))
                    return data[:1] + b"%r\0%r" % (x / across, y / down)
                if kind == b"oFFs" and data[8:] == b"\0":  # a position in pixels
                    x, y = struct.unpack(">iix", data)
                    return struct.pack(">iix", round(x * across), round(y * down))
            return data

        return type(self)([(kind, scaled(kind, data)) for kind, data in self.chunks])


@dataclass(frozen=True)
class ColourChunks(Block):
    """PNG's own ways to name a colour space. Other formats get a profile that says the same."""

    chunks: dict[bytes, bytes]
    has_profile: bool

    @property
    def title(self) -> str:
        return "" if self.has_profile else "the PNG's colour space (as in HDR)"


def _inflated(data: bytes) -> bytes:
    stream = zlib.decompressobj()
    content = stream.decompress(data, MOST_INFLATED)
    if not stream.eof:
        raise ValueError("the chunk is cut short, or beyond all reason")
    return content


def _text(kind: bytes, data: bytes) -> bytes:
    """A text chunk's text, in UTF-8."""
    rest = data.partition(b"\0")[2]
    if kind == b"iTXt":
        text = rest[2:].split(b"\0", 2)[2]
        return _inflated(text) if rest[0] else text
    return (_inflated(rest[1:]) if kind == b"zTXt" else rest).decode("latin-1").encode()


def _profile(colours: dict[bytes, bytes], is_grey: bool) -> bytes | None:
    """From the chunk that PNG ranks highest, but a profile that is there serves for cICP too."""
    if b"iCCP" in colours:
        return _inflated(colours[b"iCCP"].partition(b"\0")[2][1:])
    if b"cICP" in colours:
        primaries, curve, _, is_full_range = colours[b"cICP"]
        is_known = primaries in PRIMARIES and curve in CURVES and is_full_range
        return profile_for(PRIMARIES[primaries], CURVES[curve], is_grey) if is_known else None
    if b"sRGB" in colours:
        return profile_for(PRIMARIES[1], SRGB_CURVE, is_grey)
    points = [n / 1e5 for (n,) in struct.iter_unpack(">I", colours.get(b"cHRM", b""))]
    gamma = int.from_bytes(colours.get(b"gAMA", b""))
    return profile_for(points or PRIMARIES[1], 1e5 / gamma if gamma else SRGB_CURVE, is_grey)


def _for_full_samples(kind: bytes, data: bytes, chunks: dict[bytes, bytes]) -> bytes:
    """A background colour, for pixels that have left their palette or their few bits."""
    depth, colour_type = chunks[b"IHDR"][8:10]
    if kind == b"bKGD" and colour_type == 3:
        return struct.pack(">3H", *chunks[b"PLTE"][3 * data[0] :][:3])
    if kind == b"bKGD" and depth < 8:
        return struct.pack(">H", data[1] * 255 // (2**depth - 1))
    return data


def with_chunks(image: Image, chunks: Sequence[Chunk]) -> tuple[Image, Metadata]:
    """The image, upright, with the metadata in these chunks."""
    metadata, by_kind, kept, comments = Metadata(), dict(chunks), [], []
    exif, samples = by_kind.get(b"eXIf"), image.planes[0].samples.shape[2]
    for kind, data in chunks:
        key = data.partition(b"\0")[0] if kind in TEXTS else b""
        try:
            if key == XMP:
                metadata = metadata.adding(Xmp.of(_text(kind, data)))
            elif key == COMMENT:
                comments.append(_text(kind, data))
            elif key in (RAW + b"exif", RAW + b"APP1", RAW + b"iptc", RAW + b"8bim"):
                content = bytes.fromhex(_text(kind, data).split(b"\n", 3)[3].decode())
                if content.startswith(b"8BIM"):
                    metadata = with_resources(metadata, content)
                elif key.endswith(b"iptc"):
                    metadata = metadata.adding(Iptc(content))
                else:
                    exif = exif or content
            elif kind == b"pHYs":
                x, y, is_metres = struct.unpack(">IIB", data)
                resolution = (x, y) if x and y else None
                metadata = replace(metadata, resolution=resolution, unit=1 if is_metres else None)
            elif kind in (*PIXELS, *COLOURS, b"eXIf"):
                continue
            elif kind == b"sBIT":  # transparency may have become a channel
                kept.append((kind, data.ljust(samples, b"\x08")))
            elif (kind.isalpha() and (kind[:1] + kind[3:]).islower()) or kind in STILL_TRUE:
                kept.append((kind, _for_full_samples(kind, data, by_kind)))
            else:
                metadata = metadata.dropping(f"the PNG's {kind.decode('latin-1')}")
        except ValueError, LookupError, struct.error, zlib.error:
            metadata = metadata.dropping(f"the PNG's damaged {kind.decode('latin-1')}")
    if colours := {kind: data for kind, data in chunks if kind in COLOURS}:
        with suppress(ValueError, struct.error, zlib.error):
            metadata = replace(metadata, icc=_profile(colours, samples < 3))
        metadata = metadata.adding(ColourChunks(colours, bool(metadata.icc)))
    metadata = metadata.adding(
        Chunks(kept) if kept else None, Comments(comments) if comments else None
    )
    return with_exif(image, metadata, exif)


def chunks_for(image: Image, metadata: Metadata) -> Iterator[Chunk]:
    """The chunks to save before these pixels."""
    if colours := metadata.block(ColourChunks):
        yield from colours.chunks.items()
    elif metadata.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)
    if per_metre := metadata.whole_pixels_in(1, 2**31 - 1):
        yield b"pHYs", struct.pack(">IIB", *per_metre, 1)
    elif not metadata.unit and (ratio := replace(metadata, unit=1).whole_pixels_in(1, 2**31 - 1)):
        yield b"pHYs", struct.pack(">IIB", *ratio, 0)
    if exif := exif_block(metadata, image.shape, has_resolution=bool(per_metre)):
        yield b"eXIf", exif
    if xmp := xmp_for(metadata, image.shape):
        yield b"iTXt", XMP + bytes(5) + xmp
    if resources := resources_for(metadata, with_iptc=True):
        text = b"\nIPTC profile\n%8d\n%b\n" % (len(resources), resources.hex("\n", -36).encode())
        yield b"zTXt", RAW + b"iptc\0\0" + zlib.compress(text)
    for text in (metadata.block(Comments) or Comments([])).texts:
        text = text.rstrip(b"\0")
        is_utf8 = not text.isascii() and text.decode(errors="ignore").encode() == text
        yield (b"iTXt", COMMENT + bytes(5) + text) if is_utf8 else (b"tEXt", COMMENT + b"\0" + text)
    yield from (metadata.block(Chunks) or Chunks([])).chunks
