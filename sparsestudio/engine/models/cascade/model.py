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
        self.usual_kind = (
            Identity.kind if record["shown"] in DENOISERS.values() else record["shown"]
        )

    @cached_property
    def stages(self) -> list[np.ndarray]:
        """Of the network that was trained last: (count, height, width), and RGB if it has colour."""
        network = self.networks[self.record["shown"]]
        atoms = np.moveaxis(pixel_atoms(network.layout, network.weights["analysis"]), 2, -1)
        if network.layout.guide_atoms:  # each atom looks at either depth or the guide
            return list(atoms[..., :1] + atoms[..., 1:] @ (OPPONENT * 3**0.5))
        return list(atoms[..., 0] if atoms.shape[-1] == 1 else atoms @ (OPPONENT * 3**0.5))

    @property
    def atoms(self) -> np.ndarray:
        return self.stages[0]

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        arrays = dict(self.arrays)
        for key in (f"{self.record['shown']}.{name}" for name in ("analysis", "synthesis")):
            arrays[key] = arrays[key].copy()
            arrays[key][stage] = silenced(arrays[key][stage], off)
        return Cascade(arrays, self.record)

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        return adapter_for(degradation, self.networks).tiling(channels, is_noisy)

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        return map(Estimate, adapter_for(problem.degradation, self.networks).pictures(problem))
