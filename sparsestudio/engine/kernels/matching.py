"""Finding similar patches, and the companions that `similar` defines.

The picture is kept as the sixteen phases of its 4×4 cells, each flattened, so that LANES
neighbouring cells are compared at once.
"""

import numpy as np

from ..core.similar import (
    COMPANIONS,
    FARTHEST,
    HEATS,
    LIMIT,
    MATCHES,
    NEAREST,
    OWN_RIDGE,
    PATCH,
    RIDGE,
    SHIFTS,
    STRIDE,
)
from .vectors import (
    LANES,
    Vector,
    aligned_zeros,
    as_bits,
    broadcast,
    inlined,
    kernel,
    load,
    load_rows,
    maximum,
    replaced_bits,
    round_up,
    spaced,
    store,
    store_rows,
    total,
    unsigned_minimum,
    where_less,
)

# Pixels outside the picture are so large that no patch which touches them can match.
BRIGHTEST, OUTSIDE, NO_MATCH = 1e4, 1e7, 2.0**43
PIXELS = PATCH**2
TURN_BITS = 63  # enough for SHIFTS² / HEATS
CHUNK = 768  # patches that race together; their distances stay in the cache


@inlined
def _place(row: int, column: int, plane: int, pitch: int) -> int:
    """Of a pixel among the phases, counted from the corner of a cell."""
    return (
        (row % STRIDE * STRIDE + column % STRIDE) * plane + row // STRIDE * pitch + column // STRIDE
    )


@inlined
def _cell_distances(
    phases: np.ndarray,
    start: int,
    own: np.ndarray,
    theirs: np.ndarray,
    distances: np.ndarray,
    at: int,
) -> None:
    """Of LANES cells, for all shifts along the row. Four at once share most of their loads."""
    for first in range(0, SHIFTS, 4):
        a = b = c = d = broadcast(0.0)
        for row in range(STRIDE):
            p = load(phases, start + theirs[row, first])
            q = load(phases, start + theirs[row, first + 1])
            r = load(phases, start + theirs[row, first + 2])
            for column in range(STRIDE):
                x = load(phases, start + own[row, column])
                s = load(phases, start + theirs[row, first + column + 3])
                a, b = a + (p - x) * (p - x), b + (q - x) * (q - x)
                c, d = c + (r - x) * (r - x), d + (s - x) * (s - x)
                p, q, r = q, r, s
        for k, sums in enumerate((a, b, c, d)):
            store(distances, (first + k) * distances.shape[1] + at, sums)


@kernel
def race(phases: np.ndarray, pitch: int, distances: np.ndarray, winning: np.ndarray) -> None:
    """For each heat and patch: the least distance as int32, with its shift's turn in the last bits."""
    plane, cells, count = phases.shape[1], distances.shape[1], winning.shape[1]
    own = np.empty((STRIDE, STRIDE), np.intp)
    theirs = np.empty((STRIDE, len(distances) + 3), np.intp)
    for row, column in np.ndindex(own.shape):
        own[row, column] = _place(row + FARTHEST, column + FARTHEST, plane, pitch)
    for first in range(0, count, CHUNK):
        length = min(CHUNK, count - first)
        for down in range(SHIFTS):
            for row, column in np.ndindex(theirs.shape):
                theirs[row, column] = _place(row + down, column, plane, pitch)
            for start in range(0, length + pitch + 1, LANES):
                _cell_distances(phases, first + start, own, theirs, distances, start)
            for across in range(SHIFTS):
                if max(abs(down - FARTHEST), abs(across - FARTHEST)) < NEAREST:
                    continue
                turn, heat = divmod(down * SHIFTS + across, HEATS)
                for start in range(0, length, LANES):
                    cell, at = across * cells + start, heat * count + first + start
                    upper = load(distances, cell) + load(distances, cell + 1)
                    lower = load(distances, cell + pitch) + load(distances, cell + pitch + 1)
                    entry = replaced_bits(as_bits(upper + lower), TURN_BITS, turn)
                    store(winning, at, unsigned_minimum(entry, load(winning, at)))


