"""Sorting the tags of a TIFF's page into blocks of metadata."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from PIL.ExifTags import IFD, Base
from tifffile import PHOTOMETRIC

from .....engine.core.image import Image
from ...blocks import geotiff, imagej
from ...blocks.directories import Dialect, Directory, number_in
from ...blocks.exif import RESOLUTION, STORAGE, UNITS, Exif, resolution_in, with_tags
from ...blocks.instruments import PrivateTags, tags_title
from ...blocks.photoshop import Iptc, with_resources
from ...blocks.xmp import Xmp
from ...metadata import Metadata, Pair
from .layout import TiffLayout
from .pixels import NO_DATA, colour_space, image_of, is_measured

IMAGEJ = (50838, 50839)  # the sizes of its extras, and the extras
# What describes the photograph, and goes into the EXIF of other formats.
DESCRIPTIVE = {
    Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist,
    Base.Copyright, Base.Rating, Base.RatingPercent, Base.HostComputer, Base.DocumentName,
    Base.PageName, Base.PageNumber, Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords,
    Base.XPSubject, Base.WhitePoint, Base.PrimaryChromaticities, Base.Orientation,
    Base.ImageHistory, Base.YCbCrPositioning, Base.PrintImageMatching, IFD.Exif, IFD.GPSInfo,
}  # fmt: skip
# Besides the size: the least and greatest samples, the inks, and how YCbCr is encoded.
ENCODING = {*STORAGE, 256, 257, 280, 281, 340, 341, 333, 334, 336, 529, 532}
# These point to other places in the old file, or hold the old pixels: MetaMorph's, Olympus's,
# FluoView's and Zeiss's tables, Photoshop's layers, and content credentials.
UNMOVABLE = {400, 33471, 33560, 33628, 33629, 33630, 33631, 34361, 34412, 37724, 52545}
SHARED = {*ENCODING, *RESOLUTION, Base.ImageDescription, Base.PageNumber}  # or mere layout
POINTERS = (13, 18)  # types


def described(series: Any, file: BinaryIO, per_metre: Pair | None) -> tuple[Image, Metadata]:
    """A stack's pixels, upright, with its metadata. `per_metre` overrules its tags' resolution."""
    page = series.keyframe
    image, layout = image_of(series, file)
    if series.kind == "shaped":
        notes = series.parent.shaped_metadata[series.parent.series.index(series)]
        notes = {k: v for k, v in notes.items() if k not in ("shape", "axes", "truncated")}
        layout = replace(layout, notes=notes)
    if series.kind == "plain":
        corner = Image(image.planes[0].samples[:1, :1], "YXS")
        keys = [each.keyframe for each in series.pages[1:]]  # whose tags each page has
        unique = {key.index: key for key in keys}
        read = {index: _page(key, series, file, corner, layout)[1] for index, key in unique.items()}
        layout = replace(layout, later=[read[key.index] for key in keys])
    image, metadata = _page(page, series, file, image, layout)
    if series.kind != "plain" and len(series.pages) > 1:
        first, second = (_tags(each, series, file)[0] for each in series.pages[:2])
        own = {
            c: tag for c, tag in second.items() if c not in SHARED and _differs(tag, first.get(c))
        }
        metadata = metadata.dropping(bool(own) and f"{tags_title(own)} of each plane")
    return image, replace(metadata, resolution=per_metre, unit=1) if per_metre else metadata


def _tags(page: Any, series: Any, file: BinaryIO) -> tuple[Directory, bool]:
    """The page may lie in another file of an OME set."""
    tiff = page.parent
    is_own = tiff is series.parent
    with nullcontext(file) if is_own else Path(tiff.filehandle.path).open("rb") as source:
        return Dialect(tiff.byteorder, tiff.is_bigtiff).read(source, page.offset)


def _page(
    page: Any, series: Any, file: BinaryIO, image: Image, layout: TiffLayout
) -> tuple[Image, Metadata]:
    tags, is_whole = _tags(page, series, file)

    def taken(codes: Any) -> Directory:
        return {code: tags.pop(code) for code in sorted(tags.keys() & codes)}

    def data(code: int) -> bytes:
        return tags.pop(code).data if code in tags else b""

    resolution, unit = resolution_in(tags)
    code = next((code for code in UNITS if UNITS[code] == unit), 1)
    layout = replace(layout, resolution=resolution, resolution_unit=code)
    metadata = Metadata(data(Base.InterColorProfile) or None, resolution, unit)
    if space := colour_space(page):
        metadata = replace(metadata, icc=None).dropping(f"{space} (it becomes RGB)")
    if not is_whole:
        metadata = metadata.dropping("the TIFF's damaged tags")
    if page.description.startswith(("ImageJ=", "SCIFIO=")):
        extras = page.tags.valueof(IMAGEJ[1]) or {}
        if page.samplesperpixel == 3 and "S" not in image.axes:  # as ImageJ labels them
            extras = {**extras, "Labels": ["Red", "Green", "Blue"] * (len(image.planes) // 3)}
        block = imagej.ImageJ.of(data(Base.ImageDescription), extras)
        metadata = replace(metadata, unit=block.unit or unit).adding(block)
        metadata = metadata.dropping(*(f"ImageJ's {key}" for key in extras.keys() - imagej.EXTRAS))
        taken(IMAGEJ)
    elif Base.ImageDescription in tags and _is_layout(tags[Base.ImageDescription].text):
        del tags[Base.ImageDescription]
    if page.description1 and not page.description1.startswith('{"shape"'):
        metadata = metadata.dropping("the TIFF's second description")
    iptc, geo = data(Base.IPTCNAA), taken(geotiff.CODES)
    metadata = metadata.adding(Xmp.of(data(Base.XMLPacket)), Iptc(iptc) if iptc else None)
    metadata = with_resources(metadata, data(Base.ImageResources))
    if page.photometric == PHOTOMETRIC.PALETTE:  # otherwise it is ImageJ's LUT, and is carried
        taken({Base.ColorMap})
    taken({*ENCODING - {Base.ColorMap}, *RESOLUTION, Base.ResolutionUnit, NO_DATA})
    # Coordinates on a map, or in an ROI, count the stored pixels; so those are not turned.
    stays = is_measured(page) and number_in(tags, Base.Orientation) != 1
    exif = Exif(taken(DESCRIPTIVE - {Base.Orientation} if stays else DESCRIPTIVE), layout.order)
    pointers = {code for code, tag in tags.items() if isinstance(tag, dict) or tag.type in POINTERS}
    if unmovable := taken(UNMOVABLE | pointers):
        metadata = metadata.dropping(tags_title(unmovable))
    private = PrivateTags(tags)
    if private.resolution:
        metadata = replace(metadata, resolution=private.resolution, unit=1)
    if resolution and number_in(exif.tags, Base.Orientation) in (5, 6, 7, 8):
        layout = replace(layout, resolution=resolution[::-1])
    blocks = layout, geotiff.GeoTiff(geo) if geo else None, private if tags else None
    return with_tags(image, metadata.adding(*blocks), exif)


def _differs(tag: Any, other: Any) -> bool:
    return getattr(tag, "data", tag) != getattr(other, "data", other)


def _is_layout(description: str) -> bool:
    """Whether it only tells tifffile, ImageJ or OME how the old file's pages were arranged."""
    is_shape = description.startswith("{") and '"shape":' in description
    return (
        is_shape
        or description.startswith(("shape=", "ImageJ="))
        or description.rstrip().endswith("OME>")
    )
