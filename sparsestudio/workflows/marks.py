"""What is drawn on a picture in order to check it: a region or a line.

Points are shares of the picture's width and height, so that they hold for a result of any size.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..engine.restoring.tiles import Tile
from .previewing import Box, Point

HAIR = 1e-9  # so that a box around a single point is not empty
STRAIGHT = 0.2  # a drag that strays less than this share of its length from a line draws a box


@dataclass(frozen=True)
class Mark:
    """The places that a drag went through."""

    points: tuple[Point, ...]

    def through(self, point: Point) -> Mark:
        """The mark after the drag has gone on to a point, which is held inside the picture."""
        x, y = (min(max(share, 0), 1 - 2 * HAIR) for share in point)
        return type(self)((*self.points, (x, y)))

    @cached_property
    def outline(self) -> np.ndarray:
        """The corners to draw, as (count, 2)."""
        raise NotImplementedError

    @property
    def box(self) -> Box:
        """The least box that holds it."""
        (left, top), (right, bottom) = self.outline.min(0).tolist(), self.outline.max(0).tolist()
        return left, top, right + HAIR, bottom + HAIR

    def bounds(self, shape: tuple[int, int]) -> Tile:
        """The pixels that its box touches."""
        left, top, right, bottom = np.multiply(self.box, shape[::-1] * 2).tolist()
        return Tile(0, int(top), math.ceil(bottom), int(left), math.ceil(right))


class Line(Mark):
    """From where a drag began to where it is."""

    @cached_property
    def outline(self) -> np.ndarray:
        return np.array([self.points[0], self.points[-1]])

    def length(self, width: float, height: float) -> float:
        """On a picture of that size."""
        return math.hypot(*np.diff(self.outline, axis=0)[0] * (width, height))

    def pixels(self, shape: tuple[int, int], count: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns under so many evenly spaced points."""
        start, end = self.outline * shape[::-1]
        columns, rows = np.linspace(start, end, count).astype(int).T
        return rows, columns


class Region(Mark):
    """What a drag went around; or the box that it spans, if it went straight."""

    @cached_property
    def outline(self) -> np.ndarray:
        points = np.array(self.points)
        (left, top), (right, bottom), offsets = points[0], points[-1], points - points[0]
        (across, down), length = offsets[-1], math.hypot(*offsets[-1])
        strayed = np.abs(offsets @ (down, -across)).max()
        if strayed > STRAIGHT * length**2 or np.hypot(*offsets.T).max() > 2 * length:
            return np.vstack([points, points[:1]])
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]])

    def mask(self, shape: tuple[int, int]) -> np.ndarray:
        """Within its bounds: the pixels whose middles it encloses, or else the one where it began."""
        bounds = self.bounds(shape)
        x, y = (self.outline * shape[::-1] - (bounds.left, bounds.top)).T
        middles = np.arange(bounds.bottom - bounds.top) + 0.5
        is_above = y < middles[:, None]
        rows, edges = np.nonzero(is_above[:, 1:] != is_above[:, :-1])
        crossed = x[edges] + (middles[rows] - y[edges]) * np.diff(x)[edges] / np.diff(y)[edges]
        windings = np.zeros((len(middles), bounds.right - bounds.left + 1), np.int8)
        np.add.at(windings, (rows, np.rint(crossed).astype(int)), 2 * is_above[rows, edges] - 1)
        mask = windings.cumsum(axis=1, dtype=np.int8)[:, :-1] != 0
        if not mask.any():
            mask[int(y[0]), int(x[0])] = True
        return mask


MARKS: dict[str, type[Mark]] = {"region": Region, "line": Line}
