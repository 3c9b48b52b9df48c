"""Analysis operator learning over tight frames, which the thesis compares GOAL with (section 2.2.2)."""

from dataclasses import dataclass

import numpy as np

from ...core.settings import restated, setting
from ...optimising.spheres import normalise
from ..descent import PatchSettings, Round
from .rounds import learner


@dataclass(frozen=True, kw_only=True)
class AolSettings(PatchSettings):
    """The size of AOL's steps, and its numbers of patches and rounds."""

    step: float = setting(
        0.3, "Step", "Raising it moves faster, and settles less exactly.", span=(1e-3, 3), log=True
    )
    patches: int = restated(PatchSettings, "patches", 20_000)
    iterations: int = restated(PatchSettings, "iterations", 1000)


def uniform_tight_frame(operator: np.ndarray, rounds: int = 1) -> np.ndarray:
    """Moves an operator towards a tight frame with unit rows, by projecting onto each in turn."""
    for _ in range(rounds):
        left, _, right = np.linalg.svd(operator, full_matrices=False)
        operator = normalise(left @ right)
    return operator


def aol_round(operator: np.ndarray, samples: np.ndarray, settings: AolSettings) -> Round:
    """A subgradient step on ‖ΩS‖₁, and back to the uniformly normalised tight frames."""
    responses = samples @ operator.T.astype(np.float32)
    slopes = np.sign(responses).T @ samples / len(samples)
    norm = float(np.abs(responses).sum()) / len(samples)
    return uniform_tight_frame(operator - settings.step * slopes), {"ℓ1 norm": norm}


learn_aol = learner("aol", aol_round)
