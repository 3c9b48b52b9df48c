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
    PATCH,
    RIDGE,
    SHIFTS,
    STRIDE,
)
from .vectors import (
    LANES,
    aligned_zeros,
    broadcast,
    inlined,
    kernel,
    load,
    minimum,
    round_up,
    store,
    total,
    where_less,
)

# Pixels outside the picture are so large that no patch which touches them can match.
BRIGHTEST, OUTSIDE, NO_MATCH = 1e4, 1e7, 2.0**43
PIXELS = PATCH**2


@inlined
def _place(row: int, column: int, plane: int, pitch: int) -> int:
    """Of a pixel among the phases, counted from the corner of a cell."""
    return (
        (row % STRIDE * STRIDE + column % STRIDE) * plane + row // STRIDE * pitch + column // STRIDE
    )


@inlined
def _cell_distances(
    phases: np.ndarray, own: np.ndarray, theirs: np.ndarray, distances: np.ndarray
) -> None:
    """For four shifts along the row at once, which share most of their loads."""
    cells = distances.shape[1]
    for start in range(0, cells, LANES):
        a = b = c = d = broadcast(0.0)
        for row in range(STRIDE):
            p, q = load(phases, start + theirs[row, 0]), load(phases, start + theirs[row, 1])
            r = load(phases, start + theirs[row, 2])
            for column in range(STRIDE):
                x, s = (
                    load(phases, start + own[row, column]),
                    load(phases, start + theirs[row, column + 3]),
                )
                a, b = a + (p - x) * (p - x), b + (q - x) * (q - x)
                c, d = c + (r - x) * (r - x), d + (s - x) * (s - x)
                p, q, r = q, r, s
        for k, sums in enumerate((a, b, c, d)):
            store(distances, k * cells + start, sums)


@kernel
def race(
    phases: np.ndarray, pitch: int, distances: np.ndarray, winning: np.ndarray, winners: np.ndarray
) -> None:
    """For each heat and patch: the least distance, and the number of the shift that has it."""
    plane, cells, count = phases.shape[1], distances.shape[1], winning.shape[1]
    own, theirs = np.empty((STRIDE, STRIDE), np.intp), np.empty((STRIDE, STRIDE + 3), np.intp)
    for row, column in np.ndindex(own.shape):
        own[row, column] = _place(row + FARTHEST, column + FARTHEST, plane, pitch)
    for down in range(SHIFTS):
        for first in range(0, SHIFTS, 4):
            for row, column in np.ndindex(theirs.shape):
                theirs[row, column] = _place(row + down, column + first, plane, pitch)
            _cell_distances(phases, own, theirs, distances)
            for across in range(first, min(first + 4, SHIFTS)):
                if max(abs(down - FARTHEST), abs(across - FARTHEST)) < NEAREST:
                    continue
                shift = down * SHIFTS + across
                for start in range(0, count, LANES):
                    cell, at = (across - first) * cells + start, shift % HEATS * count + start
                    upper = load(distances, cell) + load(distances, cell + 1)
                    both = upper + load(distances, cell + pitch) + load(distances, cell + pitch + 1)
                    best = load(winning, at)
                    store(winners, at, where_less(both, best, shift, load(winners, at)))
                    store(winning, at, minimum(both, best))


@kernel
def rank(winning: np.ndarray, winners: np.ndarray, shifts: np.ndarray) -> None:
    """Fills `shifts` (patch, match) with the best winners; those that do not exist stay as they are."""
    count, ranks = winning.shape[1], np.empty(LANES, np.float32)
    for start in range(0, count, LANES):
        for heat in range(HEATS):
            own, better = load(winning, heat * count + start), broadcast(0.0)
            for other in range(heat):  # of two that are equal, the first is the better
                better += where_less(own, load(winning, other * count + start), 0.0, 1.0)
            for other in range(heat + 1, HEATS):
                better += where_less(load(winning, other * count + start), own, 1.0, 0.0)
            store(ranks, 0, better)
            for lane in range(LANES):
                if ranks[lane] < MATCHES and winning[heat, start + lane] < NO_MATCH:
                    shifts[start + lane, int(ranks[lane])] = winners[heat, start + lane]


@inlined
def _copy_patch(picture: np.ndarray, top: int, left: int, patches: np.ndarray, k: int) -> None:
    for row in range(PATCH):
        for column in range(PATCH):
            patches[k, row * PATCH + column] = picture[np.uintp(top + row), np.uintp(left + column)]


