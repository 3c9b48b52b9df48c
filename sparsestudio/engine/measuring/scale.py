"""The scale in which a plane's noise is even.

Noise is taken to grow as σ = σ₀ (1 + u / knee)^power, where u is the height above the darkest
parts. The power is ½ for counted photons, and 1 for speckle. Where it grows too far for a model's
gain map, the plane is restored as ∫ σ₀ / σ du: a root or a logarithm.
"""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from ..core.image import Plane, thinned, value_range
from .blocks import as_blocks, sample_lines

SIDE, BLOCKS = 8, 4096
LEAST_GROWTH = 4.0  # from the darkest parts to the brightest
WIDEST = 120  # the range in the even scale, in units of the noise
WORST_FIT = 0.2  # the error in log σ that most brightnesses stay within


@dataclass(frozen=True)
class Growth:
    """How noise grows with brightness, in the plane's own units."""

    black: float
    sigma: float
    knee: float
    power: float

    def evened(self, values: np.ndarray) -> np.ndarray:
        """Values in the even scale, which is the plain one below black."""
        height = (values - self.black) / self.knee
        above = 1 + height.clip(0)
        return height.clip(None, 0) + (np.log(above) if self.power == 1 else 2 * np.sqrt(above) - 2)

    def plain(self, evened: np.ndarray) -> np.ndarray:
        """The inverse, with the light put back that averaging in a bent scale loses."""
        above = np.exp(evened.clip(0, 80)) if self.power == 1 else (1 + evened.clip(0) / 2) ** 2
        lost = self.power / 2 * (self.sigma / self.knee) ** 2 * above ** (2 * self.power - 1)
        lost *= (evened * self.knee / self.sigma / 2 + 0.5).clip(0, 1)  # none where it is straight
        return self.black + self.knee * (evened.clip(None, 0) + above - 1 + lost)


class EvenPlane(Plane):
    """A plane that models read in the scale in which its noise is even."""

    def __init__(self, plane: Plane, growth: Growth) -> None:
        super().__init__(plane.samples, plane.hidden, plane.no_data)
        self.growth, sample = growth, thinned(self.shape)
        low, high = value_range(
            growth.evened(self.colours[sample][self.known(sample)].astype(float))
        )
        # Against many decades, any noise would be too faint to be measured.
        self.levels = low, min(high - low, WIDEST * growth.sigma / growth.knee)

    def normalised(self, colours: np.ndarray, known: np.ndarray) -> np.ndarray:
        finite = np.where(known[..., None], colours, 0).astype(float)
        return super().normalised(self.growth.evened(finite), known)

    def in_own_units(self, values: np.ndarray) -> np.ndarray:
        return self.growth.plain(super().in_own_units(values))


def noise_growth(plane: Plane) -> Growth | None:
    """The law that the flatter blocks of each brightness follow, if it is steep and they fit it."""
    if plane.samples.itemsize == 1 or min(plane.shape) < 4 * SIDE:
        return None
    window = np.ix_(*sample_lines(plane.shape, SIDE, BLOCKS))
    is_whole = as_blocks(plane.known(window), SIDE).all(axis=(1, 2))
    colours = np.moveaxis(plane.colours[window][..., : plane.channels], 2, 0)
    blocks = as_blocks(colours, SIDE)[is_whole].reshape(-1, SIDE, SIDE).astype(float)
    finest = np.diff(np.diff(blocks, 2, axis=1), 2, axis=2) / 6
    means, sigmas = blocks.mean(axis=(1, 2)), np.sqrt(np.mean(finest**2, axis=(1, 2)))
    means, sigmas = means[sigmas > 0], sigmas[sigmas > 0]
    if len(means) < 100:
        return None

    black = float(np.quantile(blocks, 0.002))
    floor = float(np.median(sigmas[means <= np.quantile(means, 0.02)]))
    heights = (means - black).clip(0)
    octaves = np.log2(1 + heights / floor).astype(int)
    groups = [octaves == octave for octave in np.flatnonzero(np.bincount(octaves) >= 8)]
    if len(groups) < 4:
        return None
    heights = np.array([np.median(heights[group]) for group in groups])
    logs = np.log(
        [np.quantile(sigmas[group], 0.3) / 0.86 for group in groups]
    )  # 0.86 of white noise

    def fitted(knee: float, power: float) -> tuple[float, Growth]:
        misses = logs - power * np.log1p(heights / knee)
        sigma = float(np.exp(np.median(misses)))
        return float(np.quantile(np.abs(misses - np.log(sigma)), 0.8)), Growth(
            black, sigma, knee, power
        )

    knees = np.geomspace(floor / 8, heights[-1], 60).tolist()
    error, law = min(
        (fitted(knee, power) for knee in knees for power in (0.5, 1)), key=itemgetter(0)
    )
    if law.knee < 2 * law.sigma:  # a few photons are best left as they are
        knee = law.knee * (2 * law.sigma / law.knee) ** 2
        law = (
            replace(law, knee=knee, sigma=knee / 2)
            if law.power < 1
            else replace(law, knee=2 * law.sigma)
        )
    is_steep = (1 + heights[-1] / law.knee) ** law.power > LEAST_GROWTH
    is_drowned = heights[-1] < 30 * floor
    return law if is_steep and not is_drowned and error < WORST_FIT else None
