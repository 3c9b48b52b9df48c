"""Enlarging a picture."""

from dataclasses import dataclass

import numpy as np

from ..core.errors import InputError
from ..core.image import HIGHLIGHT, Plane
from ..core.pyramid import box_mean
from ..core.settings import setting
from ..restoring.degradations import Degradation, Shrink
from .observation import Observation
from .task import Damage, Task


class UpscaleObservation(Observation):
    """Keeps highlights from the model, since the ringing of their edges would drown the rest."""

    def bounded(self, values: np.ndarray) -> np.ndarray:
        is_near = box_mean(np.abs(values).max(axis=0) > HIGHLIGHT, np) > 0
        return np.where(is_near, values.clip(-1, 1), values)


@dataclass(frozen=True, kw_only=True, eq=False)
class Upscale(Task):
    """Undoes bicubic shrinking by a factor. With `sigma`, noise is removed too."""

    name = function = "upscale"
    summary, icon, kind = "Enlarge, with sharp edges", "arrows-out", Shrink.kind
    measures_noise, observation = False, UpscaleObservation

    factor: float = setting(
        2.0, "Factor", "How many times wider and taller the result is.", span=(1.5, 8)
    )

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Shrink((round(shape[0] * self.factor), round(shape[1] * self.factor)), shape)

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
