"""Writing a TIFF, uncompressed and in the byte order of the metadata that it carries."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base

from .....engine.core.image import Image
from .....engine.core.scratch import in_turn
from ...blocks.directories import (
    ASCII,
    BYTE,
    FIELDS,
    LONG,
    SUBDIRECTORIES,
    UNDEFINED,
    Dialect,
    Directory,
    Packer,
    Tag,
    fraction,
)
from ...blocks.exif import RESOLUTION, Exif, exif_for
from ...blocks.geotiff import GeoTiff
from ...blocks.imagej import ImageJ
from ...blocks.instruments import PrivateTags
from ...blocks.ome import Ome
from ...blocks.photoshop import Iptc, resources_for
from ...blocks.xmp import xmp_for
from ...metadata import INCH, Metadata
from ...picture import Picture
from .layout import TiffLayout
from .pixels import NO_DATA


def write(file: BinaryIO, picture: Picture) -> None:
    """Saves every page and stack of a picture as one TIFF."""
    first = picture.metadata
    exif, ome = first.block(Exif), first.block(Ome)
    order = (exif or first.block(TiffLayout) or TiffLayout()).order
    dialect = Dialect(order, sum(page.pixels.nbytes for page in picture.pages) > 2**32 - 2**26)
    parts = [part for page in picture.described_pages for part in _parts(*page)]
    # tifffile writes no EXIF or GPS directory, so they go between the header and its first page.
    header = 16 if dialect.is_big else 8
    packer = Packer(dialect, header, exif.maker_note if exif else None)
    directories = [_tags(image, metadata, packer) for image, metadata in parts]
    if ome:
        series = [(image, math.prod(_stored(image, own)[0].shape[:-3])) for image, own in parts]
        directories[0][Base.ImageDescription] = Tag(ASCII, ome.description(series, order))
    names_axes = not (ome or first.block(ImageJ)) and any(_needs_axes(*part) for part in parts)
    with tifffile.TiffWriter(file, bigtiff=dialect.is_big, byteorder=order, ome=False) as tiff:
        tiff.filehandle.write(packer.content[header:])
        for (image, metadata), tags in zip(parts, directories, strict=True):
            _write_stack(tiff, image, metadata, tags, names_axes)


def _parts(image: Image, metadata: Metadata) -> Iterator[tuple[Image, Metadata]]:
    """A plain stack is written page by page, as each page has tags of its own."""
    if not (layout := metadata.block(TiffLayout)) or not layout.later:
        yield image, metadata
        return
    for pixels, own in zip(image.pixels, [metadata, *layout.later], strict=True):
        yield Image(pixels, image.axes[1:], image.no_data), own


def _layout(image: Image, metadata: Metadata) -> TiffLayout | None:
    """Channels that were stored as colours, and are none, stay side by side as bands."""
    layout = metadata.block(TiffLayout)
    is_plain = not (metadata.block(ImageJ) or metadata.block(Ome))
    if layout and is_plain and not layout.bands and image.axes == "YXC":
        return replace(layout, bands="C", photometric=None, extra_samples=None)
    return layout


def _needs_axes(image: Image, metadata: Metadata) -> bool:
    layout = _layout(image, metadata) or TiffLayout()
    return bool(layout.notes or image.stack_axes.keys() - {layout.bands})


def _stored(image: Image, metadata: Metadata) -> tuple[np.ndarray, str]:
    """The pixels as (pages…, height, width, samples), and the axes of the pages."""
    samples = (_layout(image, metadata) or TiffLayout()).bands or "S"
    outer = [axis for axis in image.stack_axes if axis != samples]
    if metadata.block(ImageJ):
        outer.sort(key="TZC".find)
    pixels = image.pixels if samples in image.axes else image.pixels[..., None]
    places = [(image.axes + "S").index(axis) for axis in [*outer, "Y", "X", samples]]
    return pixels.transpose(places), "".join(outer)


def _tags(image: Image, metadata: Metadata, packer: Packer) -> Directory:
    order = packer.dialect.order
    tags = {
        code: Tag.of(LONG, [packer.add(tag)], order) if isinstance(tag, dict) else tag
        for code, tag in exif_for(metadata, image.shape, order).tags.items()
        if code not in (Base.ImageWidth, Base.ImageLength, Base.ResolutionUnit, *RESOLUTION)
    }
    for block in metadata.blocks:
        if isinstance(block, PrivateTags | GeoTiff):
            tags |= block.tags
    iptc = metadata.block(Iptc)
    blocks = {
        Base.XMLPacket: Tag(BYTE, xmp_for(metadata, image.shape)),
        Base.IPTCNAA: Tag(UNDEFINED, iptc.data if iptc else b""),
        Base.ImageResources: Tag(BYTE, resources_for(metadata, with_iptc=False)),
        Base.InterColorProfile: Tag(UNDEFINED, metadata.icc or b""),
    }
    if image.no_data is not None:
        tags[NO_DATA] = Tag.of_text(repr(float(image.no_data)).removesuffix(".0"))
    if imagej := metadata.block(ImageJ):
        tags[Base.ImageDescription] = Tag(ASCII, imagej.description(image))
    return {code: tag for code, tag in (tags | blocks).items() if tag.data}


def _for_tifffile(code: int, tag: Tag) -> tuple[Any, ...]:
    """Pointers to directories go by name, as tifffile leaves them out when given by number."""
    key = tifffile.TIFF.TAGS[code] if code in SUBDIRECTORIES else code
    value = tag.data if FIELDS[tag.type] in "Bb" else tag.fields
    return key, ASCII if tag.type == 129 else tag.type, tag.length, value, True


def _write_stack(
    tiff: Any, image: Image, metadata: Metadata, tags: Directory, names_axes: bool
) -> None:
    layout, (pixels, outer) = _layout(image, metadata), _stored(image, metadata)
    if layout is None:
        per_inch = metadata.pixels_in(INCH)
        layout = TiffLayout(
            resolution=per_inch or metadata.resolution, resolution_unit=2 if per_inch else 1
        )
    samples, description = pixels.shape[-1], tags.pop(Base.ImageDescription, None)
    photometric, extras = layout.photometric, layout.extra_samples
    if layout.colour_map is not None:
        photometric = tifffile.PHOTOMETRIC.PALETTE
    elif photometric is None:
        photometric = 2 if samples > 2 and not layout.bands else 1
    if not layout.bands:
        extras = [tifffile.EXTRASAMPLE.UNASSALPHA] if samples in (2, 4) else None
    tags.setdefault(Base.Software, Tag.of_text("SparseStudio"))
    extratags = [_for_tifffile(code, tag) for code, tag in tags.items()]
    if imagej := metadata.block(ImageJ):
        order = tiff.tiff.byteorder
        extratags += tifffile.imagej_metadata_tag(imagej.extras_with(metadata.history), order)
    axes = outer + "YX" + "S" * (samples > 1)
    pixels = pixels if samples > 1 else pixels[..., 0]
    tiff.write(
        in_turn(pixels, len(outer)),
        shape=pixels.shape,
        dtype=pixels.dtype,
        photometric=photometric,
        planarconfig="contig" if samples > 1 else None,
        extrasamples=extras,
        colormap=layout.colour_map,
        resolution=layout.resolution and tuple(map(fraction, layout.resolution)),
        resolutionunit=layout.resolution_unit if layout.resolution else None,
        description=description and description.data.rstrip(b"\0"),
        software=False,
        metadata={**layout.notes, "axes": axes} if names_axes else None,
        extratags=extratags,
    )
