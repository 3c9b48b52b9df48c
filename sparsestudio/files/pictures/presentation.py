"""How a file says that it is to be shown: its channels' names, colours and ranges, and its scale."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL.ExifTags import Base

from ...engine.core.image import Image
from .blocks import imagej, ome
from .blocks.instruments import PrivateTags
from .formats.tiff.layout import TiffLayout
from .metadata import Animation, Metadata, Pair
from .picture import Picture

FINEST_PRINT = 2e-6  # metres; a smaller pixel is no printer's or scanner's
SECONDS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1.0),
    "ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "msec": 1e-3, "min": 60.0, "h": 3600.0,
}  # fmt: skip
# The colours in which emissions are usually shown, each up to a wavelength in metres.
EMISSIONS = {
    470e-9: (0, 0, 255), 500e-9: (0, 255, 255), 560e-9: (0, 255, 0), 580e-9: (255, 255, 0),
    650e-9: (255, 0, 0), math.inf: (255, 0, 255),
}  # fmt: skip


@dataclass(frozen=True)
class Stain:
    """What a file says about one channel."""

    name: str = ""
    colours: bytes | None = None  # 256 times red, green and blue
    levels: Pair | None = None  # shown as black and as the full colour


@dataclass(frozen=True)
class Presentation:
    """What a file says about showing one of its pages."""

    stains: Sequence[Stain] = ()  # it may describe fewer channels than it has
    width: float | None = None  # of the whole scene, in metres
    height: float | None = None
    steps: Mapping[str, float] = field(default_factory=dict)  # along Z in metres, and T in seconds
    rate: float | None = None  # frames in a second of playing


def ramp(colour: Sequence[int]) -> bytes:
    """The colours from black to this one."""
    return (np.outer(np.arange(256), colour) // 255).astype(np.uint8).tobytes()


def presentation_of(picture: Picture, page: int) -> Presentation:
    """Reads what ImageJ or OME says about a page. What is damaged there counts as not said."""
    image, metadata = picture.described_pages[page]
    stains, steps, rate = [Stain(colours=_palette(metadata))], dict[str, float](), None
    described, settings = picture.metadata.block(ome.Ome), metadata.block(imagej.ImageJ)
    if described:
        pixels = ElementTree.fromstring(described.xml).findall(".//{*}Pixels[{*}TiffData]")[page]
        stains = [_ome_stain(each) for each in pixels.findall("{*}Channel")]
        steps["Z"] = quantity(pixels.attrib, "PhysicalSizeZ", ome.METRES, "µm")
        steps["T"] = quantity(pixels.attrib, "TimeIncrement", SECONDS, "s")
    elif settings:
        said = settings.settings
        stains = _imagej_stains(settings, image, stains[0].colours)
        unit = imagej.METRES.get(said.get("zunit", "").lower(), settings.unit or 0)
        steps["Z"] = abs(number(said.get("spacing"))) * unit
        steps["T"] = number(said.get("finterval")) * SECONDS.get(said.get("tunit", "s"), 0)
        rate = number(said.get("fps"))
    elif (animation := metadata.block(Animation)) and sum(animation.durations):
        rate = 1000 * len(animation.durations) / sum(animation.durations)
    width = height = None
    if (counts := metadata.pixels_in(1)) and all(0 < count < math.inf for count in counts):
        is_measured = (described and metadata.unit == 1) or (settings and settings.unit)
        if is_measured or 1 / counts[0] < FINEST_PRINT:
            width, height = image.shape[1] / counts[0], image.shape[0] / counts[1]
    steps = {axis: step for axis, step in steps.items() if step > 0}
    return Presentation(stains, width, height, steps, rate if rate and rate > 0 else None)


def number(text: Any, otherwise: float = 0.0) -> float:
    """The finite number that a text stands for, if it does."""
    try:
        return float(text) if math.isfinite(float(text)) else otherwise
    except TypeError, ValueError:
        return otherwise


def quantity(said: Mapping[str, str], name: str, units: Mapping[str, float], usual: str) -> float:
    """One of OME's attributes, times its unit; 0 if it is not said."""
    return number(said.get(name)) * units.get(said.get(f"{name}Unit", usual), 0)


def _ome_stain(channel: ElementTree.Element) -> Stain:
    name, colour = channel.get("Name") or channel.get("Fluor") or "", None
    if "Color" in channel.attrib:  # RGBA, as a signed integer
        colour = tuple((int(number(channel.get("Color"))) % 2**32).to_bytes(4)[:3])
    elif emission := quantity(channel.attrib, "EmissionWavelength", ome.METRES, "nm"):
        colour = next(each for longest, each in EMISSIONS.items() if emission < longest)
    return Stain(name, ramp(colour) if colour and any(colour) else None)


def _table(rows: Any) -> bytes | None:
    """From a row each of red, green and blue."""
    rows = np.asarray(rows)
    if rows.ndim != 2 or len(rows) != 3 or rows.shape[1] < 256 or not rows.any():
        return None
    rows = rows[:, :: rows.shape[1] // 256][:, :256]
    return (rows >> 8 if rows.max() > 255 else rows).T.astype(np.uint8).tobytes()


def _palette(metadata: Metadata) -> bytes | None:
    """The lookup table that ImageJ gives a single channel."""
    layout, private = metadata.block(TiffLayout), metadata.block(PrivateTags)
    if private and (tag := private.tags.get(Base.ColorMap)) and tag.length == 3 * 256:
        return _table(np.reshape(tag.numbers, (3, 256)).astype(int))
    return _table(layout.colour_map) if layout else None


def _imagej_stains(block: imagej.ImageJ, image: Image, palette: bytes | None) -> list[Stain]:
    count, extras = image.stack_axes.get("C", 1), block.extras
    tables = extras.get("LUTs", [])
    tables = [*map(_table, tables if isinstance(tables, list) else [tables])]
    ends = [*extras.get("Ranges", ())]
    if count == 1:
        tables = tables or [palette]
        ends = ends or [block.settings.get("min"), block.settings.get("max")]
    # Labels belong to planes. They name the channels if they repeat with them, and are no numbers.
    labels = extras.get("Labels", [])
    labels = [each.partition("\n")[0] for each in (labels if isinstance(labels, list) else [])]
    names = labels[:count]
    if len({*names}) < count or labels != names * (len(labels) // count):
        names = []
    stains = []
    for index in range(count):
        name = names[index] if names and not re.match(r"c:\d", names[index]) else ""
        low, high = (number(end, math.nan) for end in [*ends[2 * index :], None, None][:2])
        colours = tables[index] if index < len(tables) else None
        stains.append(Stain(name, colours, (low, high) if 0 < high - low < math.inf else None))
    return stains
