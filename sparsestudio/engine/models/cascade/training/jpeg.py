"""JPEG compression in PyTorch, of pictures in opponent colours with a range of about 1."""

import io

import numpy as np
import PIL.Image
import torch
from torch import Tensor

from ....core.image import OPPONENT
from ....core.patches import cosine_matrix
from ....core.pyramid import double, halve
from ....measuring.noise import BLOCK, band_means
from .crops import blocks, constant, log_uniform, mirrored, mixed, sometimes, uniform

YCBCR = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
# A photograph's cosine coefficients in brightness and in colour, times their radial frequency.
TYPICAL_COEFFICIENTS = (0.3, 0.06, 0.06)


def _usual_tables() -> np.ndarray:
    """(2, 8, 8): libjpeg's steps for brightness and for colour, at quality 50."""
    PIL.Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=50)
    with PIL.Image.open(file) as opened:
        return np.reshape(list(vars(opened)["quantization"].values()), (2, 8, 8))


class Jpeg:
    def __init__(self) -> None:
        self.tables, self.cosines = constant(_usual_tables()), constant(cosine_matrix(8))
        to_ycbcr = YCBCR @ np.linalg.inv(OPPONENT)
        self.to_ycbcr, self.from_ycbcr = constant(to_ycbcr), constant(np.linalg.inv(to_ycbcr))
        radius = np.hypot(*np.indices((BLOCK, BLOCK))).clip(1)
        self.typical = constant(np.divide.outer(TYPICAL_COEFFICIENTS, radius))
        self.band_means = constant(band_means())

    def __call__(self, pictures: Tensor, coarsest: float) -> tuple[Tensor, Tensor]:
        """The pictures after saving, and (count, channels, BANDS): the error to expect of that.

        The tables are scaled by up to `coarsest`, which is 1 at quality 50 and 5 at quality 10.
        """
        count, channels, side = pictures.shape[:3]
        scale = sometimes(
            0.6,
            log_uniform(coarsest / 10, coarsest, count, 1, 1, 1),
            log_uniform(0.08, coarsest, count, 1, 1, 1),
        )
        slope = sometimes(
            0.2, uniform(0.3, 1.1, count, 1, 1, 1), 1.0
        )  # other encoders' are flatter
        level = 1 / uniform(170, 255, count, 1, 1, 1)
        steps = (30 * (self.tables / 30) ** slope * scale).round().clip(1, 255) * level
        is_halved = uniform(0, 1, count, 1, 1, 1) < 0.75

        top, left = torch.randint(16, (2, 1))  # a crop may begin anywhere in a block
        lines, inside = torch.arange(side + 16), torch.arange(side)
        wider = pictures[:, :, mirrored(lines - top, side)][..., mirrored(lines - left, side)]
        if channels == 1:
            saved = self._quantised(wider, steps[:, :1])
        else:
            luma, chroma = mixed(self.to_ycbcr, wider).split([1, 2], dim=1)
            halved = double(self._quantised(halve(chroma), steps[:, 1:]), torch)
            chroma = torch.where(is_halved, halved, self._quantised(chroma, steps[:, 1:]))
            luma = self._quantised(luma, steps[:, :1])
            saved = mixed(self.from_ycbcr, torch.cat([luma, chroma], dim=1))
        saved = saved[:, :, inside + top][..., inside + left]
        rounding = level * uniform(-0.5, 0.5, *saved.shape) / channels**0.5
        return saved + rounding, self._expected_errors(steps, is_halved)[:, :channels]

    def _quantised(self, pictures: Tensor, steps: Tensor) -> Tensor:
        steps = steps[:, :, None, None]
        spectra = (self.cosines @ blocks(pictures, 8) @ self.cosines.T / steps).round() * steps
        return (self.cosines.T @ spectra @ self.cosines).transpose(3, 4).reshape(pictures.shape)

    def _expected_errors(self, steps: Tensor, is_halved: Tensor) -> Tensor:
        """A coefficient is off by a step over √12, or by its own size if that is less."""
        luma, chroma = steps.repeat_interleave(2, 2).repeat_interleave(2, 3).split(1, dim=1)
        halved = torch.nn.functional.pad(2 * steps[:, 1:], (0, 8, 0, 8), value=torch.inf)
        chroma = torch.where(is_halved, halved, chroma)
        variances = 1 / (12 / torch.cat([luma, chroma, chroma], dim=1) ** 2 + self.typical**-2)
        return (variances.flatten(2) @ self.band_means).sqrt()
