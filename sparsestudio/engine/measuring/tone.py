"""Noise that a camera added to the light, before its tone curve and its clipping.

Both bend the noise, so the mean of the pixels is not the pixel of the mean light: strong noise
darkens the mid-tones, and lifts what is nearly black.
"""

from typing import Any

import numpy as np

from ..core.image import Plane
from ..core.pyramid import Array, box_mean
from .blocks import as_blocks, sample_lines
from .noise import BLOCK, Noise

WHITES = (1, 255, 65535)
REACH = 4.0  # the deviation of the window in which the noise's effect is averaged, in pixels


def to_light(tones: Array, xp: Any) -> Array:
    """The inverse of sRGB's curve, for tones from 0 to 1."""
    return xp.where(tones < 0.04045, tones / 12.92, ((tones.clip(0) + 0.055) / 1.055) ** 2.4)


def to_tones(light: Array, xp: Any) -> Array:
    """sRGB's curve."""
    return xp.where(light < 0.0031308, light * 12.92, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055)


def developed_white(plane: Plane, noise: Noise) -> float | None:
    """The value of white, if the noise looks developed from a sensor's mosaic; else None.

    It then has little of the finest detail in colour, and is lopsided as the tone curve makes it.
    """
    if plane.channels == 1 or noise.sigma < 0.015 or not plane.measured(Plane.is_never_negative):
        return None
    white = next((each for each in WHITES if sum(plane.levels) <= each), None)
    if (
        not white
        or noise.bands[1:, 0].mean() < 1.7 * noise.bands[1:, -1].mean()
        or min(plane.shape) < BLOCK
    ):
        return None
    window = np.ix_(*sample_lines(plane.shape, BLOCK, 1024))
    blocks = as_blocks(np.moveaxis(plane.colours[window], 2, 0), BLOCK)
    blocks = (
        blocks[as_blocks(plane.known(window), BLOCK).all(axis=(1, 2))].reshape(-1, BLOCK, BLOCK)
        / white
    )
    shading = box_mean(blocks, np).std(axis=(1, 2)) / (blocks.std(axis=(1, 2)) + 1e-9)
    tones = (
        np.quantile(blocks[shading < 0.6], [0.07, 0.5, 0.93], axis=(1, 2))
        if (shading < 0.6).any()
        else np.zeros((3, 0))
    )
    tones = tones[:, (tones[0] > 0) & (tones[2] < 1) & (tones[2] > tones[0])]
    if tones.shape[1] < 20:  # it is too dark to tell, and its colours speak for a camera
        return white if np.mean(blocks == 0) > 0.05 else None
    shown, linear = (
        (each[0] + each[2] - 2 * each[1]) / (each[2] - each[0])
        for each in (tones, to_light(tones, np))
    )
    bend = linear - shown
    share = -shown @ bend / (bend @ bend + 1e-12)
    return white if share > 0.45 else None


def with_light_kept(restored: np.ndarray, noisy: np.ndarray, white: float) -> np.ndarray:
    """Denoised (height, width, 3) in their own units, moved to the tones of the mean light."""
    from scipy.ndimage import gaussian_filter

    def local(values: np.ndarray) -> np.ndarray:
        return gaussian_filter(values, (REACH, REACH, 0), truncate=3)

    tones, shot = ((each / white).clip(0, 1).astype(np.float32) for each in (restored, noisy))
    light = to_light(tones, np)
    misses = to_light(shot, np) - light
    slope = (to_light(tones + 1e-3, np) - light) / 1e-3
    # A Gaussian that is cut off where this share of it lies beyond has its mean moved by about so much.
    black, burnt = (local(each.astype(np.float32)) for each in (shot < 1e-3, shot > 1 - 1e-3))
    cut = 0.8 * np.sqrt(local(misses**2)) * (black**1.3 - burnt**1.3)
    light += local(misses - slope * (shot - tones)) - cut
    return restored + white * (to_tones(light.clip(0, 1), np) - tones)
