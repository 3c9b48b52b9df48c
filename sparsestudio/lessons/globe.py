"""A panel that shows the unit sphere, shaded by a cost, with paths and dots on and around it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..engine.optimising.spheres import normalise
from ..files.figures import parts
from ..files.figures.colours import SERIES
from .frames import Panel

BANDS = 14  # of the cost
LIGHT = (-0.3, 0.4, 0.87)  # where it comes from
PRINTED = 500  # pixels across


def turned(right: float, down: float) -> np.ndarray:
    """The rotation that drags the front of a sphere to the right and then down, by these angles."""
    (cos_r, cos_d), (sin_r, sin_d) = np.cos([right, down]), np.sin([right, down])
    about_y = [[cos_r, 0, sin_r], [0, 1, 0], [-sin_r, 0, cos_r]]
    return np.array([[1, 0, 0], [0, cos_d, -sin_d], [0, sin_d, cos_d]]) @ about_y


@dataclass(frozen=True)
class Globe(Panel):
    """The sphere from one side. Paths and dots are rows of three coordinates, by name."""

    cost: Callable[[np.ndarray], np.ndarray] | None
    paths: Mapping[str, np.ndarray]
    view: np.ndarray = field(default_factory=lambda: np.eye(3))  # gives right, up and forwards
    reach: float = 1.05  # from the middle of the picture to its edge
    dots: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", dict(zip([*self.paths, *self.dots], SERIES, strict=False)))

    def _front(self, size: int) -> np.ndarray:
        """The sphere's point at each pixel, in the viewer's axes; beside it, the nearest one."""
        places = np.linspace(-self.reach, self.reach, size, dtype=np.float32)
        x, y = np.meshgrid(places, -places)
        return np.dstack([x, y, np.sqrt((1 - x**2 - y**2).clip(0))])

    def _heights(self, size: int) -> np.ndarray:
        """The cost from 0 to 1, worked out on a coarser grid since it may be slow."""
        from scipy.ndimage import zoom

        if not self.cost:
            return np.full((size, size), 0.3)
        anywhere = np.random.default_rng(0).standard_normal((4000, 3))
        costs, everywhere = (
            self.cost(normalise(each).astype(np.float32))
            for each in (self._front(size // 2) @ self.view, anywhere)
        )
        heights = (costs - everywhere.min()) / np.ptp(everywhere)
        return zoom(heights, size / len(heights), order=1).clip(0, 1)

    def surface(self, size: int) -> np.ndarray:
        """The lit sphere as RGBA, in bands that are dark where the cost is low."""
        points, bands = self._front(size), BANDS * np.sqrt(self._heights(size))
        steepness = np.hypot(*np.gradient(bands)) + 1e-6
        smooth = np.floor(bands) + (bands % 1 / steepness).clip(0, 1)  # a border is a pixel wide
        shade = (15 + 160 * smooth / BANDS) * (0.7 + 0.3 * normalise(points) @ LIGHT)
        inside = (1 - np.hypot(points[..., 0], points[..., 1])) * size / 2 / self.reach
        return np.dstack([shade, shade, shade * 1.08, 255 * inside.clip(0, 1)]).astype(np.uint8)

    def seen(self, name: str, size: float) -> tuple[np.ndarray, np.ndarray]:
        """Where a path's or dots' points lie in a picture of that size, and which are in sight."""
        x, y, z = self.view @ {**self.paths, **self.dots}[name].T
        is_in_sight = (z >= 0) | (np.hypot(x, y) > 1.001)
        return (np.column_stack([x, -y]) / self.reach + 1) * size / 2, is_in_sight

    def printed(self) -> parts.Picture:
        lines = []
        for name, colour in self.key.items():
            places, is_in_sight = self.seen(name, PRINTED)
            if name in self.dots:
                lines += [(place + 3 * parts.SQUARE - 1.5, colour) for place in places[is_in_sight]]
            else:
                lines.append((np.where(is_in_sight[:, None], places, np.nan), colour))
        return parts.Picture(self.surface(PRINTED), lines)
