"""How a clean picture is damaged and scored for a table, as the literature does it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.image import Image
from ..core.settings import Settings, setting
from ..measuring.compression import LUMA
from ..tasks.task import Task, Trial
from .scores import depth_errors, mssim, psnr

# For each task: the setting that says how great the damage is, and some usual values of it.
LEVELS = {
    "denoise": ("sigma", (10, 25, 50)), "inpaint": ("missing", (20, 50, 80)),
    "upscale": ("factor", (2, 3, 4)), "deblur": ("gaussian", (1, 2)), "depth": ("coarser", (2, 4, 8)),
}  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Scoring(Settings):
    """The units of the scores."""

    peak: float | None = setting(
        None, "Peak", "The value of white, for PSNR and MSSIM. Unless set, it is told from the picture.",
        limits=(1e-30, np.inf),
    )  # fmt: skip
    scale: float | None = setting(
        None, "Scale",
        "A depth map's value for one pixel of disparity. Errors are then in pixels, and bad above 1.",
        limits=(1e-30, np.inf),
    )  # fmt: skip


def level_of(kind: type[Task]) -> tuple[str, Sequence[float]]:
    """A task's entry in `LEVELS`. A new task is tried at levels of noise."""
    return LEVELS.get(kind.name, LEVELS["denoise"])


def _among(values: Mapping[str, Any], settings: type[Settings]) -> dict[str, Any]:
    return {name: values[name] for name in settings.specs() if name in values}


class Examination:
    """One clean picture, or a guide and its depth map, under one choice of settings.

    `values` are the task's, its damage's and the scoring's. `sigma` is noise that is added and that
    the model is told of, whereas it has to measure `noise`. `levels` are black and white.
    """

    def __init__(
        self,
        kind: type[Task],
        group: Sequence[Image],
        values: Mapping[str, Any],
        levels: tuple[float, float],
        seed: int,
    ) -> None:
        scoring, plane = Scoring(**_among(values, Scoring)), group[-1].planes[0]
        levels = (0, scoring.peak) if scoring.peak else levels
        example, own = kind.example(group, levels[1] - levels[0]), _among(values, kind)
        if own.keys() & kind.alternatives.keys():
            own = dict.fromkeys(kind.alternatives) | own
        if "noise" in values:
            own.setdefault("sigma", None)
        task = replace(example, **own)
        # A trial of depth measures its noise against the map's own range.
        span = task.observe(plane).plane.levels[1] if len(group) > 1 else levels[1] - levels[0]
        noise = 255 * (task.sigma or 0) / span
        damage = kind.damage(**{"noise": noise} | _among(values, kind.damage))
        self.settings = damage.values() | task.values()
        self.scale, self.is_rounded = scoring.scale or 1, plane.samples.dtype.kind in "ui"

        self.factor = self.settings.get("factor") or self.settings.get("coarser") or 1
        step = int(self.factor) if self.factor % 1 == 0 else 1
        if min(plane.shape) <= 3 * self.factor and self.factor > 1:
            raise InputError(f"The picture is too small to shrink {self.factor:g} times.")
        rows, columns = (slice(0, side // step * step) for side in plane.shape)
        self.trial: Trial = task.trial(plane, damage, levels, (rows, columns), seed)
        if self.trial.bad is not None and scoring.scale:
            self.trial = replace(self.trial, bad=values.get("bad", 1) * self.scale)

    def scores(self, result: np.ndarray) -> dict[str, float]:
        """Depth is first rounded as its file would be. An enlarged picture is scored without a
        border as wide as the factor, and if it has colour, on its luma from 16 to 235.
        """
        clean, levels, bad = self.trial.clean.pixels, self.trial.levels, self.trial.bad
        if bad is not None and self.is_rounded:
            clean, result = clean.round(), result.round()
        if bad is None and self.factor > 1:
            clean, result = self._inner_luma(clean), self._inner_luma(result)
        found = {"psnr": psnr(clean, result, levels)}
        if bad is None:
            return found | {"mssim": mssim(clean, result, levels)}
        filled = np.where(np.isfinite(clean), clean, result)
        percent, rmse = depth_errors(clean, result, bad)
        errors = {"bad_percent": percent, "rmse": rmse / self.scale}
        return found | {"mssim": mssim(filled, result, levels)} | errors

    def _inner_luma(self, pixels: np.ndarray) -> np.ndarray:
        border, (low, high) = int(np.ceil(self.factor)), self.trial.levels
        inner = pixels[border:-border, border:-border].clip(low, high)
        if inner.shape[2] == 1:
            return inner
        return low + (16 * (high - low) + 219 * ((inner - low) @ LUMA)) / 255
