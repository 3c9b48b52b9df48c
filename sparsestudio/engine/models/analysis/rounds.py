"""Learning an analysis operator by repeating one round."""

from collections.abc import Callable

import numpy as np

from ...core.runs import Run
from ..descent import PatchSettings, Round, alternate, atoms_of, examples_of, first_operator, namer
from ..examples import Data
from ..model import Learned, SparseModel
from .families import OPERATORS


def learner(method: str, one_round: Callable[..., Round]) -> Callable[..., Run[Learned]]:
    """Makes a method's learning function from the function that does one round of it."""

    def learn(
        data: Data, settings: PatchSettings, start: SparseModel | None = None
    ) -> Run[Learned]:
        examples = examples_of(data, settings, rng := np.random.default_rng(settings.seed))
        samples = (examples.rows @ examples.basis.T).astype(np.float32)
        model = namer(OPERATORS[len(examples.shape)], method, examples.shape, examples.basis)
        first = first_operator(atoms_of(start, examples), examples, rng)
        yield from alternate(
            lambda operator, now: one_round(operator, samples, now), first, settings, model
        )

    return learn
