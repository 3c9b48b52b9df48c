"""Evidence of noise that needs no training, as a check on the learned meter.

Noise is the same everywhere, so many blocks agree on its level; a scene's detail varies. And
unlike a scene, white noise is as strong at the finest scale as at the next.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.patches import cosine_matrix
from ..core.pyramid import box_mean
from .blocks import finest_detail
from .noise import BANDS, BLOCK, KNOTS, Noise, band_means, knot_weights

LEAST_GAIN = 0.2
BEYOND_TEXTURE = 0.04  # as a share of the range; no clean picture has so much of the finest detail
STROKE = 0.05  # likewise: the least contrast of one
GRAIN = (0.008, 0.03)  # likewise: a print's fine detail is worth removing, and is no texture yet


def block_power(blocks: np.ndarray) -> np.ndarray:
    """(block, channel, coefficient): the squares of the blocks' cosine transforms."""
    cosines = cosine_matrix(BLOCK).astype(np.float32)
    return ((cosines @ blocks @ cosines.T) ** 2).reshape(*blocks.shape[:2], -1) + 1e-14


def _fine_levels(blocks: np.ndarray) -> np.ndarray:
    """For each block: the log of the deviation of the fine detail in its brightness."""
    return 0.5 * np.log(block_power(blocks[:, :1])[:, 0] @ band_means()[:, 2:4]).mean(axis=1)


def without_crushed(blocks: np.ndarray) -> np.ndarray:
    """Leaves out a black frame or a burnt sky: blocks at an end of the range that are far quieter
    than all others.
    """
    is_extreme, levels = abs(blocks[:, 0].mean(axis=(1, 2)) - 0.5) > 0.48, _fine_levels(blocks)
    if is_extreme.mean() > 0.6:  # a dark ground is then the picture itself
        return blocks
    return blocks[~is_extreme | (levels > np.quantile(levels[~is_extreme], 0.1) - np.log(2))]


def without_smoothed(blocks: np.ndarray) -> np.ndarray:
    """Leaves out retouched, clipped or pasted parts: the few blocks that are far quieter than a
    level that many others share.
    """
    levels = _fine_levels(blocks)
    ordered, crowd = np.sort(levels), int(0.3 * len(levels))
    if crowd < 8:
        return blocks
    widths = ordered[crowd:] - ordered[:-crowd]
    first = int(widths[: int(0.4 * len(levels))].argmin())
    floor = ordered[first] - 0.25
    if widths[first] > 0.16 or ordered[0] > floor - 1:
        return blocks
    # A block that is only partly smooth has a quiet corner.
    steps = (
        np.abs(np.diff(blocks[:, 0]))[..., :14].reshape(len(blocks), 2, 8, 2, 7).mean(axis=(2, 4))
    )
    corners = steps.min(axis=(1, 2))
    return blocks[(levels > floor) & (corners > 0.55 * np.quantile(corners[levels > floor], 0.25))]


def is_drawn(blocks: np.ndarray) -> bool:
    """Whether most blocks show solid strokes on an exactly even ground, as text and line art do.

    Few photons, or noise that black has clipped, leave such a ground too. But their specks lie
    scattered, and most are far fainter than the brightest.
    """
    ink = np.linalg.norm(blocks - np.median(blocks, axis=(2, 3), keepdims=True), axis=1)
    covers, contrasts = (ink > 0).mean(axis=(1, 2)), ink.max(axis=(1, 2))
    is_plain = (covers < 0.5) & (contrasts > STROKE)
    if is_plain.mean() < 0.6:
        return False
    ink, covers = ink[is_plain] / contrasts[is_plain, None, None], covers[is_plain]
    around = sliding_window_view(ink > 0, (3, 3), (1, 2)).sum(axis=(3, 4))
    company, by_chance = around[ink[:, 1:-1, 1:-1] > 0] - 1, 8 * np.average(covers, weights=covers)
    is_joined = company.size and np.mean(company == 0) < 0.02 and company.mean() > 1.4 * by_chance
    return bool(is_joined and ink[ink > 0].mean() > 0.45)


