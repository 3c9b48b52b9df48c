"""JPEG. libjpeg handles the pixels; the segments that hold metadata are sorted and written here."""

import hashlib
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

import imagecodecs
import numpy as np

from ....engine.core.image import check_size
from ....engine.core.threads import in_parallel
from ..blocks.directories import read_block
from ..blocks.exif import PREFIX, Exif, exif_block, with_exif
from ..blocks.photoshop import Iptc, Resources, resources_for, with_resources
from ..blocks.xmp import ExtendedXmp, Xmp, xmp_for
from ..colour import rgb_from_inks
from ..format import Format, Lossy
from ..metadata import INCH, Block, Comments, Metadata
from ..picture import Picture
from .pillow import as_image, frames_of, strips_of

USUAL_QUALITY = 95

Kind = tuple[int, bytes]  # a segment's marker, and how its content starts
JFIF, EXIF, ICC = (0xE0, b"JFIF\0"), (0xE1, PREFIX), (0xE2, b"ICC_PROFILE\0")
XMP = (0xE1, b"http://ns.adobe.com/xap/1.0/\0")
MORE_XMP = (0xE1, b"http://ns.adobe.com/xmp/extension/\0")
PHOTOSHOP, COMMENT = (0xED, b"Photoshop 3.0\0"), (0xFE, b"")
CREDENTIALS = (0xEB, b"JP")  # a signature of the old pixels
FLASHPIX = (0xE2, b"FPXR\0")  # mostly a preview of them
MPF = (0xE2, b"MPF\0")  # a list of the pictures in the file
# A thumbnail, the old pixels' encoding, and lists of what followed them.
STALE = [(0xE0, b"JFXX"), (0xEE, b"Adobe"), MPF, (0xE2, b"urn:iso:std:iso:ts:21496")]
KINDS = [JFIF, EXIF, ICC, XMP, MORE_XMP, PHOTOSHOP, COMMENT, CREDENTIALS, FLASHPIX, *STALE]
FRAMES, END = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}, 0xD9
INTERVAL, RESTART = 0xDD, 0xD0
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # those with a length, and END
ROOM = 65533  # in a segment
PADDING = b"\0\xff \r\n"
EMPTY_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta>'
)
XMP_LINK = (
    b'<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" '
    b'xmpNote:HasExtendedXMP="%b"/></rdf:RDF>'
)


@dataclass(frozen=True)
class JpegSegments(Block):
    """What cameras and programs keep in segments of their own."""

    segments: Sequence[tuple[int, bytes]]
    title = "the JPEG's private segments"


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker with its content. The last is END, with whatever follows the picture."""
    at = 2
    while found := MARKER.search(data, at):
        marker, start = found[0][1], found.end()
        if marker == END:
            yield END, data[start:]
            return
        at = start + int.from_bytes(data[start : start + 2])
        yield marker, data[start + 2 : at]
    raise EOFError("the pixels end early")


def read(file: BinaryIO, name: str) -> Picture:
    """A JPEG's pixels, upright and in grey or RGB, with the metadata of its segments."""
    data, found, private = file.read(), defaultdict[Kind, list[bytes]](list), []
    for marker, content in _segments(data):
        if kind := next((k for k in KINDS if k[0] == marker and content.startswith(k[1])), None):
            found[kind].append(content[len(kind[1]) :])
        elif marker in FRAMES:
            height, width, samples = struct.unpack_from(">xHHB", content)
            check_size(name, (height, width), "YX", np.uint32)
        elif marker & 0xF0 == 0xE0:
            private.append((marker, content))
    metadata = _metadata(found).adding(JpegSegments(private) if private else None)
    if len(content.strip(PADDING)) > _room_of_previews(b"".join(found[MPF])):
        metadata = metadata.dropping("what follows the JPEG (such as an HDR gain map or a video)")
    pixels = imagecodecs.jpeg8_decode(data, outcolorspace="CMYK" if samples == 4 else None)
    if samples == 4:  # stored inverted, as Adobe's programs do
        pixels = rgb_from_inks(~pixels, metadata.icc)
        metadata = replace(metadata, icc=None).dropping("CMYK (it becomes RGB)")
    return Picture.of(name, [with_exif(as_image(pixels), metadata, b"".join(found[EXIF]))])


