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


def patterns(crops: Tensor) -> Tensor:
    """Façades, tiles and weaves: a bit of each crop, repeated on a plane in perspective."""
    count, side = len(crops), crops.shape[-1]
    each, line = (count, 1, 1, 1), (torch.arange(2 * side) + 0.5) / side - 1
    places = torch.stack(torch.meshgrid(line, line, indexing="ij"), dim=-1)
    distance = 1 + (places * uniform(-1, 1, count, 1, 1, 2) ** 3 * 0.25).sum(-1, keepdim=True)
    turn = sometimes(0.5, uniform(-0.8, 0.8, *each), uniform(-0.06, 0.06, *each))
    angles = turn + uniform(-1, 1, count, 1, 1, 2) ** 3 * 0.4 + torch.arange(2) * torch.pi / 2
    along = (places[..., :1] * angles.cos() + places[..., 1:] * angles.sin()) / distance
    ripples = smooth_field(2 * count, 2 * side, 5).view(count, 2, 2 * side, -1).movedim(1, -1)
    period = log_uniform(4, 30, count, 1, 1, 2) * 2 / side
    within = (along + ripples * uniform(0, 1, *each) ** 3 * 4 / side) % period
    # Where a motif is stretched along one axis, it makes long lines.
    zoom = log_uniform(0.8, 2, *each) * sometimes(0.35, uniform(0, 1, count, 1, 1, 2) ** 3, 1.0)
    motifs = within * zoom + uniform(-0.8, 0.3, count, 1, 1, 2)
    tiled = halve(functional.grid_sample(crops, motifs, "bicubic", "reflection", False))
    mean = tiled.mean(dim=(2, 3), keepdim=True)
    spread = (tiled - mean)[:, :1].std(dim=(2, 3), keepdim=True)
    contrast = (log_uniform(0.04, 0.25, *each) / (spread + 1e-3)).clip(0.7, 3)
    tiled = mean + (tiled - mean) * contrast * (0.2 * smooth_field(count, side, 4)).exp()
    is_covered = (20 * smooth_field(count, side, 3) + uniform(0, 40, *each)).sigmoid()
    return crops.mT.lerp(tiled, is_covered * uniform(0.65, 1, *each))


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
