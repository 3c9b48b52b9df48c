"""K-SVD: code the patches by OMP, then refit each atom to what it has to explain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.image import Image
from ...core.patches import sample_patches, zero_mean_basis
from ...core.runs import Run
from ...core.settings import restated, setting
from ...optimising.spheres import normalise
from ..descent import PatchSettings, Round, alternate, atoms_of, first_operator, namer
from ..model import Learned, SparseModel
from .coding import Coder
from .kronecker import overcomplete_dct
from .model import Dictionary
from .sedil import DictionarySettings


@dataclass(frozen=True, kw_only=True)
class KsvdSettings(DictionarySettings):
    """How many atoms K-SVD gives a patch, and how alike it lets two atoms be."""

    sparsity: int = setting(
        5,
        "Atoms in a patch",
        "Raising it fits finer detail, with less typical atoms.",
        span=(1, 32),
        whole=True,
    )
    max_coherence: float = setting(
        0.9,
        "Coherence limit",
        "An atom that is more like another than this is replaced.",
        span=(0.5, 1),
    )
    patches: int = restated(PatchSettings, "patches", 40_000)
    iterations: int = restated(PatchSettings, "iterations", 60)


def ksvd_round(
    dictionary: np.ndarray, patches: np.ndarray, most: int, tolerance: float, max_coherence: float
) -> tuple[np.ndarray, float]:
    """One round of K-SVD, which returns a better dictionary and a patch's mean squared error.

    The dictionary holds one atom to a row, and `patches` one patch.
    """
    from ...kernels.pursuit import update_atoms

    atoms, values = Coder([dictionary]).omp_on_all_cores(patches.T, most, tolerance)
    dictionary, residuals = dictionary.astype(np.float32), patches.copy()
    update_atoms(dictionary, residuals, atoms, values)
    errors = np.einsum("ij,ij->i", residuals, residuals)
    is_unused = np.bincount(atoms.ravel() + 1, minlength=len(dictionary) + 1)[1:] == 0
    is_copy = np.abs(np.tril(dictionary @ dictionary.T, -1)).max(axis=1) > max_coherence
    if len(idle := np.flatnonzero(is_unused | is_copy)[: len(patches)]):
        dictionary[idle] = normalise(patches[np.argpartition(-errors, len(idle) - 1)[: len(idle)]])
    return dictionary, float(errors.mean())


def first_dictionary(
    start: SparseModel | None, settings: PatchSettings, rng: np.random.Generator
) -> np.ndarray:
    """The atoms to start from: `start`'s, or cosines, which end better than noise or patches."""
    size = settings.patch_size
    cosines = overcomplete_dct(size, round(settings.atom_count**0.5))
    atoms = atoms_of(start) if start else np.kron(cosines, cosines).reshape(-1, size, size)
    return first_operator(atoms, settings, rng) @ zero_mean_basis(size)


def learn_ksvd(
    images: Sequence[Image], settings: KsvdSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns a dictionary by K-SVD, from cosines or from `start`."""
    rng, size = np.random.default_rng(settings.seed), settings.patch_size
    patches = sample_patches(images, size, settings.patches, rng)
    first = first_dictionary(start, settings, rng)

    def advance(dictionary: np.ndarray, settings: KsvdSettings) -> Round:
        dictionary, error = ksvd_round(
            dictionary, patches, settings.sparsity, 1e-5, settings.max_coherence
        )
        return dictionary, {"misfit": error}

    yield from alternate(advance, first, settings, namer(Dictionary, "ksvd", size))
