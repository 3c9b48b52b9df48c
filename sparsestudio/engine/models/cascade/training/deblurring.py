"""What the deblurring network practises on. Crops wrap around, so all of their pixels count.

Where a kernel is in doubt, the true blur differs from it, varies over the crop, and may have
happened in linear light.
"""

import numpy as np
import torch
from scipy.ndimage import fourier_shift
from torch import Tensor
from torch.nn import functional

from ....core.convolution import Convolution, frequency_response
from ....restoring.blur_kernels import centroid
from ....restoring.degradations import KERNEL_NOISE
from ..deconvolution import Deconvolution, frequency_tables
from .blurs import misshapen, nearly_known
from .crops import constant, log_uniform, partly_grey, smooth_field, sometimes, uniform
from .inpainting import smoothly_filled
from .jpeg import Jpeg
from .network import Batch
from .scenes import ColourSpace, points

PIXELS_PER_KERNEL = 4  # of a crop, so that whoever trains on small crops waits less
WHITE = 1.1  # where a sensor clips
GAMMA = 2.2


class Deblurring:
    """Blurs crops of one side with kernels from a bank, and adds noise, lamps and compression."""

    def __init__(self, side: int) -> None:
        rng, grid = np.random.default_rng(0), (side, side)
        mistakes = [nearly_known(rng, side) for _ in range(side**2 // PIXELS_PER_KERNEL)]
        # Of the kernel that is assumed, and of the true ones at two places. No picture could
        # show that a kernel is displaced, so none is.
        responses = np.empty((len(mistakes), 3, side, side // 2 + 1), np.complex64)
        for row, (assumed, true, error, _) in zip(responses, mistakes, strict=True):
            row[:] = [
                fourier_shift(frequency_response(psf, grid), -centroid(psf), side)
                for psf in (assumed, true, misshapen(true, error / 2, side, rng))
            ]
        self.responses = torch.tensor(responses)
        self.doubts = constant([each.doubt for each in mistakes])
        self.reaches = torch.tensor([each.assumed.shape for each in mistakes]) // 2
        self.tables = torch.tensor(frequency_tables(grid))
        self.colours, self.jpeg = ColourSpace(), Jpeg()

    def __call__(self, crops: Tensor) -> Batch:
        count, side, each = len(crops), crops.shape[-1], (len(crops), 1, 1, 1)
        clean, is_colour = partly_grey(crops, 0.5)
        chosen = torch.randint(len(self.doubts), (count,))
        responses, doubt = self.responses[chosen, :, None], self.doubts[chosen].view(each)
        lamps = sometimes(0.15, points(count, side, 0.3, 100), 0.0)
        scenes = self.colours.to_rgb(clean) + lamps
        is_linear = (doubt > 0) & (uniform(0, 1, *each) < 0.4)
        light = torch.where(is_linear, scenes.clip(0) ** GAMMA, scenes)
        here, there = (Convolution(responses[:, k], 1, torch.fft).apply(light) for k in (1, 2))
        y = here.lerp(there, (2 * smooth_field(count, side, 2)).sigmoid())
        y = torch.where(is_linear, y.clip(0) ** (1 / GAMMA), y)
        is_clipped = (y.amax(1, keepdim=True) > WHITE) & (lamps.amax((2, 3), keepdim=True) > 0)
        known = 1 - functional.max_pool2d(is_clipped.float(), 3, 1, 1)

        sigma = sometimes(0.6, log_uniform(0.004, 0.03, *each), log_uniform(0.002, 0.12, *each))
        y = smoothly_filled(self.colours.from_rgb(y), known) + sigma * self._noise(y, is_colour)
        saved, errors = self.jpeg(y, 1.0)
        is_saved = uniform(0, 1, *each) < 0.2
        y = torch.where(is_saved, saved * is_colour, y)
        compression = errors[:, 0].mean(1).view(each) * log_uniform(0.5, 1.3, *each)
        sigma = torch.hypot(sigma, compression * is_saved)

        # Some crops have a frame across one axis; past it, the picture's last line is repeated.
        is_cut = torch.randint(6, (count, 1)) == torch.arange(2)
        borders = (self.reaches[chosen] + torch.randint(3, (count, 2))).clip(max=side // 3) * is_cut
        steps = torch.arange(side)
        rows, columns = (steps.clip(b[:, None], side - 1 - b[:, None]) for b in borders.unbind(1))
        observed = known * ((rows == steps)[:, :, None] & (columns == steps)[:, None])[:, None]
        y = y.gather(2, rows[:, None, :, None].expand_as(y))
        y = y.gather(3, columns[:, None, None].expand_as(y))
        blur = Convolution(responses[:, 0], observed, torch.fft)
        sigma = torch.hypot(sigma, KERNEL_NOISE * doubt)
        problem = Deconvolution(blur, y, sigma, doubt, self.tables, torch)
        return Batch(
            self.colours.from_rgb(scenes), problem.start, problem.unit, problem.conditions, 0.008,
            known=observed, misfit=problem.misfit, is_colour=is_colour, scored=observed * (lamps < 1),
        )  # fmt: skip

    def _noise(self, pictures: Tensor, is_colour: Tensor) -> Tensor:
        """About 1 in each of R, G and B. As in a photograph, it is not always white or as measured."""
        noise, count = torch.randn_like(pictures), len(pictures)
        clumping = sometimes(0.2, uniform(0, 0.5, count, 1, 1, 1), 0)
        for axis in (2, 3):
            neighbours = noise.roll(1, axis) + noise.roll(-1, axis)
            noise = (noise + clumping * neighbours) / (1 + 2 * clumping**2).sqrt()
        error = sometimes(0.3, log_uniform(0.6, 1.25, count, 1, 1, 1), 1)
        return error * noise * is_colour / is_colour.sum(1, keepdim=True).sqrt()
