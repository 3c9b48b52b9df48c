"""The fixed grid of tiles. It depends on the image's size alone, never on the view or machine."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from ..core import windows
from ..core.image import Window


@dataclass(frozen=True)
class Tile:
    """A rectangle of one plane of the result, which is solved by itself."""

    plane: int
    top: int
    bottom: int
    left: int
    right: int

    @property
    def window(self) -> Window:
        """The tile's rows and columns, as slices."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def widened(self, margin: int, shape: tuple[int, int]) -> Window:
        """The tile's window with a margin, as far as a picture of that `shape` reaches."""
        return windows.widened(self.window, margin, windows.whole(shape))

    def inside(self, outer: Window) -> Window:
        """Where the tile lies in an array that holds `outer`."""
        return windows.inside(self.window, outer)


def grid(shape: tuple[int, int], planes: int, side: int, least_rows: int = 1) -> list[Tile]:
    """Tiles of about equal size, at most `side` across, that start on multiples of 8."""
    counts = [max(-(-shape[0] // side), least_rows), -(-shape[1] // side)]
    rows, columns = (
        [length * index // count // 8 * 8 for index in range(count)] + [length]
        for length, count in zip(shape, counts, strict=True)
    )
    return [
        Tile(plane, *row, *column)
        for plane in range(planes)
        for row in pairwise(rows)
        for column in pairwise(columns)
    ]


def clusters(marked: np.ndarray, within: Window, gap: int) -> list[Window]:
    """Rectangles that hold all marked pixels of a window, and lie more than `gap` apart."""
    box = []
    for axis in (0, 1):
        first = within[axis].indices(marked.shape[axis])[0]
        lines = first + np.flatnonzero(marked[within].any(axis=1 - axis))
        runs = np.split(lines, np.flatnonzero(np.diff(lines) > gap) + 1) if lines.size else []
        box.append([slice(int(run[0]), int(run[-1]) + 1) for run in runs])
    parts = list(product(*box))
    return (
        parts
        if len(parts) < 2
        else [each for part in parts for each in clusters(marked, part, gap)]
    )
