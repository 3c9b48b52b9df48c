"""Signals that are made from hidden atoms, and finding those again (section 5.4)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..core.errors import InputError
from ..core.settings import Settings, restated, setting
from ..core.signals import Signals
from ..models.analysis.analysis_ksvd import AnalysisKsvdSettings, analysis_ksvd_round
from ..models.analysis.aol import AolSettings, aol_round, uniform_tight_frame
from ..models.analysis.goal import GoalProblem, GoalSettings
from ..models.descent import PatchSettings
from ..models.diagnostics import gram, matching, unit_rows
from ..optimising.conjugate_gradient import minimise
from ..optimising.spheres import normalise

ATOMS, SIZE = 50, 25
TRUTHS = ("random", "tight frame", "differences")
KAPPA, MU = 1000.0, 5000.0  # at a co-sparsity of 12, and in proportion to it
STAGES = ((3e-3, 1, 150), (3e-4, 1, 80), (1e-5, 0.1, 50))  # ν, a factor on κ and μ, steps
ATTEMPTS = 12
FOUND = 0.99  # the cosine above which a hidden atom counts as found
LEARNERS = ("GOAL", "Analysis K-SVD", "AOL")


def hidden_operator(kind: str, rng: np.random.Generator) -> np.ndarray:
    """An operator to be found, of one of the kinds in `TRUTHS`."""
    if kind == "differences":  # across and down a 5×5 patch that wraps around
        line = np.eye(5) - np.roll(np.eye(5), 1, axis=1)
        return normalise(np.vstack([np.kron(np.eye(5), line), np.kron(line, np.eye(5))]))
    operator = normalise(rng.standard_normal((ATOMS, SIZE)))
    return uniform_tight_frame(operator, 100) if kind == "tight frame" else operator


def cosparse_signals(
    operator: np.ndarray, cosparsity: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Random vectors of length one, each orthogonal to `cosparsity` random atoms (equation 5.32)."""
    rows = operator[rng.random((count, len(operator))).argsort(axis=1)[:, :cosparsity]]
    signals = rng.standard_normal((count, operator.shape[1], 1))
    # The ridge lets rows be dependent, and the second round removes what it leaves.
    overlaps = rows @ rows.mT + 1e-9 * np.eye(cosparsity)
    for _ in range(2):
        signals -= rows.mT @ np.linalg.solve(overlaps, rows @ signals)
    return normalise(signals[..., 0]).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class Planted(Settings):
    """Signals that are made from random atoms, so that a method can be asked to find those."""

    name = "planted signals"

    atoms: int = setting(
        40, "Atoms", "How many atoms are hidden.", span=(3, 256), limits=(3, 1024), whole=True
    )
    length: int = setting(
        20, "Length", "How many values a signal has.", span=(3, 128), limits=(3, 256), whole=True
    )
    sparsity: int = setting(
        3,
        "Atoms in a signal",
        "How many atoms of a dictionary add up to a signal; or, for an operator, "
        "in how many directions a signal is free.",
        span=(1, 16), limits=(1, 255), whole=True,
    )  # fmt: skip
    count: int = setting(
        5000, "Signals", "How many to make.", span=(100, 1e5), limits=(1, 2e5), log=True, whole=True
    )
    noise: float = setting(
        0.0, "Noise", "White noise, as a share of the signals' root mean square.", limits=(0, 10)
    )
    seed: int = restated(PatchSettings, "seed", 0, help="The same seed makes the same signals.")

    def signals(self, synthesised: bool) -> Signals:
        """Sums of a few atoms each; or if not `synthesised`, signals orthogonal to many."""
        zeros = self.length - self.sparsity
        if zeros < 1 or (self.sparsity if synthesised else zeros) > self.atoms:
            raise InputError(
                f"{self.atoms} atoms of length {self.length} make no signals "
                f"of sparsity {self.sparsity}."
            )
        rng = np.random.default_rng([self.seed, 1])  # a learner's own seed must not draw the truth
        truth = normalise(rng.standard_normal((self.atoms, self.length)))

        def some(count: int) -> np.ndarray:
            if not synthesised:
                return cosparse_signals(truth, zeros, count, rng)
            codes = np.zeros((count, self.atoms))
            codes[:, : self.sparsity] = rng.standard_normal((count, self.sparsity))
            return rng.permuted(codes, axis=1) @ truth

        values = np.concatenate([some(min(self.count - n, 256)) for n in range(0, self.count, 256)])
        values += self.noise * np.sqrt(np.mean(values**2)) * rng.standard_normal(values.shape)
        return Signals(values, self.name, truth)


def recovery(found: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Scores a learned operator against the true one, by the thesis's measures C1 and C2.

    C1 is the percentage of true atoms found with a cosine above 0.99. C2 is the distance between
    the operators once their atoms are matched.
    """
    own, partners, signs = matching(truth, found)
    is_found = np.abs(truth @ found.T).max(axis=1) > FOUND
    distance = np.linalg.norm(truth[own] - signs[:, None] * found[partners])
    return 100 * float(is_found.mean()), float(distance)


def found_among(atoms: np.ndarray, truth: np.ndarray) -> str:
    """Says how many of the true atoms are among the learned ones."""
    share = recovery(unit_rows(atoms), truth)[0] / 100
    return f"{round(share * len(truth))} of {len(truth)} atoms found"


def goal_settings(cosparsity: int, stage: int = 0) -> GoalSettings:
    """How GOAL looks for a hidden operator, in one of the `STAGES`."""
    nu, share, _ = STAGES[stage]
    weight = share * cosparsity / 12
    return GoalSettings(kappa=KAPPA * weight, mu=MU * weight, nu=nu, patch_size=5, atoms=ATOMS)


def _goal(operator: np.ndarray, signals: np.ndarray, cosparsity: int) -> Iterator[np.ndarray]:
    """A wide penalty finds the atoms, and a narrow one pins them down.

    An atom or two usually settle where few signals are orthogonal to them, or on another atom.
    Those are drawn anew, and the descent is repeated.
    """
    problem, rng = GoalProblem(signals, np.eye(SIZE)), np.random.default_rng(2)
    for attempt in range(ATTEMPTS):
        for stage, (*_, steps) in enumerate(STAGES):
            course = minimise(problem.cost(goal_settings(cosparsity, stage)), operator)
            for iterate in islice(course, steps // 2 if attempt else steps):
                yield (operator := iterate.point)
        zeros = np.mean(np.abs(signals @ operator.T) < 3e-3, axis=0)
        is_copy = np.abs(np.tril(gram(operator), -1)).max(axis=1) > 0.95
        is_lost = is_copy | (zeros < 0.5 * np.median(zeros))
        if not is_lost.any():
            return
        fresh = normalise(rng.standard_normal(operator.shape))
        operator = np.where(is_lost[:, None], fresh, operator)


def learning(
    learner: str, signals: np.ndarray, cosparsity: int, rounds: int = 300
) -> Iterator[np.ndarray]:
    """Yields the operators that one of `LEARNERS` passes through, all from one random start.

    A round of AOL is ten of its cheap steps.
    """
    operator = normalise(np.random.default_rng(1).standard_normal((ATOMS, SIZE)))
    if learner == "GOAL":
        yield from _goal(operator, signals, cosparsity)
        return
    for done in range(rounds):
        if learner == "AOL":
            fading = AolSettings(step=3 * (1.01 - done / rounds) / 1.01)
            for _ in range(10):
                operator = aol_round(operator, signals, fading)[0]
        else:
            settings = AnalysisKsvdSettings(cosparsity=cosparsity)
            operator = analysis_ksvd_round(operator, signals, settings)[0]
        yield operator
