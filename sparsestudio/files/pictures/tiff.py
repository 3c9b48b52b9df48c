"""TIFF, through tifffile: stacks, ImageJ and OME axes, and every sample type."""

import logging
import struct
import warnings
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import PIL.Image
import tifffile
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from ...engine.errors import InputError
from ...engine.image import Image, check_size, opaque, to_dtype
from .common_formats import as_viewed
from .exif import SUBDIRECTORIES, exif_for, with_exif
from .picture import Metadata, Picture

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
RAW_PHOTOMETRICS = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
COPIED_TAGS = (Base.WhitePoint, Base.PrimaryChromaticities, Base.IPTCNAA)
IMAGEJ_LAYOUT = {"ImageJ", "images", "channels", "slices", "frames", "hyperstack"}
OME_SIZES = ("PhysicalSize", "TimeIncrement")

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # faults are raised instead


class RawFile(Exception):
    """A camera's RAW file, whose first page is only a preview."""


def read(file: BinaryIO, name: str) -> Picture:
    with tifffile.TiffFile(file, name=name) as tiff:
        first = tiff.pages.first
        subpages = [first, *(first.pages or [])]
        if first.is_dng or any(page.photometric in RAW_PHOTOMETRICS for page in subpages):
            raise RawFile
        series = [s for s in tiff.series if not s.keyframe.is_reduced] or tiff.series
        for part in series:
            check_size(name, (len(series), *part.shape), "#" + part.axes, part.dtype)
        _check_complete(tiff, series)
        pages = [_image(part, file) for part in series]
        metadata = _metadata(tiff)
        exif = PIL.Image.Exif()
        with warnings.catch_warnings(action="ignore"):
            file.seek(0)
            exif.bigtiff, exif.endian = tiff.is_bigtiff, tiff.byteorder
            exif.load_from_fp(file, first.offset)
            if tiff.is_imagej or tiff.is_ome or tiff.is_shaped:
                exif.pop(Base.ImageDescription, None)  # it describes the old layout
            if first.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB):
                exif.pop(Base.Orientation, None)  # Pillow has applied it
                metadata = replace(metadata, icc=None)
            return with_exif(Picture(name, pages, metadata), exif)


def _check_complete(tiff: Any, series: list[Any]) -> None:
    """tifffile leaves out, or fills with zeros, what a truncated file lacks."""
    handle = tiff.filehandle
    handle.seek(tiff.pages.next_page_offset)
    if any(handle.read(tiff.tiff.offsetsize)):
        raise EOFError("pages are missing")
    declared = (tiff.imagej_metadata or {}).get("images", 1)
    if declared * series[0].keyframe.size > series[0].size:
        raise EOFError("planes are missing")
    for page in (page for part in series for page in part.pages):
        if page is None or len(page.dataoffsets) < np.prod(page.keyframe.chunked):
            raise EOFError("planes or strips are missing")
        if max(np.add(page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
            raise EOFError("the pixels end early")


def _image(series: Any, file: BinaryIO) -> Image:
    page, axes = series.keyframe, series.axes
    if page.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB):
        with PIL.Image.open(file, formats=["TIFF"]) as source:
            frames = []
            for each in series.pages:
                source.seek(each.index)
                frames.append(as_viewed(source))
        return Image(np.stack(frames), "IYXS") if len(frames) > 1 else Image(frames[0], "YXS")

    pixels = series.asarray()
    if pixels.dtype.kind == "c":
        raise InputError("Complex samples are not read; save the magnitude instead.")
    axes = _distinct(axes)
    if page.photometric == PHOTOMETRIC.PALETTE and not series.parent.is_imagej:
        colours = page.colormap.T
        palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        return Image(palette[pixels.astype(np.uint16)], axes + "S")
    if page.bitspersample < 8:
        pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    if page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        pixels = 2 ** max(page.bitspersample, 8) - 1 - pixels
    if "S" not in axes:
        return Image(pixels, axes)

    colours = 3 if page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) else 1
    extras = page.samplesperpixel - colours
    is_alpha = extras == 1 and EXTRASAMPLE.UNSPECIFIED not in page.extrasamples
    if extras and not is_alpha:
        return Image(pixels, _distinct(axes.replace("S", "C")))
    pixels = np.moveaxis(pixels, axes.index("S"), -1)
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        coverage = np.maximum(pixels[..., -1:] / np.float32(opaque(pixels)), 1e-9)
        pixels[..., :-1] = to_dtype(pixels[..., :-1] / coverage, pixels.dtype)
    return Image(np.ascontiguousarray(pixels), axes.replace("S", "") + "S")


