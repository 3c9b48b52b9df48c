"""What JPEG did to a picture, found from its pixels, so also after a crop or in another format.

JPEG rounds the cosine coefficients of 8×8 blocks to whole steps. On the right grid of blocks
the coefficients still lie near those steps, and most of them near zero.
"""

import io
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import PIL.Image
from numpy.lib.stride_tricks import sliding_window_view

from ..core.image import OPPONENT, Plane, Window, thinned
from ..core.patches import cosine_matrix
from ..core.pyramid import Array
from .blocks import as_blocks, sample_lines
from .noise import BLOCK, band_means

LUMA = np.array([0.299, 0.587, 0.114])  # BT.601
# A photograph's cosine coefficients in brightness and in colour, times their radial frequency.
TYPICAL = np.divide.outer([0.3, 0.06, 0.06], np.hypot(*np.indices((BLOCK, BLOCK))).clip(1))
STEPS = np.arange(3, 256)
BEST_QUALITY = 88  # above it, the errors are too faint to be worth a change


@dataclass(frozen=True)
class Compression:
    """The grid and the steps of a JPEG file."""

    corner: tuple[int, int]  # of some block
    steps: np.ndarray  # (2, 8, 8), for brightness and for colour, in the units of `Plane.read`
    quality: int  # on libjpeg's scale

    def errors(self, channels: int) -> np.ndarray:
        """(channel, band): the deviation to expect. Colour is nearly always stored at half size."""
        errors = expected_errors(self.steps, np.True_, TYPICAL, band_means(), np)
        return errors[:channels]

    def held(
        self, values: np.ndarray, observed: np.ndarray, window: Window, room: np.ndarray
    ) -> np.ndarray:
        """A window's values, with no coefficient of brightness further from the observed one than
        that share of its step.
        """
        top, left = (
            (corner - part.start) % 8 for corner, part in zip(self.corner, window, strict=True)
        )
        rows, columns = (values.shape[1] - top) // 8, (values.shape[2] - left) // 8
        if min(rows, columns) < 1:
            return values
        inside = slice(top, top + 8 * rows), slice(left, left + 8 * columns)
        to_luma = (3 * OPPONENT @ LUMA if len(values) == 3 else np.ones(1)).astype(np.float32)
        change = np.tensordot(to_luma, (values - observed)[:, *inside], 1)
        cosines, limits = cosine_matrix(8), room * self.steps[0]
        spectra = cosines @ change.reshape(rows, 8, columns, 8).swapaxes(1, 2) @ cosines.T
        excess = cosines.T @ (spectra - spectra.clip(-limits, limits)) @ cosines
        values = values.copy()
        values[0, *inside] -= excess.swapaxes(1, 2).reshape(change.shape)
        return values


def expected_errors(steps: Array, is_halved: Array, typical: Array, means: Array, xp: Any) -> Array:
    """From (..., 2, 8, 8) to (..., 3, BANDS). A coefficient is off by its step over √12, or by its
    own size if that is less. `typical` and `means` are TYPICAL and `band_means()`.
    """
    lines = xp.arange(BLOCK)
    doubled = steps[..., lines // 2, :][..., lines // 2]
    is_kept = (lines < 8)[:, None] & (lines < 8)
    halved = xp.where(is_kept, 2 * steps[..., 1:, lines % 8, :][..., lines % 8], xp.inf)
    colour = xp.where(is_halved, halved, doubled[..., 1:, :, :])
    sizes = xp.concatenate([doubled[..., :1, :, :], colour, colour], axis=-3)
    variances = 1 / (12 / sizes**2 + typical**-2)
    return xp.sqrt(variances.reshape(*variances.shape[:-2], -1) @ means)


@cache
def usual_tables() -> np.ndarray:
    """(2, 8, 8): libjpeg's steps for brightness and for colour, at quality 50."""
    PIL.Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=50)
    with PIL.Image.open(file) as opened:
        return np.reshape(list(vars(opened)["quantization"].values()), (2, 8, 8))


def find_compression(plane: Plane) -> Compression | None:
    """None if the plane never was a JPEG, was a very good one, or has been resized since."""
    if min(plane.shape) < 32:
        return None
    sample = thinned(plane.shape)
    levels = np.unique(plane.colours[sample][plane.known(sample)]).astype(float)
    if not 8 <= len(levels) <= 256:
        return None
    level = float(np.diff(levels).min())  # one of the 256, in whatever units the plane has now
    if np.ptp(levels) > 256 * level:
        return None

    def spectra(blocks: np.ndarray) -> np.ndarray:
        return np.abs(cosine_matrix(8) @ blocks @ cosine_matrix(8).T).reshape(
            *blocks.shape[:-2], 64
        )

    def brightness(corner: tuple[int, int], side: int, count: int) -> np.ndarray:
        lines = sample_lines(np.subtract(plane.shape, corner).tolist(), side, count, grid=8)
        window = np.ix_(lines[0] + corner[0], lines[1] + corner[1])
        colours = plane.colours[window][..., : plane.channels].astype(float)
        luma = np.where(
            plane.known(window), colours @ LUMA if plane.channels == 3 else colours[..., 0], 0
        )
        return as_blocks(luma / level, side)

    shifted = sliding_window_view(brightness((0, 0), 16, 200), (8, 8), axis=(1, 2))[:, :8, :8]
    fullness = np.log1p(spectra(shifted)[..., 1:]).mean(axis=(0, 3))
    top, left = np.unravel_index(fullness.argmin(), fullness.shape)
    if fullness.min() > 0.97 * np.median(fullness):
        return None
    corner = int(top), int(left)
    coefficients = spectra(brightness(corner, 8, 4096))
    steps = _steps(coefficients).reshape(8, 8)
    if np.count_nonzero(steps) < 3:
        return None
    # A coefficient that is always zero does not show its step, so the usual table stands in.
    scale = float(np.median((steps / usual_tables()[0])[steps > 0]))
    tables = (usual_tables() * scale).clip(1, 255)
    tables[0] = np.where(steps > 0, steps, tables[0])
    quality = round(50 / scale if scale > 1 else 100 - 50 * scale)
    return (
        Compression(corner, tables * level / plane.levels[1], quality)
        if quality <= BEST_QUALITY
        else None
    )


def _steps(coefficients: np.ndarray) -> np.ndarray:
    """For each of the 64: the step that its sizes gather at, or 0 if they do not."""
    bins = np.rint(coefficients).clip(0, 1023).astype(int) + 1024 * np.arange(64)
    scores = np.bincount(bins.ravel(), minlength=64 * 1024).reshape(64, 1024) @ _lattice_odds()
    steps = np.where(scores.max(axis=1) > 10, STEPS[scores.argmax(axis=1)], 0)
    steps[0] = 0  # the mean's steps do not begin at zero
    return steps


@cache
def _lattice_odds() -> np.ndarray:
    """(size, step): the log of how much likelier a size is on that step's lattice than anywhere.

    It may be off by rounding, by a later and better JPEG, or by anything where colours clip.
    """
    sizes = np.arange(1024)[:, None]
    multiples = np.rint(sizes / STEPS)
    near = sum(
        share * np.exp(-0.5 * ((sizes - multiples * STEPS) / width) ** 2) / (2.5066 * width)
        for share, width in ((0.5, 0.6), (0.4, 2.0))
    )
    odds = np.log(0.1 + STEPS * near)
    return np.where(multiples == 0, odds.clip(None, 0), odds)  # every step explains a zero
