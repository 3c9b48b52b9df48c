"""Learning an analysis operator by repeating one round."""

from collections.abc import Callable, Sequence

import numpy as np

from ...core.image import Image
from ...core.patches import sample_patches, zero_mean_basis
from ...core.runs import Run
from ..descent import PatchSettings, Round, alternate, atoms_of, first_operator, namer
from ..model import Learned, SparseModel
from .model import AnalysisOperator


def learner(method: str, one_round: Callable[..., Round]) -> Callable[..., Run[Learned]]:
    """Makes a method's learning function from the function that does one round of it."""

    def learn(
        images: Sequence[Image], settings: PatchSettings, start: SparseModel | None = None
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
