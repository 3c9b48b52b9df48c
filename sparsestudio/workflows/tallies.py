"""What is gathered from many planes or tiles: projections, side views, courses and profiles.

A tally reads one tile at a time, as a preview finishes them, so a stack need not fit in memory.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..engine.core.image import Image, Plane, Window
from ..engine.core.runs import Run
from ..engine.restoring.tiles import Tile
from .marks import Line, Region
from .patchwork import cell_of

TURN_SECONDS = 0.15  # between two answers of a tally that takes long
MEASURES = ("Mean", "Sum", "Deviation")


@dataclass(frozen=True, eq=False)
class Source:
    """An image, or as much of one as is finished."""

    image: Image
    tiles: Sequence[Tile] | None = None  # it may grow; None: all are there
    is_depth: bool = False  # then zeros are holes

    def values(self, plane: Plane, window: Window) -> np.ndarray:
        """A window of one of its planes, as floats with NaN where nothing is known."""
        values = plane.colours[window].astype(float)
        values[~plane.known(window)] = np.nan
        return np.where(values == 0, np.nan, values) if self.is_depth else values


@dataclass(frozen=True, eq=False)
class Digest:
    """A picture that was made of many planes."""

    image: Image
    held: set[Tile] = field(default_factory=set)  # the parts that hold something
    whole: list[Tile] = field(default_factory=list)  # those to which every plane has added

    @property
    def is_whole(self) -> bool:
        """Whether every plane has added to all of it."""
        areas = ((tile.bottom - tile.top) * (tile.right - tile.left) for tile in self.whole)
        return sum(areas) == math.prod(self.image.shape)


class Tally[T]:
    """Takes the tiles of some planes as far as they lie in `bounds`, and keeps an `answer`."""

    def __init__(self, source: Source, planes: Sequence[int], bounds: Tile) -> None:
        self.source, self.bounds = source, bounds
        self.positions = {plane: position for position, plane in enumerate(planes)}
        everything = (replace(bounds, plane=plane) for plane in planes)
        self.tiles = [*everything] if source.tiles is None else source.tiles
        self.taken, self._answered, self._is_new = 0, -1, True
        self.answer: T | None = None

    @property
    def is_up_to_date(self) -> bool:
        """Whether its answer takes in all that there is so far."""
        return self._answered == len(self.tiles)

    def advance(self) -> bool:
        """Takes the next tile that matters; False if there is none yet."""
        while self.taken < len(self.tiles):
            tile, bounds = self.tiles[self.taken], self.bounds
            self.taken += 1
            top, bottom = max(tile.top, bounds.top), min(tile.bottom, bounds.bottom)
            left, right = max(tile.left, bounds.left), min(tile.right, bounds.right)
            if tile.plane in self.positions and top < bottom and left < right:
                part = Tile(self.positions[tile.plane], top, bottom, left, right)
                self.add(self.source.image.planes[tile.plane], part)
                self._is_new = True
                return True
        return False

    def publish(self) -> None:
        """Replaces the answer. An answer never changes, so another thread may read it."""
        if self._is_new:
            self.answer, self._is_new = self.summary(), False
        self._answered = self.taken

    def add(self, plane: Plane, part: Tile) -> None:
        """Takes a part of a plane. `part.plane` is its position among the tally's planes."""
        raise NotImplementedError

    def summary(self) -> T:
        """What has been gathered so far."""
        raise NotImplementedError


class Picturing(Tally[Digest]):
    """A tally that makes a picture. That of older settings shows until its own covers it."""

    earlier: Digest | None = None

    def follow(self, other: Picturing) -> None:
        """Takes over from the tally that did the same for older settings."""
        self.earlier = self.answer = other.answer and replace(other.answer, whole=[])

    def digest(self, values: np.ndarray, held: set[Tile], whole: list[Tile]) -> Digest:
        """Lays the values over the earlier picture."""
        if not self.earlier:
            return Digest(Image(values.astype(np.float32), "YXS"), held, whole)
        pixels = self.earlier.image.planes[0].samples.copy()
        for tile in held:
            pixels[tile.window] = values[tile.window]
        return Digest(Image(pixels, "YXS"), held | self.earlier.held, whole)


def _colour_count(image: Image) -> int:
    return 3 if "S" in image.axes and image.pixels.shape[image.axes.index("S")] > 2 else 1


