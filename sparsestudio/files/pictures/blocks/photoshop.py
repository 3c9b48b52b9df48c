"""IPTC, and the other "image resources" of Photoshop among which JPEG keeps it."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..metadata import Block, Metadata

IPTC, RESOLUTION, THUMBNAILS = 0x404, 0x3ED, (0x409, 0x40C)


@dataclass(frozen=True)
class Iptc(Block):
    """The creator, copyright, caption and keywords that picture agencies use."""

    data: bytes
    title = "IPTC"


@dataclass(frozen=True)
class Resources(Block):
    """Photoshop's numbered records, such as clipping paths and print settings."""

    entries: Sequence[tuple[int, bytes, bytes]]  # code, name as stored, and data
    title = "Photoshop's paths and settings"

    def enlarged(self, across: float, down: float) -> Self:
        def scaled(data: bytes) -> bytes:
            x, x_units, y, y_units = struct.unpack(">4I", data)
            x, y = (min(round(side), 2**32 - 1) for side in (x * across, y * down))
            return struct.pack(">4I", x, x_units, y, y_units)

        return type(self)([
            (code, name, scaled(data) if code == RESOLUTION and len(data) == 16 else data)
            for code, name, data in self.entries
        ])  # fmt: skip


def with_resources(metadata: Metadata, content: bytes) -> Metadata:
    """Adds the resources in `content`, apart from thumbnails."""
    entries, at = [], 0
    while content.startswith(b"8BIM", at) and at + 12 <= len(content):
        code, name_end = int.from_bytes(content[at + 4 : at + 6]), at + 8 + (content[at + 6] & ~1)
        size = int.from_bytes(content[name_end : name_end + 4])
        data = content[name_end + 4 : name_end + 4 + size]
        if code == IPTC:
            metadata = metadata.adding(None if metadata.block(Iptc) else Iptc(data))
        elif code not in THUMBNAILS:
            entries.append((code, content[at + 6 : name_end], data))
        at = name_end + 4 + size + size % 2
    if content[at:].strip(b"\0"):
        metadata = metadata.dropping("the damaged part of Photoshop's resources")
    return metadata.adding(Resources(entries) if entries else None)


def resources_for(metadata: Metadata, with_iptc: bool) -> bytes:
    """Photoshop's resources as the bytes to save, with IPTC among them if asked."""
    entries = list(resources.entries) if (resources := metadata.block(Resources)) else []
    if with_iptc and (iptc := metadata.block(Iptc)):
        entries.insert(0, (IPTC, b"\0\0", iptc.data))
    return b"".join(
        b"8BIM" + code.to_bytes(2) + name + len(data).to_bytes(4) + data + bytes(len(data) % 2)
        for code, name, data in entries
    )
