"""Keeping surfaces apart. A blurred depth edge is a sheet of points where nothing is."""

import numpy as np

JUMP = 0.012  # between neighbours, as a share of the range
REACH = 2
PASSES = 4


def _neighbours(values: np.ndarray, reach: int) -> list[np.ndarray]:
    padded, (height, width) = np.pad(values, reach, "edge"), values.shape
    return [
        padded[row : row + height, column : column + width]
        for row, column in np.ndindex(2 * reach + 1, 2 * reach + 1)
    ]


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
