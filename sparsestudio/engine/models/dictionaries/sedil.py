"""SeDiL: codes and dictionary descend together, on the product of a flat space and spheres."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...core.errors import InputError
from ...core.runs import Run
from ...core.settings import restated, setting
from ...core.threads import all_in_parallel
from ...optimising.conjugate_gradient import Cost, Evaluation
from ...optimising.spheres import FlatAndSpheres, normalise
from ..analysis.goal import GoalSettings, coherence_barrier
from ..descent import (
    Namer,
    PatchSettings,
    atoms_of,
    descend,
    examples_of,
    first_factors,
    first_operator,
    namer,
)
from ..examples import Data
from ..model import Learned, SparseModel
from .families import DICTIONARIES, SignalDictionary
from .kronecker import Factors, analyse, count_of
from .model import Dictionary

MEMORY = 0.85  # η of the non-monotone line search, algorithm 4.1
MAX_CODES = 2**26
CHUNK_CODES = 2**17


@dataclass(frozen=True, kw_only=True)
class DictionarySettings(PatchSettings):
    """The settings of every method that learns a dictionary."""

    atoms_per_pixel, most_for_signals = 4, 256

    atoms: int | None = restated(
        PatchSettings,
        "atoms",
        None,
        help="How many atoms to learn; four for each pixel unless set.",
    )


@dataclass(frozen=True, kw_only=True)
class SedilSettings(DictionarySettings):
    """The weights of sparsity and incoherence in SeDiL's cost, and its penalty's shape."""

    lam: float = setting(
        0.005, "Sparsity", "Raising it asks for fewer atoms in a patch, and accepts a rougher fit.",
        symbol="λ", span=(1e-4, 0.1), limits=(0, 10), log=True,
    )  # fmt: skip
    kappa: float = setting(
        0.05, "Incoherence", "Raising it pushes similar atoms apart: in SeDiL, κ lowers the coherence.",
        symbol="κ", span=(1e-3, 100), limits=(0, 1e6), log=True,
    )  # fmt: skip
    nu: float = restated(
        GoalSettings, "nu", 0.002, symbol="ν = 1/ρ", span=(1e-4, 1), limits=(1e-6, 10)
    )
    patches: int = restated(PatchSettings, "patches", 12_000, span=(500, 1e5), limits=(50, 1e6))


@dataclass(frozen=True, kw_only=True)
class SeparableSedilSettings(SedilSettings):
    """SeDiL's settings, with the larger patches and the volumes that factors allow."""

    colours: ClassVar[str] = "grey"  # type: ignore[misc]
    kappa: float = restated(SedilSettings, "kappa", 0.01)
    patch_size: int = restated(PatchSettings, "patch_size", 8, span=(2, 64))
    atoms: int | None = restated(
        PatchSettings, "atoms", None, span=(4, 16384), limits=None,
        help="How many products, rounded to a square; four for each pixel unless set.",
    )  # fmt: skip
    slices: int = setting(
        1, "Slices", "Above 1, a third factor is learned through that many slices of a stack.",
        span=(1, 9), whole=True, live=False,
    )  # fmt: skip


