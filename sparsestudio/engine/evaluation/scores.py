"""Scoring a result against its truth."""

import numpy as np

from ..tasks.task import Trial


def scores(trial: Trial, restored: np.ndarray) -> str:
    """Two lines of text that compare the scores of a trial's damaged and restored pictures.

    A damaged picture that is smaller than the truth is first enlarged by bicubic.
    """
    clean, degraded = trial.clean.pixels, trial.task.plain(trial.damaged.planes[0])
    if trial.bad is not None:
        before, after = (depth_errors(clean, each, trial.bad) for each in (degraded, restored))
        return (
            f"Bad pixels  {before[0]:.2f}% → {after[0]:.2f}%\n"
            f"RMSE  {before[1]:.3g} → {after[1]:.3g}"
        )
    levels = trial.levels
    return (
        f"PSNR  {psnr(clean, degraded, levels):.2f} → {psnr(clean, restored, levels):.2f} dB\n"
        f"MSSIM  {mssim(clean, degraded, levels):.3f} → {mssim(clean, restored, levels):.3f}"
    )


def depth_errors(clean: np.ndarray, result: np.ndarray, bad: float) -> tuple[float, float]:
    """Where the truth is known: the percentage of errors above `bad`, and their root mean square."""
    misses = np.abs(np.nan_to_num(result) - clean)[np.isfinite(clean)]
    return 100 * float(np.mean(misses > bad)), float(np.sqrt(np.mean(misses**2)))


def psnr(clean: np.ndarray, result: np.ndarray, levels: tuple[float, float] = (0, 255)) -> float:
    """The peak signal-to-noise ratio in decibels, with both pictures clipped to `levels`."""
    error = np.nanmean((np.clip(result, *levels).astype(float) - np.clip(clean, *levels)) ** 2)
    return decibels(float(error), levels)


def decibels(squared_error: float, levels: tuple[float, float]) -> float:
    """Turns a mean squared error into a PSNR, for values between the `levels`."""
    span = levels[1] - levels[0]
    return float(10 * np.log10(span**2 / squared_error)) if squared_error else np.inf


def mssim(clean: np.ndarray, result: np.ndarray, levels: tuple[float, float] = (0, 255)) -> float:
    """The mean structural similarity under an 11×11 Gaussian window; NaN for a smaller picture."""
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
