"""Degrading a clean picture on purpose, and scoring what is restored from it."""

from dataclasses import dataclass, replace

import numpy as np

from .holes import read_filled
from .image import Image, Plane
from .settings import Settings, setting
from .tasks import Inpaint, Task, Upscale


@dataclass(frozen=True, kw_only=True)
class Damage(Settings):
    noise: float = setting(
        0.0, "Added noise", "White noise, on a scale where white is 255.", span=(0, 75)
    )
    missing: float = setting(
        80.0, "Missing pixels, %", "The share of pixels that is removed at random.", span=(0, 98)
    )


@dataclass(frozen=True)
class Trial:
    clean: Image
    damaged: Image
    task: Task


def trial(
    plane: Plane, task: Task, damage: Damage, levels: tuple[float, float], side: int
) -> Trial:
    """The middle of the plane, at most `side` across, degraded as `task` assumes.

    `levels` are black and white. The noise is seeded, and is neither rounded nor clipped.
    """
    rng = np.random.default_rng(0)
    rows, columns = (slice(max(0, (n - side) // 2), min(n, (n + side) // 2)) for n in plane.shape)
    clean = np.moveaxis(plane.in_own_units(read_filled(plane, (rows, columns))), -1, 0)
    clean = clean[: plane.channels].astype(np.float32)
    shape = clean.shape[1], clean.shape[2]
    if isinstance(task, Upscale):
        shape = max(1, int(shape[0] / task.factor)), max(1, int(shape[1] / task.factor))
    if isinstance(task, Inpaint):
        task = replace(task, mask=rng.random(shape) < damage.missing / 100)
    degradation = task.degradation(shape)
    height, width = degradation.result_shape(shape)
    clean = (
        clean[:, :height, :width]
        if height <= clean.shape[1] and width <= clean.shape[2]
        else degradation.start(clean)
    )
    scene = clean if isinstance(task, Upscale) else degradation.start(clean)
    sigma = damage.noise / 255 * (levels[1] - levels[0])
    damaged = degradation.apply(scene - levels[0]) + levels[0]
    damaged += sigma * rng.standard_normal(damaged.shape, np.float32)
    if task.sigma is None and not task.measures_noise:
        task = replace(task, sigma=sigma)
    return Trial(Image(np.moveaxis(clean, 0, -1)), Image(np.moveaxis(damaged, 0, -1)), task)


def scores(trial: Trial, restored: np.ndarray, levels: tuple[float, float]) -> str:
    """Two lines: PSNR and MSSIM, from the degraded picture to the restored one."""
    clean, degraded = trial.clean.pixels, trial.damaged.pixels
    if degraded.shape != clean.shape:
        degradation = trial.task.degradation(trial.damaged.shape)
        degraded = np.moveaxis(degradation.start(np.moveaxis(degraded, -1, 0)), 0, -1)
    return (
        f"PSNR  {psnr(clean, degraded, levels):.2f} → {psnr(clean, restored, levels):.2f} dB\n"
        f"MSSIM  {mssim(clean, degraded, levels):.3f} → {mssim(clean, restored, levels):.3f}"
    )


def psnr(clean: np.ndarray, result: np.ndarray, levels: tuple[float, float] = (0, 255)) -> float:
    """In decibels, with both pictures clipped to `levels`."""
    error = np.mean((np.clip(result, *levels).astype(float) - np.clip(clean, *levels)) ** 2)
    return decibels(float(error), levels)


def decibels(squared_error: float, levels: tuple[float, float]) -> float:
    return (
        float(10 * np.log10((levels[1] - levels[0]) ** 2 / squared_error))
        if squared_error
        else np.inf
    )


def mssim(clean: np.ndarray, result: np.ndarray, levels: tuple[float, float] = (0, 255)) -> float:
    """With the 11×11 Gaussian window; NaN for a picture that is smaller than that."""
    from skimage.metrics import structural_similarity

    if min(clean.shape[:2]) < 11:
        return np.nan
    first, second = (
        np.atleast_3d(np.clip(each, *levels) - float(levels[0])) for each in (clean, result)
    )
    return float(
        structural_similarity(
            first, second, data_range=levels[1] - levels[0], channel_axis=2,
            gaussian_weights=True, use_sample_covariance=False,
        )
    )  # fmt: skip
