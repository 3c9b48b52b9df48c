"""Telling colours and alpha from channels that only happen to be three or four.

The detail of a photograph is nearly the same in red, green and blue. Stains under a microscope,
or the bands of an instrument, each have their own.
"""

import numpy as np

from ..core.image import default_axes, opaque, thinned
from .blocks import sample_lines
from .tone import WHITES

SIDE = 128  # pictures are averaged down to about this, which leaves little noise
STRIKING = 6.0  # times a channel's median detail; noise alone does not reach it
# Where one colour has detail, another's correlates with it, or is this many times its mean.
ALIKE, LIVELIER = 0.3, 2.5
SHARED = 0.15  # colours agree at least so often in the finest detail, if only in a camera's noise


def likely_axes(pixels: np.ndarray) -> str:
    """The axes of a bare array, by its shape; and by its content if it has three or four channels."""
    axes = default_axes(pixels.shape)
    if axes != "YXS" or pixels.shape[2] == 1 or pixels.dtype.kind not in "uif" or not pixels.size:
        return axes
    has_stray_fourth = pixels.shape[2] == 4 and not _is_alpha(pixels[..., 3])
    return "YXC" if has_stray_fourth or _are_unrelated(pixels[..., :3]) else axes


def _is_alpha(channel: np.ndarray) -> bool:
    """Alpha is opaque in many places, or else is free of noise."""
    sample = np.nan_to_num(channel[thinned(channel.shape)].astype(float))
    peak = sample.max()
    is_white = peak == opaque(channel) or (channel.dtype.kind == "f" and peak in WHITES)
    if is_white and np.mean(sample == peak) > 0.02:
        return True
    lines = np.nan_to_num(channel[:: len(channel) // SIDE + 1].astype(float))
    bends = np.abs(np.diff(lines, 2)) / opaque(channel)
    is_visible = 0.1 < peak / opaque(channel) <= 1 and sample.min() >= 0
    return bool(is_visible and np.sum(bends > 0.01) <= 0.1 * bends.size)


def _are_unrelated(channels: np.ndarray) -> bool:
    """Whether some channel has striking detail that the others do not share."""
    if min(channels.shape[:2]) < 32:
        return False
    cell = min(max(2, min(channels.shape[:2]) // SIDE), 4)
    rows, columns = sample_lines(channels.shape[:2], 8 * cell, SIDE**2 // 16)
    sample = channels[rows].take(columns, axis=1).astype(float)
    sample[~np.isfinite(sample)] = 0
    sample.clip(-1e30, 1e30, out=sample)
    blocks = sample.reshape(-1, 8, cell, len(columns) // (8 * cell), 8, cell, 3)
    later, earlier = blocks[:, :, 1:], blocks[:, :, :-1]
    signs = np.subtract(later > earlier, later < earlier, dtype=np.float32).reshape(-1, 3)
    products = signs.T @ signs
    agreement = products / (products.diagonal().max() + 1)
    if agreement.min() > SHARED:
        return False
    means = np.einsum("abdekc->abdec", blocks.sum(axis=2)) / cell**2
    detail = np.concatenate([np.diff(means, axis=axis).reshape(-1, 3) for axis in (1, 3)])
    usual, most = np.quantile(np.abs(detail), [0.5, 0.99], axis=0)
    is_striking = most > STRIKING * usual
    if not is_striking.any():
        return False
    links = []
    for channel in np.flatnonzero(is_striking):
        there = detail[np.abs(detail[:, channel]) > most[channel] / 2].clip(-most, most)
        own, others = there[:, channel], np.delete(there, channel, axis=1)
        alike = np.abs(own @ others) / (
            np.linalg.norm(own) * np.linalg.norm(others, axis=0) + 1e-300
        )
        # Between two hues the colours change together, but not in the same direction.
        livelier = np.abs(others).mean(axis=0) / (
            np.delete(np.abs(detail).mean(axis=0), channel) + 1e-300
        )
        links.append(alike.max() > ALIKE or livelier.max() > LIVELIER)
    # In 8 bits, one saturated colour is far more common than a stain.
    return not (any(links) if channels.dtype == np.uint8 else all(links))
