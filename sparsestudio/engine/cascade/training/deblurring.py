"""What the deblurring network practises on. Crops wrap around, so all of their pixels count."""

from dataclasses import replace

import numpy as np
import torch
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from torch import Tensor

from ... import blur_kernels
from ...convolution import Convolution, frequency_response
from ..deconvolution import Deconvolution, frequency_tables
from .crops import log_uniform, sometimes, uniform
from .network import Batch

KERNELS = 2000


def _shake(rng: np.random.Generator, reach: float) -> np.ndarray:
    """The wandering path of a hand-held camera."""
    speeds = gaussian_filter1d(rng.standard_normal((2, 1000)), rng.uniform(20, 150))
    path = speeds.cumsum(axis=1)
    path -= path.mean(axis=1, keepdims=True)
    psf = blur_kernels.along(*path * (reach / np.abs(path).max()))
    return gaussian_filter(np.pad(psf, 2), rng.uniform(0, 0.7))


def random_kernel(rng: np.random.Generator, longest: float) -> np.ndarray:
    kind, size = rng.random(), rng.random()
    if kind < 0.33:
        return blur_kernels.motion(2 + size**1.3 * longest, rng.uniform(0, 180))
    if kind < 0.6:
        return _shake(rng, 1.5 + size * longest / 3)
    if kind < 0.8:
        return blur_kernels.gaussian(0.4 * (longest / 3.2) ** size)
    return blur_kernels.disc(0.8 * (longest / 2.4) ** size)


class Deblurring:
    def __init__(self, side: int) -> None:
        rng, grid = np.random.default_rng(0), (side, side)
        kernels = [random_kernel(rng, 0.62 * side) for _ in range(KERNELS)]
        self.responses = torch.tensor(np.array([frequency_response(k, grid) for k in kernels]))
        self.reaches = torch.tensor([psf.shape for psf in kernels]) // 2
        self.tables = torch.tensor(frequency_tables(grid))

    def __call__(self, batch: Batch) -> Batch:
        """From a batch that is not degraded yet."""
        clean, count, side = batch.clean, len(batch.clean), batch.clean.shape[-1]
        chosen = torch.randint(KERNELS, (count,))
        # Some crops have a frame across one axis; past it, the picture's last line is repeated.
        is_cut = torch.randint(6, (count, 1)) == torch.arange(2)
        borders = (self.reaches[chosen] + torch.randint(3, (count, 2))).clip(max=side // 3) * is_cut
        steps = torch.arange(side)
        rows, columns = (steps.clip(b[:, None], side - 1 - b[:, None]) for b in borders.unbind(1))
        observed = ((rows == steps)[:, :, None] & (columns == steps)[:, None])[:, None].float()

        response = self.responses[chosen, None]
        sigma = sometimes(
            0.6, log_uniform(0.004, 0.03, count, 1, 1, 1), log_uniform(0.002, 0.12, count, 1, 1, 1)
        )
        y = Convolution(response, 1, torch.fft).apply(clean) + sigma * self._noise(batch)
        y = y.gather(2, rows[:, None, :, None].expand_as(y))
        y = y.gather(3, columns[:, None, None].expand_as(y))
        blur = Convolution(response, observed, torch.fft)
        problem = Deconvolution(blur, y, sigma, self.tables, torch)
        return replace(
            batch, start=problem.start, unit=problem.unit, conditions=problem.conditions,
            known=observed, scored=observed, misfit=problem.misfit,
        )  # fmt: skip

    def _noise(self, batch: Batch) -> Tensor:
        """About 1 in each of R, G and B. As in a photograph, it is not always white or as measured."""
        assert batch.is_colour is not None
        noise, count = torch.randn_like(batch.clean), len(batch.clean)
        clumping = sometimes(0.2, uniform(0, 0.5, count, 1, 1, 1), 0)
        for axis in (2, 3):
            neighbours = noise.roll(1, axis) + noise.roll(-1, axis)
            noise = (noise + clumping * neighbours) / (1 + 2 * clumping**2).sqrt()
        error = sometimes(0.3, log_uniform(0.6, 1.25, count, 1, 1, 1), 1)
        return error * noise * batch.is_colour / batch.is_colour.sum(1, keepdim=True).sqrt()
