"""Steps that act only where they are painted in."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import PIL.Image

from ..engine.core.errors import InputError
from ..engine.core.image import enlarged, size_of, to_dtype
from ..engine.restoration import Restoration
from ..engine.restoring.problem import Estimate
from ..engine.restoring.scheduling import Piece
from ..engine.restoring.tiles import Tile
from ..engine.tasks.cutout import Cutout
from .mask import MaskEditor

FADE, FADE_SHARE = 4, 0.002  # a step fades in over so many pixels, or this share of the long side
MARGIN = 48  # of the result's pixels; more than plain enlarging reaches


class Places(MaskEditor):
    """Where a step acts. The first stroke decides whether the paint means there, or not there."""

    is_inverted = False

    @classmethod
    def of(cls, where: np.ndarray | None) -> Places:
        """With the smaller part of the picture painted, and nothing to undo."""
        places = cls()
        if where is not None:
            places.is_inverted = bool(where.mean() > 0.5 or not where.any())
            places.pixels = where ^ places.is_inverted
        return places

    def begin_painting(self, paints_in: bool) -> None:
        """Starts a stroke that paints the step in, or else out."""
        if paints_in == self.is_inverted and not self.pixels.any():
            self.reset(self.pixels.shape)
            self.is_inverted = not paints_in
        self.begin()

    @property
    def where(self) -> np.ndarray | None:
        """True where the step acts; None while nothing is painted, and it acts everywhere."""
        return self.pixels ^ self.is_inverted if self.pixels.any() else None


def resized(mask: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A mask for the same scene at another size. It covers all that it did, however thin."""
    if mask.shape == shape:
        return mask
    grey = PIL.Image.fromarray(mask * np.uint8(255))
    return np.asarray(grey.resize(shape[::-1], PIL.Image.Resampling.BILINEAR)) > 0


def check_where(where: np.ndarray, shape: tuple[int, int]) -> None:
    """Refuses places that were painted on a picture of another size."""
    if where.shape != shape:
        raise InputError(
            f"The mask given as where is {size_of(where.shape)} pixels, "
            f"but the image is {size_of(shape)}."
        )


def local_pieces(
    pieces: Iterator[Piece | None], restoration: Restoration, tile: Tile, where: np.ndarray
) -> Iterator[Piece | None]:
    """A tile's pieces, faded into the untreated picture towards the edge of `where`."""
    weights = _weights(where, restoration.shape, tile)[..., None]
    if weights.min() == 1:
        yield from pieces
        return
    plain = _untreated(restoration, tile)
    if not weights.any():
        yield Piece(tile, plain)
        return
    for piece in pieces:
        yield piece and replace(piece, pixels=_mixed(plain, piece.pixels, weights))


def _weights(where: np.ndarray, shape: tuple[int, int], tile: Tile) -> np.ndarray:
    """The step's share in each pixel of a tile. It is 0 wherever the step is not painted in."""
    from scipy.ndimage import distance_transform_edt

    fade = max(FADE, round(FADE_SHARE * max(shape)))
    marked = enlarged(where, shape, window := tile.widened(fade, shape))
    if marked.all() or not marked.any():
        return marked[tile.inside(window)].astype(float)
    return np.minimum(distance_transform_edt(marked)[tile.inside(window)] / fade, 1)


def _untreated(restoration: Restoration, tile: Tile) -> np.ndarray:
    """The tile as it was; or plainly enlarged, if the result is of another size."""
    plane = restoration.image.planes[tile.plane]
    if plane.shape == restoration.shape:
        return plane.samples[tile.window]
    cutout = Cutout(restoration.observation(tile.plane), tile, MARGIN)
    start = cutout.problem.degradation.start(cutout.problem.observed)
    return cutout.pixels(Estimate(start), restoration.dtype)


def _mixed(plain: np.ndarray, treated: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        mixed = plain + weights * (treated - plain.astype(float))
    is_treated = (weights == 1) | ~np.isfinite(mixed)
    mixed = np.where(is_treated, treated, to_dtype(np.nan_to_num(mixed), treated.dtype))
    return np.where(weights == 0, plain, mixed).astype(treated.dtype)
