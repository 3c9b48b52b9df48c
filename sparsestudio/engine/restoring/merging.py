"""Merging a window of a frame with its neighbours, as far as they show the same.

Neighbours join from the nearest outwards, and are compared with the merge so far. One that differs
from it by the noise alone gets the weight 1. If the two at one distance differ by more, with the
covariance Δ in units of the noise, their weights are (I + Δ)⁻¹ 1. So both count in full where the
scene changes steadily, and neither does where it is something else.

The frame keeps what is its own: its light, its exact place, its blur, and any spot that the others
lack. The result is a picture like any other, with less noise in some places than in others.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ..core.image import Window
from ..core.patches import cosine_matrix
from ..measuring.cells import gaussian, halved, interpolated, padded, pyramid, repeated, smoothed
from ..measuring.motion import CELL, LEVELS, Aligned, Track
from ..measuring.noise import BLOCK, KNOTS, Noise, band_means
from ..measuring.sequences import Line

HALVINGS = 2
SIDE = 2**HALVINGS  # of the cells that have a weight each
# A difference is judged by its means over 1, 2, 4 and 8 pixels. For each of them: the deviation of
# the window in which its power is averaged, in cells; how much an excess counts; and the most that
# one cell adds, which keeps a strong edge from spoiling the whole window.
TESTS = ((1.2, 1.5, 5.0), (1.5, 3.0, 8.0), (2.0, 3.0, 12.0), (3.5, 3.0, 8.0))
CHANCE = 1.1  # the excess that noise alone may show, in a window whose deviation is one mean
LEAST_WEIGHT = 0.07
LOST = 0.1  # the mean weight of a neighbour beyond which none is tried
STRANGE = (0.3, 0.55)  # a neighbour fades out between these shares of detail that differs
SPOT = (3.5, 4.8)  # in deviations: where a spot begins to count as the frame's own, and where it is
SPOT_BLUR = 0.8
FIT_WINDOW = 16  # the deviation of the window for a frame's own place and blur, in pixels
FITTED_BY_CHANCE = 13.0  # the χ² that five derivatives seldom exceed in noise


@cache
def _mean_shares() -> np.ndarray:
    """(band, level): how much of a band's variance stays in the means over 2^level pixels."""
    members = band_means() > 0
    members[0, 0] = True
    means = (cosine_matrix(BLOCK).reshape(BLOCK, -1, 2**n).mean(axis=2) for n in range(len(TESTS)))
    kept = [np.mean(each**2, axis=1) for each in means]
    return members.T @ np.transpose([np.outer(each, each).ravel() for each in kept])


def _shading(cells: np.ndarray) -> np.ndarray:
    """What changes only over some forty pixels."""
    return interpolated(smoothed(halved(cells, 2), 0.7), 4, cells.shape)


class Difference(NamedTuple):
    """A neighbour less the merge, and for each cell what is to be expected of it."""

    values: np.ndarray
    unit: np.ndarray  # the noise's variance at that brightness, over its usual one
    fine: np.ndarray  # the share of it that interpolation has left in single pixels
    unknown: np.ndarray  # the share of the pixels


