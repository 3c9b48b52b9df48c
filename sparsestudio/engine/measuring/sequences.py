"""Which planes of a stack follow each other."""

from itertools import pairwise
from math import prod
from weakref import ref

import numpy as np

from ..core.image import Image, Plane, thinned

NAMED, UNNAMED = "TZ", "QI"  # the axes along which planes do follow each other, and may
ALIKE = 0.5  # the correlation of two neighbours, noise aside
JUDGED_PAIRS, THUMBNAIL = 5, 16  # the side of the thumbnails that are compared

Line = tuple[range, range]  # the planes before one and after it, from the nearest outwards


def lines_through(image: Image, index: int, is_trusting: bool = False) -> dict[str, Line]:
    """By axis: a plane's neighbours. An unnamed axis counts if they are alike, or on trust."""
    return {
        axis: _line(image, index, axis)
        for axis in NAMED + UNNAMED
        if image.stack_axes.get(axis, 1) > 1
        and (is_trusting or axis in NAMED + image.planes[0].measured(_alike_axes, ref(image)))
    }


def _line(image: Image, index: int, axis: str) -> Line:
    sizes = list(image.stack_axes.values())
    length, *inner = sizes[list(image.stack_axes).index(axis) :]
    step = prod(inner)
    first = index - index // step % length * step
    return range(index - step, first - 1, -step), range(index + step, first + length * step, step)


def _alike_axes(first: Plane, reference: ref[Image]) -> str:
    """The unnamed axes along which most neighbours are alike. The first plane keeps the answer."""
    image, found = reference(), ""
    assert image
    for axis in UNNAMED:
        if image.stack_axes.get(axis, 1) > 1:
            pairs = list(pairwise([0, *_line(image, 0, axis)[1]]))
            some = pairs[:: -(-len(pairs) // JUDGED_PAIRS)]
            votes = [are_alike(image.planes[a], image.planes[b]) for a, b in some]
            found += axis * (2 * sum(votes) > len(votes))
    return found


def are_alike(first: Plane, second: Plane) -> bool:
    """Whether two planes show much the same, as thumbnails and whatever their noise and contrast.

    The thumbnails of a plane's even and odd rows share its scene, and not its noise.
    """
    if min(first.shape) < 2 * THUMBNAIL:
        return False
    thumbnails = []
    for plane in (first, second):
        values = plane.read(thinned(plane.shape, 2**15))[0].clip(-1, 2)
        rows, columns = (max(side // THUMBNAIL, 1) for side in values[1::2].shape)
        for half in (values[:-1:2], values[1::2]):
            half = half[: len(half) // rows * rows, : half.shape[1] // columns * columns]
            cells = half.reshape(-1, rows, half.shape[1] // columns, columns)
            thumbnails.append(cells.mean(axis=(1, 3)))
    covariance = np.cov([each.ravel() for each in thumbnails])
    scenes = np.sqrt(max(covariance[0, 1], 0) * max(covariance[2, 3], 0))
    doubt = np.sqrt(covariance[0, 0] * covariance[3, 3] / thumbnails[0].size)
    return bool((covariance[0, 3] + covariance[1, 2]) / 2 + 2 * doubt > ALIKE * scenes)
