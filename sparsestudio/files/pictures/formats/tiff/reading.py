"""Reading a TIFF: which pages make a stack, and whether all of them are there."""

import math
from collections.abc import Iterator
from operator import add
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base
from tifffile import PHOTOMETRIC

from .....engine.core import scratch
from .....engine.core.image import check_size
from ...blocks.directories import Dialect
from ...blocks.exif import RESOLUTION
from ...blocks.imagej import LAYOUT
from ...format import not_read
from ...picture import Picture
from .pixels import NO_DATA, masked
from .sets import checked_set, ome_in
from .tags import described

RAW_PHOTOMETRICS = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
WITH_AXES = {"shaped", "ome", "imagej", "stk", "lsm", "fluoview", "sis", "nih"}
# What the pages of one stack have in common.
ALIKE = ("shaped", "dtype", "bitspersample", "photometric", "extrasamples", "is_reduced", "is_mask")
ALIKE_TAGS = (*RESOLUTION, Base.ColorMap, Base.InterColorProfile, NO_DATA)
PLACES = {Base.StripOffsets, Base.StripByteCounts, Base.TileOffsets, Base.TileByteCounts}


def read(file: BinaryIO, name: str) -> Picture:
    """Every page and stack of a TIFF, with its metadata; an OME set is read whole."""
    # Without a name of ours, tifffile looks for the rest of an OME set beside the open file.
    options = {} if _path(file) else {"name": name}
    ome = ome_in(file, name)
    file.seek(0)
    # For ScanImage, tifffile would guess where the pages are, and miss the last one.
    with tifffile.TiffFile(
        file, omexml=ome and ome.xml, is_mmstack=False, is_scanimage=False, **options
    ) as tiff:
        first = tiff.pages.first
        is_raw = any(page.photometric in RAW_PHOTOMETRICS for page in [first, *(first.pages or [])])
        file.seek(8)
        if is_raw or first.is_dng or file.read(2) == b"CR":
            raise not_read(name, "camera RAW")
        if ome:
            checked_set(ome, _path(file), name)
        everything = _series(tiff, file)
        ome = ome if everything[0].kind == "ome" else None
        copies = [part for part in everything if part.keyframe.is_reduced and not ome]
        masks = [part for part in everything if part.keyframe.is_mask and part not in copies]
        series = [part for part in everything if part not in copies + masks] or everything
        for part in series:
            streams = part.size > part.keyframe.size and part.nbytes > scratch.LARGE
            check_size(name, (len(series), *part.shape), "#" + part.axes, part.dtype, streams)
        _check_complete(tiff, series)
        resolutions = ome.resolutions() if ome else [None] * len(series)
        (image, metadata), *others = (
            described(part, file, per_metre)
            for part, per_metre in zip(series, resolutions, strict=True)
        )
        if masks and image.axes in ("YX", "YXS") and masks[0].shape == image.shape:
            image = masked(image, masks.pop(0).asarray() != 0)
        metadata = metadata.adding(ome).dropping(
            bool(copies or any(part.keyframe.subifds for part in series))
            and "the TIFF's smaller copies",
            bool(masks) and "the TIFF's mask",
            tiff.is_ome and not ome and "the OME metadata",
        )
        return Picture.of(name, [(image, metadata), *others])


def _path(file: BinaryIO) -> Path | None:
    name = getattr(file, "name", None)
    return Path(name) if isinstance(name, str) else None


def _series(tiff: Any, file: BinaryIO) -> list[Any]:
    """The file's own stacks; or else runs of like pages, which tifffile would sort out of order."""
    flags = tiff.flags & WITH_AXES
    if not LAYOUT & (tiff.imagej_metadata or {}).keys():  # then ImageJ takes page after page too
        flags -= {"imagej"}
    if flags and tiff.series[0].kind in flags:
        return list(tiff.series)

    runs: list[list[Any]] = []
    for page in (page for page in _pages(tiff, file) if page.shape):
        if not runs or not (page.is_frame or _continues(runs[-1][0], page)):
            runs.append([])
        runs[-1].append(page)
    return [
        tifffile.TiffPageSeries(
            run, (len(run), *run[0].shape), run[0].dtype, "I" + run[0].axes, kind="plain"
        )
        if len(run) > 1
        else tifffile.TiffPageSeries(run, kind="plain")
        for run in runs
    ]


def _pages(tiff: Any, file: BinaryIO) -> Iterator[Any]:
    """Every page. One that repeats the tags before it is a mere frame, which is quicker to read."""
    dialect, offset = Dialect(tiff.byteorder, tiff.is_bigtiff), tiff.pages.first.offset
    page, before = None, None
    for index in range(len(tiff.pages)):
        content, following = dialect.summary(file, offset, skipped=PLACES)
        if content == before:
            yield tifffile.TiffFrame(tiff, index, offset=offset, keyframe=page)
        else:
            tiff.filehandle.seek(offset)
            yield (page := tifffile.TiffPage(tiff, index))
        offset, before = following, content


def _continues(first: Any, page: Any) -> bool:
    """Whether a page belongs to the stack that began with `first`. It need not repeat its tags."""
    return (
        all(getattr(page, name) == getattr(first, name) for name in ALIKE)
        and page.tags.valueof(Base.Orientation, 1) == first.tags.valueof(Base.Orientation, 1)
        and all(
            np.array_equal(page.tags[code].value, first.tags.valueof(code))
            for code in ALIKE_TAGS
            if code in page.tags
        )
    )


def _check_complete(tiff: Any, series: list[Any]) -> None:
    """tifffile leaves out, or fills with zeros, what a truncated file lacks."""
    handle = tiff.filehandle
    handle.seek(tiff.pages.next_page_offset)
    if any(handle.read(tiff.tiff.offsetsize)):
        raise EOFError("pages are missing")
    declared = 1 if tiff.is_ome else (tiff.imagej_metadata or {}).get("images", 1)
    if declared * series[0].keyframe.size > series[0].size:
        raise EOFError("planes are missing")
    for page in (page for part in series for page in part.pages):
        if page is None or len(page.dataoffsets) < math.prod(page.keyframe.chunked):
            raise EOFError("planes or strips are missing")
        if max(map(add, page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
            raise EOFError("the pixels end early")
