"""What the denoising networks practise on: noise of many kinds, each described as a meter would."""

from typing import NamedTuple

import torch
from torch import Tensor

from ....measuring.noise import BANDS, DIRECTIONS
from ..structure import noise_conditions
from . import camera
from .crops import fair_split, log_uniform, sometimes, uniform
from .jpeg import Jpeg
from .network import Batch
from .scenes import ColourSpace, close_ups, patterns, points, specimens
from .truth import TrueNoise, misjudged

# Of the crops, for grey and for colour: white noise, JPEG alone, and then each of the SENSORS.
SHARES = {1: (13, 3, 1, 3, 2, 2), 3: (12, 3, 5, 1, 2, 1)}
SENSORS = (camera.developed, camera.photon_counts, camera.blotchy, camera.striped)


class Described(NamedTuple):
    """Noisy pictures with what is true of them; see `noise_conditions`."""

    clean: Tensor
    noisy: Tensor
    bands: Tensor
    compressed: Tensor
    directions: Tensor
    gain: Tensor
    tolerance: Tensor  # as a share of the noise


def _span(bands: Tensor) -> Tensor:
    """(count, 1, 1): the range that is measured on a picture, which its noise has widened."""
    pixel_noise = bands.square().mean(2, keepdim=True).sum(1, keepdim=True).sqrt()
    return (1 + (5 * pixel_noise) ** 1.5) ** (2 / 3)


class Denoising:
    """Gives each crop of a batch white noise, JPEG errors, or the noise of one of the SENSORS."""

    def __init__(self) -> None:
        self.colours, self.jpeg, self.truth = ColourSpace(), Jpeg(), TrueNoise()

    def __call__(self, crops: Tensor) -> Batch:
        white, saved, *shot = fair_split(crops, SHARES[crops.shape[1]])
        parts = [
            make(part) for make, part in ((self._white, white), (self._saved, saved)) if len(part)
        ]
        shots = [
            sensor(
                self._scenes(part, 0.6 if sensor is camera.photon_counts else 0.08), self.colours
            )
            for sensor, part in zip(SENSORS, shot, strict=True)
            if len(part)
        ]
        if shots:
            parts.append(self._shot(*map(torch.cat, zip(*shots, strict=True))))
        found = Described(*map(torch.cat, zip(*parts, strict=True)))

        span = _span(found.bands) * log_uniform(0.8, 1.3, len(crops), 1, 1)
        unit, conditions = noise_conditions(
            found.bands / span, found.compressed, found.directions, torch
        )
        unit = unit[..., None, None] * span[..., None]
        tolerance = found.tolerance * unit / crops.shape[1] ** 0.5
        return Batch(found.clean, found.noisy, unit, conditions, tolerance, found.gain)

    def _scenes(self, crops: Tensor, specimen_share: float) -> Tensor:
        return sometimes(
            specimen_share, specimens(crops, self.colours), close_ups(crops, self.colours)
        )

    def _plain(self, clean: Tensor, noisy: Tensor, bands: Tensor, gain: Tensor) -> Described:
        count = len(clean)
        directions, tolerance = torch.zeros(count, DIRECTIONS), torch.full((count, 1, 1, 1), 0.25)
        return Described(clean, noisy, bands, 0 * bands, directions, gain, tolerance)

    def _white(self, crops: Tensor) -> Described:
        count, channels, side = crops.shape[:3]
        each = (count, 1, 1, 1)
        sigma = sometimes(0.75, uniform(0.02, 0.28, *each), log_uniform(0.003, 0.5, *each))
        # Under a bright sky, stars have nearly white noise, and are measured against it.
        stars = points(count, side, 1.5, 60) * sigma * torch.eye(channels)[0, :, None, None]
        sky = stars + sometimes(0.5, crops * uniform(0, 0.5, *each) ** 2, 0.0)
        scenes = sometimes(
            0.07 if channels == 1 else 0.04, sky, sometimes(0.3, patterns(crops), crops)
        )
        sigma = sigma / channels**0.5
        gain = sometimes(0.1, camera.patchy_gain(count, side), 1.0)
        mean_gain = gain.mean(dim=(2, 3), keepdim=True)
        noisy = scenes + sigma * gain * torch.randn_like(scenes)
        bands = (sigma * mean_gain)[..., 0].expand(-1, channels, BANDS)
        return self._plain(scenes, noisy, bands, gain / mean_gain)

    def _saved(self, crops: Tensor) -> Described:
        """JPEG files of clean pictures. Some were JPEG files before, of which little is known."""
        scenes = sometimes(0.15, close_ups(crops, self.colours), crops)
        earlier, first_errors = self.jpeg(scenes, 1.5)
        is_second = uniform(0, 1, len(crops), 1, 1) < 0.12
        saved, errors = self.jpeg(torch.where(is_second[..., None], earlier, scenes), 6.5)
        errors = errors.maximum(first_errors * is_second * uniform(0.5, 1, len(crops), 1, 1))
        found = self._plain(scenes, saved, errors, torch.ones_like(scenes[:, :1]))
        return found._replace(compressed=torch.ones_like(errors), tolerance=found.tolerance / 2)

    def _shot(self, noisy: Tensor, clean: Tensor) -> Described:
        """A sensor's pictures, some of them saved as JPEG. No measurement of them is exact."""
        count = len(noisy)
        saved, errors = self.jpeg(noisy, 1.6)
        bands = self.truth.bands(noisy - clean)
        is_saved = (uniform(0, 1, count, 1, 1) < 0.3) & (bands[:, :1].amax(2, keepdim=True) < 0.15)
        shots = torch.where(is_saved[..., None], saved, noisy)

        _, gain = self.truth.gains(noisy - clean, shots[:, :1] / _span(bands)[..., None], 0.07)
        even = (noisy - clean) / gain
        bands = self.truth.bands(even).minimum(self.truth.bands((shots - clean) / gain))
        bands = misjudged(bands, 0.09) * misjudged(torch.ones(count, 1, 1), 0.1) + 1e-5
        directions = self.truth.directions(even) + 0.05 * torch.randn(count, DIRECTIONS)
        is_marked = directions.abs().amax(1, keepdim=True) > 0.3
        directions = sometimes(0.5, directions * is_marked, directions)

        total = torch.hypot(bands, errors * is_saved)
        compressed = 1 - (bands / total) ** 2
        share = compressed[:, 0].mean(1)[:, None, None, None]
        # A tile's gain is not 1 on average, as its picture's is.
        level = sometimes(0.5, log_uniform(0.7, 1.4, count, 1, 1), 1.0)
        gain = (share + (1 - share) * gain**2).sqrt() * level[..., None]
        directions = directions * (1 - share[..., 0, 0])
        tolerance = torch.full((count, 1, 1, 1), 0.1)
        return Described(clean, shots, total / level, compressed, directions, gain, tolerance)
