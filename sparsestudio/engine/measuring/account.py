"""One account of what is wrong with a plane's measurement.

In order: the scale in which its noise is even, the offsets of its rows and columns, its outliers,
the spectrum of the noise that is left, and what compression has added. Each is measured with the
earlier ones taken out, so that none can hide or inflate another.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.image import Plane
from .blocks import lively_blocks
from .compression import Compression, find_compression
from .evidence import no_steeper_than_its_top
from .noise import Noise
from .noise_meter import QUIET, measure_noise, noise_in
from .outliers import outlier_share, rough_sigma, without_outliers
from .points import Points, find_points
from .scale import EvenPlane, Growth, noise_growth
from .stripes import UnstripedPlane, line_offsets
from .tone import developed_white

INVISIBLE = 1e-3  # measured noise below this share of the range is left alone
MORE_ERROR = 1.2  # than is expected of JPEG; held-back photographs with no noise then gain most
BLOCKY = 40  # below this quality, the edges of JPEG's blocks can pass for noise


@dataclass(frozen=True)
class Account:
    """What is found in a plane. Amounts are in the units in which its `view` reads."""

    noise: Noise  # of the sensor
    growth: Growth | None = None
    stripes: tuple[np.ndarray, np.ndarray] | None = None  # the offsets of rows and of columns
    outliers: float = 0.0  # as a share of the pixels; 0 if they are rare
    compression: Compression | None = None
    white: float | None = None  # if the noise came before a camera's tone curve
    points: Points | None = None  # if it is a field of stars or beads

    @cached_property
    def total(self) -> Noise:
        """All that a model is to remove: the noise, and the errors of compression."""
        if self.compression is None:
            return self.noise
        errors = self.compression.errors(len(self.noise.bands))
        is_alone = self.noise.bands[0].max() < errors[0].max() / 2
        return self.noise.with_compression(errors * (MORE_ERROR if is_alone else 1))

    @property
    def is_clean(self) -> bool:
        """Whether nothing was found to remove."""
        return not (self.total.sigma or self.stripes or self.outliers)

    def view(self, plane: Plane) -> Plane:
        """The plane, to be read in the even scale and without its stripes."""
        plane = EvenPlane(plane, self.growth) if self.growth else plane
        return UnstripedPlane(plane, *self.stripes) if self.stripes else plane

    def mended(self, values: np.ndarray) -> np.ndarray:
        """What the view reads, with its outliers replaced."""
        sigma = self.total.sigma * self.total.gain_map(values[0])
        return without_outliers(values, sigma, self.outliers > 0)


def account_of(plane: Plane) -> Account:
    """Measures a plane. Ask through `plane.measured`, which does so only once."""
    found = Account(Noise.white(0, plane.channels), compression=plane.measured(find_compression))
    if not found.compression:
        found = replace(found, growth=noise_growth(plane))
    rows, columns = (line_offsets(found.view(plane), axis) for axis in (0, 1))
    if rows.any() or columns.any():
        found = replace(found, stripes=(rows, columns))

    view, jpeg = found.view(plane), found.compression
    blocks = lively_blocks(view, corner=jpeg.corner if jpeg else None)
    found = replace(found, outliers=outlier_share(blocks, sigma := rough_sigma(blocks)))
    blocks = without_outliers(blocks, sigma, found.outliers > 0)
    noise = noise_in(blocks, bool(jpeg)) if len(blocks) else measure_noise(view)
    if jpeg and jpeg.quality >= BLOCKY:
        noise = _heard_between_blocks(noise, view, jpeg)
    if law := found.growth:
        finest = law.evened_sigma / view.levels[1]
        if finest < 4 * QUIET:
            noise = Noise.white(finest, plane.channels)  # too faint for the meter
        noise = no_steeper_than_its_top(noise, finest)
    if noise.sigma < INVISIBLE:
        return found
    white = None if found.growth else developed_white(plane, noise)
    return replace(found, noise=noise, white=white, points=find_points(view, noise))


def _heard_between_blocks(noise: Noise, plane: Plane, jpeg: Compression) -> Noise:
    """Within its blocks JPEG leaves noise so patchy that it can pass for texture. So the grey meter
    listens across their edges too. It is believed if it hears far more, and half if a little less.
    """
    blocks = lively_blocks(plane, corner=(jpeg.corner[0] + 3, jpeg.corner[1] + 3))[:, :1]
    if not len(blocks):
        return noise
    if (grey := noise_in(blocks)).sigma > 2 * noise.sigma:
        return replace(grey, bands=np.vstack([grey.bands, noise.bands[1:]]))
    share = grey.sigma / (noise.scaled(1, 0).sigma + INVISIBLE)
    return noise.scaled(share**0.5, 1) if 0.3 < share < 1 else noise