class Projection(Picturing):
    """The mean or the maximum of some planes, without their missing pixels."""

    def __init__(self, source: Source, planes: Sequence[int], kind: str) -> None:
        height, width = source.image.shape
        super().__init__(source, planes, Tile(0, 0, height, 0, width))
        self.kind, shape = kind, (height, width, _colour_count(source.image))
        self.totals, self.counts = np.zeros(shape), np.zeros(shape, np.int32)
        self.depths: dict[Tile, int] = {}  # how many planes each cell has

    def add(self, plane: Plane, part: Tile) -> None:
        values = self.source.values(plane, part.window)
        totals, counts, known = self.totals[part.window], self.counts[part.window], values == values
        if self.kind == "mean":
            np.add(totals, values, out=totals, where=known)
        else:
            np.copyto(totals, values, where=(values > totals) | (known & (counts == 0)))
        counts += known
        self.depths[cell_of(part)] = self.depths.get(cell_of(part), 0) + 1

    def summary(self) -> Digest:
        divisors = self.counts if self.kind == "mean" else self.counts > 0
        with np.errstate(invalid="ignore"):
            values = self.totals / divisors
        whole = [cell for cell, depth in self.depths.items() if depth == len(self.positions)]
        return self.digest(values, set(self.depths), whole)


class Section(Picturing):
    """A stack from the side: one row of each plane, the first at the top."""

    def __init__(self, source: Source, planes: Sequence[int], share: float) -> None:
        row, width = int(share * source.image.shape[0]), source.image.shape[1]
        super().__init__(source, planes, Tile(0, row, row + 1, 0, width))
        self.rows = np.full((len(planes), width, _colour_count(source.image)), np.nan, np.float32)
        self.widths = np.zeros(len(planes), int)

    def add(self, plane: Plane, part: Tile) -> None:
        self.rows[part.plane, part.window[1]] = self.source.values(plane, part.window)[0]
        self.widths[part.plane] += part.right - part.left

    def summary(self) -> Digest:
        width = self.bounds.right
        runs = np.flatnonzero(np.diff(self.widths == width, prepend=False, append=False))
        whole = [Tile(0, top, bottom, 0, width) for top, bottom in runs.reshape(-1, 2).tolist()]
        return self.digest(self.rows, set(whole), whole)


class Course(Tally[dict[str, np.ndarray]]):
    """A region's `MEASURES` and its count of pixels in each plane; NaN until that is finished.

    Colours count by their mean.
    """

    def __init__(self, source: Source, planes: Sequence[int], region: Region) -> None:
        super().__init__(source, planes, region.bounds(source.image.shape))
        self.region = region
        self.areas, self.counts, self.sums, self.squares = np.zeros((4, len(planes)))

    @cached_property
    def mask(self) -> np.ndarray:
        """The region's pixels within the bounds."""
        return self.region.mask(self.source.image.shape)

    def add(self, plane: Plane, part: Tile) -> None:
        mask, at = self.mask[part.inside(self.bounds.window)], part.plane
        values = self.source.values(plane, part.window)[mask].mean(axis=1)
        values = values[values == values]
        self.areas[at] += mask.size
        if values.size and (count := self.counts[at]):  # the spread between the two parts' means
            gap = values.mean() - self.sums[at] / count
            self.squares[at] += gap**2 * count * values.size / (count + values.size)
        self.squares[at] += values.var() * values.size if values.size else 0
        self.sums[at] += values.sum()
        self.counts[at] += values.size

    def summary(self) -> dict[str, np.ndarray]:
        counts = np.where((self.areas == self.mask.size) & (self.counts > 0), self.counts, np.nan)
        deviations = np.sqrt(self.squares / np.maximum(counts - 1, 1))
        measures = self.sums / counts, self.sums + 0 * counts, deviations
        return dict(zip(MEASURES, measures, strict=True), Pixels=counts)


class Profile(Tally[np.ndarray]):
    """The values at `count` points along a line; NaN where they are not finished."""

    def __init__(self, source: Source, planes: Sequence[int], line: Line, count: int) -> None:
        super().__init__(source, planes, line.bounds(source.image.shape))
        self.rows, self.columns = line.pixels(source.image.shape, count)
        self.values = np.full(count, np.nan)

    def add(self, plane: Plane, part: Tile) -> None:
        rows, columns = self.rows, self.columns
        is_in = (part.top <= rows) & (rows < part.bottom)
        is_in &= (part.left <= columns) & (columns < part.right)
        window = rows[None, is_in], columns[None, is_in]
        self.values[is_in] = self.source.values(plane, window)[0].mean(axis=1)

    def summary(self) -> np.ndarray:
        return self.values.copy()


@dataclass(frozen=True)
class Tallied:
    """A snapshot of `tallying`. The tallies themselves hold their answers."""

    progress: float = 1.0


def tallying() -> Run[Tallied]:
    """Advances the tallies that it was sent last, in step, so that each plane is read once."""
    tallies: Sequence[Tally[Any]] = (yield Tallied()) or ()
    while True:
        deadline, busy = time.perf_counter() + TURN_SECONDS, tallies
        while busy and time.perf_counter() < deadline:
            busy = [tally for tally in busy if tally.advance()]
        for tally in tallies:
            tally.publish()
        progress = min((tally.taken / (len(tally.tiles) + 1) for tally in busy), default=1.0)
        sent = yield Tallied(progress)
        tallies = tallies if sent is None else sent
