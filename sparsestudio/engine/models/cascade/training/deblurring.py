"""What the deblurring network practises on. Crops wrap around, so all of their pixels count.

Half of the kernels are in doubt: the true blur differs from them, varies over the crop, and may
have happened in linear light.
"""

import numpy as np
import torch
from scipy.ndimage import affine_transform, center_of_mass, gaussian_filter, gaussian_filter1d
from torch import Tensor
from torch.nn import functional

from ....core.convolution import Convolution, frequency_response
from ....restoring import blur_kernels
from ..deconvolution import Deconvolution, frequency_tables
from .crops import constant, log_uniform, partly_grey, smooth_field, sometimes, uniform
from .inpainting import smoothly_filled
from .jpeg import Jpeg
from .network import Batch
from .scenes import ColourSpace, points

PIXELS_PER_KERNEL = 4  # of a crop, so that whoever trains on small crops waits less
WHITE = 1.1  # where a sensor clips
GAMMA = 2.2


def _shake(rng: np.random.Generator, reach: float) -> np.ndarray:
    """The wandering path of a hand-held camera."""
    speeds = gaussian_filter1d(rng.standard_normal((2, 1000)), rng.uniform(20, 150))
    path = speeds.cumsum(axis=1)
    path -= path.mean(axis=1, keepdims=True)
    psf = blur_kernels.along(*path * (reach / np.abs(path).max()))
    return gaussian_filter(np.pad(psf, 2), rng.uniform(0, 0.7))


def random_kernel(rng: np.random.Generator, longest: float) -> np.ndarray:
    """A straight motion, a shake, a Gaussian or a disc, of up to about that many pixels."""
    kind, size = rng.random(), rng.random() ** 1.35
    if kind < 0.2:
        return blur_kernels.motion(2 + size**1.3 * longest, rng.uniform(0, 180))
    if kind < 0.57:
        return _shake(rng, 1.5 + size * longest / 3)
    if kind < 0.82:
        return blur_kernels.gaussian(0.4 * (longest / 3.2) ** size)
    return blur_kernels.disc(0.8 * (longest / 2.4) ** size)


def _misshapen(psf: np.ndarray, error: float, side: int, rng: np.random.Generator) -> np.ndarray:
    """A kernel that `psf` could be mistaken for: stretched, turned, and sharper or softer."""
    size = min(int(1.4 * max(psf.shape) + 6) | 1, side - 1)
    scale, stretch, turn, shear = error * rng.uniform(-1, 1, 4) * (0.3, 0.12, 0.15, 0.08)
    matrix = np.exp(scale) * np.array([[1 + stretch, shear - turn], [shear + turn, 1 - stretch]])
    offset = center_of_mass(psf) - matrix @ np.full(2, size // 2)
    true = affine_transform(psf, matrix, offset, (size, size), order=1, mode="grid-constant")
    blotches = gaussian_filter(rng.standard_normal(true.shape), 1.5)
    true = true ** np.exp(0.5 * error * rng.uniform(-1, 1)) * np.exp(1.5 * error * blotches)
    true = gaussian_filter(true, error * max(rng.uniform(-1, 1), 0))
    return true / true.sum()


class Deblurring:
    """Blurs crops of one side with kernels from a bank, and adds noise, lamps and compression."""

    def __init__(self, side: int) -> None:
        rng, grid = np.random.default_rng(0), (side, side)
        kernels = [random_kernel(rng, 0.62 * side) for _ in range(side**2 // PIXELS_PER_KERNEL)]
        doubts = rng.uniform(0.1, 1, len(kernels)) * (rng.random(len(kernels)) < 0.55)
        responses = []  # of the kernel that is assumed, and of the true ones at two places
        for psf, error in zip(kernels, doubts * rng.random(len(kernels)) ** 0.5, strict=True):
            here = _misshapen(psf, error, side, rng) if error else psf
            there = _misshapen(here, error / 2, side, rng) if error else psf
            responses.append([frequency_response(each, grid) for each in (psf, here, there)])
        self.responses, self.doubts = torch.tensor(np.array(responses)), constant(doubts)
        self.reaches = torch.tensor([psf.shape for psf in kernels]) // 2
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
