"""Degrading a clean picture on purpose, and scoring what is restored from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import InputError
from ..core.holes import read_filled
from ..core.image import Image, Plane, Window, enlarged
from ..core.settings import Settings, setting
from ..measuring.depth import depth_plane, nearest_fill
from ..tasks.depth.restoration import interpolated
from ..tasks.task import Denoise, Depth, Inpaint, Task, Upscale


@dataclass(frozen=True, kw_only=True)
class Damage(Settings):
    noise: float = setting(
        0.0, "Added noise", "White noise, on a scale where white is 255.", span=(0, 75)
    )
    missing: float = setting(
        80.0, "Missing pixels, %", "The share of pixels that is removed at random.", span=(0, 98)
    )
    coarser: float = setting(
        4.0, "Coarser by", "How many pixels apart the depth is sampled.", span=(1, 16)
    )
    holes: float = setting(
        0.0, "Holes, %", "The share of depth samples that is removed at random.", span=(0, 80)
    )
    bad: float | None = setting(
        None, "Bad above",
        "A larger error makes a bad pixel. In the map's units; unless set, 2 % of its range.",
        span=(0.01, 1000), limits=(0, np.inf), log=True,
    )  # fmt: skip


USUAL_NOISE = 20.0
DAMAGE_BY_TASK = {"inpaint": ("missing",), "depth": ("coarser", "holes", "bad")}  # besides noise


@dataclass(frozen=True)
class Trial:
    clean: Image  # NaN where the truth is not known
    damaged: Image
    task: Task
    levels: tuple[float, float]  # black and white
    bad: float = 0.0


def trial(
    plane: Plane, task: Task, damage: Damage, levels: tuple[float, float], size: tuple[int, int]
) -> Trial:
    """The middle of the plane, of at most that height and width, degraded as `task` assumes.

    The noise is seeded, and is neither rounded nor clipped.
    """
    rng, sigma = np.random.default_rng(0), damage.noise / 255 * (levels[1] - levels[0])
    rows, columns = (
        slice(max(0, (n - side) // 2), min(n, (n + side) // 2))
        for n, side in zip(plane.shape, size, strict=True)
    )
    if isinstance(task, Depth):
        return _depth_trial(depth_plane(plane), task, damage, (rows, columns))
    clean = np.moveaxis(plane.in_own_units(read_filled(plane, (rows, columns))), -1, 0)
    clean = clean[: plane.channels].astype(np.float32)
    shape = clean.shape[1], clean.shape[2]
    if isinstance(task, Upscale):
        shape = int(shape[0] / task.factor), int(shape[1] / task.factor)
        if min(shape) < 1:
            raise InputError(f"The picture is too small to shrink {task.factor:g} times.")
    if isinstance(task, Inpaint):
        task = replace(task, mask=rng.random(shape) < damage.missing / 100)
    degradation = task.degradation(shape)
    height, width = degradation.result_shape(shape)
    clean = clean[:, :height, :width]
    scene = clean if isinstance(task, Upscale) else degradation.start(clean)
    damaged = degradation.apply(scene - levels[0]) + levels[0]
    damaged += sigma * rng.standard_normal(damaged.shape, np.float32)
    if task.sigma is None and not task.measures_noise:
        task = replace(task, sigma=sigma)
    return Trial(Image(np.moveaxis(clean, 0, -1)), Image(np.moveaxis(damaged, 0, -1)), task, levels)


def usual_trial(
    group: Sequence[Image], name: str, levels: tuple[float, float], size: tuple[int, int]
) -> Trial:
    """A typical case of a task, on an image or on a guide and its depth map."""
    task = {
        "denoise": lambda: Denoise(sigma=USUAL_NOISE / 255 * (levels[1] - levels[0])),
        "inpaint": lambda: Inpaint(mask=np.zeros((1, 1))),
        "upscale": Upscale,
        "depth": lambda: Depth(guide=group[0]),
    }[name]()
    return trial(
        group[-1].planes[0], task, Damage(noise=USUAL_NOISE * (name == "denoise")), levels, size
    )


def _depth_trial(plane: Plane, task: Depth, damage: Damage, window: Window) -> Trial:
    """The map itself is the truth, so the guide is brought to its size."""
    rng, (low, span) = np.random.default_rng(0), plane.levels
    task.degradation(plane.shape)  # refuses a pair that cannot match
    task = replace(task, guide=Image(enlarged(task.array, plane.shape, window), "YXS"))
    truth = plane.in_own_units(nearest_fill(plane)[:, *window])[..., 0].astype(np.float32)
    height, width = (max(1, round(side / damage.coarser)) for side in truth.shape)
    samples = task.degradation((height, width)).apply(truth)
    samples += damage.noise / 255 * span * rng.standard_normal(samples.shape, np.float32)
    samples[rng.random(samples.shape) < damage.holes / 100] = np.nan
    clean = Image(np.where(plane.known(window), truth, np.nan)[..., None])
    return Trial(
        clean,
        Image(samples[..., None]),
        task,
        (low, low + span),
        0.02 * span if damage.bad is None else damage.bad,
    )


def scores(trial: Trial, restored: np.ndarray) -> str:
    """Two lines, each from the degraded picture (enlarged by bicubic) to the restored one."""
    clean, degraded, levels = trial.clean.pixels, trial.damaged.pixels, trial.levels
    if isinstance(trial.task, Depth):
        start = interpolated(trial.damaged.planes[0], trial.clean.shape, "bicubic")
        before, after = (
            np.abs(each - clean)[np.isfinite(clean)] for each in (start, np.nan_to_num(restored))
        )
        return (
            f"Bad pixels  {np.mean(before > trial.bad):.2%} → {np.mean(after > trial.bad):.2%}\n"
            f"RMSE  {np.sqrt(np.mean(before**2)):.3g} → {np.sqrt(np.mean(after**2)):.3g}"
        )
    if degraded.shape != clean.shape:
        degradation = trial.task.degradation(trial.damaged.shape)
        degraded = np.moveaxis(degradation.start(np.moveaxis(degraded, -1, 0)), 0, -1)
    return (
        f"PSNR  {psnr(clean, degraded, levels):.2f} → {psnr(clean, restored, levels):.2f} dB\n"
        f"MSSIM  {mssim(clean, degraded, levels):.3f} → {mssim(clean, restored, levels):.3f}"
    )


def psnr(clean: np.ndarray, result: np.ndarray, levels: tuple[float, float] = (0, 255)) -> float:
    """In decibels, with both pictures clipped to `levels`."""
    error = np.nanmean((np.clip(result, *levels).astype(float) - np.clip(clean, *levels)) ** 2)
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
