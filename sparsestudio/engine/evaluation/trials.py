"""Typical trials, by which models are shown and compared."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.image import Image, Window
from ..tasks.register import TASKS
from ..tasks.task import Trial


def middle(shape: tuple[int, int], size: tuple[int, int]) -> Window:
    """The window of at most that height and width around a picture's centre."""
    rows, columns = (
        slice(max(0, (n - side) // 2), min(n, (n + side) // 2))
        for n, side in zip(shape, size, strict=True)
    )
    return rows, columns


def usual_trial(
    group: Sequence[Image],
    kind: str,
    levels: tuple[float, float],
    size: tuple[int, int],
    noise: float | None = None,
) -> Trial:
    """A typical case of a kind of problem, on an image or on a guide and its depth map.

    `noise` replaces the usual amount, on a scale where white is 255.
    """
    span, plane = levels[1] - levels[0], group[-1].planes[0]
    task = next(each for each in TASKS.values() if each.kind == kind).example(group, span)
    if noise is not None:
        task = replace(task, sigma=noise / 255 * span)
    damage = task.damage(noise=255 * (task.sigma or 0) / span)
    return task.trial(plane, damage, levels, middle(plane.shape, size))
