"""A picture's channels as they are shown: their names, colours and ranges, and which are on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..engine.core.image import Image, thinned
from ..engine.tasks.denoise import FEW_LEVELS
from ..files.pictures.presentation import Presentation, Stain, ramp
from ..files.pictures.ranges import automatic_range, natural_range
from .display import OWN_COLOURS, TINTS, Display

USUAL_COLOURS = ("red", "green", "blue", "grey", "cyan", "magenta", "yellow")  # as in ImageJ
PAIR = ("green", "magenta")  # which the colour-blind can tell apart
SAMPLED_PLANES = 24  # of all channels together, for their first ranges


@dataclass
class Channel:
    """One channel of a composite, or the whole of any other picture."""

    name: str
    display: Display
    levels: tuple[float, float] | None = None  # the file's own
    is_ticked: bool = True  # part of the composite


def channels_of(image: Image, presentation: Presentation, icc: bytes | None) -> list[Channel]:
    """As the file wants them shown. Too many for a composite begin unticked, to be seen singly."""
    count = 1 if "S" in image.axes else image.stack_axes.get("C", 1)
    is_composite = 1 < count <= len(USUAL_COLOURS)
    stains = [*(() if "S" in image.axes else presentation.stains), *[Stain()] * count][:count]
    if is_composite and len({stain.colours for stain in stains}) == 1:  # none could be told apart
        stains = [replace(stain, colours=None) for stain in stains]
    named = {ramp(tint): name for name, tint in TINTS.items()}
    channels = []
    for index, stain in enumerate(stains):
        colour_map = (PAIR if count == 2 else USUAL_COLOURS)[index] if is_composite else "grey"
        own = None if stain.colours in named else stain.colours
        if stain.colours:
            colour_map = named.get(stain.colours, OWN_COLOURS)
        low, high = stain.levels or _first_range(image if count == 1 else _sample(image, index))
        display = Display(low, high, colour_map, icc, own_colours=own)
        name = stain.name or f"Channel {index + 1}"
        channels.append(Channel(name, display, stain.levels, is_composite))
    return channels


def tick(channels: Sequence[Channel], index: int, is_ticked: bool) -> None:
    """Ticks a channel or not. One of many, which began grey, gets a colour that is still free."""
    channel, taken = (
        channels[index],
        {each.display.colour_map for each in channels if each.is_ticked},
    )
    is_plain = len(channels) > len(USUAL_COLOURS) and channel.display.colour_map == "grey"
    if is_ticked and is_plain and not channel.is_ticked:
        free = next((name for name in USUAL_COLOURS if name not in taken), "grey")
        channel.display = replace(channel.display, colour_map=free)
    channel.is_ticked = is_ticked


def _sample(image: Image, channel: int) -> Image:
    """Some pixels of a few planes of one channel."""
    axes = image.stack_axes
    indices = np.arange(len(image.planes)).reshape(*axes.values())
    indices = indices.take([channel], [*axes].index("C")).ravel()
    parts = np.array_split(indices, min(len(indices), max(SAMPLED_PLANES // axes["C"], 1), 8))
    planes = (image.planes[int(part[len(part) // 2])] for part in parts)
    samples = [plane.samples[thinned(image.shape)] for plane in planes]
    return Image(np.stack(samples), "IYXS", image.no_data)


def _first_range(image: Image) -> tuple[float, float]:
    """The range in which a picture opens. A few photons in 8 bits would else be all black."""
    if image.pixels.dtype == np.uint8 and image.planes[0].colours.shape[2] == 1:
        low, high = automatic_range(image)
        if high <= FEW_LEVELS:
            return low, high
    return natural_range(image)
