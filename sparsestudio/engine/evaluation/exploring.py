"""What an atom looks like and makes of a picture, and which patches a cascade matches.

Colour atoms count by their brightness.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..core.similar import FARTHEST, PATCH, SHIFTS, STRIDE
from ..models import diagnostics
from ..models.cascade.adapters import DENOISERS
from ..models.cascade.model import Cascade
from ..models.model import SparseModel
from ..restoring.degradations import Identity
from ..restoring.tiles import Tile
from ..tasks.cutout import Cutout
from ..tasks.task import Trial

SPECTRUM = 32
FAINT = 1e-5  # of a picture's range: responses that vary by less are only rounding
ORDERS = ("as stored", "frequency", "orientation", "coherence", "use")


def grey(atoms: np.ndarray) -> np.ndarray:
    """The atoms' brightness, each scaled to length one, as (count, height, width)."""
    flat = atoms.mean(axis=3) if atoms.ndim == 4 else atoms
    return diagnostics.unit_rows(flat).reshape(flat.shape)


def spectra(atoms: np.ndarray) -> np.ndarray:
    """The magnitude of each atom's Fourier transform, with the lowest frequency in the middle."""
    side = max(SPECTRUM, *atoms.shape[1:3])
    if atoms.ndim == 2:  # signals, from 0 to half a cycle for each value
        return np.abs(np.fft.rfft(grey(atoms), 2 * side))
    return np.abs(np.fft.fftshift(np.fft.fft2(grey(atoms), (side, side)), axes=(1, 2)))


def frequencies_and_orientations(atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each atom's mean frequency in cycles per pixel, and its mean orientation.

    Both are weighted by energy. Orientations are from 0° to 180°, where 0° is vertical stripes.
    A constant atom has a frequency of 0, and NaN for an orientation.
    """
    energies = spectra(atoms) ** 2
    if atoms.ndim == 2:
        line = np.linspace(0, 0.5, energies.shape[1])
        return energies @ line / np.maximum(energies.sum(axis=1), 1e-30), np.zeros(len(atoms))
    energies /= np.maximum(energies.sum(axis=(1, 2), keepdims=True), 1e-30)
    line = np.fft.fftshift(np.fft.fftfreq(energies.shape[1]))
    waves = line - 1j * line[:, None]
    # Doubling the angle makes opposite directions agree.
    doubled = np.sum(energies * np.exp(2j * np.angle(waves)) * (waves != 0), axis=(1, 2))
    orientations = np.degrees(np.angle(doubled)).round(6) / 2 % 180
    frequencies = np.sum(energies * np.abs(waves), axis=(1, 2))
    is_constant = grey(atoms).std(axis=(1, 2)) < FAINT
    return np.where(is_constant, 0, frequencies), np.where(is_constant, np.nan, orientations)


def response(atom: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """An atom's inner product with the patch around each pixel, without that patch's mean."""
    padded = np.pad(picture, [(side // 2, (side - 1) // 2) for side in atom.shape], "symmetric")
    product = np.fft.rfft2(padded) * np.fft.rfft2(atom - atom.mean(), padded.shape).conj()
    responses = np.fft.irfft2(product, padded.shape).astype(np.float32)
    return responses[: len(picture), : picture.shape[1]]


def patch_at(picture: np.ndarray, row: int, column: int, shape: tuple[int, ...]) -> np.ndarray:
    """The patch that `response` sees at that pixel."""
    rows, columns = (
        np.pad(np.arange(length), side, "symmetric")[at + side - side // 2 :][:side]
        for at, side, length in zip((row, column), shape, picture.shape, strict=True)
    )
    patch = picture[np.ix_(rows, columns)]
    return patch - patch.mean()


def use(atoms: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Each atom's mean absolute response, over a sample of patches."""
    places = np.random.default_rng(0).integers(picture.shape, size=(400, 2))
    shape = atoms.shape[1:3]
    patches = np.array([patch_at(picture, row, column, shape).ravel() for row, column in places])
    return np.abs(grey(atoms).reshape(len(atoms), -1) @ patches.T).mean(axis=1)


def order(atoms: np.ndarray, picture: np.ndarray, by: str) -> np.ndarray:
    """The indices that sort atoms by one of `ORDERS`. `picture` is what their use is measured on."""
    if by == "coherence":
        cosines = np.abs(diagnostics.gram(atoms) - np.eye(len(atoms)))
        return np.argsort(-cosines.max(axis=1), kind="stable")
    if by == "use" and atoms.ndim > 2:
        return np.argsort(-use(atoms, picture), kind="stable")
    if by in ("frequency", "orientation"):
        return np.argsort(frequencies_and_orientations(atoms)[by == "orientation"], kind="stable")
    return np.arange(len(atoms))


def against_gaussian(
    responses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float] | None:
    """Compares the histogram of responses with a Gaussian of the same deviation.

    Returns the bins' centres in standard deviations, both densities, and the excess kurtosis; or
    None if the responses do not vary, as with a constant atom or a flat picture.
    """
    if (deviation := responses.std(dtype=float)) < FAINT:
        return None
    scaled = (responses.ravel() - responses.mean(dtype=float)) / deviation
    density, edges = np.histogram(scaled, 49, (-6, 6), density=True)
    places = (edges[1:] + edges[:-1]) / 2
    gaussian = np.exp(-(places**2) / 2) / np.sqrt(2 * np.pi)
    return places, density, gaussian, float(np.mean(scaled**4) - 3)


@dataclass(frozen=True)
class Matching:
    """The similar patches that a cascade couples, and the brightness in which it found them."""

    noisy: np.ndarray
    pilot: np.ndarray  # the estimate before the first coupled stage
    shifts: np.ndarray  # as `matches` gives them

    def group(self, row: int, column: int) -> np.ndarray:
        """The top and left of the grid's patch nearest a pixel, and then of its matches, best first."""
        cell = (np.array([row, column]) - (PATCH - STRIDE) // 2) // STRIDE
        cell = cell.clip(0, np.subtract(self.shifts.shape[:2], 1))
        shifts = self.shifts[*cell]
        offsets = np.column_stack(np.divmod(shifts[shifts >= 0], SHIFTS)) - FARTHEST
        return STRIDE * cell + np.vstack([(0, 0), offsets])

    def patches(self, corners: np.ndarray) -> np.ndarray:
        """The noisy patches at these corners, and the pilot's, as (2, count, height, width)."""
        both = np.stack([self.noisy, self.pilot])
        return np.stack(
            [both[:, top : top + PATCH, left : left + PATCH] for top, left in corners], 1
        )


def matching(model: SparseModel, trial: Trial) -> Matching | None:
    """What a model matches as it denoises a trial in one tile; None if it matches nothing."""
    from ..kernels.matching import matches

    plane = trial.damaged.planes[0]
    network = model.networks.get(DENOISERS[plane.channels]) if isinstance(model, Cascade) else None
    height, width = (side - side % STRIDE for side in plane.shape)
    is_coupled = network and network.layout.coupled and trial.task.kind == Identity.kind
    if not (network and is_coupled) or min(height, width) < PATCH:
        return None
    problem = Cutout(trial.task.observe(plane), Tile(0, 0, height, 0, width), 0).problem
    if not problem.noise:
        return None
    uncoupled = network.layout.stages - network.layout.coupled
    pilot = next(islice(model.estimates(problem), uncoupled - 1, None)).values[0]
    return Matching(problem.observed[0], pilot, matches(pilot))
