"""Offsets of whole rows or columns, as line sensors and read-out amplifiers leave them.

A stripe adds the same all along its line, and has nothing to do with the next line's. An edge of
the scene fails one of the two, or is one of few.
"""

import numpy as np

from ..core.image import EVERYTHING, Plane, Window

SAMPLES, PARTS = 512, 4  # along each line, and the stretches that must agree
FAINTEST = 1.5e-3  # as a share of the range


def line_offsets(plane: Plane, axis: int) -> np.ndarray:
    """(channel, line): the offset of each row (axis 0) or column (axis 1); zeros if there are none."""
    count, length = plane.shape[axis], plane.shape[1 - axis]
    if min(count, length) < 48:
        return np.zeros((plane.channels, count), np.float32)

    def steps(lines: np.ndarray) -> np.ndarray:
        along = np.linspace(0, length - 1, min(length, SAMPLES) // PARTS * PARTS).astype(int)
        window = np.ix_(*(lines, along)[:: -1 if axis else 1])
        values = np.where(plane.known(window), plane.read(window).clip(-20, 20), np.nan)
        return np.diff(values.swapaxes(1, 2) if axis else values, axis=1)

    lines = np.arange(count)
    middle = steps(lines[max(count // 2 - 128, 0) :][:256])
    luma_size = _stripe_size(middle[0])
    if not luma_size:  # in colour alone, they are a trace of the mosaic, and go with the noise
        return np.zeros((plane.channels, count), np.float32)
    sizes = [luma_size, *map(_stripe_size, middle[1:])]
    whole = middle if count <= 256 else steps(lines)
    return np.array(
        [_offsets(channel, size) for channel, size in zip(whole, sizes, strict=True)], "f4"
    )


def _deviation(values: np.ndarray) -> float:
    return float(np.median(np.abs(values))) / 0.6745


def _centres(steps: np.ndarray) -> np.ndarray:
    """Along the last axis: a mean that edges do not move. It is 0 where nothing is known."""
    weights = np.isfinite(steps)
    steps, sample = np.where(weights, steps, 0), np.flatnonzero(weights)[::13]
    centres = np.zeros((*steps.shape[:-1], 1), np.float32)
    for _ in range(4):
        misses = steps - centres
        spread = _deviation(misses.ravel()[sample])
        trust = weights / (1 + (misses / (2.5 * spread + 1e-4)) ** 2)
        centres = (trust * steps).sum(-1, keepdims=True) / (trust.sum(-1, keepdims=True) + 1e-9)
    return centres[..., 0]


def _stripe_size(steps: np.ndarray) -> float:
    """The offsets' deviation, if every stretch of the lines shows the same ones; else 0."""
    if np.isfinite(steps).mean() < 0.3:
        return 0.0
    bends = np.diff(_centres(steps.reshape(len(steps), PARTS, -1)), axis=0)  # 6 times the variance
    sizes, doubts = [], []
    for first, second in ((0, 2), (1, 3), (0, 3)):
        sums, gaps = (_deviation(bends[:, first] + sign * bends[:, second]) for sign in (1, -1))
        sizes.append(max(sums**2 - gaps**2, 0) / 4 / 6)
        doubts.append(gaps**2 / 2 / 6)
    size = float(np.median(sizes)) ** 0.5
    if size < FAINTEST or min(sizes) <= max(0.4 * max(sizes), 0.6 * float(np.median(doubts))):
        return 0.0
    # From one line to the next, offsets go up and down; a scene's shading goes on.
    whole = _centres(steps)
    is_jagged = _deviation(whole[1:] - whole[:-1]) > 1.25 * _deviation(whole[1:] + whole[:-1])
    return size if is_jagged else 0.0


def _offsets(steps: np.ndarray, size: float) -> np.ndarray:
    """argmin Σ (step − Δoffset)² / doubt + Σ offset² / size²."""
    from scipy.linalg import solveh_banded

    if not size:
        return np.zeros(len(steps) + 1)
    whole = _centres(steps)
    first, second = _centres(steps.reshape(len(steps), 2, -1)).T
    noise = _deviation(first - second) ** 2 / 4
    shading = np.convolve(whole, np.hanning(11) / 5, "same")
    doubts = noise + ((first - second) ** 2 / 4 - 2 * noise).clip(0) + (0.08 * size) ** 2
    doubts += (shading**2 - (0.25 * size) ** 2).clip(0)
    doubts += 10 * (whole**2 - (4.5 * size) ** 2).clip(0)  # a real line of the scene
    trust = np.pad(size**2 / doubts, 1)
    pulls = np.pad(whole, 1) * trust
    return solveh_banded([-trust[:-1], 1 + trust[:-1] + trust[1:]], pulls[:-1] - pulls[1:])


class UnstripedPlane(Plane):
    """A plane that is read without the offsets of its rows and columns."""

    def __init__(self, plane: Plane, rows: np.ndarray, columns: np.ndarray) -> None:
        super().__init__(plane.samples, plane.hidden, plane.no_data)
        self.striped, self.offsets, self.levels = plane, (rows, columns), plane.levels

    def read(self, window: Window = EVERYTHING) -> np.ndarray:
        rows, columns = (
            each[:, part].reshape(len(each), -1)
            for each, part in zip(self.offsets, window, strict=True)
        )
        return (self.striped.read(window) - rows[..., None] - columns[:, None]) * self.known(window)

    def normalised(self, colours: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.striped.normalised(colours, known)

    def in_own_units(self, values: np.ndarray) -> np.ndarray:
        return self.striped.in_own_units(values)
