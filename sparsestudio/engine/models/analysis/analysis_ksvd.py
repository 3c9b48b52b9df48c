"""Analysis K-SVD, which the thesis compares GOAL with (section 2.2.2)."""

from dataclasses import dataclass

import numpy as np

from ...core.settings import restated, setting
from ...core.threads import CORES, all_in_parallel
from ..descent import PatchSettings, Round
from .rounds import learner


@dataclass(frozen=True, kw_only=True)
class AnalysisKsvdSettings(PatchSettings):
    """The co-sparsity that Analysis K-SVD assumes, and its smaller default sizes."""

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


def analysis_ksvd_round(
    operator: np.ndarray, samples: np.ndarray, settings: AnalysisKsvdSettings
) -> Round:
    """Finds each sample's co-support, then turns each atom to be most orthogonal to its samples."""
    from ...kernels.pursuit import backward_greedy

    rows, size = operator.astype(np.float32), samples.shape[1]
    cosparsity = min(settings.cosparsity, size - 1)
    chunks = np.array_split(samples, CORES)
    parts = all_in_parallel(lambda chunk: backward_greedy(rows, chunk, cosparsity), chunks)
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


learn_analysis_ksvd = learner("analysis-ksvd", analysis_ksvd_round)
