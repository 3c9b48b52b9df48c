"""What the depth network practises on: collages of scenes, seen by sensors of many kinds."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....restoring.sampling import AxisSampling
from ..structure import CLEAN_UNIT, DEPTH_UNIT, depth_conditions
from .crops import blurred, first_centre, log_uniform, smooth_field, sometimes, uniform
from .inpainting import damage
from .network import Batch

FACTORS = np.concatenate(
    [np.repeat([1, 2, 4, 8, 16], [70, 36, 48, 66, 16]), np.geomspace(1.2, 16, 70)]
)
FAR = 1e6


class DepthExercise:
    """Samples crops of depth and guide by sensors from a bank, with noise and holes."""

    def __init__(self, side: int) -> None:
        rng, sensors = np.random.default_rng(0), []
        for factor in FACTORS:
            first = first_centre(factor, rng)
            count = int(np.ceil((side - first) / factor))
            odds = [0.56, 0.19, 0.25] if factor % 1 == 0 else [0.3, 0.45, 0.25]
            kind = "point" if factor == 1 else rng.choice(["gaussian", "box", "point"], p=odds)
            is_misjudged = factor > 1 and rng.random() < 0.04
            is_point = (kind == "point") != is_misjudged
            assumed = AxisSampling(side, count, first, factor, is_point)
            actual = AxisSampling(side, count, first, factor, kind == "point").down
            if kind == "box":
                distances = np.abs(
                    np.arange(side) + 0.5 - (first + factor * np.arange(count))[:, None]
                )
                actual = (factor / 2 + 0.5 - distances).clip(0, 1)
                if rng.random() < 0.6:  # as most programs shrink: each pixel goes to one sample
                    actual = 1.0 * (distances <= factor / 2)
                actual /= actual.sum(axis=1, keepdims=True).clip(1e-6)
                actual[actual.sum(axis=1) == 0, -1] = 1
            matrices = [actual, assumed.down, assumed.up.T, assumed.lift.T]
            # Rows of zeros give every sensor the same shape, which a CUDA graph needs.
            sensors.append(
                (np.pad(matrices, ((0, 0), (0, side - count), (0, 0))), factor, is_point)
            )
        self.matrices, self.factors, self.is_point = (
            torch.tensor(np.array(values), dtype=torch.float32)
            for values in zip(*sensors, strict=True)
        )

    def __call__(self, crops: Tensor) -> Batch:
        count = len(crops)
        depth, guide, scored = _varied(_collage(_collage(crops, 1), 2)).split([1, 3, 1], dim=1)
        chosen = torch.randint(len(self.factors), (count,))
        actual, down, up, lift = self.matrices[chosen].split(1, dim=1)
        factor = self.factors[chosen]

        exists = (down.sum(-1, keepdim=True) > 0).float()
        known = exists * exists.mT * (1 - _holes(depth, down, factor))
        known[..., 0, 0] = (known[..., 0, 0] + (known.sum((2, 3)) == 0)).clip(max=1)
        sigma = sometimes(0.35, log_uniform(0.001, 0.05, count, 1, 1, 1), 0.0)
        steps = sometimes(0.5, log_uniform(0.002, 0.01, count, 1, 1, 1), 1e-5)
        is_rough = uniform(0, 1, count) < torch.where(factor < 2.5, 0.45, 0.08)
        rough = is_rough[:, None, None, None]
        sigma = torch.where(rough, log_uniform(0.001, 0.025, count, 1, 1, 1), sigma)
        steps = torch.where(rough, sigma * log_uniform(0.7, 4, count, 1, 1, 1), steps)
        clumping = rough * sometimes(0.7, uniform(0, 2.5, count, 1, 1, 1), 0.0)
        noise = blurred(torch.randn_like(depth), clumping)
        noise = sigma * noise / noise.std(dim=(2, 3), keepdim=True)
        samples = actual @ torch.where(rough, _frayed(depth), depth) @ actual.mT + noise
        sigma = torch.hypot(sigma, rough * steps / 12**0.5)
        samples = _nearest_fill((samples / steps).round() * steps, known)

        def projection(x: Tensor) -> Tensor:
            return lift.mT @ (known * (down @ x @ down.mT)) @ lift

        start = up.mT @ samples @ up
        start = start + lift.mT @ (known * (samples - down @ start @ down.mT)) @ lift
        # What is measured holds some of the scene's own roughness too.
        measured = torch.hypot(
            sigma.flatten() * log_uniform(0.8, 1.35, count), log_uniform(1e-4, 3e-3, count)
        )
        guide = _misplaced(guide, factor) * (DEPTH_UNIT / CLEAN_UNIT)
        return Batch(
            clean=torch.cat([depth, guide], dim=1),
            start=torch.cat([start, guide], dim=1),
            unit=torch.full_like(sigma, DEPTH_UNIT),
            conditions=depth_conditions(factor, self.is_point[chosen], measured, is_rough, torch),
            tolerance=0.004,
            known=up.mT.square() @ known @ up.square(),
            projection=projection,
            scored=scored,
        )


def _collage(crops: Tensor, shift: int) -> Tensor:
    """Blobs, slabs and sticks of one scene in front of another. Few real scenes are at hand."""
    count, side = len(crops), crops.shape[-1]
    rows, columns = torch.arange(side)[:, None] / side, torch.arange(side) / side
    field = smooth_field(count, side, 5) + sometimes(0.3, 0.4 * smooth_field(count, side, 16), 0.0)
    shapes = (count, 3, 1, 1)
    angle = uniform(0, np.pi, *shapes)
    angle = torch.where(
        uniform(0, 1, *shapes) < 0.3, (angle * 2 / np.pi).round() * np.pi / 2, angle
    )
    y, x = rows - uniform(0, 1, *shapes), columns - uniform(0, 1, *shapes)
    inside = torch.minimum(
        log_uniform(0.012, 0.35, *shapes) - (y * angle.cos() - x * angle.sin()).abs(),
        uniform(0.1, 0.8, *shapes) - (y * angle.sin() + x * angle.cos()).abs(),
    ).amax(dim=1, keepdim=True)
    blobs = (field - uniform(0.2, 1, count, 1, 1, 1)) * 22
    distance = sometimes(0.55, inside * side, blobs)  # in pixels, about

    front = crops.roll(shift, 0)
    gap = log_uniform(0.03, 0.7, count, 1, 1, 1)
    relief = front[:, :1] - front[:, :1].mean((2, 3), keepdim=True)
    relief = relief * uniform(0, 1, count, 1, 1, 1) ** 2
    depth = crops[:, :1].mean((2, 3), keepdim=True) + gap + relief + _tilt(count, side)
    depth = torch.cat([depth, front[:, 4:]], dim=1).where(distance > 0, crops[:, ::4])
    outline = distance + uniform(-0.7, 0.7, count, 1, 1, 1)
    cover = (outline / uniform(0.2, 0.6, count, 1, 1, 1)).sigmoid()
    collage = torch.cat(
        [depth[:, :1], crops[:, 1:4].lerp(front[:, 1:4], cover), depth[:, 1:]], dim=1
    )
    return sometimes(0.45, collage, crops)


def _tilt(count: int, side: int) -> Tensor:
    line = torch.linspace(-0.5, 0.5, side)
    slopes = torch.randn(2, count, 1, 1, 1) * uniform(0, 0.4, count, 1, 1, 1) ** 2
    return slopes[0] * line + slopes[1] * line[:, None]


def _varied(crops: Tensor) -> Tensor:
    """Near may be high or low, the relief deep or shallow, and the guide of any quality."""
    count, side = len(crops), crops.shape[-1]
    depth, guide, scored = crops.split([1, 3, 1], dim=1)
    depth = depth - depth.mean((2, 3), keepdim=True)
    # Stereo's truth comes in whole steps, and at times they are tall.
    steps = sometimes(0.1, log_uniform(0.02, 0.1, count, 1, 1, 1), 1e-5)
    smooth = functional.avg_pool2d(depth, 5, 1, 2, count_include_pad=False)
    terraces = (smooth.where((smooth - depth).abs() < 0.01, depth) / steps).round() * steps
    depth = torch.where(steps > 1e-3, terraces, depth + sometimes(0.5, _tilt(count, side), 0.0))
    depth = (
        depth
        * log_uniform(0.45, 1.6, count, 1, 1, 1)
        * sometimes(0.4, -torch.ones(count, 1, 1, 1), 1.0)
    )

    turn = uniform(0, 2 * np.pi, count, 1, 1, 1)
    colour = sometimes(0.85, log_uniform(0.4, 1.6, count, 1, 1, 1), 0.0)
    first, second = guide[:, 1:2] * colour, guide[:, 2:] * colour
    guide = torch.cat(
        [
            guide[:, :1],
            first * turn.cos() - second * turn.sin(),
            first * turn.sin() + second * turn.cos(),
        ],
        1,
    )
    guide = guide * sometimes(0.9, log_uniform(0.5, 1.5, count, 1, 1, 1), 0.0)
    sigma = sometimes(0.3, log_uniform(0.002, 0.02, count, 1, 1, 1), 0.0)
    guide = guide + sigma * torch.randn_like(guide)
    return torch.cat([depth, guide, scored], dim=1)


def _frayed(depth: Tensor) -> Tensor:
    """A sensor that matches patterns puts each edge a pixel or two aside, here and there."""
    count, side = len(depth), depth.shape[-1]
    aside = torch.cat([smooth_field(count, side, side // 3) for _ in range(2)], dim=1)
    aside = aside * sometimes(0.7, uniform(0, 1.5, count, 1, 1, 1), 0.0) * (2 / side)
    places = functional.affine_grid(torch.eye(2, 3).expand(count, 2, 3), list(depth.shape), False)
    return functional.grid_sample(depth, places + aside.movedim(1, 3), "nearest", "border", False)


def _misplaced(guide: Tensor, factor: Tensor) -> Tensor:
    """Real cameras, whose depth is nearly as fine as their picture, are registered roughly."""
    count = len(guide)
    shift = sometimes(0.25, uniform(-0.06, 0.06, count, 2, 1), 0.0) * (factor < 3)[:, None, None]
    places = functional.affine_grid(
        torch.cat([torch.eye(2).expand(count, 2, 2), shift], 2), list(guide.shape), False
    )
    return functional.grid_sample(guide, places, "bilinear", "reflection", False)


def _holes(depth: Tensor, down: Tensor, factor: Tensor) -> Tensor:
    """Among the samples: scattered ones, patches, and the shadows that edges cast."""
    count, side = len(depth), depth.shape[-1]
    scattered = uniform(0, 1, count, 1, side, side) < sometimes(
        0.35, uniform(0.02, 0.45, count, 1, 1, 1), 0.0
    )
    behind = functional.max_pool2d(depth, (3, 7), 1, (1, 3)) - depth > uniform(
        0.03, 0.2, count, 1, 1, 1
    )
    gaps = sometimes(0.8, damage(count, side, scattered_share=0), False) | sometimes(
        0.3, behind, False
    )
    holes = scattered | (down @ gaps.float() @ down.mT > 0.5)
    has_holes = uniform(0, 1, count) < torch.where(factor == 1, 0.85, 0.25)
    return (holes & has_holes[:, None, None, None]).float()


def _nearest_fill(samples: Tensor, known: Tensor) -> Tensor:
    """The exact distance transform: the nearest in each row, and then the best of the rows."""
    index = torch.arange(samples.shape[-1]).float()
    squares, distances = (index[:, None] - index) ** 2, FAR * (1 - known)
    for _ in range(2):
        distances, sources = (distances[..., None, :] + squares).min(dim=-1)
        samples, distances = samples.gather(-1, sources).mT, distances.mT
    return samples
