"""Simulated sensor noise: correlated, coloured, brightness-dependent and JPEG-compressed.

Pictures are (count, channels, side, side) in opponent colours, with a range of about 1.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...image import OPPONENT
from ...noise import BLOCK, KNOTS, band_means
from ...patches import cosine_matrix
from ...pyramid import double, halve
from .crops import log_uniform, sometimes, uniform

YCBCR = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])


def _constant(array: np.ndarray) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def _mixed(matrix: Tensor, pictures: Tensor) -> Tensor:
    return (matrix @ pictures.flatten(2)).view_as(pictures)


def _blocks(pictures: Tensor, side: int) -> Tensor:
    return pictures.unflatten(3, (-1, side)).unflatten(2, (-1, side)).transpose(3, 4)


class Camera:
    def __init__(self) -> None:
        self.knots, self.band_means = _constant(KNOTS), _constant(band_means())
        self.cosines = {side: _constant(cosine_matrix(side)) for side in (8, BLOCK)}
        to_ycbcr = YCBCR @ np.linalg.inv(OPPONENT)
        self.to_ycbcr, self.from_ycbcr = _constant(to_ycbcr), _constant(np.linalg.inv(to_ycbcr))
        self.to_rgb, self.from_rgb = _constant(np.linalg.inv(OPPONENT)), _constant(OPPONENT)

    def scenes(self, crops: Tensor) -> Tensor:
        """Today's sensors resolve more than their lenses: zoom in, and vary tone and colour."""
        count = len(crops)
        zoom = sometimes(0.75, log_uniform(1, 2.6, count, 1, 1), 1.0)
        places = functional.affine_grid(torch.eye(2, 3) / zoom, list(crops.shape), False)
        scenes = functional.grid_sample(crops, places, "bicubic", "reflection", False)
        gamma = sometimes(0.4, log_uniform(0.7, 3, count, 1, 1, 1), 1.0)
        if crops.shape[1] == 1:
            return scenes.clip(0) ** gamma
        saturation = log_uniform(0.5, 1.8, count, 1, 1, 1)
        scenes = torch.cat([scenes[:, :1], scenes[:, 1:] * saturation], dim=1)
        return _mixed(self.from_rgb, _mixed(self.to_rgb, scenes).clip(0) ** gamma)

    def shoot(self, scenes: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Noisy pictures, their gains at the KNOTS, and the gain at each pixel."""
        count, channels = scenes.shape[:2]
        gains = self._gains(count, channels)
        gain = self.gain_map(gains, scenes)
        mean_gain = gain.mean(dim=(1, 2, 3), keepdim=True)
        gains, gain = gains / mean_gain[:, 0, 0], gain / mean_gain
        noisy = scenes + sigma * gain * self._shaped(self._grains(scenes, gain))
        if channels == 1:
            noisy = sometimes(0.3, noisy.clip(0, 1.1), noisy)
        else:
            clipped = _mixed(self.from_rgb, _mixed(self.to_rgb, noisy).clip(-0.02, 1.1))
            noisy = sometimes(0.3, clipped, noisy)
        return (
            sometimes(0.2 if channels == 1 else 0.4, self._jpeg(noisy, sigma), noisy),
            gains,
            gain,
        )

    def bands(self, noise: Tensor) -> Tensor:
        """(count, channels, BANDS): the deviation in each band, as `Noise` describes it."""
        cosines = self.cosines[BLOCK]
        spectra = cosines @ _blocks(noise, BLOCK) @ cosines.T
        return (spectra.square().mean(dim=(2, 3)).flatten(2) @ self.band_means).sqrt()

    def gain_map(self, gains: Tensor, pictures: Tensor) -> Tensor:
        brightness = functional.avg_pool2d(pictures[:, :1], 3, 1, 1, count_include_pad=False)
        position = brightness.clip(0, 0.9999).flatten(1) * (len(KNOTS) - 1)
        below = position.long()
        gain = gains.gather(1, below).lerp(gains.gather(1, below + 1), position - below)
        return gain.view_as(brightness)

    def _gains(self, count: int, channels: int) -> Tensor:
        """Photon noise rises with brightness; a tone curve bends that into a hump or a fall."""
        photons = (self.knots + log_uniform(0.004, 0.5, count, 1)).sqrt()
        from_peak = self.knots - uniform(-0.1, 0.65, count, 1)
        steepness = torch.where(from_peak < 0, uniform(0, 5, count, 1), uniform(0, 3, count, 1))
        toe = 1 - uniform(0, 0.6, count, 1) * (-8 * self.knots).exp()
        hump = toe * (0.25 + (-steepness * from_peak**2).exp())
        return sometimes(0.88, sometimes(0.55 if channels == 1 else 0.2, photons, hump), 1.0)

    def _grains(self, scenes: Tensor, gain: Tensor) -> Tensor:
        """White noise of deviation 1: mostly Gaussian, at times as skewed as few photons are."""
        photons = (log_uniform(0.7, 30, len(scenes), 1, 1, 1) * gain**2).expand_as(scenes)
        skewed = (torch.poisson(photons) - photons) / photons.sqrt()
        return sometimes(0.3 if scenes.shape[1] == 1 else 0.1, skewed, torch.randn_like(scenes))

    def _shaped(self, grains: Tensor) -> Tensor:
        """The spectra that demosaicing, sharpening and noise reduction leave behind."""
        count, channels, side = grains.shape[:3]
        stretch = sometimes(0.3, log_uniform(0.75, 1.33, count, 1, 1, 1), 1.0)
        rows, columns = torch.fft.fftfreq(side)[:, None], torch.fft.rfftfreq(side)
        frequency = torch.hypot(rows * stretch, columns / stretch)

        def spectrum(lowest: float, highest: float) -> Tensor:
            cutoff = log_uniform(lowest, highest, count, 1, 1, 1)
            falling = (1 + (frequency / cutoff) ** uniform(2, 7, count, 1, 1, 1)).rsqrt()
            sharpened = 1 + sometimes(0.4, uniform(0, 6, count, 1, 1, 1), 0.0) * frequency
            return falling * sharpened + log_uniform(0.004, 0.1, count, 1, 1, 1)

        is_white = uniform(0, 1, count, 1, 1, 1) < (0.4 if channels == 1 else 0.15)
        response = torch.where(is_white, 1.0, spectrum(0.11, 0.5))
        if channels == 3:
            colour = torch.where(
                is_white, 1.0, sometimes(0.5, spectrum(0.05, 0.14), spectrum(0.035, 0.35))
            )
            level = sometimes(0.93, log_uniform(0.4, 2.0, count, 1, 1, 1), 0.02)
            response = torch.cat(
                [response, colour * level * log_uniform(0.7, 1.4, count, 2, 1, 1)], 1
            )
            mixing = torch.eye(3) + uniform(0, 0.25, count, 1, 1) * torch.randn(count, 3, 3)
            grains = _mixed(mixing, grains)
        # Real sensors have a little more noise at the lowest frequencies than in between.
        response = response * (
            1 + sometimes(0.5, uniform(0, 0.6, count, 1, 1, 1), 0.0) * (-8 * frequency).exp()
        )
        noise = torch.fft.irfft2(torch.fft.rfft2(grains) * response, (side, side))
        return noise / noise.square().sum(dim=1, keepdim=True).mean(dim=(2, 3), keepdim=True).sqrt()

    def _jpeg(self, pictures: Tensor, sigma: Tensor) -> Tensor:
        count, channels = pictures.shape[:2]
        coarseness = torch.minimum(log_uniform(0.002, 0.04, count, 1, 1, 1), sigma * 1.5)
        if channels == 1:
            return self._quantised(pictures, coarseness)
        luma, chroma = _mixed(self.to_ycbcr, pictures).split([1, 2], dim=1)
        chroma = sometimes(
            0.5,
            double(self._quantised(halve(chroma), coarseness * 1.5), torch),
            self._quantised(chroma, coarseness * 1.5),
        )
        return _mixed(
            self.from_ycbcr, torch.cat([self._quantised(luma, coarseness), chroma], dim=1)
        )

    def _quantised(self, pictures: Tensor, coarseness: Tensor) -> Tensor:
        """JPEG's tables grow about eightfold from the lowest frequency to the highest."""
        cosines, index = self.cosines[8], torch.arange(8)
        steps = coarseness[..., None, None] * (1 + (index[:, None] + index) ** 1.5 / 7)
        spectra = (cosines @ _blocks(pictures, 8) @ cosines.T / steps).round() * steps
        return (cosines.T @ spectra @ cosines).transpose(3, 4).reshape(pictures.shape)
