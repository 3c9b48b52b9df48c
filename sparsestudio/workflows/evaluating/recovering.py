"""A table of how well each learner finds a hidden operator (section 5.4 of the thesis)."""

from collections.abc import Generator, Mapping, Sequence
from functools import partial
from itertools import product
from time import perf_counter
from typing import Any

import numpy as np

from ...engine.core.errors import InputError
from ...engine.core.image import Image
from ...engine.core.runs import last_of
from ...engine.core.settings import Spec
from ...engine.core.threads import serial_blas
from ...engine.evaluation import planted
from ...engine.models.diagnostics import matching
from ..display import Display
from .restoring import Named, choices_of
from .tables import Cell, Outcome, Table

LEARNERS = dict(zip(("goal", "analysis-ksvd", "aol"), planted.LEARNERS, strict=True))
SPECS = {
    "cosparsity": Spec(
        "Co-sparsity", "For Table 5.1: how many atoms each signal is orthogonal to.",
        span=(1, planted.SIZE - 1), whole=True,
    )
}  # fmt: skip
SIGNALS, ROUNDS = 25_000, 40


def recovery_table(learners: Sequence[Named], values: Mapping[str, Any]) -> Table:
    """Plans the table, in which each kind of hidden operator stands for a picture."""
    if not learners or any(each not in LEARNERS for each in learners):
        raise InputError(f"This table compares learning methods: {', '.join(LEARNERS)}.")
    cells = [
        Cell(kind, name, choice, partial(_recovering, kind, LEARNERS[name], choice["cosparsity"]))
        for choice, kind, name in product(
            choices_of(values, SPECS), planted.TRUTHS, dict.fromkeys(map(str, learners))
        )
    ]
    return Table("Recovery", cells, ("distance", "found_percent"))


def _recovering(kind: str, learner: str, cosparsity: int) -> Generator[float, None, Outcome]:
    with serial_blas():
        rng = np.random.default_rng(0)
        truth = planted.hidden_operator(kind, rng)
        signals = planted.cosparse_signals(truth, cosparsity, SIGNALS, rng)
        started = perf_counter()
        found = yield from last_of(planted.learning(learner, signals, cosparsity, ROUNDS), 0.0)
    percent, distance = planted.recovery(found, truth)
    figures = {"distance": distance, "found_percent": percent, "seconds": perf_counter() - started}
    own, partners, signs = matching(truth, found)
    hidden, matched = (
        Image(each.T[..., None]) for each in (truth[own], signs[:, None] * found[partners])
    )
    peak = float(np.abs(truth).max())
    return Outcome(figures, hidden, hidden, matched, Display(-peak, peak))
