"""Removing noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.image import Image, Plane
from ..core.settings import restated, setting
from ..measuring.account import account_of
from ..measuring.findings import NOTHING_FOUND, Finding, plane_findings
from ..measuring.tone import with_light_kept
from ..restoring.degradations import Degradation, Identity
from ..restoring.problem import Problem
from .measured import AccountObservation
from .observation import Observation
from .task import Damage, Task

FEW_LEVELS = 24  # integers with no more than this between dark and bright cannot hold a result
JPEG_ROOM = 0.35  # of a step; the truth may be half a step away, but is seldom that far
CLEAN = Finding("clean", 0, "Nothing to remove, so it stays unchanged", NOTHING_FOUND)


def is_coarse(plane: Plane, dtype: np.dtype) -> bool:
    """Whether integers of that type are too few for the plane once it is denoised, as photon
    counts are. Rounding would then take much of its light. A dark photograph stays as it is.
    """
    if (
        dtype.kind not in "ui"
        or plane.alpha is not None
        or (dtype == np.uint8 and plane.channels == 3)
    ):
        return False
    has_few = plane.levels[1] <= FEW_LEVELS and bool(
        plane.colours.any()
    )  # a blank needs no measuring
    return has_few and plane.measured(account_of).noise.sigma > 0.03


class DenoiseObservation(Observation):
    """Puts back the share of the colourless noise that is to be kept."""

    settings: "Denoise"

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        brightness = values[:1] + self.settings.grain * (problem.observed[:1] - values[:1])
        return np.concatenate([brightness, values[1:]])


class MeasuredObservation(DenoiseObservation, AccountObservation):
    """With no σ given: removes all that the plane's account holds."""

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        values, compression = super().polished(values, problem), self.account.compression
        if white := self.account.white:
            restored, noisy = map(self.plane.in_own_units, (values, problem.observed))
            known = np.ones(values.shape[1:], bool)
            values = self.plane.normalised(with_light_kept(restored, noisy, white), known)
        if compression is None:
            return values
        # The truth is as far from the file as the noise reaches, too.
        room = (
            JPEG_ROOM * self.settings.strength
            + 3 * self.account.noise.bands[0].max() / compression.steps[0]
        )
        return compression.held(values, problem.observed, problem.window, room)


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

    def observe(self, plane: Plane) -> Observation:
        if self.sigma is None and self.strength > 0:
            return MeasuredObservation(plane, Identity(), self)
        return super().observe(plane)

    def blank(self, image: Image) -> Image:
        is_counts = self.is_noisy and any(
            is_coarse(each, image.pixels.dtype) for each in image.planes
        )
        return image.blank(image.shape, np.float32 if is_counts else None)

    def findings(self, plane: Plane) -> list[Finding]:
        if self.sigma is not None:
            return []
        return [CLEAN] * plane.measured(account_of).is_clean + plane.measured(plane_findings)

    def remarks(self, image: Image) -> list[str]:
        is_clean = self.sigma is None and all(
            each.measured(account_of).is_clean for each in image.planes
        )
        return [f"{NOTHING_FOUND} The picture is unchanged."] * is_clean

    def idle(self, image: Image | None = None) -> set[str]:
        return super().idle(image) | (set() if self.is_noisy else {"grain"})

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        return cls(sigma=20 / 255 * span)
