"""Enlarging a picture."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import InputError
from ..core.image import HIGHLIGHT, Image, Plane
from ..core.pyramid import box_mean
from ..core.settings import setting
from ..measuring.account import account_of
from ..measuring.compression import find_compression
from ..measuring.findings import Finding, plane_findings
from ..restoring.degradations import Degradation, Shrink
from .measured import AccountObservation
from .observation import Observation
from .task import Damage, Task

FEWEST_PIXELS = 64 * 64  # in fewer, a shrunk scene's detail too often passes for noise


def is_icon(plane: Plane) -> bool:
    """Whether a plane is too small to be cleaned unasked. A JPEG's grid is proof at any size."""
    return math.prod(plane.shape) < FEWEST_PIXELS and not plane.measured(find_compression)


class UpscaleObservation(Observation):
    """Keeps highlights from the model, since the ringing of their edges would drown the rest."""

    def bounded(self, values: np.ndarray) -> np.ndarray:
        is_near = box_mean(np.abs(values).max(axis=0) > HIGHLIGHT, np) > 0
        return np.where(is_near, values.clip(-1, 1), values)


class MeasuredUpscaleObservation(UpscaleObservation, AccountObservation):
    """With no σ given: enlarging would sharpen the noise and the errors of compression too."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Upscale(Task):
    """Undoes bicubic shrinking by a factor. The noise that is given or found is removed too."""

    name = function = "upscale"
    summary, icon, kind = "Enlarge, with sharp edges", "arrows-out", Shrink.kind
    observation = UpscaleObservation

    factor: float = setting(
        2.0, "Factor", "How many times wider and taller the result is.", span=(1.5, 8)
    )

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Shrink((round(shape[0] * self.factor), round(shape[1] * self.factor)), shape)

    def observe(self, plane: Plane) -> Observation:
        if self.sigma is not None or self.strength == 0:
            return super().observe(plane)
        if is_icon(plane):
            return replace(self, sigma=0).observe(plane)
        return MeasuredUpscaleObservation(plane, self.degradation(plane.shape), self)

    def findings(self, image: Image, index: int) -> list[Finding]:
        if self.sigma is not None or is_icon(plane := image.planes[index]):
            return []
        return plane_findings(plane, plane.measured(account_of))

    def describe(self) -> str:
        return f"Upscale ×{self.factor:g}"

    def degraded(
        self, clean: np.ndarray, damage: Damage, rng: np.random.Generator
    ) -> tuple[Task, np.ndarray]:
        small = int(clean.shape[1] / self.factor), int(clean.shape[2] / self.factor)
        if min(small) < 1:
            raise InputError(f"The picture is too small to shrink {self.factor:g} times.")
        height, width = (shrink := self.degradation(small)).result_shape(small)
        return self, shrink.apply(clean[:, :height, :width])

    def plain(self, plane: Plane) -> np.ndarray:
        smooth = self.degradation(plane.shape).start(np.moveaxis(plane.colours, -1, 0))
        return np.moveaxis(smooth, 0, -1)
