"""Removing noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.image import Image, Plane
from ..core.settings import restated, setting
from ..measuring.account import Account, account_of
from ..measuring.differences import account_in
from ..measuring.findings import NOTHING_FOUND, Finding, plane_findings
from ..measuring.sequences import UNNAMED, Line, lines_through
from ..measuring.tone import with_light_kept
from ..restoring.degradations import Degradation, Identity
from ..restoring.problem import Problem
from .measured import AccountObservation
from .neighbours import MOST, Neighbours
from .observation import Observation
from .task import Damage, Task

FEW_LEVELS = 24  # integers with no more than this between dark and bright cannot hold a result
JPEG_ROOM = 0.35  # of a step; the truth may be half a step away, but is seldom that far
CLEAN = Finding("clean", 0, "Nothing to remove, so it stays unchanged", NOTHING_FOUND)
GUESSED = (
    "The planes of this stack are alike, so each was denoised with its neighbours. "
    "Set slices to 1 to take each by itself."
)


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
    # A blank plane needs no measuring.
    has_few = plane.levels[1] <= FEW_LEVELS and bool(plane.colours.any())
    return has_few and plane.measured(account_of).noise.sigma > 0.03


class DenoiseObservation(Observation):
    """Puts back the share of the colourless noise that is to be kept."""

    settings: Denoise

    def automatic(self) -> dict[str, float]:
        return {"slices": 1 + self.neighbours.count if self.neighbours else 1}

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        brightness = values[:1] + self.settings.grain * (problem.observed[:1] - values[:1])
        return np.concatenate([brightness, values[1:]])


class MeasuredObservation(DenoiseObservation, AccountObservation):
    """With no σ given: removes all that the plane's account holds."""

    def polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        values, compression = super().polished(values, problem), self.account.compression
        if points := self.account.points:
            gain = self.account.noise.gain_map(values[0]) * max(self.settings.strength, 1)
            values = points.kept(values, problem.observed, gain)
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
    slices: int | None = setting(
        None,
        "Planes used",
        "The most frames or slices of a stack that are used at once; 1 takes each by itself.",
        span=(1, MOST), limits=(1, 999), whole=True,
    )  # fmt: skip

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Identity()

    def observe_in(self, image: Image, index: int) -> Observation:
        plane, account = image.planes[index], None
        if self.sigma is None and self.strength > 0:
            account = self._account(image, index)
            observation: Observation = MeasuredObservation(plane, Identity(), self, account)
        else:
            observation = self.observe(plane)
        if observation.noise and (lines := self._lines(image, index)):
            account = account or Account(observation.assumed_noise())
            observation.neighbours = Neighbours(
                image, lines, observation.plane, account, self.strengths, self.slices
            )
        return observation

    def _lines(self, image: Image, index: int) -> dict[str, Line]:
        return {} if self.slices == 1 else lines_through(image, index, bool(self.slices))

    def _account(self, image: Image, index: int) -> Account:
        if self.slices == 1:
            return image.planes[index].measured(account_of)
        return account_in(image, index)

    def blank(self, image: Image) -> Image:
        is_counts = self.is_noisy and any(
            is_coarse(each, image.pixels.dtype) for each in image.planes
        )
        return image.blank(image.shape, np.float32 if is_counts else None)

    def findings(self, image: Image, index: int) -> list[Finding]:
        found = []
        if self.sigma is None:
            account = self._account(image, index)
            found = [CLEAN] * account.is_clean + plane_findings(image.planes[index], account)
        neighbours = self.observe_in(image, index).neighbours
        return [*found, neighbours.finding] if neighbours else found

    def remarks(self, image: Image) -> list[str]:
        planes = range(len(image.planes))
        if self.sigma is None and all(self._account(image, each).is_clean for each in planes):
            return [f"{NOTHING_FOUND} The picture is unchanged."]
        is_guessed = self.slices is None and self._lines(image, 0).keys() & set(UNNAMED)
        return [GUESSED] if is_guessed and self.is_noisy and self.strength else []

    def idle(self, image: Image | None = None) -> set[str]:
        is_single = image and not lines_through(image, 0, is_trusting=True)
        idle = super().idle(image) | ({"slices"} if is_single else set())
        return idle if self.is_noisy else idle | {"grain", "slices"}

    @classmethod
    def example(cls, group: Sequence[Image], span: float) -> Self:
        return cls(sigma=20 / 255 * span)