@inlined
def _remove_mean(patches: np.ndarray, k: int) -> None:
    sums = broadcast(0.0)
    for at in range(k * PIXELS, (k + 1) * PIXELS, LANES):
        sums += load(patches, at)
    for at in range(k * PIXELS, (k + 1) * PIXELS, LANES):
        store(patches, at, load(patches, at) - total(sums) / PIXELS)


@inlined
def _regress(patches: np.ndarray, system: np.ndarray, mix: np.ndarray) -> None:
    """The ridge regression of the last patch on the others, by elimination on a symmetric system."""
    for i in range(MATCHES):
        for j in range(i, MATCHES + 1):
            sums = broadcast(0.0)
            for at in range(0, PIXELS, LANES):
                sums += load(patches, i * PIXELS + at) * load(patches, j * PIXELS + at)
            system[i, j] = total(sums)
        system[i, i] += RIDGE
    for k in range(MATCHES):
        system[k, k] = 1 / max(system[k, k], RIDGE)
        for i in range(k + 1, MATCHES):
            factor = system[k, i] * system[k, k]
            for j in range(i, MATCHES + 1):
                system[i, np.uintp(j)] -= factor * system[k, np.uintp(j)]
    for k in range(MATCHES - 1, -1, -1):
        rest = system[k, MATCHES]
        for j in range(k + 1, MATCHES):
            rest -= system[k, j] * mix[j]
        mix[k] = rest * system[k, k]


@kernel
def add_companions(
    pilot: np.ndarray, removed: np.ndarray, shifts: np.ndarray, sums: np.ndarray
) -> None:
    """Adds what each patch's matches say to `sums`."""
    pilots, removals = (
        np.empty((MATCHES + 1, PIXELS), np.float32),
        np.empty((MATCHES, PIXELS), np.float32),
    )
    system, mix = np.empty((MATCHES, MATCHES + 1), np.float32), np.empty(MATCHES, np.float32)
    found = np.empty((COMPANIONS, PATCH, PATCH), np.float32)
    for cell_row, cell_column in np.ndindex(shifts.shape[:2]):
        top, left = STRIDE * cell_row, STRIDE * cell_column
        _copy_patch(pilot, top, left, pilots, MATCHES)
        _remove_mean(pilots, MATCHES)
        for k in range(MATCHES):
            shift = shifts[cell_row, cell_column, k]
            if shift < 0:
                pilots[k], removals[k] = 0, 0
                continue
            row, column = top + shift // SHIFTS - FARTHEST, left + shift % SHIFTS - FARTHEST
            _copy_patch(pilot, row, column, pilots, k)
            _copy_patch(removed, row, column, removals, k)
            _remove_mean(pilots, k)
        _regress(pilots, system, mix)
        for at in range(0, PIXELS, LANES):
            a = b = broadcast(0.0)
            c = d = 0.0 - load(pilots, MATCHES * PIXELS + at)
            for k in range(MATCHES):
                removal, patch = load(removals, k * PIXELS + at), load(pilots, k * PIXELS + at)
                a, b = a + mix[k] * removal, b + removal * (1 / MATCHES)
                c, d = c + mix[k] * patch, d + patch * (1 / MATCHES)
            for plane, values in enumerate((a, b, c, d)):
                store(found, plane * PIXELS + at, values)
        for plane in range(COMPANIONS):
            for row in range(PATCH):
                for column in range(PATCH):
                    sums[plane, np.uintp(top + row), np.uintp(left + column)] += found[
                        plane, row, column
                    ]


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
    count = round_up((rows - 1) * pitch)
    distances = aligned_zeros(4, round_up(count + pitch + 1))
    phases = aligned_zeros(STRIDE**2, round_up(cells[0, 0].size + 3 * LANES + pitch, 32) + 16)
    phases[:, : cells[0, 0].size] = cells.reshape(STRIDE**2, -1)
    winning, winners = aligned_zeros(2, HEATS, count)
    winning += NO_MATCH
    race(phases, pitch, distances, winning, winners)
    shifts = np.full((count, MATCHES), -1, np.int32)
    rank(winning, winners, shifts)
    return shifts[: (rows - 1) * pitch].reshape(rows - 1, pitch, MATCHES)[:, : columns - 1]


def companions(pilot: np.ndarray, data: np.ndarray) -> np.ndarray:
    """(COMPANIONS, height, width): what the matches say, averaged where patches overlap."""
    pilot = np.ascontiguousarray(pilot)
    sums = np.zeros((COMPANIONS, *pilot.shape), np.float32)
    add_companions(pilot, data - pilot, np.ascontiguousarray(matches(pilot)), sums)
    sums[:, STRIDE:-STRIDE] /= 2
    sums[..., STRIDE:-STRIDE] /= 2
    return sums.clip(-LIMIT, LIMIT, out=sums)
