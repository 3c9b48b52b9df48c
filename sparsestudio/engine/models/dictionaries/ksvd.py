"""K-SVD: code the patches by OMP, then refit each atom to what it has to explain."""

from dataclasses import dataclass

import numpy as np

from ...core.runs import Run
from ...core.settings import restated, setting
from ...optimising.spheres import normalise
from ..descent import PatchSettings, Round, alternate, atoms_of, examples_of, first_operator, namer
from ..examples import Data, Examples
from ..model import Learned, SparseModel
from .coding import Coder
from .families import DICTIONARIES
from .kronecker import overcomplete_dct
from .sedil import DictionarySettings


@dataclass(frozen=True, kw_only=True)
class KsvdSettings(DictionarySettings):
    """How many atoms K-SVD gives a patch, and how alike it lets two atoms be."""

    sparsity: int = setting(
        5,
        "Atoms in a code",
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
    start: SparseModel | None, examples: Examples, rng: np.random.Generator
) -> np.ndarray:
    """The atoms to start from: `start`'s, or for grey patches cosines, which end better than noise
    or patches. Of other examples nothing is known, so some of them are taken.
    """
    atoms = atoms_of(start, examples)
    if atoms is None and len(examples.shape) == 2:
        cosines = overcomplete_dct(examples.shape[0], round(examples.atoms**0.5))
        atoms = np.kron(cosines, cosines).reshape(-1, *examples.shape)
    elif atoms is None:
        atoms = examples.rows[: examples.atoms].reshape(-1, *examples.shape)
    return first_operator(atoms, examples, rng) @ examples.basis


def learn_ksvd(
    data: Data, settings: KsvdSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns a dictionary for patches or signals by K-SVD."""
    examples = examples_of(data, settings, rng := np.random.default_rng(settings.seed), None)
    first = first_dictionary(start, examples, rng)

    def advance(dictionary: np.ndarray, settings: KsvdSettings) -> Round:
        dictionary, error = ksvd_round(
            dictionary, examples.rows, settings.sparsity, 1e-5, settings.max_coherence
        )
        return dictionary, {"misfit": error}

    model = namer(DICTIONARIES[len(examples.shape)], "ksvd", examples.shape)
    yield from alternate(advance, first, settings, model)
