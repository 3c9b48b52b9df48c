"""Models whose atoms are signals of one dimension. They code signals, and restore no pictures."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.signals import MAX_LENGTH
from ..restoring.degradations import Degradation
from ..restoring.problem import Estimate, Problem
from .model import SparseModel

NO_PICTURES = "This model's atoms are signals and not patches, so it restores no pictures."


class SignalModel(SparseModel):
    """Holds `atoms` as (count, length); and if they are products, `rows` and `columns` too."""

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        if self.atoms.ndim != 2 or not self.atoms.any() or self.atoms.shape[1] > MAX_LENGTH:
            raise InputError(f"its atoms must be signals of at most {MAX_LENGTH} values.")

    @classmethod
    def solves(cls, kind: str) -> bool:
        return False

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        raise InputError(NO_PICTURES)

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        raise InputError(NO_PICTURES)
