"""EXIF: carried tag by tag as bytes. Only what describes the pixels is brought up to date."""

import struct
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL.ExifTags import IFD, Base

from ....engine.core.image import Image
from ....engine.core.scratch import is_on_disk
from ..colour import ADOBE_RGB, profile_for
from ..metadata import INCH, Block, Metadata, Pair
from .directories import (
    LONG,
    RATIONAL,
    SHORT,
    Dialect,
    Directory,
    Packer,
    Tag,
    number_in,
    read_block,
)

PREFIX = b"Exif\0\0"
UNITS = {2: INCH, 3: 0.01, 4: 1e-3, 5: 1e-6}  # of ResolutionUnit, in metres
RESOLUTION = (Base.XResolution, Base.YResolution)
# How the pixels, or a thumbnail, were stored in the old file.
STORAGE = {
    254, 255, 258, 259, 262, 263, 266, 273, 277, 278, 279, 284, 288, 289, 292, 293, 317, 320, 322,
    323, 324, 325, 330, 332, 338, 339, 347, *range(512, 522), 530, 32995, 32996, 32997, 32998,
}  # fmt: skip
FURTHEST_NOTE = 2**20  # a maker note that lay further into its file is not worth the padding
FLIPS = {2: "X", 3: "YX", 4: "Y", 5: "", 6: "X", 7: "YX", 8: "Y"}  # for each orientation


@dataclass(frozen=True)
class Exif(Block):
    """A photograph's tags: the camera, exposure, time, place, author and so on."""

    tags: Directory
    order: str = "<"

    @property
    def title(self) -> str:
        others = self.tags.keys() - {Base.Orientation, Base.ResolutionUnit, *RESOLUTION}
        return "EXIF" if others else ""

    @property
    def maker_note(self) -> Tag | None:
        """The maker note, if it is to stay at its offset."""
        note = self.tags.get(IFD.Exif, {}).get(Base.MakerNote)
        return note if note and 16 <= note.offset <= FURTHEST_NOTE else None

    def enlarged(self, across: float, down: float) -> Self:
        def scaled(tags: Directory, factors: dict[int, tuple[float, ...]]) -> Directory:
            changed = {}
            for code in factors.keys() & tags.keys():
                numbers = np.abs(tags[code].numbers) * np.resize(factors[code], tags[code].length)
                is_whole = tags[code].type == SHORT
                numbers = numbers.round().clip(0, 65535).astype(int) if is_whole else numbers
                changed[code] = Tag.of(
                    SHORT if is_whole else RATIONAL, numbers.tolist(), self.order
                )
            return tags | changed

        tags = scaled(self.tags, {Base.XResolution: (across,), Base.YResolution: (down,)})
        if IFD.Exif in tags:
            tags[IFD.Exif] = scaled(tags[IFD.Exif], {
                Base.FocalPlaneXResolution: (across,), Base.FocalPlaneYResolution: (down,),
                Base.SubjectLocation: (across, down), 0x9214: (across, down),  # SubjectArea
            })  # fmt: skip
        return replace(self, tags=tags)


def resolution_in(tags: Directory) -> tuple[Pair | None, float | None]:
    """The resolution, and its unit in metres."""
    across, down = (float(number_in(tags, code)) for code in RESOLUTION)
    unit = UNITS.get(number_in(tags, Base.ResolutionUnit, 2))
    return (across, down or across) if across > 0 <= down else None, unit


def with_exif(image: Image, metadata: Metadata, block: bytes | None) -> tuple[Image, Metadata]:
    """`with_tags`, for a format that holds EXIF as one block."""
    if not (block := (block or b"").removeprefix(PREFIX)):
        return image, metadata
    dialect, tags, is_whole = read_block(block)
    resolution, unit = resolution_in(tags)
    if resolution and not metadata.pixels_in(1):
        metadata = replace(metadata, resolution=resolution, unit=unit)
    if not is_whole:
        metadata = metadata.dropping("the damaged part of the EXIF")
    kept = {code: tag for code, tag in tags.items() if code not in STORAGE}
    return with_tags(image, metadata, Exif(kept, dialect.order))


def with_tags(image: Image, metadata: Metadata, exif: Exif) -> tuple[Image, Metadata]:
    """Turns the image upright, and adds the tags and what they say to its metadata."""
    tags = dict(exif.tags)
    photo = tags.get(IFD.Exif, {})
    if history := tags.pop(Base.ImageHistory, None):
        metadata = replace(metadata, history=history.text)
    # Cameras mark Adobe RGB by the interoperability index; some by a colour space of 2.
    index = photo.get(IFD.Interop, {}).get(1)
    is_adobe = (index and index.text == "R03") or number_in(photo, Base.ColorSpace) == 2
    if is_adobe and not metadata.icc:
        is_grey = image.planes[0].colours.shape[2] == 1
        metadata = replace(metadata, icc=profile_for(*ADOBE_RGB, is_grey))
    if Base.MakerNote in photo and photo[Base.MakerNote].offset > FURTHEST_NOTE:
        metadata = metadata.dropping("the maker note's offsets")
    if (orientation := number_in(tags, Base.Orientation)) in FLIPS:
        tags[Base.Orientation] = Tag.of(SHORT, [1], exif.order)
        if orientation > 4:
            image = image.with_pixels(image.pixels.swapaxes(*map(image.axes.index, "YX")))
            metadata = replace(
                metadata, resolution=metadata.resolution and metadata.resolution[::-1]
            )
            if all(code in tags for code in RESOLUTION):
                tags |= zip(RESOLUTION, [tags[code] for code in RESOLUTION[::-1]], strict=True)
        pixels = np.flip(image.pixels, tuple(map(image.axes.index, FLIPS[orientation])))
        image = image.with_pixels(pixels if is_on_disk(pixels) else np.ascontiguousarray(pixels))
    return image, metadata.adding(Exif(tags, exif.order) if tags else None)


def exif_for(metadata: Metadata, shape: tuple[int, int], order: str = "<") -> Exif:
    """The tags to save with pixels of this shape."""
    exif = metadata.block(Exif) or Exif({}, order)

    def sized(tags: Directory, *codes: int) -> Directory:
        sides = zip(codes, shape, strict=True)
        return tags | {
            code: Tag.of(LONG, [side], exif.order) for code, side in sides if code in tags
        }

    tags = sized(exif.tags, Base.ImageLength, Base.ImageWidth)
    if IFD.Exif in tags:
        tags[IFD.Exif] = sized(tags[IFD.Exif], Base.ExifImageHeight, Base.ExifImageWidth)
    if metadata.history:
        tags[Base.ImageHistory] = Tag.of_text(metadata.history)
    return replace(exif, tags=tags)


def exif_block(metadata: Metadata, shape: tuple[int, int], has_resolution: bool) -> bytes:
    """EXIF as one block, or nothing. It holds the resolution too, unless the format has done so."""
    exif = exif_for(metadata, shape)
    tags, dpi = exif.tags, metadata.pixels_in(INCH)
    if metadata.has_scale and (not has_resolution or (tags and Base.XResolution not in tags)):
        for code, number in zip(RESOLUTION, dpi or metadata.resolution or (), strict=True):
            tags[code] = Tag.of(RATIONAL, [number], exif.order)
        tags[Base.ResolutionUnit] = Tag.of(SHORT, [2 if dpi else 1], exif.order)
    if not tags:
        return b""
    packer = Packer(Dialect(exif.order), 8, exif.maker_note)
    first = packer.add(tags)
    header = (b"II" if exif.order == "<" else b"MM") + struct.pack(exif.order + "HI", 42, first)
    return header + packer.content[8:]
