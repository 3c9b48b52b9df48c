"""Deblurring a microscope's Z stack: the optics as they are set, or else as the file gives them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.acquisition import IMMERSIONS
from ..core.errors import InputError
from ..core.image import Image
from ..core.settings import Settings, setting
from ..measuring.findings import Finding
from ..restoring.volumes.exposure import Exposure
from ..restoring.volumes.optics import Microscope, psf_of

FEWEST_SLICES = 3
NEEDED = ("na", "wavelength", "pixel_size", "z_step")
# The lens that is assumed for an aperture, if its immersion is not said.
WIDEST_APERTURES = {"air": 0.97, "water": 1.27, "oil": math.inf}


def is_z_stack(image: Image) -> bool:
    """Whether its planes make volumes: along Z, or an axis of no known meaning."""
    return len(image.stack_through(0)) >= FEWEST_SLICES


@dataclass(frozen=True, kw_only=True, eq=False)
class OpticsSettings(Settings):
    """A fluorescence microscope. What is left out comes from the file."""

    microscope: str | None = setting(
        None,
        "Microscope",
        "For a Z stack: the kind of microscope. Widefield, unless the file says otherwise.",
        choices=("widefield", "confocal"),
    )
    immersion: str | None = setting(
        None,
        "Immersion",
        "What the lens looks through. Unless the file says, it is told by the aperture.",
        choices=tuple(IMMERSIONS),
    )
    na: float | None = setting(
        None,
        "Aperture",
        "The lens's numerical aperture. Raising it assumes less blur.",
        symbol="NA", span=(0.1, 1.5), limits=(0.02, 1.5),
    )  # fmt: skip
    wavelength: float | None = setting(
        None,
        "Emission, nm",
        "The wavelength that the dye emits, in nm. Raising it assumes more blur.",
        span=(400, 800), limits=(200, 2000),
    )  # fmt: skip
    pixel_size: float | None = setting(
        None,
        "Pixel, µm",
        "A pixel's width in the sample, in µm. Raising it assumes less blur across.",
        span=(0.02, 2), limits=(0.005, 10), log=True,
    )  # fmt: skip
    z_step: float | None = setting(
        None,
        "Z step, µm",
        "The distance between slices, in µm. Raising it assumes less blur along Z.",
        span=(0.05, 5), limits=(0.01, 30), log=True,
    )  # fmt: skip
    pinhole: float = setting(
        1.0,
        "Pinhole, AU",
        "A confocal's pinhole, in Airy units. Raising it assumes more haze.",
        span=(0.2, 5), log=True,
    )  # fmt: skip

    @property
    def has_optics(self) -> bool:
        """Whether anything has been set that describes a microscope."""
        return bool(self.changes().keys() & OpticsSettings.specs().keys())

    def optics(self, image: Image, index: int) -> dict[str, Any]:
        """The value of each of these settings for a plane; None where nothing tells it."""
        said = image.acquisition(index)
        na = self.na or said.na
        usual = next(name for name, widest in WIDEST_APERTURES.items() if (na or 1.4) <= widest)
        return {
            "microscope": self.microscope or said.microscope or "widefield",
            "immersion": self.immersion or said.immersion or usual,
            "na": na,
            "wavelength": self.wavelength or said.wavelength,
            "pixel_size": self.pixel_size or (said.width and said.width / image.shape[1]),
            "z_step": self.z_step or said.z_step,
            "pinhole": self.pinhole,
        }

    def unknown_optics(self, image: Image) -> list[str]:
        """The settings that have yet to be given for some channel."""
        channels = [self.optics(image, index) for index in image.channel_planes()]
        return [name for name in NEEDED if not all(each[name] for each in channels)]

    def modelled_psf(self, image: Image, index: int) -> np.ndarray:
        """The point-spread function that these optics have in a plane's channel."""
        if unknown := self.unknown_optics(image):
            raise InputError(
                f"Deconvolving needs {', '.join(unknown)}, which the picture does not give."
            )
        optics = self.optics(image, index)
        for name in NEEDED:  # a file may give anything
            self.specs()[name].checked(name, optics[name])
        na, immersion = optics["na"], optics["immersion"]
        if na >= IMMERSIONS[immersion]:
            raise InputError(
                f"No lens has an aperture of {na:g} in {immersion}; set na or immersion."
            )
        pinhole = self.pinhole if optics["microscope"] == "confocal" else None
        sizes = optics["pixel_size"], optics["z_step"]
        return psf_of(
            Microscope(na, optics["wavelength"] / 1000, IMMERSIONS[immersion], *sizes, pinhole)
        )


def exposure_finding(exposure: Exposure) -> Finding:
    """What users are told about the camera and the light."""
    floor, ratio = float(f"{exposure.floor:.4g}"), math.sqrt(exposure.photons)
    sentence = (
        f"The camera's offset and any even glow come to about {floor:g}, which stays as it is. "
        f"The brightest parts stand {ratio:.0f} times their noise above that."
    )
    return Finding("exposure", ratio, f"Floor {floor:g} · Signal to noise {ratio:.0f}", sentence)
