"""The memory of a cascade's stages at one size, and a picture's way into it and back.

Patches lie two or four pixels apart, and ROWS rows of them make a band. Down each band, the picture
is taken to the points of `toom_cook`. It is kept as phases: one flat plane for each channel, row
modulo the stride, point, and column modulo the stride. What a patch sees then lies at fixed offsets
from its position, and LANES neighbouring positions make a block.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.similar import COMPANIONS
from . import toom_cook
from .algebra import ROWS
from .cascade import Patches, Room, StageSettings, StageWeights, sweep
from .vectors import (
    LANES,
    aligned_zeros,
    broadcast,
    inlined,
    kernel,
    light_kernel,
    load,
    round_up,
    spaced,
    store,
    subroutine,
)


class Sources(NamedTuple):
    """What a picture's phases are made from."""

    rows: np.ndarray  # (band, pixel, phase): rows of the picture
    reach: int  # how far the patches go past its first column
    twins: np.ndarray  # (count, 2): a place outside it along a padded row, and the one it repeats
    to_points: np.ndarray
    lines: np.ndarray  # room for a padded row at each point, and one more
    pitch: int


@subroutine
def _mix(weights: np.ndarray, lines: np.ndarray, mixed: np.ndarray) -> None:
    for at in range(0, len(mixed), LANES):
        sums = broadcast(0.0)
        for k in range(len(lines)):
            sums += weights[k] * load(lines, k * len(mixed) + at)
        store(mixed, at, sums)


@inlined
def _deal(
    line: np.ndarray, phases: np.ndarray, first: int, count: int, stride: int, is_back: bool
) -> None:
    for at in range(count):
        for phase in range(stride):
            if is_back:
                line[stride * at + phase] = phases[phase, np.uintp(first + at)]
                phases[phase, np.uintp(first + at)] = 0
            else:
                phases[phase, np.uintp(first + at)] = line[stride * at + phase]


@inlined
def _move(line: np.ndarray, phases: np.ndarray, band: int, pitch: int, is_back: bool) -> None:
    """Deals a line out to a band of its phases, or takes it back and leaves zeros."""
    if len(phases) == 2:  # only a constant stride is vectorised
        _deal(line, phases, band * pitch, pitch, 2, is_back)
    else:
        _deal(line, phases, band * pitch, pitch, 4, is_back)


@light_kernel
def split_phases(
    data: np.ndarray, change: np.ndarray, sources: Sources, phases: np.ndarray
) -> None:
    """Fills `phases` from the picture data + change."""
    rows, reach, twins, to_points, lines, pitch = sources
    for channel in range(len(data)):
        for band in range(len(rows)):
            for down in range(rows.shape[2]):
                for pixel in range(len(to_points)):
                    row, inside = rows[band, pixel, down], lines[pixel, reach:]
                    for at in range(data.shape[2]):
                        inside[at] = data[channel, row, at] + change[channel, row, at]
                    for k in range(len(twins)):
                        lines[pixel, twins[k, 0]] = lines[pixel, twins[k, 1]]
                for point in range(len(to_points)):
                    _mix(to_points[point], lines[:-1], lines[-1])
                    _move(lines[-1], phases[channel, down, point], band, pitch, False)


@light_kernel
def merge_phases(phases: np.ndarray, sources: Sources, picture: np.ndarray) -> None:
    """Adds the adjoint of `split_phases` to a picture, and leaves zeros in `phases`."""
    rows, reach, twins, to_points, lines, pitch = sources
    mixed, inside = lines[-1], lines[-1, reach:]
    for channel in range(len(phases)):
        for band in range(len(rows)):
            for down in range(rows.shape[2]):
                for point in range(len(to_points)):
                    _move(lines[point], phases[channel, down, point], band, pitch, True)
                for pixel in range(len(to_points)):
                    _mix(to_points[:, pixel], lines[:-1], mixed)
                    for k in range(len(twins)):
                        mixed[twins[k, 1]] += mixed[twins[k, 0]]
                    target = picture[channel, rows[band, pixel, down]]
                    for at in range(len(target)):
                        target[at] += inside[at]