class Merge:
    """A window of one frame as (channel, height, width), and the neighbours that have joined it."""

    def __init__(self, own: np.ndarray, noise: Noise) -> None:
        self.window, self.noise = (..., slice(own.shape[1]), slice(own.shape[2])), noise
        self.own = self.values = padded(own, CELL)
        variances = noise.bands**2 @ _mean_shares()  # colour may have none at all
        self.variances = np.maximum(variances, 0.01 * variances.max(axis=0)).astype(np.float32)
        # For each cell: the own frame's share in the merge, and the share of the noise's variance
        # that is left, in means and in single pixels.
        self.share = self.left = self.fine = np.ones_like(halved(self.own[0], HALVINGS))
        self.common = 0 * self.share  # the share of that variance which neighbours repeat

    def gather(
        self,
        read: Callable[[int, Window], np.ndarray],
        lines: Iterable[Line],
        count: int,
        window: Window,
        shape: tuple[int, int],
    ) -> Iterator[None]:
        """Goes outwards along each line in turn, until `count` have been tried or none are alike.

        `read` gives a window of a plane, and planes have that `shape`. It yields after each step.
        """
        start = partial(Track, window, shape, self.variances[0])
        every = [[(side, start()) for side in line if side] for line in lines]
        for ways in cycle(every):
            if not (count and any(every)):
                return
            if not (taken := ways[:count]):
                continue
            own = pyramid(self.values[0], LEVELS)
            frames = [track.follow(own, partial(read, side[track.steps])) for side, track in taken]
            weights = self._add(frames, are_nearest=taken[0][1].steps == 1)
            ways[:] = [
                (side, track)
                for (side, track), weight in zip(taken, weights, strict=True)
                if weight > LOST and track.steps < len(side)
            ]
            count -= len(taken)
            yield

    def _add(self, frames: Sequence[Aligned], are_nearest: bool) -> list[float]:
        """Takes in one frame, or the two that lie opposite each other. Returns their mean weights."""
        differences = [self._difference(frame) for frame in frames]
        if are_nearest:
            self.common = np.max([self.common, *map(self._repeated_noise, differences)], axis=0)
        weights = [
            ((weight - LEAST_WEIGHT) / (1 - LEAST_WEIGHT)).clip(0) * self._kinship(difference)
            for weight, difference in zip(self._weights(differences), differences, strict=True)
        ]
        self.share = 1 / (1 / self.share + sum(weights))
        rest = (1 - self.share * sum(weights)) ** 2
        self.left, self.fine = rest * self.left, rest * self.fine
        for weight, difference in zip(weights, differences, strict=True):
            share = weight * self.share
            self.left += share**2
            self.fine += share**2 * difference.fine
            self.values = self.values + repeated(share, SIDE) * difference.values
        return [float(each.mean()) for each in weights]

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """The merged window, and for each pixel the factor by which its noise has fallen."""
        taken = 1 - self._spots()
        left = (1 - taken) ** 2 + taken**2 * self.left + 2 * taken * (1 - taken) * self.share
        change = self.values - self.own
        change[0] += self._own_form()
        values = self.own + interpolated(taken, SIDE, change.shape) * change
        factors = np.sqrt(self.common + (1 - self.common) * left)
        factors = np.maximum(interpolated(factors, SIDE, change.shape), repeated(factors, SIDE))
        return values[self.window], factors[self.window]

    def _unit(self, brightness: np.ndarray) -> np.ndarray:
        return np.interp(smoothed(brightness, 0.7), KNOTS, self.noise.gains).astype("f4") ** 2

    def _difference(self, frame: Aligned) -> Difference:
        values, unknown = frame.values - self.values, 0 * self.share
        if (is_unknown := np.isnan(values[0])).any():
            np.copyto(values, 0, where=is_unknown)
            unknown = halved(is_unknown, HALVINGS)
        cells = halved(values, HALVINGS)
        # Slow shading stays the frame's own, so that it keeps its light and may flicker.
        values -= repeated(_shading(cells), SIDE)
        unit = self._unit(halved(self.values[0], HALVINGS) + cells[0] / 2)
        return Difference(values, unit, repeated(frame.variance, CELL // SIDE), unknown)

    def _weights(self, differences: Sequence[Difference]) -> list[np.ndarray]:
        """(I + Δ)⁻¹ 1, but none below 0."""
        excesses = [
            self._excess(each.values, each.unit, each.fine + self.fine, 1 + self.left)
            for each in differences
        ]
        diagonal = [
            1 + excess + 1e3 * (each.unknown > 0.2).astype(np.float32)
            for excess, each in zip(excesses, differences, strict=True)
        ]
        if len(differences) == 1:
            return [1 / diagonal[0]]
        (first, second), (a, b) = differences, diagonal
        of_sum = self._excess(
            first.values + second.values,
            (first.unit + second.unit) / 2,
            first.fine + second.fine + 4 * self.fine,
            2 + 4 * self.left,
        )
        # Δ must stay a covariance.
        most = 0.98 * np.sqrt(excesses[0] * excesses[1])
        shared = ((of_sum - excesses[0] - excesses[1]) / 2).clip(-most, most)
        return [
            np.where(own > shared, (other - shared).clip(0) / (a * b - shared**2), 1 / own)
            for own, other in ((a, b), (b, a))
        ]

    def _excess(
        self, difference: np.ndarray, unit: np.ndarray, fine: np.ndarray, coarse: np.ndarray
    ) -> np.ndarray:
        """For each cell: by how much a difference's power exceeds what noise gives, which is `fine`
        in single pixels and `coarse` in means. It counts for more as the merge gets cleaner.
        """
        total = np.zeros_like(self.share)
        for level, means in enumerate(pyramid(difference, len(TESTS))):
            (window, severity, most), expected = TESTS[level], coarse if level else fine
            finer = HALVINGS - level
            power = halved(means**2, finer) if finer >= 0 else repeated(means**2, 2**-finer)
            power /= unit * self.variances[:, level, None, None]
            power = smoothed(np.minimum(power, most * coarse), window)
            chance = CHANCE / (window * 2**finer)
            total += severity * (power - expected * (1 + chance)).clip(0).sum(axis=0)
        return total / np.sqrt(self.share)

    def _kinship(self, difference: Difference) -> np.ndarray:
        """For each cell, from 0 to 1: whether a wide region shares more detail with the neighbour than
        it does not. Blinking spots can be too faint to be told one by one, but not all together.
        """
        unit = np.sqrt(difference.unit * self.variances[0, HALVINGS])
        own, change = (halved(each[0], HALVINGS) for each in (self.values, difference.values))
        own, change = (own - _shading(own)) / unit, change / unit
        # A few bright things must not speak for the region, nor a small error in the noise.
        apart = (change**2).clip(None, 30) - 1.1 * (1 + self.left)
        shared = (own * (own + change)).clip(-30, 30)
        cells = np.stack([apart, shared]) * (1 - difference.unknown)
        apart, shared = smoothed(halved(cells, 2), 2).clip(0)
        kinship = np.interp(apart / (apart + 2 * shared + 0.1), STRANGE, (1, 0))
        return interpolated(kinship, 4, unit.shape)

    def _repeated_noise(self, difference: Difference) -> np.ndarray:
        """The share of the noise that is in the frame's finest detail, but not in the difference.

        No averaging removes a sensor's fixed pattern, or the noise of a frame that is shown twice.
        """
        pixels, means = (self.variances[0, n] * difference.unit for n in (0, 1))
        own = self.own[0]
        detail = halved(halved(own**2) - halved(own) ** 2) / (pixels - means)
        changing = halved(difference.values[0] ** 2, HALVINGS) / pixels
        changing = changing / (difference.fine + self.fine) + difference.unknown
        detail, changing = (smoothed(each.clip(None, 3), 4) for each in (detail, changing))
        missing = np.minimum(detail, 1) - changing
        return (missing * (10 * missing - 1).clip(0, 1)).clip(0)  # a tenth may be mismeasured

    def _spots(self) -> np.ndarray:
        """For each cell, from 0 to 1: whether the frame holds something there that the merge lacks."""
        units = (self._unit(halved(each[0], HALVINGS)) for each in (self.own, self.values))
        unit = np.maximum(*units)
        unit *= (1 - 2 * self.share + self.left).clip(0.1)
        found = np.zeros_like(self.share)
        # Mirrored at an edge, noise would count twice.
        rest = np.zeros(np.add(self.own.shape, (0, 2 * CELL, 2 * CELL)), np.float32)
        rest[:, CELL:, CELL:][self.window] = (self.own - self.values)[self.window]
        for level, means in enumerate(pyramid(rest, HALVINGS + 1)):
            # Such a blur averages about as many pixels as the next level does.
            variance = self.variances[:, level + 1] * 4 * np.sum(gaussian(SPOT_BLUR) ** 2) ** 2
            powers = (smoothed(means, SPOT_BLUR) ** 2 / variance[:, None, None]).max(axis=0)
            for _ in range(2 * (HALVINGS - level)):  # the highest in each cell
                powers = np.maximum(powers[::2], powers[1::2]).T
            certainty = np.interp(np.sqrt(powers[2:-2, 2:-2] / unit), SPOT, (0, 1))
            found += 3 * (1 + level) * smoothed(certainty, 0.7 + 0.3 * level)
        return found.clip(0, 1)

    def _own_form(self) -> np.ndarray:
        """What gives the merge the frame's own place and blur, which shake and focus change.

        It is the mix of derivatives that best explains the frame, where it does so beyond chance.
        """
        down, across = np.gradient(smoothed(self.values[0], 1))
        slopes = np.stack([down, across, *np.gradient(down), np.gradient(across, axis=1)])
        slopes *= repeated(1 - self.left, SIDE)

        def sums(products: np.ndarray) -> np.ndarray:
            means = smoothed(halved(products, 3), FIT_WINDOW / 8) / self.variances[0, 1] / 4
            return 4 * np.pi * FIT_WINDOW**2 * np.moveaxis(means, (-2, -1), (0, 1)).astype(float)

        system = sums(slopes[:, None] * slopes)
        wanted = sums(slopes * (self.own[0] - self.values[0]))
        ridge = 2 + 1e-5 * np.trace(system, axis1=2, axis2=3)[..., None, None]
        mix = np.linalg.solve(system + ridge * np.eye(len(slopes)), wanted[..., None])[..., 0]
        explained = np.sum(mix * wanted, axis=2, keepdims=True)
        mix *= 1 - FITTED_BY_CHANCE / explained.clip(FITTED_BY_CHANCE)
        return np.sum(interpolated(np.moveaxis(mix, 2, 0), CELL, slopes.shape) * slopes, axis=0)
