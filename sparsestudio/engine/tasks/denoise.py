"""Removing noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.image import Image
from ..core.settings import restated, setting
from ..restoring.degradations import Degradation, Identity
from ..restoring.problem import Problem
from .observation import Observation
from .task import Damage, Task


class DenoiseObservation(Observation):
    """Puts back the share of the colourless noise that is to be kept."""

    settings: "Denoise"

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        brightness = values[:1] + self.settings.grain * (problem.observed[:1] - values[:1])
        return np.concatenate([brightness, values[1:]])


@dataclass(frozen=True, kw_only=True)
class NoiseDamage(Damage):
    """White noise alone."""

    noise: float = restated(Damage, "noise", 25.0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Denoise(Task):
    """Removes the noise that is given, or else the noise that is measured."""

    name = function = "denoise"
    summary, icon, kind = "Remove noise", "sparkle", Identity.kind
    damage, observation = NoiseDamage, DenoiseObservation

    grain: float = setting(
        0.0, "Grain kept", "Raising it puts back a share of the fine, colourless noise."
    )

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Identity()

    def idle(self, image: Image | None = None) -> set[str]:
        return super().idle(image) | (set() if self.is_noisy else {"grain"})

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        return cls(sigma=20 / 255 * span)
