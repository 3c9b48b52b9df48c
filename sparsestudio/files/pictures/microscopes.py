"""What OME and ImageJ files say about the microscope: its lens, its light and the voxels' size."""

import re
from collections.abc import Mapping
from dataclasses import replace
from xml.etree import ElementTree

from ...engine.core.acquisition import IMMERSIONS, Acquisition
from .blocks import imagej, ome
from .picture import Picture
from .presentation import number, presentation_of, quantity

# Fiji keeps a maker's own metadata as lines of "key = value", whose keys end in these words.
KEYS = {
    "LensNA": r"lens ?na|numerical ?aperture",
    "EmissionWavelength": r"emission ?wavelength",
    "Immersion": r"immersion",
    "RefractiveIndex": r"refracti(?:ve|on) ?index",
    "AcquisitionMode": r"acquisition ?mode",
}


def acquisitions_of(picture: Picture, page: int) -> list[Acquisition]:
    """One for each of a page's channels. What is damaged counts as not said."""
    image, metadata = picture.described_pages[page]
    if described := picture.metadata.block(ome.Ome):
        channels = _ome_channels(described, page)
    elif settings := metadata.block(imagej.ImageJ):
        channels = _imagej_channels(settings, image.stack_axes.get("C", 1))
    else:
        return []
    shown = presentation_of(picture, page)
    width, z_step = (metres and metres * 1e6 for metres in (shown.width, shown.steps.get("Z")))
    return [replace(_acquisition(each), width=width, z_step=z_step) for each in channels or [{}]]


def _acquisition(said: Mapping[str, str]) -> Acquisition:
    """From attributes under OME's names."""
    mode = said.get("AcquisitionMode", "").lower()
    is_confocal = "confocal" in mode or "multiphoton" in mode
    medium = f"{said.get('Medium')} {said.get('Immersion')}".lower().replace("dry", "air")
    immersion = next((name for name in IMMERSIONS if name in medium), None)
    if 1 <= (index := number(said.get("RefractiveIndex"))) < 1.6:
        immersion = min(IMMERSIONS, key=lambda name: abs(IMMERSIONS[name] - index))
    na = number(said.get("LensNA"))
    wavelength = round(quantity(said, "EmissionWavelength", ome.METRES, "nm") * 1e9, 3)
    return Acquisition(
        "confocal" if is_confocal else "widefield" if "widefield" in mode else None,
        na if 0.02 <= na <= 1.5 else None,
        wavelength if 200 <= wavelength <= 2000 else None,
        immersion,
    )


def _ome_channels(described: ome.Ome, page: int) -> list[dict[str, str]]:
    root = ElementTree.fromstring(described.xml)
    image = root.findall(".//{*}Pixels[{*}TiffData]/..")[page]
    used = next((each.attrib for each in image.findall("{*}ObjectiveSettings")), {})
    lenses = [each.attrib for each in root.findall(".//{*}Objective")]
    lenses = [each for each in lenses if each.get("ID") == used.get("ID")] or lenses
    shared = (lenses[0] if len(lenses) == 1 else {}) | used
    return [shared | each.attrib for each in image.findall("{*}Pixels/{*}Channel")]


def _imagej_channels(block: imagej.ImageJ, count: int) -> list[dict[str, str]]:
    channels: list[dict[str, str]] = [{} for _ in range(count)]
    for name, key in KEYS.items():
        line = rf"(?:{key})(?: ?#? ?\d+)? ?= ?(.*)"
        values = re.findall(line, str(block.extras.get("Info", "")), re.IGNORECASE)
        values = values[:1] * count if len({*values}) == 1 else values
        if len(values) == count:  # otherwise there is no telling which is whose
            for channel, value in zip(channels, values, strict=True):
                channel[name] = value
    return channels
