"""The holes that are too wide for a model to fill convincingly, and their textured fills.

A fill depends on its surroundings alone, never on the tiles. It is made when a tile first asks for
it, and remembered by a hash of those surroundings, so that painting elsewhere does not repeat it.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from itertools import pairwise, product
from threading import Lock

import numpy as np

from ..core.image import OUTLIER, Plane, Window
from ..core.windows import inside, overlap, whole, widened

CELL = 4  # holes are found among the squares of this side that are wholly masked
WIDE = 4  # cells: a hole is wide where a disc of this diameter fits in
FRINGE = 2  # cells around that disc, whose masked pixels are filled with it
DEEPEST = 640  # pixels; a deeper hole would take too much memory, and is left to the model
LONGEST = 768  # pixels; a hole that is longer, and slender, is filled in parts
BLEND = 8  # pixels to either side of a cut, over which two parts fade into each other
MARGINS = 64, 384  # the least and the most that is searched around a hole
FEWEST_PATCHES = 1000  # known ones; fewer make no dictionary
REMEMBERED_BYTES = 2**27

_fills: OrderedDict[bytes, np.ndarray] = OrderedDict()
_fills_lock = Lock()


class Hole:
    """Where one wide hole is: among the masked pixels of its `cells`, which fill its `box`."""

    def __init__(self, mask: np.ndarray, box: Window, cells: np.ndarray, depth: int) -> None:
        self.mask, self.box, self.cells, self.depth = mask, box, cells, depth

    def pixels(self, window: Window) -> np.ndarray:
        """The hole in a window of its box."""
        lines = (np.arange(a.start, a.stop) // CELL for a in inside(window, self.box))
        return np.asarray(self.mask[window] & self.cells[np.ix_(*lines)])

    def parts(self) -> Iterator[Part]:
        """The whole hole; or equal parts of it, each some times as long as the hole is deep."""
        longest, cuts = max(LONGEST, 3 * self.depth), []
        for side in self.box:
            count = -((side.start - side.stop) // longest)
            edges = np.linspace(side.start, side.stop, count + 1, dtype=int).tolist()
            cuts.append([slice(*ends) for ends in pairwise(edges)])
        return (Part(self, core) for core in product(*cuts))


def wide_holes(mask: np.ndarray) -> list[Hole]:
    """The parts of a mask that are some twenty pixels wide or more, with their fringes."""
    full = np.pad(mask, [(0, -side % CELL) for side in mask.shape], "edge")
    for _ in range(CELL.bit_length() - 1):
        full = full[::2] & full[1::2]
        full = full[:, ::2] & full[:, 1::2]
    if np.count_nonzero(full) < WIDE**2 // 2:
        return []
    from scipy import ndimage

    disc = np.hypot(*np.indices((WIDE, WIDE)) - (WIDE - 1) / 2) < WIDE / 2
    wide = ndimage.binary_opening(full, disc)
    labels, _ = ndimage.label(ndimage.maximum_filter(wide, 2 * FRINGE + 1))
    holes, everything = [], whole(mask.shape)
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        cells = labels[window] == label
        is_solid = full[window] & cells
        if not is_solid.all():
            depth = int(CELL * ndimage.distance_transform_edt(is_solid).max())
            box = overlap(tuple(slice(CELL * a.start, CELL * a.stop) for a in window), everything)
            holes.append(Hole(mask, box, cells, depth))
    return holes


class Part:
    """What is filled at once: a hole within a rectangle, its `core`, and a little past that."""

    def __init__(self, hole: Hole, core: Window) -> None:
        self.hole, self.core = hole, core
        self.box = widened(core, BLEND, hole.box)
        self._key, self._lock = b"", Lock()

    def weights(self, window: Window) -> np.ndarray:
        """Its share of each pixel in a window of its box. The shares of all parts add up to 1."""
        ramps = []
        for side, core, box in zip(window, self.core, self.hole.box, strict=True):
            places, ramp = np.arange(side.start, side.stop) + 0.5, np.ones(side.stop - side.start)
            for cut, inwards in ((core.start, 1), (core.stop, -1)):
                if box.start < cut < box.stop:
                    ramp *= (0.5 + inwards * (places - cut) / (2 * BLEND)).clip(0, 1)
            ramps.append(ramp)
        return np.asarray(np.outer(*ramps) * self.hole.pixels(window))

    def colours(self, plane: Plane) -> np.ndarray:
        """Its box with the hole filled, in the plane's units; empty if that cannot be done."""
        with self._lock:  # other tiles wait for the one that fills
            if (colours := _fills.get(self._key)) is None:
                colours = self._recalled_or_filled(plane)
            with _fills_lock:
                _fills[self._key] = colours
                _fills.move_to_end(self._key)
                size = sum(each.nbytes for each in _fills.values())
                while size > REMEMBERED_BYTES and len(_fills) > 1:
                    size -= _fills.popitem(last=False)[1].nbytes
            return colours

    def _recalled_or_filled(self, plane: Plane) -> np.ndarray:
        from .synthesis import in_patches, synthesised

        depth = self.hole.depth
        solved = widened(self.box, depth // 2 + BLEND, self.hole.box)
        window = widened(solved, int(np.clip(3 * depth, *MARGINS)), whole(plane.shape))
        known = plane.known(window)
        hole, box = np.zeros_like(known), inside(self.box, window)
        hole[inside(solved, window)] = self.hole.pixels(solved)
        samples = np.where(known[..., None], plane.colours[window], False)
        digest = hashlib.sha256(repr((samples.shape, samples.dtype, box, depth)).encode())
        for array in (samples, known, hole):
            digest.update(np.ascontiguousarray(array))
        self._key = digest.digest()
        if (colours := _fills.get(self._key)) is not None:
            return colours
        if np.count_nonzero(~in_patches(~known)) >= FEWEST_PATCHES:
            around = Plane(samples, ~known)  # with a range of its own, which no far pixel changes
            values = synthesised(around.read().clip(-OUTLIER, OUTLIER), known, hole, depth)
            if values is not None:
                return around.in_own_units(values[:, *box])
        return np.zeros(0)


def _shares(
    plane: Plane, parts: list[Part], window: Window
) -> Iterator[tuple[Window, np.ndarray, np.ndarray]]:
    """For each part that fills some of a window: where, with which weights, and its colours."""
    for part in parts:
        shared = overlap(part.box, window)
        if all(side.stop > side.start for side in shared):
            weights = part.weights(shared)
            if weights.any() and (colours := part.colours(plane)).size:
                yield inside(shared, window), weights, colours[inside(shared, part.box)]


def copied(plane: Plane, parts: list[Part], window: Window) -> np.ndarray:
    """Which pixels of a window the parts fill."""
    is_copied = np.zeros(plane.colours[window].shape[:2], bool)
    for place, weights, _ in _shares(plane, parts, window):
        is_copied[place] |= weights > 0
    return is_copied


def copies(plane: Plane, parts: list[Part], window: Window) -> np.ndarray:
    """What they fill those pixels with, in the plane's units."""
    sums = np.zeros(plane.colours[window].shape)
    totals = np.zeros((*sums.shape[:2], 1))
    for place, weights, colours in _shares(plane, parts, window):
        sums[place] += weights[..., None] * colours
        totals[place] += weights[..., None]
    return sums / totals.clip(1e-9)
