"""Noise that is stronger in some places than in others, and how any denoiser can remove it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..measuring.noise import Noise
from .problem import Estimate, Problem

STEP = 1.8  # from one level of noise to the next
MOST_LEVELS = 3


@dataclass(frozen=True, kw_only=True)
class UnevenNoise(Noise):
    """The noise of one problem, with a gain for each of its pixels."""

    map: np.ndarray

    @classmethod
    def of(cls, noise: Noise, gains: np.ndarray) -> Self:
        """That noise times the gains. The bands take their mean, as they do in training."""
        mean = float(gains.mean())
        even = vars(noise) | {"bands": noise.bands * mean, "gains": np.ones_like(noise.gains)}
        return cls(**even, map=gains / mean)

    def gain_map(self, brightness: np.ndarray) -> np.ndarray:
        return self.map


def level_by_level(
    estimates: Callable[[Problem], Iterator[Estimate]], problem: Problem
) -> Iterator[Estimate]:
    """Solves a problem with a model that takes noise as even. Where it is not, the model solves it for
    a few levels of noise, and each pixel is mixed from the two that are nearest to its own.
    """
    if not isinstance(noise := problem.noise, UnevenNoise):
        yield from estimates(problem)
        return
    logs = np.log(noise.map)
    low, high = np.quantile(logs[problem.wanted], [0.25, 0.995]).tolist()
    count = min(1 + int((high - low) / np.log(STEP) + 0.75), MOST_LEVELS)
    levels = np.linspace(low, high, count) if count > 1 else [(low + high) / 2]
    mixed = np.zeros_like(problem.observed)
    for level, knots in zip(levels, np.eye(count), strict=True):
        even = noise.scaled(np.exp(level), np.exp(level))
        for estimate in estimates(replace(problem, noise=even)):
            yield estimate if level == levels[0] else Estimate(problem.observed)
        mixed += np.interp(logs, levels, knots).astype(np.float32) * estimate.values
    yield Estimate(mixed)