class SedilProblem:
    """SeDiL's cost (equation 4.19) over one flat point: 1/(2M) ‖D X − S‖² + λ/M Σ φ(X) + κ Σ r(factor).

    The codes' curvature is smaller than the dictionary's by a factor that grows with M. The point
    holds them divided by `scale`, which is a choice of metric that evens this out.
    """

    def __init__(self, signals: np.ndarray, factors: Factors) -> None:
        """`signals` is (pixel, signal)."""
        self.count, atoms = signals.shape[1], count_of(factors)
        if self.count * atoms > MAX_CODES:
            raise InputError(
                f"With {atoms} atoms, the limit is {MAX_CODES // atoms} patches, not {self.count}."
            )
        self.space = FlatAndSpheres((self.count, atoms), [factor.shape for factor in factors])
        self.scale = float(np.sqrt(self.count / max(map(len, factors))) * 0.6)
        step = max(CHUNK_CODES // atoms, 1)
        self.chunks = [
            (slice(n, n + step), signals[:, n : n + step].astype("f4", order="C"))
            for n in range(0, self.count, step)
        ]
        codes = analyse(factors, signals) * (len(signals) / atoms / self.scale)
        self.start = np.concatenate([codes, *factors], axis=None, dtype="f4")

    def cost(self, settings: SedilSettings) -> Cost:
        """The function to minimise under these settings."""
        from ...kernels.analysis import add_penalty

        def evaluate(point: np.ndarray) -> Evaluation:
            gradient = np.empty_like(point)
            codes, *factors = self.space.parts(point)
            code_slopes, *factor_slopes = self.space.parts(gradient)

            def part(chunk: tuple[slice, np.ndarray]) -> tuple[float, float, list[np.ndarray]]:
                rows, signals = chunk
                stages = [x := codes[rows] * self.scale]
                for factor in reversed(factors):
                    stages[-1] = stages[-1].reshape(-1, len(factor))
                    stages.append(factor.T @ stages[-1].T)
                back = stages.pop().reshape(signals.shape) - signals
                misfit, slopes = 0.5 * float(np.vdot(back, back)), []
                for factor in factors:
                    back = back.reshape(factor.shape[1], -1).T
                    slopes.append(stages.pop().T @ back)
                    back = back @ factor.T
                sparsity = add_penalty(x.ravel(), settings.nu, settings.lam, back.ravel())
                np.multiply(back.reshape(x.shape), self.scale / self.count, out=code_slopes[rows])
                return misfit, sparsity, slopes

            misfits, sparsities, slopes = zip(*all_in_parallel(part, self.chunks), strict=True)
            overlap = 0.0
            for factor, slope, *parts in zip(factors, factor_slopes, *slopes, strict=True):
                value, push = coherence_barrier(normalise(factor.astype(float)))
                slope[:] = sum(parts) / self.count + settings.kappa * push
                overlap += value
            terms = {
                "misfit": sum(misfits) / self.count,
                "sparsity": settings.lam * sum(sparsities) / self.count,
                "κ term": settings.kappa * overlap,
            }
            return Evaluation(terms, gradient)

        return evaluate

    def descent(self, settings: SedilSettings, model: Namer) -> Run[Learned]:
        """The run that minimises the cost, by algorithm 4.1."""
        return descend(self.cost, self.start, settings, model, space=self.space, memory=MEMORY)


def learn_sedil(
    data: Data, settings: SedilSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns an unstructured dictionary for patches or signals, from random atoms or `start`."""
    examples = examples_of(data, settings, rng := np.random.default_rng(settings.seed), None)
    first = first_operator(atoms_of(start, examples), examples, rng)
    problem = SedilProblem(examples.basis @ examples.rows.T, [first])
    model = namer(DICTIONARIES[len(examples.shape)], "sedil", examples.shape, examples.basis)
    yield from problem.descent(
        settings, lambda point, record: model(problem.space.parts(point)[1], record)
    )


def learn_separable_sedil(
    data: Data, settings: SeparableSedilSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Learns a dictionary as one small factor for each axis of a patch, or of a volume."""
    rng, slices = np.random.default_rng(settings.seed), settings.slices
    examples = examples_of(data, settings, rng, None, slices)
    shapes = ({"slices": (slices + 1, slices)} if slices > 1 else {}) | examples.factor_shapes
    factors = first_factors(shapes, start, rng)
    problem = SedilProblem(examples.rows.T, list(factors.values()))

    def model(point: np.ndarray, record: dict[str, Any]) -> SparseModel:
        codes, *factors = problem.space.parts(point)
        learned = dict(zip(shapes, factors, strict=True))
        record = {"method": "sedil-separable", **record}
        if examples.are_signals:
            return SignalDictionary({"atoms": np.kron(*factors), **learned}, record)
        if (
            examples.shape[0] > 16 and slices == 1
        ):  # in whole images, each atom has a typical size of its own
            sizes = np.abs(codes[:1000]).mean(axis=0)
            learned["scales"] = sizes / sizes.mean() + 1e-3
        return Dictionary(learned, record)

    yield from problem.descent(settings, model)
