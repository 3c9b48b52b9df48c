"""What is measured once on a whole depth map: its holes, its noise, and how it was sampled."""

import numpy as np

from ..core.errors import InputError
from ..core.image import EVERYTHING, Plane, Window, thinned

EDGE = 0.06  # a jump of this share of the range separates two surfaces


def depth_plane(plane: Plane) -> Plane:
    """The same map with 0 as a hole, like NaN."""
    if plane.channels == 3:
        raise InputError(
            "This is a colour picture, which holds no distances; "
            "use the depth map itself, as 16-bit PNG, TIFF, PFM or NPY."
        )
    depth = Plane(plane.samples, plane.colours[..., 0] == 0, plane.no_data)
    if not depth.known().any():
        raise InputError("The depth map has no measured pixel: all are 0 or NaN.")
    return depth


def guide_channels(guide: Plane, window: Window = EVERYTHING) -> np.ndarray:
    """Always three, with no colour in a grey guide."""
    return np.pad(guide.read(window).clip(-4, 4), ((0, 3 - guide.channels), (0, 0), (0, 0)))


def nearest_known(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the row and column of the nearest one that is known."""
    from scipy.ndimage import distance_transform_edt

    rows, columns = distance_transform_edt(~known, return_distances=False, return_indices=True)
    return rows, columns


def nearest_fill(plane: Plane) -> np.ndarray:
    """`Plane.read`, with holes filled. Unlike a smooth fill, it invents no distance."""
    known = plane.known()
    return plane.read() if known.all() else plane.read()[:, *nearest_known(known)]


def _values(plane: Plane) -> np.ndarray:
    return np.where(plane.known(), plane.read()[0], np.nan)


def depth_sigma(plane: Plane) -> float:
    """As a share of the range, from the 3×3 patches that are closest to a smooth surface.

    The filter is the second difference along both axes: it has a gain of 6 on white noise, and
    ignores planes and straight edges along either axis.
    """
    responses = np.abs(np.diff(np.diff(_values(plane), 2, axis=0), 2, axis=1))
    responses = responses[thinned(plane.shape)]
    responses = responses[np.isfinite(responses)]
    return float(np.quantile(responses, 0.3)) / (6 * 0.3853) if responses.size > 50 else 0.0


def is_point_sampled(plane: Plane) -> bool:
    """A sensor that averages leaves samples part-way up its edges, and one that picks does not."""
    values, shares = _values(plane), []
    least = max(EDGE, 10 * plane.measured(depth_sigma))
    for lines in (values, values.T):
        steps = np.diff(lines)
        before, jump, after = steps[:, :-2], steps[:, 1:-1], steps[:, 2:]
        is_edge = abs(jump) >= np.maximum(np.maximum(abs(before), abs(after)), least)
        shares.append(np.maximum(before[is_edge] / jump[is_edge], after[is_edge] / jump[is_edge]))
    beside = np.concatenate(shares)
    return bool(beside.size and np.median(beside) < 0.12)


def large_holes(plane: Plane, width: float | None) -> np.ndarray:
    """The holes that a disc of more than this width fits into; none, without a width."""
    if width is None:
        return np.zeros(plane.shape, bool)
    from scipy import ndimage

    known = plane.known()
    labels, count = ndimage.label(~known)
    is_large = np.zeros(count + 1, bool)
    is_large[labels[2 * ndimage.distance_transform_edt(~known) - 1 > width]] = True
    return is_large[labels]
