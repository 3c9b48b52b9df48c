"""The colours that plots have both in the window and on paper."""

from functools import cache

import numpy as np

SERIES = ("#5b8cff", "#f0913a", "#2fb58a", "#c678dd", "#e25d6a")
# Blue and orange stay apart for colour-blind eyes; lightness runs evenly from the middle.
_DIVERGING = {
    True: "cfe6ff 4d94e8 234a7c 191b20 7a3c1c e07a2e ffe2b8",
    False: "0b3a75 3d84cf a9cbea fafafa f5bd96 d46a2b 732608",
}
COSINE_TICKS = (1, 0.25, 0, -0.25, -1)  # evenly spaced, once they are `emphasised`


@cache
def diverging(is_dark: bool = False) -> np.ndarray:
    """255 rows of red, green and blue for signed values. The middle one is like the ground."""
    stops = np.frombuffer(bytes.fromhex(_DIVERGING[is_dark]), np.uint8).reshape(-1, 3)
    ramps = [np.interp(np.linspace(0, 6, 255), np.arange(7), ramp) for ramp in stops.T]
    return np.rint(ramps).astype(np.uint8).T


def emphasised(cosines: np.ndarray) -> np.ndarray:
    """Signed square roots, by which cosines are coloured: most are too small to show otherwise.

    The scale is fixed, so that two matrices can be compared.
    """
    return np.sign(cosines) * np.sqrt(np.abs(cosines))
