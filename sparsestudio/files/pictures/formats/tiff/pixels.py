"""From a TIFF's stored samples to grey, RGB or channels."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from .....engine.core import scratch
from .....engine.core.errors import InputError
from .....engine.core.image import Image, opaque, outer_axes, to_dtype
from ...colour import rgb_from_inks, rgb_from_lab
from .layout import TiffLayout

NO_DATA = 42113
LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
CONVERTED = {PHOTOMETRIC.SEPARATED: "CMYK", **dict.fromkeys(LAB, "Lab")}  # to RGB
JPEGS = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
# libtiff's RGB reader cannot transpose, but it makes these flips for each orientation.
LIBTIFF_FLIPS = {2: (2,), 3: (1, 2), 4: (1,), 6: (2,), 7: (1, 2), 8: (1,)}


def colour_space(page: Any) -> str | None:
    """The name of the space that the page's colours are converted from, if they are."""
    has_other_inks = page.photometric == PHOTOMETRIC.SEPARATED and (
        page.tags.valueof("InkSet", 1) != 1 or page.samplesperpixel < 4
    )
    return None if has_other_inks or page.samplesperpixel < 3 else CONVERTED.get(page.photometric)


def is_measured(page: Any) -> bool:
    """Whether its values are data, which an inverted look or a turn must not change."""
    return page.is_imagej or page.is_geotiff or page.parent.is_ome


def image_of(series: Any, file: BinaryIO) -> tuple[Image, TiffLayout]:
    """The pixels of a stack of pages, and how they were stored."""
    page, axes = series.keyframe, _distinct(series.axes)
    layout = TiffLayout(series.parent.byteorder)
    if series.dtype.kind == "c":
        raise InputError("Complex samples are not read; save the magnitude instead.")
    if page.photometric == PHOTOMETRIC.PALETTE and not _has_lut(page):
        return _converted(series, lambda part: (_from_palette(part, axes, page), layout))
    is_decoded = page.compression in JPEGS and page.planarconfig == PLANARCONFIG.CONTIG
    if page.photometric == PHOTOMETRIC.YCBCR and not is_decoded:
        image = _through_libtiff(series, axes, file)
    else:
        image, layout = _converted(series, lambda part: _from_samples(part, axes, page, layout))
    return Image(image.pixels, image.axes, _no_data(page, image.pixels.dtype)), layout


def _converted(
    series: Any, convert: Callable[[np.ndarray], tuple[Image, TiffLayout]]
) -> tuple[Image, TiffLayout]:
    """The stored samples, converted. A large stack is read and converted a few pages at a time."""
    outer = outer_axes(series.axes)
    if not outer or series.nbytes <= scratch.PART:
        return convert(series.asarray())
    stack, plane = series.shape[:outer], series.shape[outer:]
    parts = _parts(series, math.prod(plane))
    converted = (convert(part.reshape(*[1] * (outer - 1), -1, *plane)) for part in parts)
    first, layout = next(converted)
    inner, images = first.pixels.shape[outer:], chain([first], (image for image, _ in converted))
    pixels = scratch.gathered(
        (image.pixels.reshape(-1, *inner) for image in images), math.prod(stack)
    )
    return Image(pixels.reshape(*stack, *inner), first.axes), layout


