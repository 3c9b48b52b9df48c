"""The product of unit spheres: arrays whose rows (the last axis) have length one."""

import numpy as np


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sum(a * b, axis=-1, keepdims=True)


def normalise(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(_dot(rows, rows))


def project(point: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The part of `vector` that is tangent at `point`: v − x xᵀv, row by row."""
    return vector - point * _dot(point, vector)


class Geodesic:
    """Great circles from `point`, each row at the speed of its row in the tangent `direction`."""

    def __init__(self, point: np.ndarray, direction: np.ndarray) -> None:
        self.point = point
        self.speed = np.sqrt(_dot(direction, direction))
        self.heading = direction / np.maximum(self.speed, np.finfo(float).tiny)

    def at(self, time: float) -> np.ndarray:
        """x cos(‖h‖t) + h/‖h‖ sin(‖h‖t)."""
        angle = self.speed * time
        return normalise(self.point * np.cos(angle) + self.heading * np.sin(angle))

    def transport(self, tangent: np.ndarray, time: float) -> np.ndarray:
        """Parallel transport: the part along the circle turns with it, and the rest stays."""
        angle = self.speed * time
        turn = self.point * np.sin(angle) + self.heading * (1 - np.cos(angle))
        return tangent - _dot(self.heading, tangent) * turn
