"""Finding, for each patch of a hole, a known patch like it; and letting those vote on its pixels.

A picture is (height, width, channel), and a patch goes by its top left corner. The hole's patches
lie on a grid, whose cells hold the corners of their sources, or -1 where no patch is wanted.
"""

import numpy as np

from .vectors import compiler, inlined

PATCH, STRIDE = 8, 2
CHANNELS = 5  # three colours, and the roughness down and across
ROW = PATCH * CHANNELS
COHERENCE = 0.1  # a source costs this share more for each neighbour that does not continue it
FARNESS = 3.0  # and this much more for lying a whole picture away
DIRECTIONS = 16  # of the lines that bridge a hole

_kernel = compiler(fastmath={"reassoc", "contract"})


@inlined
def _drawn(state: np.ndarray, count: int) -> int:
    """A number below `count`, from Knuth's linear congruential generator."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return ((state[0] >> 33) & 0x7FFFFFFF) * count >> 31


@inlined
def _distance(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for c in range(CHANNELS):
        total += (first[c] - second[c]) ** 2
    return total


@_kernel
def search(
    picture: np.ndarray, weights: np.ndarray, is_source: np.ndarray, sources: np.ndarray,
    costs: np.ndarray, reach: int, seed: int,
) -> None:  # fmt: skip
    """One sweep of PatchMatch (Barnes et al. 2009), forwards or backwards as `seed` is even or odd.

    A patch tries its neighbours' sources, and random ones up to `reach` from its best. The cost is
    the weighted mean of squared differences.
    """
    lines, (rows, columns) = picture.reshape(len(picture), -1), costs.shape
    patch, weight = np.empty((PATCH, ROW), np.float32), np.empty((PATCH, ROW), np.float32)
    offers, state = np.empty((5, 2), np.int64), np.full(1, seed)
    for number in range(rows * columns):
        i, j = divmod(rows * columns - 1 - number if seed % 2 else number, columns)
        if sources[i, j, 0] < 0:
            continue
        for y in range(PATCH):
            for x in range(PATCH):
                for c in range(CHANNELS):
                    patch[y, x * CHANNELS + c] = picture[STRIDE * i + y, STRIDE * j + x, c]
                    weight[y, x * CHANNELS + c] = weights[STRIDE * i + y, STRIDE * j + x]
        offers[0, 0], offers[0, 1], count = sources[i, j, 0], sources[i, j, 1], 1
        for down, across in ((-1, 0), (0, -1), (1, 0), (0, 1)):
            k, m = i + down, j + across
            if 0 <= k < rows and 0 <= m < columns and sources[k, m, 0] >= 0:
                offers[count, 0] = sources[k, m, 0] - STRIDE * down
                offers[count, 1] = sources[k, m, 1] - STRIDE * across
                count += 1
        best, turn, radius = np.inf, 0, reach
        while turn < count or radius:
            if turn < count:
                top, left = offers[turn, 0], offers[turn, 1]
            else:
                top = sources[i, j, 0] + _drawn(state, 2 * radius + 1) - radius
                left = sources[i, j, 1] + _drawn(state, 2 * radius + 1) - radius
                radius = radius * 2 // 3
            turn += 1
            is_inside = 0 <= top < is_source.shape[0] and 0 <= left < is_source.shape[1]
            is_held = best < np.inf and top == sources[i, j, 0] and left == sources[i, j, 1]
            if is_held or not (is_inside and is_source[top, left]):
                continue
            factor = 1 + FARNESS * np.hypot(top - STRIDE * i, left - STRIDE * j) / max(
                weights.shape
            )
            for other in range(1, count):
                factor += COHERENCE * (offers[other, 0] != top or offers[other, 1] != left)
            total = np.float32(0)
            for y in range(PATCH):
                line, start = np.uint64(top + y), np.uint64(left * CHANNELS)
                for x in range(ROW):
                    difference = lines[line, start + np.uint64(x)] - patch[y, x]
                    total += weight[y, x] * difference * difference
                if total * factor >= best:
                    break
            else:
                best, sources[i, j, 0], sources[i, j, 1] = total * factor, top, left
        costs[i, j] = best / (weight.sum() + 1e-6)


@_kernel
def vote(
    picture: np.ndarray, is_hole: np.ndarray, sources: np.ndarray, trust: np.ndarray,
    taper: np.ndarray, shift: float,
) -> None:  # fmt: skip
    """Sets each pixel of the hole to the mean of what the sources of its patches hold there.

    They count by their `trust`, and by `taper` over the patch. Each is first moved by the share
    `shift` towards the mean of the patch that it stands for, so that light may vary over a hole.
    """
    sums = np.zeros((STRIDE * len(trust) + PATCH, STRIDE * trust.shape[1] + PATCH, CHANNELS), "f4")
    counts, offset = np.zeros(sums.shape[:2], np.float32), np.empty(CHANNELS, np.float32)
    for i, j in np.ndindex(trust.shape):
        top, left = sources[i, j, 0], sources[i, j, 1]
        if top < 0:
            continue
        offset[:] = 0
        for y in range(PATCH):
            for x in range(PATCH):
                for c in range(3):
                    own = picture[STRIDE * i + y, STRIDE * j + x, c]
                    offset[c] += own - picture[top + y, left + x, c]
        for c in range(3):
            offset[c] *= shift / PATCH**2
        for y in range(PATCH):
            for x in range(PATCH):
                weight = trust[i, j] * taper[y, x]
                counts[STRIDE * i + y, STRIDE * j + x] += weight
                for c in range(CHANNELS):
                    value = picture[top + y, left + x, c] + offset[c]
                    sums[STRIDE * i + y, STRIDE * j + x, c] += weight * value
    for y, x in np.ndindex(is_hole.shape):
        if is_hole[y, x] and counts[y, x] > 0:
            for c in range(CHANNELS):
                picture[y, x, c] = sums[y, x, c] / counts[y, x]


@_kernel
def bridge(picture: np.ndarray, is_known: np.ndarray, is_hole: np.ndarray) -> None:
    """Fills the hole along straight lines, so that a horizon runs on through it.

    Each pixel is interpolated between the known ends of the lines through it. A line counts the
    more, the shorter it is and the less the picture changes along it, up to a little past its ends.
    """
    height, width = is_known.shape
    ends = np.empty((2, CHANNELS), np.float32)
    lengths, sums = np.empty(2, np.float32), np.empty(CHANNELS, np.float32)
    for y, x in np.ndindex(is_hole.shape):
        if not is_hole[y, x]:
            continue
        sums[:], total = 0, 0.0
        for direction in range(DIRECTIONS):
            angle, change = direction * np.pi / DIRECTIONS, 0.0
            lengths[:] = 0
            for side in range(2):
                down, across = np.sin(angle + side * np.pi), np.cos(angle + side * np.pi)
                seen = 0
                for step in range(1, height + width):
                    row, column = round(y + step * down), round(x + step * across)
                    if seen == PATCH // 2 or not (0 <= row < height and 0 <= column < width):
                        break
                    if is_known[row, column]:
                        if not seen:
                            lengths[side] = step
                            for c in range(CHANNELS):
                                ends[side, c] = picture[row, column, c]
                        change += _distance(picture[row, column], ends[side]) / PATCH
                        seen += 1
            if lengths[0] and lengths[1]:
                length = lengths[0] + lengths[1]
                change += _distance(ends[0], ends[1])
                weight = 1 / (length * (change + 1e-4) ** 2)
                for c in range(CHANNELS):
                    between = (lengths[1] * ends[0, c] + lengths[0] * ends[1, c]) / length
                    sums[c] += weight * between
                total += weight
        if total > 0:
            for c in range(CHANNELS):
                picture[y, x, c] = sums[c] / total
