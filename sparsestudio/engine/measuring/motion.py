"""Following a window of one frame through the frames beside it.

Every cost is in units of the noise, and motion has a price. So what the frames show plainly is
followed, and elsewhere the flow stays smooth instead of fitting the noise.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.image import Window
from ..kernels.motion import KEPT, PHASES, relax, shift_cells, shift_costs, slope_sums
from .cells import halved, padded, pyramid, repeated, smoothed

HALVINGS = 3
CELL = 2**HALVINGS  # the side of what moves as a whole
LEVELS = 3  # frames are compared at the full size, a half and a quarter
COARSEST = 2 ** (LEVELS - 1)
FIRST_SEARCH, LATER_SEARCH = 7, 3  # around the predicted place, in pixels of the coarsest level
LEAP, STEP = 3.0, 0.03  # the price of leaving the window's own shift, and of each pixel of the way
UNKNOWN = 1.5  # the cost of what has left the frame; a match costs about 1
ROUNDING = 0.2  # the squared difference that the best whole shift leaves, over the squared slope
BLUR = 0.7  # before slopes are taken
MISMATCH = 5.0  # a cell with this squared difference has half its say
DAMPING = 0.03  # times that difference is added to the squared slopes, which noise makes unsure
STIFFNESS, KNEE, SWEEPS = 8.0, 0.3, 6  # see `relax`
SUPPLENESS = 2.5  # with each doubling of the cells, the flow may bend so much more
RESTING = 1.08  # times the difference of a frame that did not move: see `follow`
NEAR, WIDE = 0.5, 8.0  # the deviations of the windows that tell whether a cell moved, in cells


class Aligned(NamedTuple):
    """A frame, moved onto the window. It is NaN where it shows nothing of it."""

    values: np.ndarray
    variance: np.ndarray  # for each cell: the share of white noise that interpolation has left


class Track:
    """The motion of a window, from frame to frame in one direction.

    `variances` are those of the noise in brightness, at each level.
    """

    def __init__(self, window: Window, shape: tuple[int, int], variances: np.ndarray) -> None:
        self.corner = np.array([part.start for part in window])
        self.size = np.array([-(-(part.stop - part.start) // CELL) for part in window]) * CELL
        self.window, self.shape, self.variances = window, shape, variances.tolist()
        self.flow, self.steps = np.zeros((2, *self.size // CELL), np.float32), 0
        self._rest: tuple[np.ndarray, float] | None = None  # a coarse picture, and that difference

    def follow(self, own: list[np.ndarray], read: Callable[[Window], np.ndarray]) -> Aligned:
        """Aligns the next frame, which `read` gives windows of, with the pyramid of a brightness.

        Once a frame has not moved, those that differ no more than it did are not searched.
        """
        self.steps += 1
        if self._rest:
            frame, (reference, usual) = padded(read(self.window), CELL), self._rest
            if _distance(reference, frame[0]) < RESTING * usual:
                return Aligned(frame, np.ones_like(self.flow[0]))
        aligned = self._followed(own, read)
        is_resting = np.mean(self.flow.any(axis=0)) < 0.1
        self._rest = (own[-1], _distance(own[-1], aligned.values[0])) if is_resting else None
        return aligned

    def _followed(self, own: list[np.ndarray], read: Callable[[Window], np.ndarray]) -> Aligned:
        reach = FIRST_SEARCH if self.steps == 1 else LATER_SEARCH
        flow = self.flow * (self.steps / max(self.steps - 1, 1))
        window = self._covering(flow, COARSEST * reach + CELL)
        frame = padded(read(window), CELL)
        other = pyramid(frame[0], LEVELS)
        origin = (self.corner - [part.start for part in window]).astype("f4")[:, None, None]

        flow = self._searched(own[-1], other[-1], flow + origin, reach)
        for level in reversed(range(LEVELS)):
            flow = flow + self._refinement(own[level], other[level], flow, level)
        moved = _moved(frame[0], flow)
        unmoved = _moved(frame[0], np.zeros_like(flow) + origin)
        is_still = self._is_still(own[0], moved, unmoved, _variance(flow))
        flow = np.where(is_still, origin, flow)
        self.flow = flow - origin
        np.copyto(moved, unmoved, where=repeated(is_still, CELL))
        colours = (_moved(channel, flow) for channel in frame[1:])
        return Aligned(np.array([moved, *colours]), _variance(flow))

    def _covering(self, flow: np.ndarray, margin: int) -> Window:
        """The part of the frame that holds the window, both where it was and where the flow takes it."""
        first = self.corner + flow.min(axis=(1, 2), initial=0) - margin
        last = self.corner + self.size + flow.max(axis=(1, 2), initial=0) + margin
        return tuple(
            slice(max(int(low // CELL) * CELL, 0), min(int(high // CELL) * CELL, side))
            for low, high, side in zip(first, last, self.shape, strict=True)
        )

    def _searched(
        self, own: np.ndarray, other: np.ndarray, flow: np.ndarray, reach: int
    ) -> np.ndarray:
        """The flow, with the best whole shift for the window, or for a cell that plainly has another."""
        # Where noise is faint, a shift would else gain by leaving the frame.
        slopes = smoothed(np.sum(np.square(np.gradient(own)), axis=0), 1.5)
        scales = (2 * self.variances[LEVELS - 1] + ROUNDING * slopes) ** -0.5
        moved = np.pad(_moved(other, flow, LEVELS - 1), reach, constant_values=np.nan)
        shifts = np.indices((2 * reach + 1,) * 2, np.float32).reshape(2, -1) - reach
        costs = np.zeros((shifts.shape[1], *flow.shape[1:]), np.float32)
        shift_costs(own, moved, scales, UNKNOWN, costs)
        overall = costs.mean(axis=(1, 2)) + shifts.any(axis=0) * 4 * (2 / own.size) ** 0.5
        away = np.hypot(*(shifts - shifts[:, overall.argmin(), None]))[:, None, None]
        costs = smoothed(costs, 0.7) + 2 * smoothed(costs, 2.5) + LEAP * (away > 0) + STEP * away
        return flow + COARSEST * shifts[:, costs.argmin(axis=0)]

    def _refinement(
        self, own: np.ndarray, other: np.ndarray, flow: np.ndarray, level: int
    ) -> np.ndarray:
        """The change of the flow that the slopes at one level call for."""
        side, sums = CELL >> level, np.zeros((6, *flow.shape[1:]), np.float32)
        slope_sums(smoothed(own, BLUR), _moved(smoothed(other, BLUR), flow, level), side, sums)
        yy, xy, xx, _, _, squares = sums
        for each in (yy, xx):
            each[:] = each.clip(0) + DAMPING * squares
        most = 0.99 * np.sqrt(yy * xx)
        xy[:] = xy.clip(-most, most)
        sums /= self.variances[level] + squares / (side**2 * MISMATCH)
        sums[:3] /= 4**level
        sums[3:] /= 2**level
        return _smooth_change(sums, flow)

    def _is_still(
        self, own: np.ndarray, moved: np.ndarray, unmoved: np.ndarray, variance: np.ndarray
    ) -> np.ndarray:
        """The cells whose flow gains no more than chance would. Where a cell's own evidence is weak,
        that of its surroundings decides. Only the full size can tell so of fine texture.
        """
        change = moved - unmoved
        np.copyto(change, 0, where=(is_outside := np.isnan(change)))
        inside = 1 - halved(is_outside, HALVINGS)
        gain, power = (
            halved(change * each, HALVINGS) / self.variances[0]
            for each in (2 * (own - unmoved) - change, change)
        )
        gain -= (1 - variance) * inside  # what interpolation gains by smoothing the noise

        def deviations(gain: np.ndarray, window: float) -> np.ndarray:
            chance = np.sqrt((smoothed(power, window) + 0.02) / np.pi) / (CELL * window)
            return smoothed(gain, window) / chance

        leaning = 2 * (deviations(gain.clip(-0.7, 0.7), WIDE) - 1.8)
        return deviations(gain, NEAR) + leaning.clip(-4, 1) < 0


def _distance(coarse: np.ndarray, brightness: np.ndarray) -> float:
    return float(np.nan_to_num((coarse - halved(brightness, LEVELS - 1)) ** 2).mean())


def _moved(picture: np.ndarray, flow: np.ndarray, level: int = 0) -> np.ndarray:
    side = CELL >> level
    out = np.empty((side * flow.shape[1], side * flow.shape[2]), np.float32)
    shift_cells(np.ascontiguousarray(picture), np.ascontiguousarray(flow / 2**level), side, out)
    return out


def _variance(flow: np.ndarray) -> np.ndarray:
    return KEPT[np.rint(flow * PHASES).astype(int) % PHASES].prod(axis=0)


def _smooth_change(sums: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Solves the problem of `relax`. It starts from larger cells, as a sweep reaches only so far."""
    change = np.zeros(flow.shape, np.float32)
    if max(flow.shape[1:]) > 2:
        larger = 4 * SUPPLENESS * halved(sums)
        start = repeated(_smooth_change(larger, 0 * larger[:2]), 2)
        change[:] = start[:, : flow.shape[1], : flow.shape[2]]
    relax(sums, np.ascontiguousarray(flow), change, STIFFNESS, KNEE, SWEEPS)
    return change
