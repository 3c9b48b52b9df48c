"""The scale in which a plane's noise is even.

Noise is taken to grow as σ = σ₀ (1 + u / knee)^power, where u is the height above the darkest
parts. The power is ½ for counted photons, and 1 for speckle. Where it grows too far for a model's
gain map, the plane is restored as ∫ σ₀ / σ du: a root or a logarithm.
"""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from ..core.image import Plane, thinned, value_range
from .blocks import as_blocks, finest_detail, sample_lines

SIDE, BLOCKS = 5, 8192
# Of the blocks of white noise, these shares show less than that much of its σ.
SHARES, OF_WHITE = (0.1, 0.3, 0.6), (0.54, 0.73, 0.98)
LEAST_GROWTH = 4.0  # from the darkest parts to the brightest
WIDEST = 400  # the range in the even scale, in units of the noise
WORST_FIT = 0.2  # the typical error in log σ


@dataclass(frozen=True)
class Growth:
    """How noise grows with brightness, in the plane's own units."""

    black: float
    sigma: float
    knee: float
    power: float

    @property
    def evened_sigma(self) -> float:
        """The noise in the even scale."""
        return self.sigma / self.knee

    def evened(self, values: np.ndarray) -> np.ndarray:
        """Values in the even scale, which is the plain one below black."""
        height = (values - self.black) / self.knee
        above = 1 + height.clip(0)
        return height.clip(None, 0) + (np.log(above) if self.power == 1 else 2 * np.sqrt(above) - 2)

    def plain(self, evened: np.ndarray) -> np.ndarray:
        """The inverse, with the light put back that averaging in a bent scale loses."""
        above = np.exp(evened.clip(0, 80)) if self.power == 1 else (1 + evened.clip(0) / 2) ** 2
        lost = self.power / 2 * self.evened_sigma**2 * above ** (2 * self.power - 1)
        lost *= (evened / self.evened_sigma / 2 + 0.5).clip(0, 1)  # none where it is straight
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
        self.levels = low, min(high - low, WIDEST * growth.evened_sigma)

    def normalised(self, colours: np.ndarray, known: np.ndarray) -> np.ndarray:
        finite = np.where(known[..., None], colours, 0).astype(float)
        return super().normalised(self.growth.evened(finite), known)

    def in_own_units(self, values: np.ndarray) -> np.ndarray:
        return self.growth.plain(super().in_own_units(values))


def _finest(blocks: np.ndarray) -> np.ndarray:
    """For each block: the deviation of its finest detail, which for white noise is σ."""
    return np.sqrt(np.mean(finest_detail(blocks) ** 2, axis=(1, 2)))


def _levels_and_sigmas(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's brightness and noise. A steep slope hides the noise less in logarithms."""
    means, sigmas = blocks.mean(axis=(1, 2)), _finest(blocks)
    if blocks.min(initial=1) > 0:
        means = np.exp((logs := np.log(blocks)).mean(axis=(1, 2)))
        sigmas = np.minimum(sigmas, means * _finest(logs))
    return means[sigmas > 0], sigmas[sigmas > 0]


def noise_growth(plane: Plane) -> Growth | None:
    """The law that the flatter blocks of each brightness follow, if it is steep and they fit it."""
    if plane.samples.itemsize == 1 or min(plane.shape) < 32:
        return None
    window = np.ix_(*sample_lines(plane.shape, SIDE, BLOCKS))
    is_whole = as_blocks(plane.known(window), SIDE).all(axis=(1, 2))
    colours = np.moveaxis(plane.colours[window][..., : plane.channels], 2, 0)
    blocks = as_blocks(colours, SIDE)[is_whole].reshape(-1, SIDE, SIDE).astype(float)
    means, sigmas = _levels_and_sigmas(blocks)
    if len(sigmas) < 100:
        return None

    black, white = np.quantile(blocks, [0.002, 0.998]).tolist()
    floor = float(np.median(sigmas[means <= np.quantile(means, 0.02)]))
    heights = (means - black).clip(0)
    steps = (2 * np.log2(1 + heights / floor)).astype(int)  # half an octave each
    groups = [steps == step for step in np.flatnonzero(np.bincount(steps) >= 10)]
    if len(groups) < 5:
        return None
    heights = np.array([np.median(heights[group]) for group in groups])
    low, middle, high = np.log(
        [np.quantile(sigmas[group], SHARES) / OF_WHITE for group in groups]
    ).T
    # Where blocks differ more than chance lets them, the scene shows too, and the noise may be less.
    is_noise = high - low < 0.25
    if is_noise.sum() < 3 or np.ptp(middle[is_noise]) < np.log(2):
        return None

    def fitted(knee: float, power: float) -> tuple[float, Growth]:
        rise = power * np.log1p(heights / knee)
        level = np.median((middle - rise)[is_noise])
        misses = np.where(is_noise, middle - rise - level, (low - rise - level).clip(None, 0))
        error = np.sqrt(np.sum(misses**2) / is_noise.sum())
        return float(error), Growth(black, float(np.exp(level)), knee, power)

    knees = np.geomspace(floor / 8, heights[-1], 60).tolist()
    error, law = min(
        (fitted(knee, power) for knee in knees for power in (0.5, 1)), key=itemgetter(0)
    )
    dark, bright = np.quantile(blocks.mean(axis=(1, 2)) - black, [0.1, 0.9])
    if law.power == 1 and law.knee < 2 * law.sigma and bright < LEAST_GROWTH * dark:
        return None  # a logarithm of such noise loses light, and only a dark border asks for it
    if law.knee < 2 * law.sigma:  # a few photons are best left as they are
        knee = law.knee * (2 * law.sigma / law.knee) ** (1 / law.power)
        law = replace(law, knee=knee, sigma=knee / 2)
    is_steep = (1 + (white - black) / law.knee) ** law.power > LEAST_GROWTH
    is_drowned = white - black < 30 * floor
    return law if is_steep and not is_drowned and error < WORST_FIT else None
