"""A task that SparseStudio does not have, in one module: undoing a Bayer mosaic."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve

from sparsestudio.engine.core.image import OPPONENT, Image, Plane
from sparsestudio.engine.core.settings import setting
from sparsestudio.engine.restoring.degradations import Degradation
from sparsestudio.engine.tasks.observation import Observation
from sparsestudio.engine.tasks.task import Task


def filters(pattern, shape):
    """(3, height, width): true where a pixel sees red, green or blue."""
    rows, columns = np.indices(shape) % 2
    letters = np.array([*pattern])[2 * rows + columns]
    return np.array([letters == colour for colour in "rgb"])


class Mosaic(Degradation):
    """Keeps one of R, G and B in each pixel. Tiles start on even pixels, so all are alike."""

    mixes_channels = True

    def __init__(self, pattern):
        self.pattern = pattern

    def apply(self, x):
        kept = np.tensordot(3 * OPPONENT.T, x, 1) * filters(self.pattern, x.shape[1:])
        return np.tensordot(OPPONENT, kept, 1).astype(x.dtype)

    def adjoint(self, y):
        return self.apply(y)

    def pull(self, x, y, weight):
        return x + self.apply(y - x) * (weight / (1 + weight))

    def misfit(self, x, y):
        return self.apply(x - y)


def bilinear(plane, pattern):
    sees, tent = filters(pattern, plane.shape), np.outer([1, 2, 1], [1, 2, 1])[None]
    values = plane.colours[..., 0] * 1.0
    smooth = convolve(sees * values, tent, mode="mirror") / convolve(
        sees * 1.0, tent, mode="mirror"
    )
    return Plane(np.moveaxis(np.where(sees, values, smooth), 0, -1).astype(plane.samples.dtype))


class MosaicObservation(Observation):
    trusts_clean_pixels = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Demosaic(Task):
    name, summary, measures_noise = "demosaic", "Undo a Bayer mosaic", False
    observation = MosaicObservation

    pattern: str = setting("rggb", "Pattern", "The filters' colours.", choices=("rggb", "gbrg"))

    def degradation(self, shape):
        return Mosaic(self.pattern)

    def observe(self, plane):
        return super().observe(plane.measured(bilinear, self.pattern))

    def blank(self, image):
        return Image(np.zeros((*image.shape, 3), image.pixels.dtype))

    def degraded(self, clean, damage, rng):
        return self, (clean * filters(self.pattern, clean.shape[1:])).sum(axis=0, keepdims=True)

    def plain(self, plane):
        return bilinear(plane, self.pattern).colours
