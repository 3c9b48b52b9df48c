"""Which planes of a stack follow each other, and what their differences say about the noise."""

from dataclasses import replace
from itertools import pairwise
from math import prod
from operator import itemgetter
from weakref import ref

import numpy as np

from ..core.image import Image, Plane, thinned
from .account import INVISIBLE, Account, account_of
from .blocks import as_blocks, sample_lines
from .evidence import block_power
from .noise import BLOCK, KNOTS, Noise, band_means
from .noise_meter import noise_in

NAMED, UNNAMED = "TZ", "QI"  # the axes along which planes do follow each other, and may
ALIKE = 0.5  # the correlation of two neighbours, noise aside
JUDGED_PAIRS = 5
MOST_MISSED = 1.8  # times the variance that the meter reads; more than that is motion
REPEATED = 0.25  # frames that differ by less than this share of their noise are copies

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
    if min(first.shape) < 2 * BLOCK:
        return False
    thumbnails = []
    for plane in (first, second):
        values = plane.read(thinned(plane.shape, 2**15))[0].clip(-1, 2)
        rows, columns = (max(side // BLOCK, 1) for side in values[1::2].shape)
        for half in (values[:-1:2], values[1::2]):
            half = half[: len(half) // rows * rows, : half.shape[1] // columns * columns]
            cells = half.reshape(-1, rows, half.shape[1] // columns, columns)
            thumbnails.append(cells.mean(axis=(1, 3)))
    covariance = np.cov([each.ravel() for each in thumbnails])
    scenes = np.sqrt(max(covariance[0, 1], 0) * max(covariance[2, 3], 0))
    doubt = np.sqrt(covariance[0, 0] * covariance[3, 3] / thumbnails[0].size)
    return bool((covariance[0, 3] + covariance[1, 2]) / 2 + 2 * doubt > ALIKE * scenes)


def account_in(image: Image, index: int) -> Account:
    """A plane's account. In a sequence, its noise is that by which it differs from its neighbours."""
    plane = image.planes[index]
    if not (lines := lines_through(image, index)):
        return plane.measured(account_of)
    sides = next(iter(lines.values()))
    return plane.measured(_account_beside, ref(image), *(side[:2] for side in sides))


def _account_beside(plane: Plane, reference: ref[Image], *sides: range) -> Account:
    """The meter, on differences: these are free of the texture that it could take for noise."""
    image, account = reference(), plane.measured(account_of)
    assert image
    if account.compression or account.stripes or account.outliers or min(plane.shape) < BLOCK:
        return account
    view, window = account.view(plane), np.ix_(*sample_lines(plane.shape, BLOCK, 400))

    def blocks_of(frame: Plane) -> np.ndarray:
        known = frame.known(window)
        values = view.normalised(frame.colours[window], known).clip(-20, 20)
        return as_blocks(np.where(known, values, np.nan), BLOCK)

    own, found = blocks_of(plane), []
    for side in filter(None, sides):
        # The very next frame may be a copy or share some of the noise, so the meter hears the second.
        near, far = (_differences(own, blocks_of(image.planes[side[at]])) for at in (0, -1))
        if len(far) >= 4:
            found.append((np.median(far[:, 0].var(axis=(1, 2))), near, far, side[-1]))
    if not found:
        return account
    _, near, far, other = min(found, key=itemgetter(0))  # not across a cut
    noise = noise_in(far)
    if noise.sigma < max(REPEATED * account.noise.sigma, INVISIBLE):
        return account
    if are_alike(plane, image.planes[other]):
        return replace(account, noise=_made_up(noise, near, far) if len(near) else noise)
    # Between other scenes, the difference has texture too, and is seldom the better witness.
    return replace(account, noise=noise) if noise.sigma < 0.9 * account.noise.sigma else account


def _differences(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Blocks with the noise and the brightness of one frame, but no scene; less those that have holes
    or did not change at all.
    """
    changes = (own - other) * 0.5**0.5
    changes += np.mean((own + other) / 2 - changes, axis=(2, 3), keepdims=True)
    return changes[np.ptp(changes[:, 0], axis=(1, 2)) > 0]


def _made_up(noise: Noise, near: np.ndarray, far: np.ndarray) -> Noise:
    """The meter's reading, with what it took for a scene although it changes with every frame.

    A scene's own changes grow with the distance between the frames, and noise does not.
    """

    def excess(blocks: np.ndarray) -> np.ndarray:
        gains = np.interp(blocks[:, 0].mean(axis=(1, 2)), KNOTS, noise.gains)[:, None, None]
        ratios = block_power(blocks) @ band_means() / ((gains * noise.bands) ** 2 + 1e-14)
        is_quiet = ratios[:, 0].max(axis=1) < 2 * MOST_MISSED
        return ratios[is_quiet].mean(axis=0) if is_quiet.mean() > 0.5 else np.ones_like(ratios[0])

    nearer, farther = excess(near), excess(far)
    missed = np.minimum(nearer, 2 * nearer - farther).clip(1, MOST_MISSED)
    missed[:, 0] = missed[:, 1]  # the lowest band has too few cosines to tell
    return replace(noise, bands=noise.bands * np.sqrt(missed))
