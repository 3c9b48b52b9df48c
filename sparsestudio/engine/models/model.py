"""What every family of models has in common, and what passes between a model and a run."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from ..core.image import Plane
from ..measuring.noise import Noise
from ..restoring.problem import Estimate, Problem
from ..tasks.task import TASKS, Task
from . import diagnostics


def silenced(atoms: np.ndarray, off: Sequence[int]) -> np.ndarray:
    atoms = atoms.copy()
    atoms[list(off)] = 0
    return atoms


def _frozen(array: np.ndarray) -> np.ndarray:
    """A read-only float32 copy; what is one already is shared, as a run makes a model at each step."""
    if array.flags.writeable or not array.flags.owndata or array.dtype != np.float32:
        array = np.array(array, np.float32)
        array.flags.writeable = False
    return array


class SparseModel(ABC):
    """Immutable arrays, and a record of where they came from."""

    family: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]] = tuple(TASKS)

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        self.arrays = MappingProxyType({name: _frozen(array) for name, array in arrays.items()})
        self.record = MappingProxyType(dict(record))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self.arrays), dict(self.record))

    def with_record(self, **entries: Any) -> "SparseModel":
        return type(self)(self.arrays, {**self.record, **entries})

    @property
    @abstractmethod
    def atoms(self) -> np.ndarray:
        """(count, height, width); for a model of several stages, those of the first."""

    @property
    def stages(self) -> list[np.ndarray]:
        return [self.atoms]

    @property
    def usual_task(self) -> str:
        """The one that shows best what it has learned."""
        return self.tasks[0]

    def parts(self, stage: int = 0) -> Mapping[str, np.ndarray]:
        """The sets of atoms to show side by side, by name."""
        return {"": self.stages[stage]}

    @abstractmethod
    def tiling(self, task: Task, channels: int) -> tuple[int, int]:
        """The side of a tile, and the margin that hides its edge: both multiples of 8.

        A denoised tile should take about a tenth of a second, so that the preview follows a slider.
        """

    @abstractmethod
    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        """Ever better solutions; the last is the result."""

    def adapted(self, plane: Plane, noise: Noise | None) -> Iterator["SparseModel | None"]:
        """The model to restore this plane with; None while that is still being learned."""
        yield self

    def without(self, off: Sequence[int], stage: int = 0) -> "SparseModel":
        """The same model with some of a stage's atoms silenced."""
        return type(self)({"atoms": silenced(self.atoms, off)}, {**self.record, "adapts": False})

    def tuning(self, task: Task) -> Mapping[str, Any]:
        """This model's values for those of the advanced settings that act on it."""
        return {}

    def tuned(self, task: Task) -> dict[str, Any]:
        """The same, with what the user has set."""
        chosen = task.changes()
        return {name: chosen.get(name, usual) for name, usual in self.tuning(task).items()}

    def summary(self) -> dict[str, Any]:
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