def _distinct(axes: str) -> str:
    """tifffile calls every unknown axis Q."""
    spare = (letter for letter in "QIZTCEHAR" if letter not in axes)
    return "".join(next(spare) if axis in axes[:at] else axis for at, axis in enumerate(axes))


def _metadata(tiff: Any) -> Metadata:
    page = tiff.pages.first
    imagej = ome = None
    if tiff.is_imagej:
        imagej = {k: v for k, v in tiff.imagej_metadata.items() if k not in IMAGEJ_LAYOUT}
        if page.colormap is not None:
            imagej["colormap"] = page.colormap
    if tiff.is_ome:
        described = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
        pixels = (described[0] if isinstance(described, list) else described)["Pixels"]
        ome = {key: value for key, value in pixels.items() if key.startswith(OME_SIZES)}
        channels = np.atleast_1d(pixels.get("Channel", []))
        if len(channels) and all("Name" in channel for channel in channels):
            ome["Channel"] = {"Name": [str(channel["Name"]) for channel in channels]}
    xmp = page.tags.valueof(Base.XMLPacket)
    has_resolution = Base.XResolution in page.tags and min(page.resolution) > 0
    return Metadata(
        icc=page.iccprofile,
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        resolution=page.resolution if has_resolution else None,
        resolution_unit=int(page.resolutionunit),
        tiff_tags=[page.tags[code].astuple() for code in COPIED_TAGS if code in page.tags]
        if tiff.byteorder == "<"
        else [],
        imagej=imagej,
        ome=ome,
    )


def write(file: BinaryIO, picture: Picture) -> None:
    metadata, first = picture.metadata, picture.image
    exif = exif_for(metadata, first.shape)
    is_big = sum(page.pixels.nbytes for page in picture.pages) > 2**32 - 2**26
    as_imagej = metadata.imagej is not None and not is_big
    as_ome = metadata.ome is not None and not as_imagej
    tags = [
        *metadata.tiff_tags,
        *(
            (code, "s", 0, value.encode(), True)
            for code, value in exif.items()
            if isinstance(value, str) and code not in (Base.ImageDescription, Base.Software)
        ),
    ]
    if metadata.xmp:
        tags.append((Base.XMLPacket, "B", len(metadata.xmp), metadata.xmp, True))
    directories = (
        {} if is_big else {code: exif.get_ifd(code) for code in SUBDIRECTORIES if code in exif}
    )
    tags += [(code - 1, "I", 1, 0, True) for code in directories]
    described = dict(metadata.imagej or {}) if as_imagej else dict(metadata.ome or {})
    if as_imagej and metadata.history:
        earlier = [
            line for line in described.get("Info", "").splitlines() if line not in metadata.history
        ]
        described["Info"] = "\n".join([*earlier, metadata.history])
    colormap = described.pop("colormap", None)
    caption = None if as_imagej or as_ome else exif.get(Base.ImageDescription)

    with tifffile.TiffWriter(
        file, bigtiff=is_big, byteorder="<", imagej=as_imagej, ome=as_ome
    ) as tiff:
        for page in picture.pages:
            samples = page.planes[0].samples.shape[2]
            axes = "".join(page.stack_axes) + "YX" + "S" * ("S" in page.axes)
            pixels = page.pixels.transpose([page.axes.index(axis) for axis in axes])
            tiff.write(
                pixels,
                photometric="rgb"
                if samples > 2
                else None
                if colormap is not None
                else "minisblack",
                planarconfig="contig" if samples > 1 else None,
                extrasamples=["unassalpha"] if samples in (2, 4) else None,
                colormap=colormap,
                iccprofile=metadata.icc,
                resolution=metadata.resolution,
                resolutionunit=metadata.resolution_unit if metadata.resolution else None,
                description=caption and caption.encode(),
                software=exif.get(Base.Software, "SparseStudio").encode(),
                metadata=None if caption and not page.stack_axes else {"axes": axes, **described},
                extratags=tags,
            )
    if directories:
        _append_directories(file, directories)


def _append_directories(file: BinaryIO, directories: dict[IFD, dict[int, Any]]) -> None:
    """tifffile writes no EXIF or GPS directory. Each has had its entry reserved under the
    neighbouring code, so Pillow can add the directory and the entry can be pointed at it.
    """
    file.seek(0)
    with tifffile.TiffFile(file, name="saved") as tiff:
        entries = {code: tiff.pages.first.tags[code - 1].offset for code in directories}
    for code, tags in directories.items():
        directory = ImageFileDirectory_v2(prefix=b"II", group=code)
        directory.update(tags)
        offset = file.seek(file.seek(0, 2) + 1 & ~1)
        file.write(directory.tobytes(offset))
        file.seek(entries[code])
        file.write(struct.pack("<HHII", code, 4, 1, offset))
