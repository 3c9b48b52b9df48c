"""The blur of a picture that nobody has described, and whether it is worth undoing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter

import numpy as np
from scipy import fft, ndimage

from ..core.convolution import frequency_response
from ..core.image import Plane
from ..core.runs import Run, finish
from ..core.sharing import SharedSteps
from ..measuring.findings import Finding
from ..restoring import blur_kernels
from .blur_search import LAST_PRICE, kernels, rounds
from .likelihood import Judge
from .shot import shot_of

SMALLEST = 48  # pixels a side
JUDGED = 512  # the side of the part on which sharpness is measured, and kernels are compared
SURELY_SHARP, MAYBE_SHARP = 0.64, 0.53  # as `Shot.steepness` measures
ATTEMPTS = (1.15, 1.0), (1.04, 0.8), (1.25, 0.45), (1.05, 2.0)  # see `kernels`; until two agree
AGREEING = 0.9
OWN_SOFTNESS = 0.5  # the Gaussian width that a search finds in a sharp photograph
ROUND = 0.88  # a kernel that is so much like a Gaussian or a disc is taken for it
THICKEST = 9  # pixels of a shake for each of its length; more is a haze that a search imagined
LEAST_WIDTH = 0.75  # of a Gaussian that is worth undoing
LEEWAY = 1.22  # a sketch makes a Gaussian look about a seventh too narrow
CONVINCING = 0.008  # nats for each pixel, by which a shake that was found once must beat no blur

NO_BLUR = np.ones((1, 1))
SHARP = Finding("clean", 0, "Sharp, so it stays unchanged", "No blur was found.")
UNKNOWN = Finding("clean", 0, "No blur could be made out", "No single blur explains this picture.")


@dataclass(frozen=True)
class Guess:
    """A snapshot of a search: the kernel so far, at its own size. The last one has the finding, and
    its kernel is NO_BLUR unless that is of a blur.
    """

    kernel: np.ndarray = field(default_factory=lambda: NO_BLUR)
    finding: Finding | None = None

    @property
    def progress(self) -> float:
        """1 at the end of the search."""
        return float(self.finding is not None)


class BlurSearch:
    """The search in one plane, done once by whichever threads want it. Ask `plane.measured` for it."""

    def __init__(self, plane: Plane, subject: tuple[float, float] | None = None) -> None:
        self._start, self._steps = partial(_search, plane, subject), SharedSteps(Guess())

    def run(self) -> Run[Guess]:
        """The kernel as it forms."""
        yield from self._steps.follow(self._start)
        yield self._steps.last

    def result(self) -> tuple[np.ndarray, Finding]:
        """The kernel, and what to say about it."""
        last = finish(self.run())
        return last.kernel, last.finding or UNKNOWN


def _width(kernel: np.ndarray) -> float:
    """The standard deviation along one axis, as a mean over all directions."""
    places = np.indices(kernel.shape).reshape(2, -1)
    return float(np.sqrt(np.trace(np.cov(places, aweights=kernel.ravel(), bias=True)) / 2))


def _length(kernel: np.ndarray) -> int:
    """Along the longer axis, without the faintest ends."""
    sums = (kernel.sum(axis).cumsum() for axis in (0, 1))
    return 1 + max(int(np.ptp(np.searchsorted(each, (0.02, 0.98)))) for each in sums)


def similarity(*pair: np.ndarray) -> float:
    """The greatest correlation of two kernels, at any shift and seen a little blurred."""
    grid = (2 * max(*pair[0].shape, *pair[1].shape) + 8,) * 2
    a, b = (ndimage.fourier_gaussian(frequency_response(each, grid), 1, grid[1]) for each in pair)
    shared, *own = fft.irfft2([a * b.conj(), abs(a) ** 2, abs(b) ** 2]).max(axis=(1, 2))
    return float(shared / np.sqrt(np.prod(own)))


def _round_twin(kernel: np.ndarray) -> tuple[float, np.ndarray]:
    """How much a kernel resembles the Gaussian or disc that is most like it, and that blur."""
    reach, side = min(kernel.shape) / 2, 2 * max(kernel.shape) + 8
    own = frequency_response(kernel, (side, side))
    own = fft.irfft2(ndimage.fourier_shift(own, -blur_kernels.centroid(kernel), side))

    def likeness(psf: np.ndarray) -> float:
        soft = ndimage.fourier_gaussian(frequency_response(psf, own.shape), OWN_SOFTNESS, side)
        other = fft.irfft2(soft)
        return float(np.vdot(own, other) / np.linalg.norm(own) / np.linalg.norm(other))

    twins = [
        *map(blur_kernels.gaussian, np.geomspace(0.3, max(reach / 2, 0.5), 40)),
        *map(blur_kernels.disc, np.geomspace(1.8, max(reach, 1.8), 40)),
    ]
    return max(((likeness(each), each) for each in twins), key=itemgetter(0))


def borne_out(plane: Plane, width: float) -> float:
    """A Gaussian's guessed width, or less if the plane's edges are steeper than it allows.

    Too wide a guess ruins a picture; and unlike other shapes, it shows in no dip of the spectrum.
    """
    times = max(width / 2, 1)
    if min(plane.shape) < 2 * SMALLEST * times:
        return width
    if not (shot := shot_of(plane, None).shrunk(times)).part(JUDGED).has_edges():
        return width
    *_, kernel = rounds(blur_kernels.gaussian(width / times), shot, LAST_PRICE, ATTEMPTS[0][0])
    return float(np.clip(LEEWAY * times * _width(_round_twin(kernel)[1]), 0.7 * width, width))


def _soft(kernel: np.ndarray) -> Guess:
    if (width := _width(kernel)) < LEAST_WIDTH:
        return Guess(finding=SHARP)
    size = 2.355 * width  # at half the height
    sentence = f"It is soft or out of focus, by about {size:.0f} pixels."
    return Guess(kernel, Finding("blur", size, f"Soft, {size:.0f} px", sentence))


def _shaken(kernel: np.ndarray) -> Guess:
    size = _length(kernel)
    sentence = f"The camera or the subject moved, by about {size} pixels."
    return Guess(
        blur_kernels.balanced(kernel), Finding("blur", size, f"Shaken, {size} px", sentence)
    )


def _search(plane: Plane, subject: tuple[float, float] | None) -> Iterator[Guess]:
    shot = shot_of(plane, subject) if min(plane.shape) >= SMALLEST else None
    if not shot or not (part := shot.part(JUDGED)).has_edges():
        yield Guess(finding=UNKNOWN)
        return
    if (steepness := part.steepness()) > SURELY_SHARP:
        yield Guess(finding=SHARP)
        return
    found, judge = list[np.ndarray](), Judge(part)
    for boldness, thrift in ATTEMPTS:
        for kernel in kernels(shot, boldness, thrift):
            yield Guess(kernel)
        peers = [other for other in found if similarity(kernel, other) > AGREEING]
        found.append(kernel)
        if peers:
            break
    yield _verdict(min(found, key=judge), bool(peers), steepness, judge)


def _verdict(kernel: np.ndarray, is_agreed: bool, steepness: float, judge: Judge) -> Guess:
    likeness, twin = _round_twin(kernel)
    if steepness > MAYBE_SHARP:  # only a slight softness leaves such edges
        is_soft = likeness > ROUND and _width(twin) < 2 * LEAST_WIDTH
        return _soft(twin) if is_soft else Guess(finding=SHARP)
    misfit = judge(kernel)
    if likeness > ROUND or judge(twin) < misfit + CONVINCING / 2:
        return _soft(twin)
    is_path = 1 / np.sum(kernel**2) < THICKEST * _length(kernel)
    is_likely = misfit < judge(blur_kernels.gaussian(OWN_SOFTNESS)) - CONVINCING
    is_short = 6 * _length(kernel) < min(judge.grid)  # or else it may be a line of the scene
    is_found = is_path and is_agreed + is_likely + is_short >= 2
    return _shaken(kernel) if is_found else Guess(finding=UNKNOWN)
