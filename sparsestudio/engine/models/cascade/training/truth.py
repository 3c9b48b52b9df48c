"""The true description of simulated noise, which is what a perfect meter would say of it."""

import torch
from torch import Tensor

from ....core.patches import cosine_matrix
from ....core.pyramid import box_mean
from ....measuring.evidence import LEAST_GAIN
from ....measuring.noise import BLOCK, KNOTS, band_means, direction_means, knot_weights, slants
from .crops import blocks, constant


class TrueNoise:
    """Describes (count, channels, side, side) of noise as `Noise` does."""

    def __init__(self) -> None:
        self.knots, self.cosines = constant(KNOTS), constant(cosine_matrix(BLOCK))
        self.band_means, self.direction_means = constant(band_means()), constant(direction_means())

    def gains(self, noise: Tensor, brightness: Tensor, error: float = 0.0) -> tuple[Tensor, Tensor]:
        """The gains at the KNOTS and at each pixel, where their mean is 1, with that much error."""
        smooth = box_mean(brightness, torch).clip(0, 1)
        nearness = knot_weights(smooth.flatten(1)[..., None], self.knots)
        squares = noise[:, :1].flatten(2).square()
        squares = squares / (squares.mean(2, keepdim=True) + 1e-12)
        gains = ((squares @ nearness + 8) / (nearness.sum(1, keepdim=True) + 8)).sqrt()
        gains = misjudged(gains, error)
        gain = gains @ nearness.mT
        mean = gain.mean(2, keepdim=True)
        return (gains / mean)[:, 0].clip(LEAST_GAIN), (gain / mean).view_as(smooth).clip(LEAST_GAIN)

    def bands(self, noise: Tensor) -> Tensor:
        """(count, channels, BANDS): the deviation in each band."""
        return (self._power(noise) @ self.band_means).sqrt()

    def directions(self, noise: Tensor) -> Tensor:
        """(count, DIRECTIONS): how far streaks make the brightness exceed its bands."""
        return slants(self._power(noise[:, :1])[:, 0], self.band_means, self.direction_means, torch)

    def _power(self, noise: Tensor) -> Tensor:
        spectra = self.cosines @ blocks(noise, BLOCK) @ self.cosines.T
        return spectra.square().mean(dim=(2, 3)).flatten(2) + 1e-12


def misjudged(values: Tensor, error: float) -> Tensor:
    """Each value times a random factor, whose logarithm has that deviation."""
    return values * (error * torch.randn_like(values)).exp()
