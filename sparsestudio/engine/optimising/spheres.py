"""The product of unit spheres: arrays whose rows (the last axis) have length one."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sum(a * b, axis=-1, keepdims=True)


def normalise(rows: np.ndarray) -> np.ndarray:
    """Scales each row to length one."""
    return rows / np.sqrt(_dot(rows, rows))


def project(point: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The part of `vector` that is tangent at `point`: v − x xᵀv, row by row."""
    return vector - point * _dot(point, vector)


class Geodesic:
    """Great circles from `point`, each row at the speed of its row in the tangent `direction`."""

    def __init__(self, point: np.ndarray, direction: np.ndarray) -> None:
        self.point = point
        self.speed = np.sqrt(_dot(direction, direction))
        self.heading = direction / np.maximum(self.speed, 1e-30)

    @property
    def fastest(self) -> float:
        """The speed of the fastest row, in radians for each unit of time."""
        return float(self.speed.max())

    def at(self, time: float) -> np.ndarray:
        """The point that is reached after a time t: x cos(‖h‖t) + h/‖h‖ sin(‖h‖t)."""
        angle = self.speed * time
        return normalise(self.point * np.cos(angle) + self.heading * np.sin(angle))

    def transport(self, tangent: np.ndarray, time: float) -> np.ndarray:
        """Parallel transport: the part along the circle turns with it, and the rest stays."""
        angle = self.speed * time
        turn = self.point * np.sin(angle) + self.heading * (1 - np.cos(angle))
        return tangent - _dot(self.heading, tangent) * turn


class Spheres:
    """The space of arrays with unit rows, as the optimiser sees it."""

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """The part of `vector` that is tangent at `point`."""
        return project(point, vector)

    def path(self, point: np.ndarray, direction: np.ndarray) -> Any:
        """The curve from `point` along a tangent `direction`, with the methods of a `Geodesic`."""
        return Geodesic(point, direction)


class Flat(Spheres):
    """Euclidean space, in which the optimiser is the ordinary conjugate gradient."""

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return vector

    def path(self, point: np.ndarray, direction: np.ndarray) -> Line:
        return Line(point, direction)


class Line:
    """A straight path. Its speed is the root mean square of its direction."""

    def __init__(self, point: np.ndarray, direction: np.ndarray) -> None:
        self.point, self.direction = point, direction
        self.fastest = float(np.sqrt(np.mean(np.square(direction, dtype=float))))

    def at(self, time: float) -> np.ndarray:
        """The point that is reached after that time."""
        return self.point + float(time) * self.direction

    def transport(self, tangent: np.ndarray, time: float) -> np.ndarray:
        """A tangent stays as it is."""
        return tangent


class FlatAndSpheres(Spheres):
    """The space of vectors that hold a Euclidean block, and after it blocks of unit rows."""

    def __init__(self, flat: tuple[int, ...], spheres: Sequence[tuple[int, ...]]) -> None:
        self.shapes = [flat, *spheres]

    def parts(self, vector: np.ndarray) -> list[np.ndarray]:
        """The blocks of a vector, as views in their own shapes."""
        ends = pairwise(accumulate(map(math.prod, self.shapes), initial=0))
        return [vector[a:b].reshape(shape) for (a, b), shape in zip(ends, self.shapes, strict=True)]

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """Projects in place, because the Euclidean block is large and stays as it is."""
        for rows, part in zip(self.parts(point)[1:], self.parts(vector)[1:], strict=True):
            part[:] = project(rows, part)
        return vector

    def path(self, point: np.ndarray, direction: np.ndarray) -> LineAndGeodesics:
        return LineAndGeodesics(self, point, direction)


class LineAndGeodesics:
    """A path in `FlatAndSpheres`: straight in the Euclidean block, and great circles in the rest."""

    def __init__(self, space: FlatAndSpheres, point: np.ndarray, direction: np.ndarray) -> None:
        self.parts, self.point, self.direction = space.parts, point, direction
        self.geodesics = list(map(Geodesic, space.parts(point)[1:], space.parts(direction)[1:]))
        self.fastest = max(1e-12, *(geodesic.fastest for geodesic in self.geodesics))

    def at(self, time: float) -> np.ndarray:
        """The point that is reached after that time."""
        moved = self.direction * float(time)
        moved += self.point
        for part, geodesic in zip(self.parts(moved)[1:], self.geodesics, strict=True):
            part[:] = geodesic.at(time)
        return moved

    def transport(self, tangent: np.ndarray, time: float) -> np.ndarray:
        """Carries a tangent along the path for that time, in place."""
        for part, geodesic in zip(self.parts(tangent)[1:], self.geodesics, strict=True):
            part[:] = geodesic.transport(part, time)
        return tangent
