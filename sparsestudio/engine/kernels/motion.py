"""Comparing frames cell by cell. A flow is (2, rows, columns): how far down and across each cell moved."""

import numpy as np

from .vectors import inlined, kernel

PHASES, TAPS = 32, 6
_offsets = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(PHASES)[:, None] / PHASES
_lanczos = np.sinc(_offsets) * np.sinc(_offsets / (TAPS / 2))
FILTERS = (_lanczos / _lanczos.sum(axis=1, keepdims=True)).astype(np.float32)
KEPT = np.sum(FILTERS**2, axis=1)  # of the variance of white noise
OVERSHOOT = 1.6  # of each step of the relaxation


@inlined
def _filtered(phase: int, values: np.ndarray, first: int, step: int) -> np.float32:
    total = np.float32(0)
    for tap in range(TAPS):
        total += FILTERS[np.uintp(phase), tap] * values[np.uintp(first + tap * step)]
    return total


@kernel
def shift_cells(picture: np.ndarray, flow: np.ndarray, side: int, out: np.ndarray) -> None:
    """Fills each cell of `out` from where the flow points in the picture; with NaN past its edge."""
    (height, width), span = picture.shape, side + TAPS - 1
    block, rows = np.empty(span * span, np.float32), np.empty(span * side, np.float32)
    for cell_row in range(flow.shape[1]):
        for cell_column in range(flow.shape[2]):
            top, left = cell_row * side, cell_column * side
            y, down = divmod(top * PHASES + round(flow[0, cell_row, cell_column] * PHASES), PHASES)
            x, across = divmod(
                left * PHASES + round(flow[1, cell_row, cell_column] * PHASES), PHASES
            )
            if down == across == 0 and 0 <= y <= height - side and 0 <= x <= width - side:
                for i in range(side):
                    for j in range(side):
                        value = picture[np.uintp(y + i), np.uintp(x + j)]
                        out[np.uintp(top + i), np.uintp(left + j)] = value
                continue
            for i in range(span):
                line = np.uintp(min(max(y + i - TAPS // 2 + 1, 0), height - 1))
                for j in range(span):
                    column = np.uintp(min(max(x + j - TAPS // 2 + 1, 0), width - 1))
                    block[np.uintp(i * span + j)] = picture[line, column]
            for i in range(span):
                for j in range(side):
                    rows[np.uintp(i * side + j)] = _filtered(across, block, i * span + j, 1)
            y, x = y + 2 * down // PHASES, x + 2 * across // PHASES
            for i in range(side):
                for j in range(side):
                    is_inside = 0 <= y + i < height and 0 <= x + j < width
                    value = _filtered(down, rows, i * side + j, side)
                    out[np.uintp(top + i), np.uintp(left + j)] = value if is_inside else np.nan


@kernel
def slope_sums(own: np.ndarray, other: np.ndarray, side: int, sums: np.ndarray) -> None:
    """Adds up, for each cell: the products yy, xy and xx of one picture's slope with the other's,
    in which their noise cancels; their mean slope times their difference; and the square of that
    difference. It leaves out NaN.
    """
    height, width = own.shape
    for row in range(height):
        up, down = max(row - 1, 0), min(row + 1, height - 1)
        for cell in range(width // side):
            yy = xy = xx = yd = xd = dd = np.float32(0)
            for x in range(cell * side, (cell + 1) * side):
                left, right = np.uintp(max(x - 1, 0)), np.uintp(min(x + 1, width - 1))
                y, at = np.uintp(row), np.uintp(x)
                fall, rise = own[down, at] - own[up, at], own[y, right] - own[y, left]
                drop, climb = other[down, at] - other[up, at], other[y, right] - other[y, left]
                gap = own[y, at] - other[y, at]
                if not np.isnan(drop + climb + gap):
                    yy, xx = yy + fall * drop, xx + rise * climb
                    xy += fall * climb + rise * drop
                    yd, xd = yd + (fall + drop) * gap, xd + (rise + climb) * gap
                    dd += gap * gap
            for index, total in enumerate((yy / 4, xy / 8, xx / 4, yd / 4, xd / 4, dd / 1)):
                sums[index, row // side, cell] += total


@kernel
def relax(
    sums: np.ndarray,
    flow: np.ndarray,
    change: np.ndarray,
    stiffness: float,
    knee: float,
    sweeps: int,
) -> None:
    """Moves the change u towards the least of this sum, where `sums` holds G and b for each cell:

    Σ ½ uᵀ G u − bᵀ u + stiffness · √(knee² + |∇(flow + u)|²)
    """
    rows, columns = flow.shape[1:]
    for sweep in range(sweeps):
        for i in range(rows):
            for j in range(columns):
                y, x = (i, j) if sweep % 2 else (rows - 1 - i, columns - 1 - j)
                hold, down, across = 1e-6, sums[3, y, x] * 1.0, sums[4, y, x] * 1.0
                for p, q in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= p < rows and 0 <= q < columns:
                        u = flow[0, p, q] + change[0, p, q] - flow[0, y, x]
                        v = flow[1, p, q] + change[1, p, q] - flow[1, y, x]
                        gap = (u - change[0, y, x]) ** 2 + (v - change[1, y, x]) ** 2
                        pull = stiffness / np.sqrt(np.float32(knee**2 + gap))
                        hold, down, across = hold + pull, down + pull * u, across + pull * v
                a, b, c = sums[0, y, x] + hold, sums[1, y, x], sums[2, y, x] + hold
                scale = OVERSHOOT / (a * c - b * b)
                change[0, y, x] += scale * (c * down - b * across) - OVERSHOOT * change[0, y, x]
                change[1, y, x] += scale * (a * across - b * down) - OVERSHOOT * change[1, y, x]


@kernel
def shift_costs(
    own: np.ndarray, padded: np.ndarray, scales: np.ndarray, unknown: float, costs: np.ndarray
) -> None:
    """For each whole shift within the padding, and each cell of 2×2 pixels: the mean of e / (1 + e/8),
    where e is the square of the scaled difference; or `unknown` where that is NaN.
    """
    shifts, line = len(padded) - len(own) + 1, np.empty(own.shape[1], np.float32)
    for shift in range(shifts**2):
        down, across = divmod(shift, shifts)
        for row in range(len(own)):
            for column in range(len(line)):
                gap = own[row, column] - padded[row + down, np.uintp(column + across)]
                gap *= scales[row, column]
                cost = gap * gap / (np.float32(4) + np.float32(0.5) * gap * gap)
                line[column] = np.float32(unknown / 4) if np.isnan(cost) else cost
            for cell in range(len(line) // 2):
                costs[shift, row // 2, cell] += line[2 * cell] + line[2 * cell + 1]
