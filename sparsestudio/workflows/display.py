"""How a picture's values are shown: their range, colour map and relief."""

import math
from dataclasses import dataclass

import numpy as np

from ..engine.tasks.task import Trial

TINTS = {
    "grey": (255, 255, 255), "red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255),
    "cyan": (0, 255, 255), "magenta": (255, 0, 255), "yellow": (255, 255, 0),
}  # fmt: skip
OWN_COLOURS = "from the file"  # as the name of a colour map
UNITS = {
    "m": {"pm": 1e-12, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "m": 1.0, "km": 1e3},
    "s": {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0},
}


def unit_for(amount: float, base: str) -> tuple[float, str]:
    """The size and the name of the largest unit of which there is one in so many metres or seconds."""
    units = [(size, name) for name, size in UNITS[base].items()]
    return max((each for each in units if each[0] <= amount * 1.000001), default=units[0])


def scale_bar(longest: float) -> tuple[float, str]:
    """The longest round length within so many metres, and how it is written."""
    decade = 10.0 ** math.floor(math.log10(longest))
    length = max((n * decade for n in (2, 5) if n * decade <= longest), default=decade)
    size, unit = unit_for(length, "m")
    return length, f"{length / size:g} {unit}"


@dataclass(frozen=True)
class Display:
    """How values become colours on screen. It never touches what is saved."""

    low: float
    high: float
    colour_map: str = "grey"
    icc: bytes | None = None
    is_depth: bool = False  # 0 and NaN are holes
    relief: bool = False
    own_colours: bytes | None = None  # the file's colour map, as 256 times red, green and blue

    @classmethod
    def of_trial(cls, trial: Trial) -> Display:
        """How to show a trial's pictures: depth in colours, and anything else as it is."""
        is_depth = trial.bad is not None
        return cls(*trial.levels, "viridis" if is_depth else "grey", is_depth=is_depth)

    def bytes_of(self, values: np.ndarray) -> np.ndarray:
        """Maps values from the display's range to 0…255."""
        if values.dtype == np.uint8 and (self.low, self.high) == (0, 255):
            return values
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (values - np.float64(self.low)) * (255 / (self.high - self.low)) + 0.5
        return np.fmin(np.fmax(scaled, 0), 255).astype(np.uint8)  # NaN becomes 0

    def surface(self, pixels: np.ndarray, depth: np.ndarray, width: float) -> np.ndarray:
        """A depth map's colours, with its holes black and its relief lit from the top left."""
        is_hole = ~np.isfinite(depth) | (depth == 0)
        if self.relief and min(depth.shape) > 1:
            heights = np.where(is_hole, np.nan, depth) * (0.6 * width / (self.high - self.low))
            down, across = np.nan_to_num(np.gradient(heights))
            light = (1 - 0.8 * (down + across)) / np.sqrt(1 + down**2 + across**2)
            shade = 0.35 + 0.5 * light.clip(-0.3, 1.3)
            pixels = ((0.6 * pixels + 100) * shade[..., None]).astype(np.uint8)
        return pixels * ~is_hole[..., None]