@kernel
def advance(
    change: np.ndarray,
    previous: np.ndarray,
    momentum: float,
    misfit: np.ndarray,
    pull: float,
    removed: np.ndarray,
) -> None:
    """Writes change + m · (change − previous) − λ · misfit − Uᵀz over `removed`. All are flat."""
    for at in range(len(change)):
        step = momentum * (change[at] - previous[at]) - pull * misfit[at] - removed[at]
        removed[at] = change[at] + step


@kernel
def inherit(
    earlier: np.ndarray, pitch: int, rows: np.ndarray, columns: np.ndarray, context: np.ndarray
) -> None:
    """Gives each position the context that an earlier level, of that pitch, has at its row and column."""
    flat, features, sources = earlier.ravel(), context.shape[2], np.empty(LANES, np.uintp)
    for block in range(len(context)):
        for row in range(ROWS):
            for lane in range(LANES):
                band, column = divmod(block * LANES + lane, len(columns))
                source = rows[min(band * ROWS + row, len(rows) - 1)]
                at = source // ROWS * pitch + columns[column]
                sources[lane] = (at // LANES * ROWS + source % ROWS) * features * LANES + at % LANES
            for feature in range(features):
                further = np.uintp(feature * LANES)
                for lane in range(LANES):
                    context[block, row, feature, lane] = flat[sources[lane] + further]


class Level:
    """The memory for all stages at one size, and the context that passes between them."""

    def __init__(
        self, channels: int, patches: tuple[int, int], sizes: tuple[int, int, int], gain: np.ndarray
    ) -> None:
        """`patches` is (side, stride), `sizes` is (atoms, features, channels that are restored), and
        `gain` is given for each patch.
        """
        (atoms, features, restored), (patch, stride) = sizes, patches
        taps, reach = patch // stride, (patch - stride) // 2
        self.patch, self.stride, self.counts = patch, stride, gain.shape
        self.bands, self.pitch = -(-len(gain) // ROWS), gain.shape[1] + max(taps - 1, 1)
        positions, points = round_up(self.bands * self.pitch), toom_cook.point_count(taps)
        self.phases, self.removed = (
            aligned_zeros(count, stride, points, stride, spaced(positions + taps))
            for count in (channels, restored)
        )
        self.context = aligned_zeros(positions // LANES, ROWS, features, LANES)

        band, pixel, phase = np.ogrid[: self.bands, :points, :stride]
        self.rows = (band * ROWS + pixel) * stride + phase - reach
        columns, width = np.arange(self.pitch * stride), gain.shape[1] * stride
        twins = np.column_stack([columns, reach + _mirrored(columns - reach, width)])
        self.sources = Sources(
            _mirrored(self.rows, len(gain) * stride).astype(np.uintp), reach,
            twins[columns != twins[:, 1]].astype(np.uintp), toom_cook.signals_to_points(points),
            aligned_zeros(points + 1, round_up(len(columns))), self.pitch,
        )  # fmt: skip

        offsets, shares = self._offsets(range(channels), patch), self.sources.to_points.sum(axis=1)
        surest = abs(shares).argmax()  # the point at which a flat picture shows most
        middles = offsets[surest].reshape(patch, channels, stride)[patch // 2, :, 0]
        maps = self._in_blocks(np.stack([np.ones_like(gain), 1 / gain]))
        is_patch, precision = maps.transpose(2, 0, 1, 3).copy()
        self.patches = Patches(
            self.pitch, is_patch, precision, offsets, np.tile(middles.repeat(stride), patch),
            shares / shares[surest], self._offsets(range(restored), patch),
            toom_cook.values(ROWS, points).astype(np.float32),
        )  # fmt: skip

        lag = self.pitch // LANES + 1
        longest = max(atoms, features, (channels + COMPANIONS) * stride * patch)
        self.room = Room(
            recent=aligned_zeros(lag + 1, 2, ROWS, atoms, LANES),
            gathered=aligned_zeros(features, ROWS, (2 * lag + 3) * LANES),
            wide=aligned_zeros(points, atoms, LANES),
            narrow=aligned_zeros(ROWS, longest, LANES),
            integers=aligned_zeros(longest, LANES).view(np.int32),
            points=np.arange(points) * atoms * LANES,
            neighbours=np.empty((ROWS + 2, 3), np.intp),
        )

    def _offsets(self, channels: range, width: int) -> np.ndarray:
        """(point, line) for a patch's middle columns, in the order of `toom_cook.filters_at_points`."""
        _, stride, points, _, plane = self.phases.shape
        columns = range((self.patch - width) // 2, (self.patch + width) // 2)
        point, column, channel, row = np.ix_(range(points), columns, channels, range(stride))
        phase = ((channel * stride + row) * points + point) * stride + column % stride
        return (phase * plane + column // stride).reshape(points, -1)

    def _in_blocks(self, maps: np.ndarray) -> np.ndarray:
        """From maps with a value for each patch to (block, row, map, lane); 0 where there is none."""
        count, height, width = maps.shape
        bands = np.zeros((count, self.bands * ROWS, self.pitch), np.float32)
        bands[:, :height, :width] = maps
        bands = bands.reshape(count, -1, ROWS, self.pitch).swapaxes(1, 2).reshape(count, ROWS, -1)
        rows = np.zeros((count, ROWS, len(self.context) * LANES), np.float32)
        rows[..., : bands.shape[2]] = bands
        return rows.reshape(count, ROWS, -1, LANES).transpose(2, 1, 0, 3)

    def inherit(self, coarser: Level, corner: tuple[int, int]) -> None:
        """Takes over the context of a coarser level, in which this one begins at `corner`, in own pixels."""
        rows, columns = (
            np.minimum((first // self.stride + np.arange(count)) // 2, last - 1)
            for first, count, last in zip(
                corner, (self.bands * ROWS, self.pitch), coarser.counts, strict=True
            )
        )
        inherit(coarser.context, coarser.pitch, rows, columns, self.context)

    def inform(self, side: np.ndarray, filters: np.ndarray) -> None:
        """Adds to the context the responses of `filters` on a map, which is zero outside."""
        padded = np.pad(side, (filters.shape[1] - self.stride) // 2)
        patches = sliding_window_view(padded, filters.shape[1:])[:: self.stride, :: self.stride]
        pixels = patches.transpose(2, 3, 0, 1).reshape(-1, *patches.shape[:2])
        self.context += filters.reshape(len(filters), -1) @ self._in_blocks(pixels)

    def accompany(self, planes: np.ndarray, width: int) -> None:
        """From now on, each atom's middle columns go on over these planes, which are zero outside."""
        own, count = len(self.phases), len(self.phases) + len(planes)
        self.phases = aligned_zeros(count + 1, *self.phases.shape[1:])
        padded, height = np.pad(planes, ((0, 0), (0, 1), (0, 0))), planes.shape[1]
        sources = self.sources._replace(
            rows=np.where(self.rows < 0, height, self.rows.clip(0, height)).astype(np.uintp),
            twins=self.sources.twins[:0],
            lines=aligned_zeros(*self.sources.lines.shape),
        )
        split_phases(padded, np.zeros_like(padded), sources, self.phases[own:])
        offsets = self._offsets(range(own, count), width)
        zeros = np.full(offsets.shape[1], self.phases[:count].size)  # these parts do have a mean
        self.patches = self.patches._replace(
            offsets=np.hstack([self.patches.offsets, offsets]),
            level_offsets=np.hstack([self.patches.level_offsets, zeros]),
        )

    def stage(
        self, data: np.ndarray, change: np.ndarray, weights: StageWeights, settings: StageSettings
    ) -> np.ndarray:
        """Uᵀz for the picture data + change."""
        split_phases(data, change, self.sources, self.phases)
        sweep(weights, settings, self.phases, self.patches, self.room, self.context, self.removed)
        removed = np.zeros(data.shape, np.float32)
        merge_phases(self.removed, self.sources, removed)
        return removed


def _mirrored(lines: np.ndarray, side: int) -> np.ndarray:
    """Which rows or columns stand at those places, if the picture is reflected at its border."""
    turned = lines % (2 * side)
    return np.minimum(turned, 2 * side - 1 - turned)
