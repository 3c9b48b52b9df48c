"""Filling a hole with the picture's own patches, from coarse to fine.

Searching and voting alternate, which lowers the distance from each patch of the hole to its
nearest known one (Wexler et al. 2007). Patches are also compared by their roughness, without which
smooth ones would win (Newson et al. 2014).
"""

import math
from collections.abc import Iterable
from itertools import cycle, islice

import numpy as np
from scipy import ndimage

from ..core.holes import smoothly_filled
from ..core.pyramid import double, halve
from ..kernels.patchmatch import CHANNELS, PATCH, STRIDE, bridge, search, vote

COARSEST_DEPTH = 10  # halving ends when no pixel lies further inside the hole than this
FEWEST_SOURCES = 0.5  # or before it would leave less than this share of the sources' area
MOSTLY = 0.7  # the share of a coarse pixel that must be known, so that dust spoils few patches
COLOUR, ROUGHNESS = 2.0, 5.0  # how much these count, beside the brightness
GUESS = 0.35  # how much a pixel of the hole counts, beside a known one
FADING = 0.6  # of trust, with each pixel inwards, while the first guess grows from the rim
FIRST_ROUNDS, BRIDGED_ROUNDS, MOST_STARTS, MOST_ROUNDS = 12, 5, 4, 6
EFFORT = 40_000  # patches times rounds, at each size; a large hole gets fewer rounds
NEARBY = 4  # at the full size, sources move no further than this


def synthesised(
    values: np.ndarray, known: np.ndarray, hole: np.ndarray, depth: float
) -> np.ndarray | None:
    """(channels, height, width) with the hole filled; None if too few patches are known.

    `depth` is how far the hole's middle lies from its rim. What is neither known nor in the hole
    has no influence.
    """
    halvings = max(math.ceil(math.log2(depth / COARSEST_DEPTH)), 0)
    channels, height, width = values.shape
    ends = [(0, -side % (STRIDE << halvings)) for side in hole.shape]
    shares = np.pad(known, ends).astype(np.float32)
    scales = np.array([1, COLOUR, COLOUR], np.float32)[:channels, None, None]
    planes = _features(np.pad(values * scales, [(0, 0), *ends]), shares)
    levels = _pyramid(planes, shares, np.pad(hole, ends), halvings)
    del planes
    if not levels:
        return None
    rng, level = np.random.default_rng(0), levels.pop()
    level.begin(rng)
    while levels:
        coarser, level = level, levels.pop()
        level.refine(coarser, rng, is_last=not levels)
    level.vote(spread=0.75)  # only the nearest patches count, which keeps the grain
    return np.moveaxis(level.picture, -1, 0)[:channels, :height, :width] / scales


