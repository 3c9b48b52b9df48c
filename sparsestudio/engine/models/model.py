"""What every family of models has in common, and what a learning run yields."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from ..core.errors import InputError
from ..core.image import Plane
from ..core.settings import Settings, setting
from ..measuring.noise import Noise
from ..restoring.degradations import Degradation, Identity
from ..restoring.problem import Estimate, Problem
from . import diagnostics
from .codecs import Analysis, Codec


def silenced(atoms: np.ndarray, off: Sequence[int]) -> np.ndarray:
    """A copy of the atoms, in which those at the places `off` are zero."""
    atoms = atoms.copy()
    atoms[list(off)] = 0
    return atoms


def _frozen(array: np.ndarray) -> np.ndarray:
    """A read-only float32 copy; what is one already is shared, as a run makes a model at each step."""
    if array.flags.writeable or not array.flags.owndata or array.dtype != np.float32:
        array = np.array(array, np.float32)
        array.flags.writeable = False
    return array


@dataclass(frozen=True, kw_only=True)
class SparsityTuning(Settings):
    """The one setting that most families share."""

    lam: float | None = setting(
        None,
        "Sparsity",
        "Raising it trusts sparsity more, and the data less.",
        symbol="λ", span=(1e-2, 1e2), limits=(1e-4, 1e4), log=True,
    )  # fmt: skip


class SparseModel(ABC):
    """The base of all models: immutable arrays, a record of their origin, and a way to restore."""

    family: ClassVar[str]
    tuning: ClassVar[type[Settings]] = Settings  # what a user can set when restoring with it
    usual_kind = Identity.kind  # the kind of problem that shows best what it has learned
    synthesises = False  # whether its atoms add up to signals, rather than respond to them
    heeds_gains = False  # whether it follows noise that varies from place to place
    slices = 1  # of a stack that it codes at once, unless told otherwise
    costs = np.zeros(0)  # at each iteration of the run that made it; NaN where none was measured

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        self.arrays = MappingProxyType({name: _frozen(array) for name, array in arrays.items()})
        self.record = MappingProxyType(dict(record))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self.arrays), dict(self.record)), {"costs": self.costs}

    def with_record(self, **entries: Any) -> SparseModel:
        """A copy of the model with further entries in its record."""
        return type(self)(self.arrays, {**self.record, **entries}).with_costs(self.costs)

    def with_costs(self, costs: np.ndarray) -> SparseModel:
        """A copy of the model with that history of its cost."""
        model = copy(self)
        model.costs = costs.view()
        model.costs.flags.writeable = False
        return model

    @property
    def atoms(self) -> np.ndarray:
        """The atoms as (count, height, width); for a model of several stages, the first's.

        Colour atoms have a last axis for RGB, and atoms that are signals are (count, length).
        """
        return self.arrays["atoms"]

    @property
    def stages(self) -> list[np.ndarray]:
        """The atoms to show for each stage. Most models have one stage."""
        return [self.atoms]

    @cached_property
    def codec(self) -> Codec:
        """What turns signals into their coefficients under these atoms, and back."""
        if len(self.stages) > 1:
            raise InputError("Only a model with one layer of atoms gives codes.")
        return Analysis(self.atoms)

    @classmethod
    def solves(cls, kind: str) -> bool:
        """Whether this family can solve problems of that `Degradation.kind`."""
        return True

    def parts(self, stage: int = 0) -> Mapping[str, np.ndarray]:
        """The sets of atoms to show side by side, by name."""
        return {"": self.stages[stage]}

    @abstractmethod
    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        """The side of a tile, and the margin that hides its edge: both multiples of 8.

        A denoised tile should take about a tenth of a second, so that the preview follows a slider.
        """

    @abstractmethod
    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        """Solves one tile's problem, and yields ever better solutions. The last is the result."""

    def adapted(self, plane: Plane, noise: Noise | None) -> Iterator[SparseModel | None]:
        """The model to restore this plane with; None while that is still being learned."""
        yield self

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        """A copy of the model with some of a stage's atoms silenced."""
        return type(self)({"atoms": silenced(self.atoms, off)}, {**self.record, "adapts": False})

    def defaults(self, kind: str) -> Mapping[str, Any]:
        """The settings that act on that kind of problem, with this model's values for them."""
        return {}

    def tuned(self, problem: Problem) -> dict[str, Any]:
        """The settings that act on a problem: the user's, and else the model's own."""
        usual = self.defaults(problem.degradation.kind)
        return {name: problem.tuning.get(name, value) for name, value in usual.items()}

    def summary(self) -> dict[str, Any]:
        """The model's family, size, conditioning and coherence, together with its record."""
        atoms = self.stages[0]
        return {
            "family": self.family,
            "atoms": len(atoms),
            "patch_size": list(atoms.shape[1:]),
            "condition_number": diagnostics.condition_number(atoms),
            "coherence": diagnostics.coherence(atoms),
            **self.record,
        }


@dataclass(frozen=True)
class Learned:
    """A snapshot of a learning run."""

    model: SparseModel
    iteration: int
    curves: Mapping[str, float]  # the cost first, then whatever else is worth plotting
    progress: float
    places: np.ndarray | None = None  # of patches that were chosen: image, top and left
