"""A description of noise: its spectrum in each colour channel, and its rise with brightness."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.pyramid import Array, box_mean

BLOCK = 16
BAND_EDGES = (0.5, 3, 6, 10, 14)  # radial frequency in a block's cosine transform
BANDS = len(BAND_EDGES)
DIRECTIONS = 4
KNOTS = np.linspace(0, 1, 9)  # the brightnesses at which the gain is given


def band_means(edges: tuple[float, ...] = BAND_EDGES) -> np.ndarray:
    """A matrix that averages a block's flattened coefficients within each band."""
    radius = np.hypot(*np.indices((BLOCK, BLOCK))).ravel()
    members = np.digitize(radius, edges)[:, None] == np.arange(1, len(edges) + 1)
    return (members / members.sum(axis=0)).astype(np.float32)


def direction_means() -> np.ndarray:
    """A matrix that averages a block's flattened coefficients for streaks along the rows, nearly
    so, along the columns, and nearly so.
    """
    down, across = np.indices((BLOCK, BLOCK))
    along, near = (across == 0) & (down > 0), (across > 0) & (down > 2 * across + 1) & (across < 3)
    members = np.reshape([along, near, along.T, near.T], (DIRECTIONS, -1)).T
    return (members / members.sum(axis=0)).astype(np.float32)


def slants(power: Array, of_bands: Array, of_directions: Array, xp: Any) -> Array:
    """From a block's flattened power to its `Noise.directions`, given the two matrices of means."""
    even = (power @ of_bands) @ xp.sign(of_bands).T
    return 0.5 * xp.log(((power / (even + 1e-14)) @ of_directions).clip(0.02, None))


BAND_SHARES = np.count_nonzero(band_means(), axis=0) / (BLOCK**2 - 1)


@dataclass(frozen=True)
class Noise:
    """In the units of `Plane.read`. A pixel's deviation in a band is bands × gain."""

    bands: np.ndarray  # (channels, BANDS); all alike for white noise
    gains: np.ndarray = field(default_factory=lambda: np.ones(len(KNOTS)))
    # The logs of the factors by which brightness exceeds its bands: see `direction_means`.
    directions: np.ndarray = field(default_factory=lambda: np.zeros(DIRECTIONS))
    compressed: np.ndarray | float = 0.0  # the share of each band's variance that JPEG caused

    @classmethod
    def white(cls, sigma: float, channels: int) -> Noise:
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

    def scaled(self, luminance: float, colour: float) -> Noise:
        factors = np.array([[luminance], [colour], [colour]])[: len(self.bands)]
        return replace(self, bands=self.bands * factors)

    def with_compression(self, errors: np.ndarray) -> Noise:
        """This noise together with JPEG's errors, which are given like its bands."""
        total = np.hypot(self.bands, errors)
        share = np.mean((compressed := (errors / total) ** 2)[0])
        gains = np.sqrt(share + (1 - share) * self.gains**2)
        return Noise(total, gains, self.directions * (1 - share), compressed)

    def gain_map(self, brightness: np.ndarray) -> np.ndarray:
        if np.ptp(self.gains) == 0:
            return np.full(brightness.shape, self.gains[0], np.float32)
        return np.interp(box_mean(brightness, np), KNOTS, self.gains).astype(np.float32)


def knot_weights(brightness: Array, knots: Array) -> Array:
    """The weights that interpolate linearly between the KNOTS."""
    return (1 - abs(brightness - knots) * (len(KNOTS) - 1)).clip(0, None)