def _parts(series: Any, unit: int) -> Iterator[np.ndarray]:
    """The samples in their order, in parts of whole pages that are also multiples of `unit`."""
    tiff, page, size = series.parent, series.keyframe.size, series.dtype.itemsize
    step = (unit := math.lcm(unit, page)) * max(scratch.PART // (unit * size), 1)
    for start in range(0, series.size, step):
        stop = min(start + step, series.size)
        if series.dataoffset is None:
            yield tiff.asarray(slice(start // page, stop // page), series=series)
        else:  # they lie end to end, and ImageJ may list only the first page
            dtype, offset = tiff.byteorder + series.dtype.char, series.dataoffset + start * size
            yield tiff.filehandle.read_array(dtype, stop - start, offset)


def _has_lut(page: Any) -> bool:
    """Whether its palette only colours a microscope's values for display."""
    is_whole = page.dtype.kind == "u" and np.shape(page.colormap) == (3, 256**page.dtype.itemsize)
    return is_whole and page.samplesperpixel == 1 and (page.is_imagej or page.parent.is_ome)


def _no_data(page: Any, dtype: np.dtype) -> float | None:
    """GDAL's no-data value, as the pixels' type holds it."""
    with suppress(ValueError, OverflowError), np.errstate(over="ignore"):
        value = float(str(page.tags.valueof(NO_DATA)).replace(",", "."))
        if dtype.kind == "f":  # the largest number is often written too large, or too short
            most = float(np.finfo(dtype).max)
            is_largest = abs(abs(value) / most - 1) < 1e-5
            return float(dtype.type(np.copysign(most, value) if is_largest else value))
        return value
    return None


def masked(image: Image, is_valid: np.ndarray) -> Image:
    """A single plane with the other pixels transparent, and so missing."""
    (plane,) = image.planes
    alpha = is_valid * (opaque(image.pixels) if plane.alpha is None else plane.alpha)
    return Image(np.dstack([plane.colours, alpha.astype(image.pixels.dtype)]), "YXS", image.no_data)


def _from_samples(
    pixels: np.ndarray, axes: str, page: Any, layout: TiffLayout
) -> tuple[Image, TiffLayout]:
    photometric = page.photometric
    if photometric == PHOTOMETRIC.PALETTE:
        layout = replace(layout, colour_map=page.colormap.astype(np.uint16))
    if pixels.dtype.kind in "bu" and page.bitspersample < 8:
        spread = 1.0 if page.is_geotiff else 255 / (2**page.bitspersample - 1)  # a map's are data
        pixels = to_dtype(pixels * spread, np.dtype(np.uint8))
    if photometric == PHOTOMETRIC.MINISWHITE and (is_measured(page) or pixels.dtype.kind != "u"):
        layout = replace(layout, photometric=0)
    elif photometric == PHOTOMETRIC.MINISWHITE:
        greys = np.moveaxis(pixels, axes.index("S"), 0)[0] if "S" in axes else pixels
        np.subtract(2 ** max(page.bitspersample, 8) - 1, greys, out=greys)
    if "S" not in axes:
        return Image(pixels, axes), layout

    last, at = axes.replace("S", "") + "S", axes.index("S")
    extras = page.extrasamples
    if space := colour_space(page):
        pixels, axes = _as_rgb(np.moveaxis(pixels, at, -1), page, space), last
        at, photometric = -1, PHOTOMETRIC.RGB
    colours = 3 if photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) else 1
    has_alpha = pixels.shape[at] == colours + 1 and EXTRASAMPLE.UNSPECIFIED not in extras
    channels = (page.parent.imagej_metadata or {}).get("channels")
    if channels == pixels.shape[at] and "C" not in axes:  # ImageJ's composite
        return Image(pixels, axes.replace("S", "C")), layout
    if pixels.shape[at] > colours and not has_alpha:
        axes = _distinct(axes.replace("S", "C"))
        kept = {"photometric": PHOTOMETRIC.RGB} if colours == 3 else {}
        extras = extras if len(extras) == pixels.shape[at] - colours else None
        return Image(pixels, axes), replace(layout, bands=axes[at], extra_samples=extras, **kept)
    pixels = np.moveaxis(pixels, at, -1)
    if EXTRASAMPLE.ASSOCALPHA in extras:
        coverage = np.maximum(pixels[..., -1:] / np.float32(opaque(pixels)), 1e-9)
        pixels[..., :-1] = to_dtype(pixels[..., :-1] / coverage, pixels.dtype)
    return Image(np.ascontiguousarray(pixels), last), layout


def _through_libtiff(series: Any, axes: str, file: BinaryIO) -> Image:
    """For YCbCr, whose subsampling, coefficients and ranges tifffile does not apply."""
    if series.keyframe.bitspersample != 8:
        raise InputError("YCbCr of more than 8 bits is not read; save it as RGB instead.")
    file.seek(0)
    data = file.read()
    pages = (imagecodecs.tiff_decode(data, page.index, asrgb=True) for page in series.pages)
    flips = LIBTIFF_FLIPS.get(series.keyframe.tags.valueof("Orientation"), ())
    upright = (np.flip(page[None, ..., :3], flips).copy() for page in pages)
    pixels = scratch.gathered(upright, len(series.pages))
    sides = [side for axis, side in zip(axes, series.shape, strict=True) if axis != "S"]
    return Image(pixels.reshape(*sides, 3), axes.replace("S", "") + "S")


def _from_palette(pixels: np.ndarray, axes: str, page: Any) -> Image:
    colours = page.colormap.T
    palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if (hole := _no_data(page, pixels.dtype)) is not None and "S" not in axes:
        palette = np.c_[palette, np.uint8(255) * (np.arange(len(palette)) != hole)]
    if "S" not in axes:
        return Image(palette[pixels.astype(np.uint16)], axes + "S")
    indices, alpha = np.moveaxis(pixels, axes.index("S"), 0)[:2]
    rgba = np.concatenate([palette[indices], alpha[..., None].astype(np.uint8)], axis=-1)
    return Image(rgba, axes.replace("S", "") + "S")


def _as_rgb(samples: np.ndarray, page: Any, space: str) -> np.ndarray:
    """Further samples, such as alpha, follow unchanged."""
    if space == "CMYK":
        rgb = rgb_from_inks(samples[..., :4], page.iccprofile)
        return np.concatenate([rgb, samples[..., 4:]], axis=-1)
    lab, size = samples[..., :3].astype(np.float32), samples.itemsize
    if samples.dtype.kind != "f":
        samples = samples.view(f"u{size}")
        is_signed, steps = page.photometric == PHOTOMETRIC.CIELAB, 256 ** (size - 1)
        lab[..., 0] = samples[..., 0] * (100 / (opaque(samples) if is_signed else 255 * steps))
        signed = samples[..., 1:3].view(f"i{size}")
        lab[..., 1:] = signed / steps if is_signed else samples[..., 1:3] / steps - 128
    return np.concatenate([rgb_from_lab(lab, samples.dtype), samples[..., 3:]], axis=-1)


def _distinct(axes: str) -> str:
    """tifffile calls every unknown axis Q."""
    spare = (letter for letter in "QIZTCEHAR" if letter not in axes)
    return "".join(next(spare) if axis in axes[:at] else axis for at, axis in enumerate(axes))
