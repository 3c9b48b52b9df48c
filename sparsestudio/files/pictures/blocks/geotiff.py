"""GeoTIFF's tags, which say where on Earth each pixel lies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..metadata import Block
from .directories import DOUBLE, Directory, Tag

PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, KEYS, RPC = 33550, 33922, 34264, 34735, 50844
CODES = {PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, KEYS, 34736, 34737, RPC}
PIXEL_IS_POINT = (1025, 0, 1, 2)  # the key that counts from a pixel's centre, not from its corner


@dataclass(frozen=True)
class GeoTiff(Block):
    """A map's coordinate system, and the place of its pixels in that system."""

    tags: Directory
    title = "the georeferencing"

    def enlarged(self, across: float, down: float) -> Self:
        """The picture's edges stay where they are on the ground."""
        factors, tags = np.array([across, down]), dict(self.tags)
        keys = iter(tags[KEYS].numbers if KEYS in tags else [])
        centred = (factors - 1) / 2  # the new position of the old first pixel's centre
        origin = centred * (PIXEL_IS_POINT in zip(keys, keys, keys, keys, strict=False))
        for code in tags.keys() & {PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, RPC}:
            values = np.array(tags[code].numbers, float)
            if code == PIXEL_SCALE and len(values) >= 2:
                values[:2] /= factors
            elif code == TIE_POINTS and len(values) % 6 == 0:
                places = values.reshape(-1, 6)[:, :2]
                places[:] = places * factors + origin
            elif code == TRANSFORMATION and len(values) == 16:
                matrix = values.reshape(4, 4)
                matrix[:, :2] /= factors
                matrix[:, 3] -= matrix[:, :2] @ origin
            elif code == RPC and len(values) == 92:  # offsets, then scales; lines before samples
                values[[3, 2]] = values[[3, 2]] * factors + centred
                values[[8, 7]] *= factors
            tags[code] = Tag.of(DOUBLE, values, tags[code].order)
        return type(self)(tags)
