"""EXIF and XMP, which must be brought up to date when the pixels change."""

import re
import struct
import warnings
from dataclasses import replace

import numpy as np
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

from ...engine.image import Image
from .picture import Metadata, Picture

# What describes the photograph rather than the way its pixels are stored.
DESCRIPTIVE = {
    Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist,
    Base.Copyright, Base.Rating, Base.HostComputer, Base.DocumentName, Base.XPTitle,
    Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject,
}  # fmt: skip
SUBDIRECTORIES = (IFD.Exif, IFD.GPSInfo)
_STALE_XMP = re.compile(
    rb'\stiff:Orientation="\d"|<(tiff:Orientation|x[ma]p:Thumbnails)>.*?</\1>', re.DOTALL
)


def upright(image: Image, orientation: int) -> Image:
    if orientation not in range(2, 9):
        return image
    y, x = image.axes.index("Y"), image.axes.index("X")
    pixels = image.pixels.swapaxes(y, x) if orientation > 4 else image.pixels
    flips = {2: [x], 3: [y, x], 4: [y], 5: [], 6: [x], 7: [y, x], 8: [y]}[orientation]
    return Image(np.ascontiguousarray(np.flip(pixels, tuple(flips))), image.axes)


def with_exif(picture: Picture, source: Exif) -> Picture:
    """Turns the picture upright, and keeps what else the tags say about it."""
    kept = Exif()
    with warnings.catch_warnings(action="ignore"):  # Pillow skips damaged tags, with a warning
        for tag in DESCRIPTIVE & set(source):
            kept[tag] = source[tag]
        for directory in SUBDIRECTORIES:
            if directory in source and (tags := dict(source.get_ifd(directory))):
                tags.pop(IFD.Interop, None)  # an offset into the old file
                kept[directory] = tags
        try:
            exif = kept.tobytes() if len(kept) else None
        except (struct.error, TypeError, ValueError, AttributeError):
            exif = None  # tags that break their own types; the pixels are still good
    orientation, metadata = source.get(Base.Orientation, 1), picture.metadata
    resolution = metadata.resolution
    if resolution and orientation in (5, 6, 7, 8):
        resolution = resolution[1], resolution[0]
    metadata = replace(
        metadata,
        exif=exif,
        xmp=metadata.xmp and _STALE_XMP.sub(b"", metadata.xmp),
        resolution=resolution,
        history=str(source.get(Base.ImageHistory, "")),
    )
    return Picture(picture.name, [upright(page, orientation) for page in picture.pages], metadata)


def exif_for(metadata: Metadata, shape: tuple[int, int]) -> Exif:
    """The tags to save with pixels of this shape."""
    exif = Exif()
    if metadata.exif:
        exif.load(metadata.exif)
    if metadata.history:
        exif[Base.ImageHistory] = metadata.history
    if metadata.dpi and len(exif):
        exif[Base.XResolution], exif[Base.YResolution] = metadata.dpi
        exif[Base.ResolutionUnit] = 2
    if IFD.Exif in exif and Base.ExifImageWidth in (tags := exif.get_ifd(IFD.Exif)):
        tags[Base.ExifImageHeight], tags[Base.ExifImageWidth] = shape
    return exif
