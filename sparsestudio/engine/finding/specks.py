"""Finding dust and scratches: a network gives each pixel its chance of being part of one."""

from dataclasses import dataclass, field
from functools import partial
from threading import Lock

import numpy as np

from ..core.holes import read_filled
from ..core.image import Image, Plane, Window
from ..core.pyramid import halve
from ..core.runs import Run, finish
from ..core.settings import Spec
from ..core.threads import in_parallel, serial_blas
from ..restoring.tiles import Tile, grid
from .speck_network import speck_chances

SENSITIVITY = Spec(
    "Sensitivity",
    "Raising it finds fainter dust and scratches, and more that is neither.",
    span=(1, 100), whole=True,
)  # fmt: skip
USUAL_SENSITIVITY = 50
SIDE, MARGIN = 384, 32  # of a tile, at the size at which it is judged
SMALLEST = 640  # a picture is also judged at half its size, while that leaves a side this long
FAINTEST = 0.1  # pixels of at least this chance that touch each other are one speck
THRESHOLDS = {1: 0.99, USUAL_SENSITIVITY: 0.72, 100: 0.15}  # of a pixel's score, by sensitivity
COARSE_DOUBT = 0.87  # scales the chances with each halving, as a picture's details become small too


@dataclass(frozen=True)
class Searched:
    """A snapshot of a search."""

    progress: float


@dataclass
class _Job:
    halvings: int
    tile: Tile  # of the halved picture
    lock: Lock = field(default_factory=Lock)
    is_done: bool = False


class SpeckSearch:
    """The search in one plane, shared by whichever threads want it. Ask `plane.measured` for it."""

    def __init__(self, plane: Plane) -> None:
        self.plane, self._lock = plane, Lock()
        sizes = max((min(plane.shape) // SMALLEST).bit_length(), 1)
        shapes = [(-(-plane.shape[0] >> n), -(-plane.shape[1] >> n)) for n in range(sizes)]
        self._chances = [np.zeros(shape, np.float16) for shape in shapes]
        self._jobs = [
            _Job(halvings, tile)
            for halvings, shape in enumerate(shapes)
            for tile in grid(shape, 1, SIDE)
        ]
        self._ranks: np.ndarray | None = None  # the least sensitivity that marks each pixel

    @property
    def has_ended(self) -> bool:
        """Whether masks can be had at once."""
        return self._ranks is not None

    def run(self) -> Run[Searched]:
        """Judges the tiles that no other thread has taken, and then waits for the rest."""
        for waits in () if self.has_ended else (False, True):
            for _ in in_parallel(partial(self._judge, waits), self._jobs):
                yield Searched(0.99 * sum(job.is_done for job in self._jobs) / len(self._jobs))
        with self._lock:
            if not self.has_ended:
                self._ranks, self._chances = self._ranked(), []
        yield Searched(1.0)

    def mask(self, sensitivity: float) -> np.ndarray:
        """True on dust and scratches."""
        finish(self.run())
        assert self._ranks is not None
        return self._ranks <= sensitivity

    def _judge(self, waits: bool, job: _Job) -> None:
        if job.lock.acquire(waits):
            try:
                if not job.is_done:
                    chances = self._chances[job.halvings]
                    window = job.tile.widened(MARGIN, chances.shape)
                    judged = _chances(self.plane, window, job.halvings)
                    chances[job.tile.window], job.is_done = judged[job.tile.inside(window)], True
            finally:
                job.lock.release()

    def _ranked(self) -> np.ndarray:
        ranks, (height, width) = np.full(self.plane.shape, 255, np.uint8), self.plane.shape
        for halvings, chances in enumerate(self._chances):
            own, step = _ranks(chances, COARSE_DOUBT**halvings), 1 << halvings
            np.minimum(ranks, own.repeat(step, 0).repeat(step, 1)[:height, :width], out=ranks)
        ranks[~self.plane.known()] = 255
        return ranks


def _chances(plane: Plane, window: Window, halvings: int) -> np.ndarray:
    """Of the pixels in a window of the halved picture."""
    sides = zip(window, plane.shape, strict=True)
    large = tuple(slice(part.start << halvings, min(part.stop << halvings, n)) for part, n in sides)
    values = read_filled(plane, large)[0]
    values = np.pad(values, [(0, -side % (1 << halvings)) for side in values.shape], "edge")
    for _ in range(halvings):
        values = halve(values)
    with serial_blas():
        return speck_chances(values)


def _ranks(chances: np.ndarray, trust: float) -> np.ndarray:
    """The least sensitivity that marks each pixel, or one beside it.

    A pixel's score lies between its own chance and its speck's highest, so that specks come whole.
    """
    from scipy import ndimage

    is_faint = chances >= FAINTEST
    labels, count = ndimage.label(is_faint, np.ones((3, 3)))
    labels, values, peaks = labels[is_faint], chances[is_faint].astype(float), np.zeros(count + 1)
    np.maximum.at(peaks, labels, values)
    scores = trust * np.sqrt(peaks[labels] * values)
    sensitivities, thresholds = zip(*reversed(THRESHOLDS.items()), strict=True)
    ranks = np.full(chances.shape, 255, np.uint8)
    ranks[is_faint] = np.ceil(np.interp(scores, thresholds, sensitivities, left=255))
    return np.asarray(
        ndimage.minimum_filter(ranks, footprint=ndimage.generate_binary_structure(2, 1))
    )


def specks_in(image: Image, sensitivity: float) -> np.ndarray:
    """True on dust and scratches. Of several planes, what stays in their mean is found."""
    sensitivity, plane = SENSITIVITY.checked("sensitivity", sensitivity), image.planes[0]
    if len(image.planes) > 1:
        plane = Plane(np.atleast_3d(sum(each.brightness() for each in image.planes)))
    return plane.measured(SpeckSearch).mask(sensitivity)
