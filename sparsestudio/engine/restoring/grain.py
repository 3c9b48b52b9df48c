"""Giving a model's smooth fill the grain of its surroundings.

Each cell of a fixed grid borrows the fine detail of a known square nearby: one that is about as
bright, and quiet, so that it holds grain and no edge. Tiles therefore agree on it.
"""

import numpy as np

from ..core.image import OUTLIER, Plane, Window

CELL, REACH = 8, 24  # pixels; tiles start on multiples of CELL
CANDIDATES = 32
QUIET = 0.15  # the share of the candidates that is quieter than the one to aim for
LIKENESS = 5  # the weight of a difference in brightness, beside that in the energy's logarithm
UNUSABLE = 1e4  # louder than any candidate
FINE, COARSE = 0.7, 2.0  # Gaussians' widths: the grain is what these smooth away
DEEP = 4  # pixels: a model predicts the coarser grain near a hole's rim, and none this far inside
MARGIN = REACH + 2 * CELL
_OFFSETS = np.random.default_rng(0).integers(-REACH, REACH + 1, (16, 16, CANDIDATES, 2))


def _detail(values: np.ndarray, known: np.ndarray, width: float) -> np.ndarray:
    from scipy.ndimage import gaussian_filter

    sums, weights = (
        gaussian_filter(each, width, truncate=3, axes=(-2, -1))
        for each in (values * known, known.astype(np.float32))
    )
    return np.asarray(values - sums / weights.clip(1e-6))


def _cells(array: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The squares at these corners, as (..., count, CELL, CELL)."""
    squares = np.lib.stride_tricks.sliding_window_view(array, (CELL, CELL), (-2, -1))
    return squares[..., corners[..., 0], corners[..., 1], :, :]


def _chosen(
    candidates: np.ndarray, is_usable: np.ndarray, corners: np.ndarray,
    brightness: np.ndarray, detail: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """For each cell, the corner of the candidate that lends it its grain."""
    from scipy.ndimage import uniform_filter

    means, energies = (
        uniform_filter(each, CELL, origin=-CELL // 2) for each in (brightness, detail**2)
    )
    places = candidates[..., 0], candidates[..., 1]
    loudness = np.where(is_usable, np.log(energies[places].clip(1e-12)), UNUSABLE)
    rank = (QUIET * is_usable.sum(axis=1, keepdims=True)).astype(int)
    aim = np.take_along_axis(np.sort(loudness), rank, axis=1)
    costs = np.abs(loudness - aim) + LIKENESS * np.abs(means[places] - means[*corners.T, None])
    return candidates[np.arange(len(corners)), costs.argmin(axis=1)]


def with_grain(fill: np.ndarray, smooth: np.ndarray, plane: Plane, window: Window) -> np.ndarray:
    """A filled window of the plane, with grain on its `smooth` pixels.

    Lone pixels and hairlines get none, as nobody sees that they lack it; nor do pixels with no
    whole known square nearby. That leaves scattered pixels as accurate as the model has them.
    """
    from scipy import ndimage

    assert plane.hidden is not None
    smooth = smooth & ndimage.binary_opening(plane.hidden[window], np.ones((2, 2), bool))
    if not smooth.any():
        return fill
    starts = [max(side.start - MARGIN, 0) // CELL * CELL for side in window]
    around = tuple(slice(at, side.stop + MARGIN) for at, side in zip(starts, window, strict=True))
    known = plane.known(around)
    ends = [(0, -side % CELL) for side in known.shape]
    known = np.pad(known, ends)
    is_whole = ndimage.minimum_filter(known, CELL, mode="constant", origin=-CELL // 2)
    if not is_whole.any():
        return fill

    inside = tuple(slice(s.start - at, s.stop - at) for at, s in zip(starts, window, strict=True))
    values = np.pad(plane.read(around), [(0, 0), *ends])
    wanted = np.zeros_like(known)
    wanted[inside] = smooth
    values[:, *inside] = np.where(known[inside], values[:, *inside], fill)
    values = values.clip(-OUTLIER, OUTLIER)
    is_shown = known.copy()
    is_shown[inside] = True
    fine, coarse = (_detail(values, is_shown, width) for width in (FINE, COARSE))

    grid = np.argwhere(wanted.reshape(len(wanted) // CELL, CELL, -1, CELL).any(axis=(1, 3)))
    corners = CELL * grid
    offsets = _OFFSETS[*((grid + np.array(starts) // CELL) % len(_OFFSETS)).T]
    candidates = (corners[:, None] + offsets).clip(0, np.subtract(known.shape, CELL))
    is_usable = is_whole[candidates[..., 0], candidates[..., 1]]
    sources = _chosen(candidates, is_usable, corners, values[0], coarse[0])

    share = ((_cells(ndimage.distance_transform_edt(~known), corners) - 1) / (DEEP - 1)).clip(0, 1)
    grain, present = (
        (1 - share) * _cells(fine, places) + share * _cells(coarse, places)
        for places in (sources, corners)
    )
    where = _cells(wanted, corners) & is_usable.any(axis=1)[:, None, None]
    # Only what the fill lacks is added, so an edge or a predicted texture gets nothing.
    has, needs = (np.sum(where * each[0] ** 2, axis=(1, 2)) for each in (present, grain))
    grain *= where * np.sqrt((1 - has / needs.clip(1e-20)).clip(0))[:, None, None]
    added = np.zeros_like(values)
    cells = added.reshape(len(added), -1, CELL, added.shape[2] // CELL, CELL)
    cells[:, grid[:, 0], :, grid[:, 1]] = grain.swapaxes(0, 1)
    return np.asarray(fill + added[:, *inside])
