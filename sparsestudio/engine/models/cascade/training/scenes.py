"""Clean scenes that the training photographs lack.

Pictures are (count, channels, side, side) in opponent colours, with a range of about 1.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....core.image import OPPONENT
from ....core.pyramid import halve
from .crops import blurred, constant, log_uniform, mixed, smooth_field, sometimes, uniform


class ColourSpace:
    """Between the engine's channels and R, G and B. Grey stays as it is."""

    def __init__(self) -> None:
        self._to_rgb, self._from_rgb = constant(np.linalg.inv(OPPONENT)), constant(OPPONENT)

    def to_rgb(self, pictures: Tensor) -> Tensor:
        return pictures if pictures.shape[1] == 1 else mixed(self._to_rgb, pictures)

    def from_rgb(self, pictures: Tensor) -> Tensor:
        return pictures if pictures.shape[1] == 1 else mixed(self._from_rgb, pictures)


def close_ups(crops: Tensor, colours: ColourSpace) -> Tensor:
    """Today's sensors resolve more than their lenses: zoom in, and vary tone and colour."""
    count = len(crops)
    zoom = sometimes(0.65, log_uniform(1, 2.8, count, 1, 1), 1.0)
    places = functional.affine_grid(torch.eye(2, 3) / zoom, list(crops.shape), False)
    scenes = functional.grid_sample(crops, places, "bicubic", "reflection", False)
    saturation = log_uniform(0.5, 1.8, count, 1, 1, 1)
    scenes = torch.cat([scenes[:, :1], scenes[:, 1:] * saturation], dim=1)
    gamma = sometimes(0.35, log_uniform(0.7, 3, count, 1, 1, 1), 1.0)
    return colours.from_rgb(colours.to_rgb(scenes).clip(0) ** gamma)


def points(count: int, side: int, faintest: float, brightest: float) -> Tensor:
    """Stars, beads or lamps of one width to a picture, whose peaks lie in that range."""
    shape = (count, 1, 2 * side, 2 * side)  # on a finer grid, so that they lie between pixels too
    density = log_uniform(2e-5, 1.5e-3, count, 1, 1, 1)
    peaks = (uniform(0, 1, *shape) < density) * log_uniform(faintest, brightest, *shape)
    width = 2 * log_uniform(0.65, 2.4, count, 1, 1, 1)
    return halve(blurred(peaks, width) * (2 * np.pi * width**2)).clip(0)


def specimens(crops: Tensor, colours: ColourSpace) -> Tensor:
    """What microscopes and telescopes see: cells, fibres and points on a dim ground."""
    count, channels, side = crops.shape[:3]

    def hills() -> Tensor:
        return sometimes(
            0.5, smooth_field(count, side, side // 20 + 2), smooth_field(count, side, side // 8)
        )

    def some(chance: float, layer: Tensor) -> Tensor:
        tint = uniform(0, 1, count, channels, 1, 1)
        return sometimes(chance, layer * tint / tint.amax(1, keepdim=True), 0.0)

    texture = sometimes(0.6, 0.3 + crops[:, :1].clip(0), 1.0)
    cells = (hills() > uniform(0.1, 1.2, count, 1, 1, 1)) * texture
    fibres = (-((hills() / log_uniform(0.03, 0.15, count, 1, 1, 1)) ** 2)).exp()
    fibres = fibres * (hills() + uniform(-0.3, 1, count, 1, 1, 1)).clip(0, 1.5)
    things = blurred(some(0.6, cells) + some(0.35, fibres), log_uniform(0.7, 3, count, 1, 1, 1))
    ground = log_uniform(0.005, 0.3, count, 1, 1, 1) * sometimes(0.5, texture, 1.0)
    return colours.from_rgb(ground + things.clip(0) + some(0.55, points(count, side, 0.12, 5)))
