"""What each network practises on: clean crops, degraded at random."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...degradations import AxisShrink
from ...noise import BANDS
from ...pyramid import fill
from ..structure import CLEAN_UNIT, factor_conditions, noise_conditions
from .camera import Camera
from .crops import first_centre, log_uniform, sometimes, uniform
from .damage import damage
from .deblurring import Deblurring
from .depth import DepthExercise
from .network import Batch

Exercise = Callable[[Tensor], Batch]


def exercise(network: str, side: int) -> Exercise:
    if network == "deblur":
        blurred = Deblurring(side)
        return lambda crops: blurred(_noiseless(crops, grey_share=0.5))
    if network in ("upscale", "depth"):
        return Upscaling(side) if network == "upscale" else DepthExercise(side)
    return inpainting if network == "inpaint" else Denoising()


class Denoising:
    """White noise on five crops in eight, and a camera's on the others."""

    def __init__(self) -> None:
        self.camera = Camera()

    def __call__(self, crops: Tensor) -> Batch:
        channels = crops.shape[1]
        plain, scenes = crops.split([whites := len(crops) * 5 // 8, len(crops) - whites])
        sigma = sometimes(
            0.75, uniform(0.02, 0.28, whites, 1, 1, 1), log_uniform(0.003, 0.5, whites, 1, 1, 1)
        )
        sigma = sigma / channels**0.5
        scenes = self.camera.scenes(scenes)
        shots, gains, gain = self.camera.shoot(
            scenes, log_uniform(0.006, 0.16, len(scenes), 1, 1, 1)
        )
        bands = self.camera.bands((shots - scenes) / gain)
        # What is measured in a real photograph is not exact either.
        bands = bands * (0.1 * torch.randn_like(bands)).exp() + 1e-5
        gain = self.camera.gain_map(gains * (0.06 * torch.randn_like(gains)).exp(), shots)

        bands = torch.cat([sigma[..., 0].expand(-1, channels, BANDS), bands])
        # The range that is measured on an image is widened by its noise.
        pixel_noise = bands.square().mean(2, keepdim=True).sum(1, keepdim=True).sqrt()
        span = (1 + (5 * pixel_noise) ** 1.5) ** (2 / 3) * log_uniform(0.8, 1.3, len(crops), 1, 1)
        unit, conditions = noise_conditions(bands / span, torch)
        unit = unit[..., None, None] * span[..., None]
        return Batch(
            clean=torch.cat([plain, scenes]),
            start=torch.cat([plain + sigma * torch.randn_like(plain), shots]),
            unit=unit,
            conditions=conditions,
            tolerance=0.25 * unit / channels**0.5,
            gain=torch.cat([torch.ones_like(plain[:, :1]), gain]),
        )


def _noiseless(crops: Tensor, grey_share: float) -> Batch:
    count = len(crops)
    is_colour = sometimes(
        1 - grey_share, torch.ones(count, 3, 1, 1), torch.eye(3)[0, :, None, None]
    )
    clean = crops * is_colour
    unit = CLEAN_UNIT * log_uniform(0.7, 1.5, count, 1, 1, 1)
    return Batch(clean, clean, unit, torch.zeros(count, 1), 0.008, is_colour=is_colour)


class Upscaling:
    """Mostly the factors 2, 3 and 4, and now and then any other."""

    def __init__(self, side: int) -> None:
        rng = np.random.default_rng(0)
        factors = np.concatenate([np.repeat([2, 3, 4], 50), np.geomspace(1.5, 8, 42)])
        smoothers, projectors = [], []
        for factor in factors:
            first = first_centre(factor, rng)
            axis = AxisShrink(side, int(np.ceil((side - first) / factor)), first, factor)
            smoothers.append(axis.up @ axis.down)
            projectors.append(axis.mode_shapes.T / axis.gains @ axis.mode_shapes)
        self.factors, self.smoothers, self.projectors = (
            torch.tensor(np.array(values), dtype=torch.float32)
            for values in (factors, smoothers, projectors)
        )

    def __call__(self, crops: Tensor) -> Batch:
        batch = _noiseless(crops, grey_share=0.35)
        chosen = torch.randint(len(self.factors), (len(crops),))
        smoother, projector = self.smoothers[chosen, None], self.projectors[chosen, None]

        def seen(x: Tensor) -> Tensor:
            return projector @ x @ projector

        bicubic = smoother @ batch.clean @ smoother.mT
        conditions = factor_conditions(self.factors[chosen], torch)
        return replace(
            batch, start=bicubic + seen(batch.clean - bicubic), conditions=conditions, seen=seen
        )


def inpainting(crops: Tensor) -> Batch:
    batch = _noiseless(crops, grey_share=0.45)
    known = 1 - damage(len(crops), crops.shape[-1]).float()
    sums = batch.clean * known
    coarse_sums, coarse_known = functional.avg_pool2d(sums, 32), functional.avg_pool2d(known, 32)
    mean = sums.mean((2, 3), keepdim=True) / known.mean((2, 3), keepdim=True).clip(1e-6)
    coarsest = torch.where(coarse_known > 0, coarse_sums / coarse_known.clip(1e-6), mean)
    start = fill(sums, known, coarsest, torch)
    return replace(batch, start=start, known=known, seen=lambda x: x * known)
