"""JPEG compression in PyTorch, of pictures in opponent colours with a range of about 1."""

import numpy as np
import torch
from torch import Tensor

from ....core.image import OPPONENT
from ....core.patches import cosine_matrix
from ....core.pyramid import double, halve
from ....measuring.compression import LUMA, TYPICAL, expected_errors, usual_tables
from ....measuring.noise import band_means
from .crops import blocks, constant, log_uniform, mirrored, mixed, sometimes, uniform

YCBCR = np.array([LUMA, [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])


class Jpeg:
    """Compresses pictures with random tables, on a random grid."""

    def __init__(self) -> None:
        self.tables, self.cosines = constant(usual_tables()), constant(cosine_matrix(8))
        to_ycbcr = YCBCR @ np.linalg.inv(OPPONENT)
        self.to_ycbcr, self.from_ycbcr = constant(to_ycbcr), constant(np.linalg.inv(to_ycbcr))
        self.typical, self.band_means = constant(TYPICAL), constant(band_means())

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
        errors = expected_errors(steps, is_halved, self.typical, self.band_means, torch)
        return saved + rounding, errors[:, :channels]

    def _quantised(self, pictures: Tensor, steps: Tensor) -> Tensor:
        steps = steps[:, :, None, None]
        spectra = (self.cosines @ blocks(pictures, 8) @ self.cosines.T / steps).round() * steps
        return (self.cosines.T @ spectra @ self.cosines).transpose(3, 4).reshape(pictures.shape)
