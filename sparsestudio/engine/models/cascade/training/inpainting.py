"""What the inpainting network practises on: random masks of missing pixels."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....core.pyramid import fill
from .crops import log_uniform, partly_grey, sometimes, uniform
from .network import Batch, clean_unit


def damage(count: int, side: int, scattered_share: float = 0.55) -> Tensor:
    """Scattered pixels, or scratches with letter-like strokes and holes of up to 48 pixels."""
    rate = sometimes(0.5, uniform(0.65, 0.93, count, 1, 1, 1), uniform(0.03, 0.95, count, 1, 1, 1))
    scattered = uniform(0, 1, count, 1, side, side) < rate

    shapes = (count, 8, 1, 1)
    rows = torch.arange(side)[:, None] - uniform(0, side, *shapes)
    columns = torch.arange(side) - uniform(0, side, *shapes)
    angle = uniform(0, np.pi, *shapes) * (uniform(0, 1, *shapes) < 0.7)
    along = (rows * angle.sin() + columns * angle.cos()).abs()
    across = (rows * angle.cos() - columns * angle.sin()).abs()
    half_width = torch.cat(
        [log_uniform(0.5, 6, count, 6, 1, 1), log_uniform(4, 24, count, 2, 1, 1)], 1
    )
    half_length = torch.cat(
        [uniform(5, side, count, 6, 1, 1), log_uniform(4, 24, count, 2, 1, 1)], 1
    )
    roundness = torch.where(uniform(0, 1, *shapes) < 0.5, 2, 8)
    bars = (along / half_length) ** roundness + (across / half_width) ** roundness < 1
    bars = (bars & (uniform(0, 1, *shapes) < 0.7)).any(dim=1, keepdim=True)

    field = functional.interpolate(
        torch.randn(count, 2, side // 8, side // 8), side, mode="bicubic"
    )
    strokes = (field[:, :1].abs() < uniform(-0.3, 0.45, count, 1, 1, 1)) & (field[:, 1:] > -0.2)
    return sometimes(scattered_share, scattered, bars | strokes)


def smoothly_filled(pictures: Tensor, known: Tensor) -> Tensor:
    """The pictures with what is not known filled in, as restoring starts from them."""
    sums = pictures * known
    coarse_sums, coarse_known = functional.avg_pool2d(sums, 32), functional.avg_pool2d(known, 32)
    mean = sums.mean((2, 3), keepdim=True) / known.mean((2, 3), keepdim=True).clip(1e-6)
    coarsest = torch.where(coarse_known > 0, coarse_sums / coarse_known.clip(1e-6), mean)
    return fill(sums, known, coarsest, torch)


def inpainting(crops: Tensor) -> Batch:
    """Hides a random part of each crop."""
    count = len(crops)
    clean, is_colour = partly_grey(crops, 0.45)
    known = 1 - damage(count, crops.shape[-1]).float()
    unit = clean_unit(count)
    return Batch(
        clean, smoothly_filled(clean, known), unit, torch.zeros(count, 1), 0.008,
        known=known, projection=lambda x: x * known, is_colour=is_colour,
    )  # fmt: skip