def _room_of_previews(index: bytes) -> int:
    """How many bytes a camera's previews may take after the picture, if it lists nothing else."""
    dialect, tags, _ = read_block(index)
    entries = tags[0xB002].data[16:] if 0xB002 in tags else b""  # the first is the picture itself
    listed = [*struct.iter_unpack(dialect.order + "II8x", entries[: len(entries) // 16 * 16])]
    are_previews = all(kind >> 16 & 0xFF == 1 for kind, _ in listed)
    return sum(size + 1024 for _, size in listed) if are_previews else 0  # with gaps between them


def _metadata(found: dict[Kind, list[bytes]]) -> Metadata:
    # Parts start with their number or their offset, so they sort into order.
    metadata = Metadata(icc=b"".join(part[2:] for part in sorted(found[ICC])) or None)
    unit, *density = struct.unpack_from(">2xBHH", b"".join(found[JFIF]) + bytes(7))
    if min(density) > 0 and (unit or density[0] != density[1]):
        metres = {1: INCH, 2: 0.01}.get(unit)
        metadata = replace(metadata, resolution=(density[0], density[1]), unit=metres)
    packet, *more_packets = found[XMP] or [b""]
    extended = b"".join(part[40:] for part in sorted(found[MORE_XMP]) if part[:32] in packet)
    metadata = with_resources(metadata, b"".join(found[PHOTOSHOP])).adding(
        Xmp.of(packet),
        ExtendedXmp(extended) if extended else None,
        Comments(found[COMMENT]) if found[COMMENT] else None,
    )
    return metadata.dropping(
        bool(found[CREDENTIALS]) and "the content credentials",
        bool(found[FLASHPIX]) and "the FlashPix data",
        bool(more_packets) and "the second XMP packet",
    )


def _parts(kind: Kind, content: bytes, numbering: int = 0) -> list[bytes]:
    room = ROOM - len(kind[1]) - numbering
    return [content[at : at + room] for at in range(0, len(content), room)]


def _xmp_segments(metadata: Metadata, shape: tuple[int, int]) -> Iterator[tuple[Kind, bytes]]:
    packet = xmp_for(metadata, shape)
    extended = more.packet if (more := metadata.block(ExtendedXmp)) else b""
    if len(packet) > ROOM - 256:
        packet = re.sub(rb"\s+(<\?xpacket end)", rb"\1", packet)  # its padding
    if len(packet) > ROOM - 256 and not extended:
        packet, extended = EMPTY_XMP, re.sub(rb"<\?xpacket.*?\?>", b"", packet)
    if extended:
        digest = hashlib.md5(extended, usedforsecurity=False).hexdigest().upper().encode()
        packet = packet.replace(b"</rdf:RDF>", XMP_LINK % digest, 1)
    yield from ((XMP, part) for part in _parts(XMP, packet))
    for number, part in enumerate(parts := _parts(MORE_XMP, extended, 40)):
        yield MORE_XMP, digest + struct.pack(">II", len(extended), number * len(parts[0])) + part


def write(file: BinaryIO, picture: Picture, quality: int = USUAL_QUALITY) -> None:
    """Saves a picture as a JPEG, with colour at full resolution."""
    metadata, shape = picture.metadata, picture.image.shape
    dpi = metadata.whole_pixels_in(INCH, 65535)
    profile = _parts(ICC, metadata.icc or b"", 2)
    comments = (metadata.block(Comments) or Comments([])).texts
    segments = [
        (JFIF, struct.pack(">3B2H2x", 1, 1, bool(dpi), *(dpi or (1, 1)))),
        *((EXIF, part) for part in _parts(EXIF, exif_block(metadata, shape, bool(dpi)))),
        *_xmp_segments(metadata, shape),
        *((ICC, bytes([number + 1, len(profile)]) + part) for number, part in enumerate(profile)),
        *((PHOTOSHOP, part) for part in _parts(PHOTOSHOP, resources_for(metadata, with_iptc=True))),
        *(
            ((marker, b""), data)
            for marker, data in (metadata.block(JpegSegments) or JpegSegments([])).segments
        ),
        *((COMMENT, part) for text in comments for part in _parts(COMMENT, text)),
    ]
    file.write(b"\xff\xd8")
    for (marker, start), content in segments:
        file.write(_packed(marker, start + content))
    file.writelines(_encoded(frames_of(picture.image)[0], quality))


def _packed(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, 2 + len(content)) + content


def _encoded(frame: np.ndarray, quality: int) -> Iterator[bytes]:
    """The tables and the pixels. Strips are encoded on all cores, and joined by restart markers."""

    def encode(rows: range) -> bytes:  # without optimising, all have the same tables
        strip = frame[rows.start : rows.stop]
        return bytes(imagecodecs.jpeg8_encode(strip, quality, subsampling="444", optimize=False))

    strips = strips_of(frame)
    for number, data in enumerate(in_parallel(encode, strips)):
        if number:
            yield bytes([0xFF, RESTART + (number - 1) % 8])
        else:
            _, *tables, scan, _ = _segments(data)  # between its own JFIF and its end
            for marker, content in tables:
                if marker in FRAMES:  # it gives the height
                    content = content[:1] + len(frame).to_bytes(2) + content[3:]
                yield _packed(marker, content)
            if len(strips) > 1:
                yield _packed(INTERVAL, (len(strips[0]) // 8 * -(-frame.shape[1] // 8)).to_bytes(2))
            yield (start := _packed(*scan))
        yield data.partition(start)[2][:-2]
    yield bytes([0xFF, END])


JPEG = Format(
    "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff", read, write, max_side=65500,
    profile=True, resolution=True,
    blocks=(Exif, Xmp, ExtendedXmp, Iptc, Resources, Comments, JpegSegments),
    lossy=Lossy(write, USUAL_QUALITY, "At 95 the loss is hard to see; 80 suits the web."),
)  # fmt: skip
