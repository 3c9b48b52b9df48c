"""Simulated noise of cameras, scanners and photon counters.

Pictures are (count, channels, side, side) in opponent colours, with a range of about 1. Each
sensor returns the noisy pictures, and what they would be on average.
"""

import torch
from torch import Tensor

from ....core.pyramid import box_mean
from ....measuring.tone import to_light, to_tones
from .crops import (
    blurred,
    filtered,
    log_uniform,
    mixed,
    smooth_field,
    sometimes,
    squared_frequencies,
    uniform,
)
from .scenes import ColourSpace

Shots = tuple[Tensor, Tensor]


def _normalised(noise: Tensor) -> Tensor:
    """To a deviation of 1 in each pixel's grey, R, G or B."""
    return noise / noise.square().sum(dim=1, keepdim=True).mean(dim=(2, 3), keepdim=True).sqrt()


def _demosaiced(values: Tensor, sharpness: Tensor) -> Tensor:
    """RGB from what a Bayer mosaic keeps. At a sharpness of 0 each colour is interpolated by
    itself, and at 1 it borrows the detail of the others.
    """

    def neighbours(plane: Tensor, distance: int, axes: tuple[int, ...] = (2, 3)) -> Tensor:
        rolled = [plane.roll(shift, axis) for axis in axes for shift in (-distance, distance)]
        return torch.stack(rolled).mean(0)

    is_odd = torch.arange(values.shape[-1]) % 2 == 1
    is_red, is_blue = is_odd[:, None] & is_odd, ~is_odd[:, None] & ~is_odd
    raw = torch.where(is_red, values[:, :1], torch.where(is_blue, values[:, 2:], values[:, 1:2]))
    between = neighbours(raw, 1) + 0.5 * sharpness * (raw - neighbours(raw, 2))
    green = torch.where(is_red | is_blue, between, raw)
    others = (raw - sharpness * green) * torch.stack([is_red, is_blue])
    for axis in (2, 3):
        others = others + neighbours(others, 1, (axis,))
    red, blue = (others + sharpness * green).split(1, dim=1)
    return torch.cat([red, green, blue], dim=1)


def developed(scenes: Tensor, colours: ColourSpace) -> Shots:
    """A raw file's way: shot and read noise on a mosaic, demosaicing, white balance, a colour
    matrix, the tone curve and clipping. Often the camera smooths and sharpens the noise too.
    """
    count, channels = scenes.shape[:2]
    each = (count, 1, 1, 1)
    exposure = sometimes(0.5, log_uniform(0.15, 1, *each), uniform(0.8, 1.1, *each))
    light = to_light(colours.to_rgb(scenes).expand(-1, 3, -1, -1) * exposure, torch)
    balance = uniform(1.3, 2.6, count, 3, 1, 1).where(torch.arange(3)[:, None, None] != 1, 1.0)
    leaks = uniform(0.1, 1, count, 3, 3) * (1 - torch.eye(3)) * uniform(0.1, 0.7, count, 1, 1)
    matrix = torch.eye(3) * (1 + leaks.sum(2, keepdim=True)) - leaks

    # The sensor's colours are paler than the picture's.
    sensed = light.lerp(light.mean(1, keepdim=True), 0.4).clip(0) / balance
    photon = log_uniform(6e-5, 3e-2, *each) * exposure**2.2
    deviation = (photon * sensed + photon**2 * log_uniform(0.3, 20, *each)).sqrt()
    noise = deviation * torch.randn_like(sensed)
    black = sometimes(0.6, -sensed, -torch.inf)
    sharpness = sometimes(0.6, uniform(0.7, 1, *each), uniform(0, 1, *each))

    def shown(noise: Tensor) -> Tensor:
        errors = mixed(matrix, _demosaiced(noise.maximum(black), sharpness) * balance)
        pictures = colours.from_rgb(to_tones((light + errors).clip(0, 1), torch) / exposure)
        return pictures[:, :channels]

    clean, noisy, opposite = shown(0 * noise), shown(noise), shown(-noise)
    # The curve and the clipping shift the mean, which zero-mean atoms cannot undo.
    expected = clean + blurred((noisy + opposite) / 2 - clean, 2.0)
    noise = noisy - expected
    widths = [log_uniform(0.3, 1.1, *each), log_uniform(0.7, 4, *each).expand(-1, 2, -1, -1)]
    smoothed = blurred(noise, torch.cat(widths, dim=1)[:, :channels]).lerp(
        noise, uniform(0, 0.3, *each)
    )
    sharpened = smoothed + uniform(0, 2, *each) * (smoothed - blurred(smoothed, 1.0))
    return expected + sometimes(0.4, _quieter_where_flat(sharpened, expected), noise), expected


def _quieter_where_flat(noise: Tensor, scenes: Tensor) -> Tensor:
    """A camera's own noise reduction spares edges and texture."""
    detail = box_mean((scenes[:, :1] - box_mean(scenes[:, :1], torch)).abs(), torch)
    busy = (detail / (noise[:, :1].std(dim=(2, 3), keepdim=True) + 1e-6)).tanh()
    quietest = sometimes(0.5, uniform(0.45, 1, len(noise), 1, 1, 1), 1.0)
    return noise * (quietest + (1 - quietest) * busy)