@kernel
def rank(winning: np.ndarray, shifts: np.ndarray) -> None:
    """Fills `shifts` (patch, heat) with the winners, best first, or −1 for heats that have none."""
    count, ranks, bits = winning.shape[1], np.empty(LANES, np.float32), winning.view(np.int32)
    for start in range(0, count, LANES):
        for heat in range(HEATS):
            own, better = load(winning, heat * count + start), broadcast(0.0)
            for other in range(heat):  # of two that are equal, the first is the better
                better += where_less(own, load(winning, other * count + start), 0.0, 1.0)
            for other in range(heat + 1, HEATS):
                better += where_less(load(winning, other * count + start), own, 1.0, 0.0)
            store(ranks, 0, better)
            for lane in range(LANES):
                patch = np.uintp(start + lane)
                shift = (bits[heat, patch] & TURN_BITS) * HEATS + heat
                exists = winning[heat, patch] < NO_MATCH
                shifts[patch, np.uint8(ranks[lane])] = shift if exists else -1


@inlined
def _patch_part(picture: np.ndarray, corner: int, part: int) -> Vector:
    """LANES pixels of a patch, from the pixel `part` on."""
    return load_rows(picture, corner + part // PATCH * picture.shape[1], picture.shape[1])


@inlined
def _copy_without_mean(picture: np.ndarray, corner: int, patches: np.ndarray, k: int) -> None:
    sums = broadcast(0.0)
    for part in range(0, PIXELS, LANES):
        sums += _patch_part(picture, corner, part)
    mean = total(sums) / np.float32(PIXELS)
    for part in range(0, PIXELS, LANES):
        store(patches, k * PIXELS + part, _patch_part(picture, corner, part) - mean)


@inlined
def _write_system(patches: np.ndarray, first: int, systems: np.ndarray, lane: int) -> None:
    """The products of a group's patches with each other, as one lane of `systems`."""
    for i in range(MATCHES):
        for j in range(i, MATCHES + 1):
            sums = broadcast(0.0)
            for at in range(first * PIXELS, (first + 1) * PIXELS, LANES):
                sums += load(patches, i * PIXELS + at) * load(patches, j * PIXELS + at)
            systems[i, np.uintp(j), lane] = total(sums)


@inlined
def _regress(systems: np.ndarray, mixes: np.ndarray) -> None:
    """In each lane, the ridge regression of the last patch on the others, by elimination."""
    width = (MATCHES + 1) * LANES
    for at in range(0, MATCHES * width, width + LANES):
        store(systems, at, load(systems, at) * (1 + OWN_RIDGE))
    for k in range(MATCHES):
        inverse = 1.0 / (maximum(load(systems, k * width + k * LANES), 0.0) + RIDGE)
        store(systems, k * width + k * LANES, inverse)
        for i in range(k + 1, MATCHES):
            factor = load(systems, k * width + i * LANES) * inverse
            for j in range(i * LANES, width, LANES):
                rest = load(systems, i * width + j) - factor * load(systems, k * width + j)
                store(systems, i * width + j, rest)
    for k in range(MATCHES - 1, -1, -1):
        rest = load(systems, k * width + MATCHES * LANES)
        for j in range((k + 1) * LANES, MATCHES * LANES, LANES):
            rest -= load(systems, k * width + j) * load(mixes, j)
        store(mixes, k * LANES, rest * load(systems, k * width + k * LANES))


@kernel
def add_companions(
    pilot: np.ndarray, removed: np.ndarray, corners: np.ndarray, sums: np.ndarray
) -> None:
    """Adds what each patch's matches say to `sums`. `corners` is (patch, MATCHES + 1): where the
    matches begin in the flattened picture, or −1, and last where the patch does.
    """
    size, width = MATCHES + 1, pilot.shape[1]
    patches = np.empty((LANES * size, PIXELS), np.float32)
    systems = np.zeros((MATCHES, size, LANES), np.float32)
    mixes = np.empty((MATCHES, LANES), np.float32)
    for start in range(0, len(corners), LANES):
        groups = corners[start : start + LANES]
        for lane in range(len(groups)):
            for k in range(size):
                if groups[lane, k] >= 0:
                    _copy_without_mean(pilot, groups[lane, k], patches, lane * size + k)
                else:
                    for part in range(0, PIXELS, LANES):
                        store(patches, (lane * size + k) * PIXELS + part, broadcast(0.0))
            _write_system(patches, lane * size, systems, lane)
        _regress(systems, mixes)
        for lane in range(len(groups)):
            for part in range(0, PIXELS, LANES):
                at = lane * size * PIXELS + part
                a = b = broadcast(0.0)
                c = d = 0.0 - load(patches, at + MATCHES * PIXELS)
                for k in range(MATCHES):
                    if groups[lane, k] >= 0:
                        removal = _patch_part(removed, groups[lane, k], part)
                        patch, mix = load(patches, at + k * PIXELS), mixes[k, lane]
                        a, b = a + mix * removal, b + removal * (1 / MATCHES)
                        c, d = c + mix * patch, d + patch * (1 / MATCHES)
                for plane, values in enumerate((a, b, c, d)):
                    at = plane * pilot.size + groups[lane, MATCHES] + part // PATCH * width
                    store_rows(sums, at, width, load_rows(sums, at, width) + values)


def matches(pilot: np.ndarray) -> np.ndarray:
    """(row, column, match): the shifts to each patch's matches, best first, or −1 where there is
    none. They are numbered row by row, from −FARTHEST. The pilot's sides are multiples of STRIDE.
    """
    rows, columns = (side // STRIDE for side in pilot.shape)
    # One row's right margin is the next one's left.
    widths = (FARTHEST, FARTHEST + STRIDE), (FARTHEST, 0)
    padded = np.pad(pilot.clip(-BRIGHTEST, BRIGHTEST), widths, constant_values=OUTSIDE)
    cells = padded.reshape(len(padded) // STRIDE, STRIDE, -1, STRIDE).transpose(1, 3, 0, 2)
    pitch = cells.shape[3]
    count = spaced((rows - 1) * pitch)
    distances = aligned_zeros(round_up(SHIFTS, 4), spaced(CHUNK + pitch + 1))
    phases = aligned_zeros(STRIDE**2, spaced(cells[0, 0].size + 5 * LANES + pitch))
    phases[:, : cells[0, 0].size] = cells.reshape(STRIDE**2, -1)
    winning = aligned_zeros(HEATS, count)
    winning += NO_MATCH
    race(phases, pitch, distances, winning.view(np.int32))
    shifts = np.empty((count, HEATS), np.int32)
    rank(winning, shifts)
    return shifts[: (rows - 1) * pitch].reshape(-1, pitch, HEATS)[:, : columns - 1, :MATCHES]


def companions(pilot: np.ndarray, data: np.ndarray) -> np.ndarray:
    """(COMPANIONS, height, width): what the matches say, averaged where patches overlap."""
    pilot = np.ascontiguousarray(pilot)
    sums = np.zeros((COMPANIONS, *pilot.shape), np.float32)
    places = np.arange(pilot.size).reshape(pilot.shape)
    own, shifts = places[:-STRIDE:STRIDE, :-STRIDE:STRIDE, None], matches(pilot)
    reach = np.arange(-FARTHEST, FARTHEST + 1)
    theirs = own + np.add.outer(reach * pilot.shape[1], reach).ravel()[shifts]
    corners = np.dstack([np.where(shifts < 0, -1, theirs), own]).reshape(-1, MATCHES + 1)
    add_companions(pilot, data - pilot, corners, sums)
    sums[:, STRIDE:-STRIDE] /= 2
    sums[..., STRIDE:-STRIDE] /= 2
    return sums.clip(-LIMIT, LIMIT, out=sums)
