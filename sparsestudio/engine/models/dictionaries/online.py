"""Online dictionary learning: code a batch under the ℓ1 norm, and refit the atoms to all so far."""

from dataclasses import dataclass

import numpy as np

from ...core.runs import Run
from ...core.settings import restated
from ...core.threads import all_in_parallel
from ...optimising.spheres import normalise
from ..descent import PatchSettings, Round, alternate, examples_of, namer
from ..examples import Data
from ..model import Learned, SparseModel
from .families import DICTIONARIES
from .ksvd import first_dictionary
from .sedil import DictionarySettings, SedilSettings

BATCH, CHUNK = 512, 256
# Times λ, one for each sweep. A high start lets the atoms that fit best go first.
THRESHOLDS = np.array([6, 4, 2.6, 1.8, 1.2, 1, 1, 1])
FORGETTING = 8  # of n batches so far, batch i weighs (i / n) to this power


@dataclass(frozen=True, kw_only=True)
class OnlineSettings(DictionarySettings):
    """The weight λ of the ℓ1 norm in online learning, and its numbers of patches and rounds."""

    lam: float = restated(SedilSettings, "lam", 0.09, span=(0.01, 0.5))
    patches: int = restated(PatchSettings, "patches", 50_000)
    iterations: int = restated(PatchSettings, "iterations", 200)


class OnlineRounds:
    """The rounds of online learning: each call codes one batch, and refits the atoms.

    Keeps Σ xxᵀ and Σ xsᵀ over the codes x of the patches s: all that the atoms need to know.
    """

    def __init__(self, patches: np.ndarray) -> None:
        self.patches, self.seen, self.since_change, self.lam = patches, 0, 0, 0.0
        self.usage = self.pulls = np.zeros((), np.float32)

    def __call__(self, dictionary: np.ndarray, settings: OnlineSettings) -> Round:
        from ...kernels.lasso import lasso, refit_atoms

        atoms, lam = dictionary.astype(np.float32), settings.lam

        def coded(first: int) -> tuple[np.ndarray, np.ndarray, float, float]:
            signals = self.patches.take(range(first, first + CHUNK), axis=0, mode="wrap")
            codes, residuals = lasso(atoms, signals, lam * THRESHOLDS)
            misfit = 0.5 * np.vdot(residuals, residuals)
            return codes.T @ codes, codes.T @ signals, misfit, lam * np.abs(codes).sum()

        parts = all_in_parallel(coded, range(self.seen, self.seen + BATCH, CHUNK))
        usage, pulls, misfit, sparsity = map(sum, zip(*parts, strict=True))
        self.seen = (self.seen + BATCH) % len(self.patches)
        self.since_change, self.lam = (self.since_change + 1 if lam == self.lam else 1), lam
        kept = (1 - 1 / self.since_change) ** FORGETTING
        self.usage, self.pulls = kept * self.usage + usage, kept * self.pulls + pulls
        refit_atoms(atoms, self.usage, self.pulls)
        return atoms, {"misfit": float(misfit) / BATCH, "sparsity": float(sparsity) / BATCH}


def learn_online(
    data: Data, settings: OnlineSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns a dictionary for patches or signals, a batch of them at a time."""
    examples = examples_of(data, settings, np.random.default_rng(settings.seed))
    first = first_dictionary(start, examples, rng := np.random.default_rng(settings.seed))
    if start is None and len(examples.shape) == 2:  # cosines cover every frequency; these add edges
        first = normalise(first + 1.5 * rng.choice(examples.rows, len(first)))
    model = namer(DICTIONARIES[len(examples.shape)], "online", examples.shape)
    yield from alternate(OnlineRounds(examples.rows), first, settings, model)
