"""Half-quadratic splitting, which lets a denoiser serve as the prior for any degradation."""

from collections.abc import Callable, Iterator

import numpy as np

from ..core.runs import last_of
from ..measuring.noise import Noise
from .degradations import Degradation, Identity
from .problem import Problem

Denoiser = Callable[[np.ndarray, Noise], Iterator[np.ndarray]]

# Chosen for deblurring, on the cases of scripts/fit_schedules.py.
ROUNDS = 8
FIRST_SIGMA = 0.35  # as a share of the image's range
LAST_SIGMA = 1.5  # times the noise
LAM = 0.22
NOISE_FLOOR = 0.002  # no degradation is known so well that less noise could be assumed


def assumed_sigma(noise: Noise | None) -> float:
    """The noise level to solve for, which is never below `NOISE_FLOOR`."""
    return float(np.hypot(noise.sigma if noise else 0, NOISE_FLOOR))


def split(
    denoise: Denoiser,
    x: np.ndarray,
    y: np.ndarray,
    degradation: Degradation,
    noise: Noise | None,
    first_sigma: float = FIRST_SIGMA,
    rounds: int = ROUNDS,
) -> Iterator[np.ndarray]:
    """Restores from the start x by turns of meeting the data and denoising, with a falling σ."""
    level = assumed_sigma(noise)
    last_sigma = LAST_SIGMA * level
    sigmas = np.geomspace(max(first_sigma, last_sigma), last_sigma, rounds)
    for turns, sigma in enumerate(sigmas.tolist()):
        # Turned anew in each round, the denoiser's own errors do not add up.
        pulled = np.rot90(degradation.pull(x, y, (sigma / level) ** 2 / LAM), turns, (1, 2))
        denoised = yield from last_of(denoise(pulled, Noise.white(sigma, len(y))), x)
        x = np.rot90(denoised, -turns, (1, 2))
    yield x


def solved_by(denoise: Denoiser, problem: Problem, rounds: int = ROUNDS) -> Iterator[np.ndarray]:
    """Solves any problem with a denoiser as the prior, and yields the pictures on the way."""
    y, degradation, noise = problem.observed, problem.degradation, problem.noise
    if isinstance(degradation, Identity):
        return denoise(y, noise) if noise else iter([y])
    return split(denoise, degradation.start(y), y, degradation, noise, rounds=rounds)