def _features(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The colours, and the mean step between known neighbours down and across; 0 where unknown."""
    planes = np.zeros((CHANNELS, *known.shape), np.float32)
    planes[: len(values)] = values
    for axis in (0, 1):
        pairs = known * (np.diff(known, axis=axis, prepend=np.float32(0)) == 0)
        steps = np.abs(values[0] - np.roll(values[0], 1, axis)) * pairs
        steps, pairs = (ndimage.uniform_filter(each, 5) for each in (steps, pairs))
        planes[3 + axis] = ROUGHNESS * steps / pairs.clip(0.02)
    planes *= known
    return planes


def _pyramid(sums: np.ndarray, known: np.ndarray, hole: np.ndarray, halvings: int) -> list[Level]:
    """From the full size down, as far as there are patches to copy."""
    levels, least = list[Level](), 0.0
    while min(hole.shape) >= PATCH:
        level = Level(sums / known.clip(1e-6), known, hole)
        share = np.count_nonzero(level.is_source) / hole.size
        if share <= least:
            break
        levels.append(level)
        least = least or FEWEST_SOURCES * share
        if len(levels) > halvings:
            break
        sums, known, hole = halve(sums), halve(known), halve(hole) > 0
    return levels


def in_patches(marked: np.ndarray) -> np.ndarray:
    """For each patch, by its top left corner: whether any of its pixels is marked."""
    for step in (1, 2, 4):
        marked = marked[step:] | marked[:-step]
        marked = marked[:, step:] | marked[:, :-step]
    return marked


class Level:
    """The picture at one size, and the source of each of the hole's patches there."""

    def __init__(self, planes: np.ndarray, known: np.ndarray, hole: np.ndarray) -> None:
        self.picture = np.ascontiguousarray(np.moveaxis(planes, 0, -1))
        self.known, self.hole = known, hole  # `known` is a share of each pixel
        self.is_source = ~in_patches((known < MOSTLY) | hole)
        self.is_wanted = in_patches(hole)[::STRIDE, ::STRIDE]
        self.corners = STRIDE * np.argwhere(self.is_wanted)
        self.sources = np.full((*self.is_wanted.shape, 2), -1, np.int32)
        self.costs = np.zeros(self.is_wanted.shape, np.float32)

    def begin(self, rng: np.random.Generator) -> None:
        """Fills the hole a few times over, and keeps the best fit.

        Every other fill starts from lines across the hole. The rest grow from its rim inwards.
        """
        smooth = np.moveaxis(smoothly_filled(np.moveaxis(self.picture, -1, 0), self.known), 0, -1)
        bridged = smooth.copy()
        bridge(bridged, self.known > MOSTLY, self.hole)
        inwards = ndimage.distance_transform_edt(self.known < 0.5).clip(0, 30)
        trust = FADING ** inwards[PATCH // 2 :: STRIDE, PATCH // 2 :: STRIDE]
        trust = trust[: len(self.costs), : self.costs.shape[1]]
        starts = cycle([(bridged, BRIDGED_ROUNDS), (smooth, FIRST_ROUNDS)])
        fits = []
        for start, rounds in islice(starts, self._affordable(MOST_STARTS, 2 * FIRST_ROUNDS)):
            self.picture = start.copy()
            self.sources[self.is_wanted] = self._drawn(len(self.corners), rng)
            for turn, left in enumerate(reversed(np.arange(rounds) / FIRST_ROUNDS)):
                guess = GUESS * (1 - left) ** 2 * FADING ** (inwards * left)
                self.search(guess, max(self.hole.shape), range(2 if turn else 6), rng)
                self.vote(spread=3, shift=0.3, trust=trust)
            # A bland fill always fits well, so the misfit is set against the roughness.
            misfit = np.sqrt(self.costs).sum() / (self.picture[self.hole, 3:].mean() + 1e-3)
            fits.append((misfit, self.picture, self.sources.copy()))
        _, self.picture, self.sources = min(fits, key=lambda fit: fit[0])

    def refine(self, coarser: Level, rng: np.random.Generator, is_last: bool) -> None:
        """Starts from the coarser level's picture and sources, and improves on them."""
        for channel in range(CHANNELS):
            enlarged = double(coarser.picture[..., channel], np)
            np.copyto(self.picture[..., channel], enlarged, where=self.hole | (self.known == 0))
        cells = ((self.corners + PATCH // 2) // 2 - PATCH // 2 + 1) // STRIDE  # of the same centre
        cells = cells.clip(0, np.subtract(coarser.costs.shape, 1))
        sources = self.corners + 2 * (coarser.sources[*cells.T] - STRIDE * cells)
        sources = sources.clip(0, np.subtract(self.is_source.shape, 1))
        is_spoilt = ~self.is_source[*sources.T]
        sources[is_spoilt] = self._drawn(int(is_spoilt.sum()), rng)
        self.sources[self.is_wanted] = sources
        for turn in range(self._affordable(2 if is_last else MOST_ROUNDS)):
            self.vote(spread=2)
            self.search(GUESS, NEARBY if is_last else max(self.hole.shape), [turn], rng)
        if not is_last:
            self.vote(spread=2)

    def search(
        self, guess: float | np.ndarray, reach: int, turns: Iterable[int], rng: np.random.Generator
    ) -> None:
        """Looks for better sources. Even turns sweep forwards, and odd ones backwards."""
        weights = np.where(self.hole, guess, self.known).astype(np.float32, copy=False)
        for turn in turns:
            seed = 2 * int(rng.integers(2**30)) + turn
            search(self.picture, weights, self.is_source, self.sources, self.costs, reach, seed)

    def vote(self, spread: float, shift: float = 0.8, trust: np.ndarray | None = None) -> None:
        """Fills the hole from the sources. A patch's say falls off as a Gaussian of that `spread`."""
        line = np.exp(-0.5 * ((np.arange(PATCH, dtype="f4") - (PATCH - 1) / 2) / spread) ** 2)
        trust = np.ones_like(self.costs) if trust is None else trust.astype(np.float32, order="C")
        vote(self.picture, self.hole, self.sources, trust, np.outer(line, line), shift)

    def _affordable(self, most: int, rounds_each: int = 1) -> int:
        return min(max(EFFORT // (rounds_each * len(self.corners)), 1), most)

    def _drawn(self, count: int, rng: np.random.Generator) -> np.ndarray:
        places = rng.choice(np.flatnonzero(self.is_source), count)
        return np.column_stack(np.unravel_index(places, self.is_source.shape))
