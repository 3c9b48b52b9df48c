"""What the differences between neighbouring planes say about their noise."""

from dataclasses import replace
from operator import itemgetter
from weakref import ref

import numpy as np

from ..core.image import Image, Plane
from .account import INVISIBLE, Account, account_of
from .blocks import as_blocks, sample_lines
from .evidence import block_power
from .noise import BLOCK, KNOTS, Noise, band_means
from .noise_meter import noise_in
from .sequences import are_alike, lines_through

MOST_MISSED = 1.8  # times the variance that the meter reads; more than that is motion
REPEATED = 0.25  # frames that differ by less than this share of their noise are copies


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
    if account.stripes or account.outliers or min(plane.shape) < BLOCK:
        return account
    view, window = account.view(plane), np.ix_(*sample_lines(plane.shape, BLOCK, 400))

    def blocks_of(frame: Plane) -> np.ndarray:
        known = frame.known(window)
        values = view.normalised(frame.colours[window], known).clip(-20, 20)
        return as_blocks(np.where(known, values, np.nan), BLOCK)

    own, found = blocks_of(plane), []
    for side in filter(None, sides):
        # The very next frame may be a copy or share some of the noise, so the meter hears the second.
        blocks = [blocks_of(image.planes[side[at]]) for at in (0, -1)]
        near, far = (_differences(own, each) for each in blocks)
        if len(far) >= 4:
            found.append((np.median(far[:, 0].var(axis=(1, 2))), near, far, blocks[1], side[-1]))
    if not found:
        return account
    _, near, far, other, index = min(found, key=itemgetter(0))  # not across a cut
    noise, single = noise_in(far), account.total
    if account.compression:
        noise = replace(noise, bands=np.maximum(noise.bands, _plain_bands(own, other)))
    if noise.sigma < max(REPEATED * single.sigma, INVISIBLE):
        return account
    if noise.sigma < 0.95 * single.sigma and _has_pattern(own, other, single, noise):
        return account
    if are_alike(plane, image.planes[index]):
        noise = _made_up(noise, near, far) if len(near) else noise
    elif noise.sigma > 0.9 * single.sigma:
        return account  # between other scenes, the difference has texture too
    if account.compression:  # it hides noise from the meter; what it adds itself is counted apart
        errors = account.compression.errors(len(noise.bands))
        bands = np.sqrt(np.maximum(noise.bands**2 - errors**2, account.noise.bands**2))
        noise = replace(noise, bands=bands)
    return replace(account, noise=noise)


def _spectra(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(block, channel, band): the power that two frames share, and that which changes."""
    is_whole = np.isfinite(own + other).all(axis=(1, 2, 3))
    total, changing = (
        block_power(each[is_whole]) @ band_means() / 2 for each in (own + other, own - other)
    )
    return (total - changing) / 2, changing


def _plain_bands(own: np.ndarray, other: np.ndarray) -> np.ndarray | float:
    """The noise's bands without the meter, which takes compressed noise for texture. They are 0 unless
    flat blocks change as much as busy ones, which rules out motion.
    """
    shared, changing = _spectra(own, other)
    detail, change = (each[:, 0, :3].sum(axis=1) for each in (shared, changing))
    flat, busy = np.quantile(detail, [0.25, 0.75])
    quiet, lively = np.median(change[detail <= flat]), np.median(change[detail >= busy])
    is_noise = busy > 4 * max(flat, quiet) and lively < 1.6 * quiet
    return np.sqrt(np.median(changing, axis=0)) if is_noise else 0.0


def _has_pattern(own: np.ndarray, other: np.ndarray, single: Noise, changing: Noise) -> bool:
    """Whether the noise that is heard in one frame but does not change is the sensor's own pattern.

    Unlike a scene's texture, that is white, and no block is free of it.
    """
    shared = _spectra(own, other)[0][:, 0]
    counts = np.count_nonzero(band_means(), axis=0)[2:]  # a scene hides the two lowest bands
    own_fine, changing_fine = (
        np.average(each.bands[0, 2:] ** 2, weights=counts) for each in (single, changing)
    )
    chance = 2 * changing_fine / np.sqrt(counts.sum())
    floor = np.quantile(np.average(shared[:, 2:], axis=1, weights=counts), 0.02) + chance
    coarser, _, finest = shared[shared[:, 1] <= np.quantile(shared[:, 1], 0.1), 2:].mean(axis=0)
    return bool(floor > (own_fine - changing_fine) / 2 > 0 and coarser < 2 * finest)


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
