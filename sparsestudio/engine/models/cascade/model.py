"""A cascade as a model: its networks, and their atoms."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.image import OPPONENT
from ...restoring.degradations import Degradation, Identity
from ...restoring.problem import Estimate, Problem
from ..model import SparseModel, silenced
from .adapters import DENOISERS, adapter_for
from .gpu import GpuNetwork
from .inference import pixel_atoms
from .structure import Layout, fits


class Cascade(SparseModel):
    """Networks of analysis operators by name, each trained for one kind of problem."""

    family, heeds_gains = "cascade", True

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        self.networks = {}
        for name, entry in record["networks"].items():
            layout = Layout(**{**entry["layout"], "levels": tuple(entry["layout"]["levels"])})
            weights = {key: self.arrays[f"{name}.{key}"] for key in layout.shapes}
            if not fits(layout, name) or {k: w.shape for k, w in weights.items()} != layout.shapes:
                raise InputError(f"its {name} network does not match its own description.")
            self.networks[name] = GpuNetwork(layout, weights)
        self.shown: str = record["shown"]  # at first, the network that was trained last
        self.network = self.networks[self.shown]
        self.usual_kind = Identity.kind if self.shown in DENOISERS.values() else self.shown

    def showing(self, name: str) -> Cascade:
        """The same cascade, with the atoms and the usual task of the network of that name."""
        if name not in self.networks:
            names = ", ".join(self.networks)
            raise InputError(f"This cascade has no network called {name!r}; it has {names}.")
        return self if name == self.shown else Cascade(self.arrays, {**self.record, "shown": name})

    @cached_property
    def stages(self) -> list[np.ndarray]:
        """Ω of the network that is shown: (count, height, width), and RGB if it has colour."""
        return self._atoms("analysis")

    @cached_property
    def syntheses(self) -> list[np.ndarray]:
        """U, likewise: what each atom's gated response takes out of the picture."""
        return self._atoms("synthesis")

    def _atoms(self, name: str) -> list[np.ndarray]:
        layout = self.network.layout
        atoms = np.moveaxis(pixel_atoms(layout, self.network.weights[name]), 2, -1)
        if layout.guide_atoms:  # each atom looks at either depth or the guide
            return list(atoms[..., :1] + atoms[..., 1:] @ (OPPONENT * 3**0.5))
        return list(atoms[..., 0] if atoms.shape[-1] == 1 else atoms @ (OPPONENT * 3**0.5))

    @property
    def atoms(self) -> np.ndarray:
        return self.stages[0]

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        arrays = dict(self.arrays)
        for key in (f"{self.shown}.{name}" for name in ("analysis", "synthesis")):
            arrays[key] = arrays[key].copy()
            arrays[key][stage] = silenced(arrays[key][stage], off)
        return Cascade(arrays, self.record)

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        return adapter_for(degradation, self.networks).tiling(channels, is_noisy)

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        return map(Estimate, adapter_for(problem.degradation, self.networks).pictures(problem))
