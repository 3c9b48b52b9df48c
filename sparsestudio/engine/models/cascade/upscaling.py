"""Enlarging with a cascade. Its network makes brightness four times as fine, and colour follows."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from ...core.image import Window
from ...core.pyramid import box_mean
from ...restoring.degradations import EXACT, Shrink, bicubic_matrix
from .inference import TrainedNetwork
from .structure import CLEAN_UNIT, factor_conditions

REACH = 6  # pixels of the small picture; what lies further changes a result by under a grey level
FAINT_EDGE = 0.02  # below this contrast, as a share of the range, colour does not follow brightness
# A photograph can be met exactly. Pixel art cannot, except with halos, so only this much is asked.
MOST_MISFIT = 0.01


def upscaled(
    network: TrainedNetwork, y: np.ndarray, shrink: Shrink, wanted: Window
) -> Iterator[np.ndarray | Callable[[], np.ndarray]]:
    """The picture after each stage, or a function that makes it. Only `wanted` need be right."""
    conditions = factor_conditions(np.array(shrink.factor), np)
    smooth = shrink.start(y)
    if network.layout.stride == 2:  # the shape in files of version 1
        start = shrink.pull(smooth, y, EXACT)
        yield from network.run(start, CLEAN_UNIT, conditions, projection=shrink.observed_part)
        return
    height, width = y.shape[1:]
    start = Shrink((4 * height, 4 * width), (height, width)).start(y[:1])
    slopes = shrink.start(_colour_slopes(y))

    def picture(fine: Callable[[], np.ndarray]) -> np.ndarray:
        brightness = fine()[0]
        if shrink.large != (4 * shrink.small[0], 4 * shrink.small[1]):
            rows, columns = (_from_fourfold(*shrink.spacing(axis)) for axis in (0, 1))
            brightness = rows @ brightness @ columns.T
        x = smooth + slopes * (brightness - smooth[0])
        return x - shrink.lifted(shrink.misfit(x, y).clip(-MOST_MISFIT, MOST_MISFIT), EXACT)

    core = tuple(_in_fourfold(wanted[axis], *shrink.spacing(axis)) for axis in (0, 1))
    stages = network.run(start, CLEAN_UNIT, conditions, core=core, margins=[4 * REACH])
    yield from (partial(picture, fine) for fine in stages)


def _in_fourfold(part: slice, size: int, _: int, first_centre: float, step: float) -> slice:
    """Where a part of a line of `size` pixels lies, if the line is four times as fine as its samples."""
    first, last = (4 * (edge - first_centre) / step + 2 for edge in part.indices(size)[:2])
    return slice(max(int(first), 0), math.ceil(last))


@lru_cache(32)
def _from_fourfold(size: int, count: int, first_centre: float, step: float) -> np.ndarray:
    """The matrix that takes a line, four times as fine as its `count` samples, to `size` pixels."""
    centres = 4 * (np.arange(size) + 0.5 - first_centre) / step + 2
    return bicubic_matrix(centres, 4 * count, max(1, 4 / step))


def _colour_slopes(y: np.ndarray) -> np.ndarray:
    """How much each channel changes with brightness, around each pixel."""
    padded = np.pad(y, ((0, 0), (1, 1), (1, 1)), "edge")
    neighbours = [
        padded[:, 1:-1, :-2],
        padded[:, 1:-1, 2:],
        padded[:, :-2, 1:-1],
        padded[:, 2:, 1:-1],
    ]
    together = sum((each - y) * (each - y)[0] for each in neighbours)
    together = together + box_mean(together, np)
    slopes = together / (together[0] + FAINT_EDGE**2)
    slopes[0] = 1
    return slopes