def photon_counts(scenes: Tensor, colours: ColourSpace) -> Shots:
    """From a fifth of a photon at the brightest to some hundreds, at times with read noise."""
    each = (len(scenes), 1, 1, 1)
    peak = sometimes(0.5, log_uniform(0.2, 8, *each), log_uniform(2, 400, *each))
    rates = colours.to_rgb(scenes).clip(0) * peak
    counts = torch.poisson(rates)
    # A photomultiplier's pulses differ in height, and the electronics add noise of their own.
    variance = sometimes(0.35, uniform(0, 0.4, *each), 0.0) * counts
    variance = variance + sometimes(0.4, log_uniform(0.01, 4, *each) * peak.clip(max=1), 0.0)
    counts = counts + variance.sqrt() * torch.randn_like(counts)
    return colours.from_rgb(counts / peak), colours.from_rgb(rates / peak)


def blotchy(scenes: Tensor, colours: ColourSpace) -> Shots:
    """Noise of any spectrum, as noise reduction, resizing and film leave it; it varies with
    brightness.
    """
    count, channels, side = scenes.shape[:3]
    each = (count, 1, 1, 1)
    down, across = squared_frequencies(side)
    stretch = sometimes(0.3, log_uniform(0.55, 1.8, *each), 1.0)
    frequency = (down * stretch + across / stretch).sqrt() / (2 * torch.pi)

    def spectrum(lowest: float, highest: float) -> Tensor:
        ratio = frequency / log_uniform(lowest, highest, *each)
        falling = sometimes(
            0.3, (-0.5 * ratio**2).exp(), (1 + ratio ** uniform(2, 7, *each)).rsqrt()
        )
        sharpened = 1 + sometimes(0.4, uniform(0, 6, *each), 0.0) * frequency
        return falling * sharpened + log_uniform(0.004, 0.1, *each)

    is_white = uniform(0, 1, *each) < (0.25 if channels == 1 else 0.12)
    response, grains = torch.where(is_white, 1.0, spectrum(0.11, 0.5)), torch.randn_like(scenes)
    if channels == 3:
        colour = sometimes(0.5, spectrum(0.05, 0.14), spectrum(0.035, 0.35))
        level = sometimes(0.8, log_uniform(0.3, 2.0, *each), log_uniform(0.01, 0.3, *each))
        colour = torch.where(is_white, 1.0, colour) * level * log_uniform(0.7, 1.4, count, 2, 1, 1)
        response = torch.cat([response, colour], dim=1)
        grains = mixed(
            torch.eye(3) + uniform(0, 0.25, count, 1, 1) * torch.randn(count, 3, 3), grains
        )
    # Real sensors have a little more noise at the lowest frequencies than in between.
    response = response * (1 + sometimes(0.5, uniform(0, 0.6, *each), 0.0) * (-8 * frequency).exp())
    noise = (
        log_uniform(0.006, 0.16, *each) * _gain(scenes) * _normalised(filtered(grains, response))
    )
    return scenes + sometimes(0.4, _quieter_where_flat(noise, scenes), noise), scenes


def _gain(scenes: Tensor) -> Tensor:
    """Photon noise rises with brightness; a tone curve bends that into a hump or a fall."""
    each, brightness = (len(scenes), 1, 1, 1), scenes[:, :1].clip(0, 1)
    photons = (brightness + log_uniform(0.004, 0.5, *each)).sqrt()
    from_peak = brightness - uniform(-0.1, 0.65, *each)
    steepness = torch.where(from_peak < 0, uniform(0, 5, *each), uniform(0, 3, *each))
    toe = 1 - uniform(0, 0.6, *each) * (-8 * brightness).exp()
    hump = toe * (0.25 + (-steepness * from_peak**2).exp())
    gain = sometimes(0.75, sometimes(0.35, photons, hump), 1.0)
    return gain / gain.mean(dim=(2, 3), keepdim=True)


def striped(scenes: Tensor, colours: ColourSpace) -> Shots:
    """White noise with streaks along the rows, the columns or both, up to whole lines."""
    count, channels, side = scenes.shape[:3]
    each = (count, 1, 1, 1)
    down, across = squared_frequencies(side)

    def streaks() -> Tensor:
        length = sometimes(0.45, torch.full(each, 1e3), log_uniform(0.8, 30, *each))
        width = sometimes(0.25, uniform(0, 1.5, *each), 0.0)
        tint = sometimes(0.5, torch.eye(channels)[0, :, None, None].expand(count, -1, 1, 1), 1.0)
        response = (-0.5 * (length**2 * across + width**2 * down)).exp()
        level = log_uniform(0.25, 6, *each) * length.clip(max=30) ** -0.25
        return level * _normalised(filtered(torch.randn_like(scenes) * tint, response))

    lines = streaks() + sometimes(0.15, streaks().mT, 0.0)
    noise = _normalised(sometimes(0.5, lines, lines.mT) + _normalised(torch.randn_like(scenes)))
    return scenes + log_uniform(0.01, 0.15, *each) * noise, scenes


def patchy_gain(count: int, side: int) -> Tensor:
    """What is left of the noise when each place is the mean of as many frames as agree there."""
    hills = smooth_field(count, side, side // 8) * uniform(0, 1, count, 1, 1, 1)
    hills = hills + smooth_field(count, side, 4) + uniform(-1, 1.5, count, 1, 1, 1)
    frames = log_uniform(3, 12, count, 1, 1, 1)
    return (1 + (frames - 1) * (hills * uniform(1, 6, count, 1, 1, 1)).sigmoid()).rsqrt()
