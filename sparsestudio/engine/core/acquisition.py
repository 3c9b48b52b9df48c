"""What a file says about the microscope that took a channel."""

from dataclasses import dataclass

IMMERSIONS = {"air": 1.0, "water": 1.333, "silicone": 1.406, "glycerol": 1.47, "oil": 1.515}


@dataclass(frozen=True)
class Acquisition:
    """None where the file does not say."""

    microscope: str | None = None  # "widefield" or "confocal"
    na: float | None = None
    wavelength: float | None = None  # of the emission, in nm
    immersion: str | None = None  # one of IMMERSIONS, which holds their refractive indices
    width: float | None = None  # of the whole scene in µm, which enlarging does not change
    z_step: float | None = None  # in µm
