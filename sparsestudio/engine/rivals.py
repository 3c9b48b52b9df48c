"""The two analysis learners that the thesis compares GOAL with (section 2.2.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .analysis import AnalysisOperator
from .descent import PatchSettings, alternate, atoms_of, first_operator, namer
from .image import Image
from .model import Learned, Model
from .patches import sample_patches, zero_mean_basis
from .runs import Run
from .settings import restated, setting
from .spheres import normalise
from .threads import CORES, pool

Step = tuple[np.ndarray, dict[str, float]]


@dataclass(frozen=True, kw_only=True)
class AnalysisKsvdSettings(PatchSettings):
    cosparsity: int = setting(
        18,
        "Co-sparsity",
        "How many independent atoms each patch is taken to be orthogonal to.",
        span=(1, 63),
        limits=(1, 255),
        whole=True,
    )
    patch_size: int = restated(PatchSettings, "patch_size", 5)
    patches: int = restated(PatchSettings, "patches", 8000)
    iterations: int = restated(PatchSettings, "iterations", 100)


@dataclass(frozen=True, kw_only=True)
class AolSettings(PatchSettings):
    step: float = setting(
        0.3, "Step", "Raising it moves faster, and settles less exactly.", span=(1e-3, 3), log=True
    )
    patches: int = restated(PatchSettings, "patches", 20_000)
    iterations: int = restated(PatchSettings, "iterations", 1000)


def analysis_ksvd_round(
    operator: np.ndarray, samples: np.ndarray, settings: AnalysisKsvdSettings
) -> Step:
    """Finds each sample's co-support, then turns each atom to be most orthogonal to its samples."""
    from .kernels.pursuit import backward_greedy

    rows, size = operator.astype(np.float32), samples.shape[1]
    cosparsity = min(settings.cosparsity, size - 1)
    parts = pool().map(
        lambda part: backward_greedy(rows, part, cosparsity), np.array_split(samples, CORES)
    )
    cosupports, updated, misfit = np.concatenate(list(parts)), operator.copy(), 0.0
    rng = np.random.default_rng(cosupports[:, 0].sum())
    for index, is_orthogonal in enumerate(cosupports.T):
        own = samples[is_orthogonal]
        values, vectors = np.linalg.eigh((own.T @ own).astype(float))
        atom = vectors[:, 0] * np.copysign(1, vectors[:, 0] @ operator[index])
        if len(own) < size or np.abs(updated[:index] @ atom).max(initial=0) > 0.97:
            atom = np.linalg.svd(samples[rng.integers(len(samples), size=size - 1)])[2][-1]
        updated[index], misfit = atom, misfit + max(values[0], 0)
    return updated, {"misfit": misfit / len(samples)}


def uniform_tight_frame(operator: np.ndarray, rounds: int = 1) -> np.ndarray:
    """Alternate projections onto the tight frames, and onto unit rows."""
    for _ in range(rounds):
        left, _, right = np.linalg.svd(operator, full_matrices=False)
        operator = normalise(left @ right)
    return operator


def aol_round(operator: np.ndarray, samples: np.ndarray, settings: AolSettings) -> Step:
    """A subgradient step on ‖ΩS‖₁, and back to the uniformly normalised tight frames."""
    responses = samples @ operator.T.astype(np.float32)
    slopes = np.sign(responses).T @ samples / len(samples)
    norm = float(np.abs(responses).sum()) / len(samples)
    return uniform_tight_frame(operator - settings.step * slopes), {"ℓ1 norm": norm}


def _learner(method: str, one_round: Callable[..., Step]) -> Callable[..., Run[Learned]]:
    def learn(
        images: Sequence[Image], settings: PatchSettings, start: Model | None = None
    ) -> Run[Learned]:
        rng, size = np.random.default_rng(settings.seed), settings.patch_size
        basis = zero_mean_basis(size)
        samples = (sample_patches(images, size, settings.patches, rng) @ basis.T).astype(np.float32)
        model = namer(AnalysisOperator, method, size, basis)
        first = first_operator(atoms_of(start), settings, rng)
        yield from alternate(
            lambda operator, now: one_round(operator, samples, now), first, settings, model
        )

    return learn


learn_analysis_ksvd = _learner("analysis-ksvd", analysis_ksvd_round)
learn_aol = _learner("aol", aol_round)
