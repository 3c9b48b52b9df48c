"""Fields of stars or beads, whose light is measured and so must be kept.

A model takes a faint point for half a chance peak of the noise. But where a picture is known to be
full of points of one width, a filter of that width tells them from chance much sooner.
"""

from dataclasses import dataclass

import numpy as np

from ..core.image import Plane
from .noise import Noise

SIDE, REACH = 384, 6  # of the part that is searched, and of the patch around a peak
WIDTHS = np.geomspace(0.7, 2.5, 12)
PLAIN, FAINTEST = 7.0, 4.0  # in deviations of the filtered noise
FEWEST = 5


def _peaks(values: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    """The response of a filter for points of that width, and where it has a summit."""
    from scipy.ndimage import gaussian_filter, maximum_filter

    response = gaussian_filter(values, width) - gaussian_filter(values, 4 * width, truncate=2.5)
    return response, response == maximum_filter(response, 5)


def _deviation(response: np.ndarray) -> float:
    """Of the noise, from the lower half, which points leave alone."""
    low, middle = np.quantile(response, [0.16, 0.5])
    return float(middle - low)


@dataclass(frozen=True)
class Points:
    """The points of a field: their Gaussian's deviation, and the noise after the filter for it."""

    width: float
    doubt: float

    def kept(self, restored: np.ndarray, noisy: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """Denoised values, with each point that stands out of the noise fitted to the data again."""
        from scipy.ndimage import gaussian_filter

        response, is_summit = _peaks(noisy[0], self.width)
        belief = is_summit * (response / (self.doubt * gain) - FAINTEST + 0.5).clip(0, 1)
        wider = 1.7 * self.width  # so as not to count the light that the model has only spread
        lost = (
            gaussian_filter(noisy[0] - restored[0], wider) * 2 * np.pi * (self.width**2 + wider**2)
        )
        brightness = restored[0] + gaussian_filter(belief * lost.clip(0), self.width)
        return np.concatenate([brightness[None], restored[1:]], dtype=np.float32)


def find_points(plane: Plane, noise: Noise) -> Points | None:
    """None unless most of what plainly stands out in the plane's middle is round, small and bright."""
    window = tuple(slice(max(side - SIDE, 0) // 2, (side + SIDE) // 2) for side in plane.shape)
    if min(plane.shape) < 8 * REACH or not plane.known(window).all():
        return None
    values = plane.read(window)[0].clip(-20, 20)
    gain = noise.gain_map(values)
    if np.mean(values <= values.min() + 1e-6) > 0.3:  # so few photons bunch by chance
        return None
    response, is_summit = _peaks(values, 1.3)
    is_plain = is_summit & (response / gain > PLAIN * _deviation(response / gain))
    rows, columns = np.nonzero(is_plain[REACH:-REACH, REACH:-REACH])
    if len(rows) < FEWEST:
        return None

    side = 2 * REACH + 1
    patches = np.lib.stride_tricks.sliding_window_view(values, (side, side))[rows, columns]
    patches = patches.reshape(len(rows), -1) - patches.mean(axis=(1, 2))[:, None]
    squares = np.sum((np.indices((side, side)) - REACH) ** 2, axis=0).ravel()
    bells = np.exp(-squares / (2 * WIDTHS[:, None] ** 2))
    bells -= bells.mean(axis=1, keepdims=True)
    explained = (patches @ bells.T) ** 2 / np.sum(bells**2, axis=1)
    chance = side**2 * (noise.sigma * gain[rows + REACH, columns + REACH]) ** 2 / plane.channels
    is_point = explained.max(axis=1) > 0.6 * (np.sum(patches**2, axis=1) - chance)
    if is_point.sum() < max(FEWEST, 0.6 * len(rows)):
        return None
    width = float(np.median(WIDTHS[explained[is_point].argmax(axis=1)]))
    return Points(width, _deviation(_peaks(values, width)[0] / gain))