def white_levels(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At the KNOTS: the deviation of the finest detail in brightness, and the number of pixels
    that it rests on. That is 0 where the next scale is stronger, as it is in a scene.
    """
    luma = blocks[:, 0]
    finest = finest_detail(luma)[:, 1:-1, 1:-1]
    cross = luma[:, :-2, 1:-1] + luma[:, 2:, 1:-1] + luma[:, 1:-1, :-2] + luma[:, 1:-1, 2:]
    corners = luma[:, :-2, :-2] + luma[:, 2:, 2:] + luma[:, :-2, 2:] + luma[:, 2:, :-2]
    coarser = (4 * luma[:, 1:-1, 1:-1] + cross - 2 * corners)[:, 1:-1, 1:-1] / 6
    nearness = knot_weights(box_mean(luma, np)[:, 2:-2, 2:-2].clip(0, 1).reshape(-1, 1), KNOTS)
    counts = nearness.sum(axis=0)
    fine, coarse = (
        np.sqrt(each.ravel() ** 2 @ nearness / counts.clip(1)) for each in (finest, coarser)
    )
    # Fine texture can be white too, but it leaves some blocks quiet.
    expected = (nearness @ fine**2).reshape(len(blocks), -1).mean(axis=1)
    is_everywhere = np.quantile(np.mean(finest**2, axis=(1, 2)) / (expected + 1e-14), 0.25) > 0.35
    return np.minimum(coarse, 1.2 * fine), counts * (
        is_everywhere & (coarse < 1.4 * fine) & (counts > 60)
    )


def _is_toned(blocks: np.ndarray) -> bool:
    """Whether the colour follows from the brightness, as in a sepia or a yellowed print."""
    cells = blocks.reshape(-1, 3, 4, 4, 4, 4).mean(axis=(3, 5)).swapaxes(0, 1).reshape(3, -1)
    powers = np.vander(cells[0].clip(0, 1), 5)
    tint = powers @ np.linalg.lstsq(powers, cells[1:].T)[0]
    return bool(np.linalg.norm(cells[1:].T - tint) < 0.15 * np.linalg.norm(tint))


def print_grain(blocks: np.ndarray) -> Noise | None:
    """The grain of an old print, which is too uneven for the meter to tell it from texture.

    In a toned picture, a floor of fine detail that no part is free of, dark or light, is grain.
    """
    if blocks.shape[1] == 1 or len(blocks) < 64:
        return None
    levels = np.sqrt(block_power(blocks) @ band_means())
    fine = np.exp(_fine_levels(blocks))
    least, floor = np.quantile(fine, [0.02, 0.1])
    is_plain = (fine < 1.8 * floor) & (levels[:, 0, 0] < 3 * levels[:, 0, 2])
    if least < 0.7 * floor or not GRAIN[0] < floor < GRAIN[1] or is_plain.mean() < 0.05:
        return None
    tones = np.quantile(blocks[is_plain, 0].mean(axis=(1, 2)), [0.03, 0.97])
    if np.ptp(tones) < 0.15 or not _is_toned(blocks):
        return None
    bands = np.quantile(levels[is_plain], 0.1, axis=0).astype(float)
    bands[:, 0] = bands[:, 1]  # shading hides the lowest
    return Noise(0.8 * bands)  # some of it is the scene's, and skin without any looks like wax


def no_steeper_than_its_top(noise: Noise, finest: float) -> Noise:
    """Noise that is white at the finest scales, where its deviation is known, is taken as white
    throughout. A logarithm lifts soft shading in the dark until it looks like blotches.
    """
    finest /= len(noise.bands) ** 0.5
    most = 1.3 * finest * max(noise.bands[0, -1] / finest, 1) ** 3
    return replace(noise, bands=noise.bands * (most / noise.bands[0].clip(most)))


def cross_checked(noise: Noise, blocks: np.ndarray) -> Noise:
    """The meter's reading; or a direct one where noise drowns the scene, as few photons do."""
    if finest_detail(blocks[:, 0]).std() < BEYOND_TEXTURE / 1.2:
        return noise
    levels, counts = white_levels(blocks)
    if counts.sum() < 0.5 * len(blocks) * (BLOCK - 4) ** 2:
        return noise
    levels = np.interp(KNOTS, KNOTS[counts > 0], levels[counts > 0])
    overall, read = (
        each @ counts / counts.sum() for each in (levels, noise.bands[0, -1] * noise.gains)
    )
    is_counted = levels[-1] > 2 * levels[0] and levels[-1] > 0.8 * levels.max()
    if overall < BEYOND_TEXTURE or not (is_counted or overall > 2 * read):
        return noise
    finest = np.sqrt(block_power(blocks).mean(axis=0) @ band_means()[:, -1:])
    return Noise(np.tile(overall * finest / finest[0], BANDS), (levels / overall).clip(LEAST_GAIN))
