"""A description of noise: its spectrum in each colour channel, and its rise with brightness."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..core.pyramid import box_mean

BLOCK = 16
BAND_EDGES = (0.5, 3, 6, 10, 14)  # radial frequency in a block's cosine transform
BANDS = len(BAND_EDGES)
KNOTS = np.linspace(0, 1, 9)  # the brightnesses at which the gain is given


def band_means(edges: tuple[float, ...] = BAND_EDGES) -> np.ndarray:
    """A matrix that averages a block's flattened coefficients within each band."""
    radius = np.hypot(*np.indices((BLOCK, BLOCK))).ravel()
    members = np.digitize(radius, edges)[:, None] == np.arange(1, len(edges) + 1)
    return (members / members.sum(axis=0)).astype(np.float32)


BAND_SHARES = np.count_nonzero(band_means(), axis=0) / (BLOCK**2 - 1)


@dataclass(frozen=True)
class Noise:
    """In the units of `Plane.read`. A pixel's deviation in a band is bands × gain."""

    bands: np.ndarray  # (channels, BANDS); all alike for white noise
    gains: np.ndarray = field(default_factory=lambda: np.ones(len(KNOTS)))

    @classmethod
    def white(cls, sigma: float, channels: int) -> "Noise":
        """Independent in every pixel, and in R, G and B."""
        return cls(np.full((channels, BANDS), sigma / np.sqrt(channels)))

    @property
    def sigma(self) -> float:
        """The deviation of one pixel's grey, R, G or B."""
        return float(np.sqrt(np.sum(self.bands**2 @ BAND_SHARES)))

    @property
    def channel_levels(self) -> np.ndarray:
        """One figure a channel, for models that take noise as white: the bands weigh alike,
        since the few low frequencies are the ones that such a model would leave as blotches.
        """
        return np.sqrt(np.mean(self.bands**2, axis=1))

    def scaled(self, luminance: float, colour: float) -> "Noise":
        factors = np.array([[luminance], [colour], [colour]])[: len(self.bands)]
        return replace(self, bands=self.bands * factors)

    def gain_map(self, brightness: np.ndarray) -> np.ndarray:
        if np.ptp(self.gains) == 0:
            return np.full(brightness.shape, self.gains[0], np.float32)
        return np.interp(box_mean(brightness, np), KNOTS, self.gains).astype(np.float32)
