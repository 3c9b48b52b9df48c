"""Keeping surfaces apart. A blurred depth edge is a sheet of points where nothing is."""

from typing import Any

import numpy as np

from ...restoring.sampling import Sampling

JUMP = 0.012  # between neighbours, as a share of the range
FREEDOM = 3.0  # times the samples' own bend
REACH = 2
PASSES = 4


def _neighbours(values: np.ndarray, reach: int, **padding: Any) -> list[np.ndarray]:
    padded, (height, width) = np.pad(values, reach, **(padding or {"mode": "edge"})), values.shape
    return [
        padded[row : row + height, column : column + width]
        for row, column in np.ndindex(2 * reach + 1, 2 * reach + 1)
    ]


def bounded(depth: np.ndarray, samples: np.ndarray, sampling: Sampling) -> np.ndarray:
    """No further from smooth interpolation than the samples nearby are from a plane.

    So where the samples show a flat wall, no texture of the guide can be embossed into it.
    """
    around = np.array(_neighbours(samples, 1, mode="reflect", reflect_type="odd"))
    bends = np.abs(around + around[::-1] - 2 * samples).max(axis=0) + 10 * (1 - sampling.known)
    smooth = sampling.axes[0].planar @ samples @ sampling.axes[1].planar.T
    room = FREEDOM * sampling.start(np.max(_neighbours(bends, 1), axis=0))
    return depth.clip(smooth - room, smooth + room)


def floating(depth: np.ndarray, jump: float) -> np.ndarray:
    """Pixels with a jump down on one side and a jump up on the opposite one."""
    steps = np.array(_neighbours(depth, 1)) - depth
    return ((steps > jump) & (steps[::-1] < -jump)).any(axis=0)


def settled(depth: np.ndarray, sigma: float) -> np.ndarray:
    """Each floating pixel joins the nearby surface that is closest to it in depth."""
    loose = floating(depth, max(JUMP, 2 * sigma))
    depth = depth.copy()
    for _ in range(PASSES):
        own = depth[loose]
        surfaces = np.array(
            [each[loose] for each in _neighbours(np.where(loose, np.inf, depth), REACH)]
        )
        nearest = np.take_along_axis(surfaces, np.abs(surfaces - own).argmin(axis=0)[None], 0)[0]
        depth[loose] = np.where(np.isfinite(nearest), nearest, own)
        loose[loose] = ~np.isfinite(nearest)
    return depth
