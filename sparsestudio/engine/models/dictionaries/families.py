"""Dictionaries for each shape of atom."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.errors import InputError
from ..colour_model import ColourModel
from ..diagnostics import unit_rows
from ..model import SparseModel
from ..signal_model import SignalModel
from .model import Dictionary
from .synthesis import Synthesis


class SignalDictionary(SignalModel):
    """Atoms of which a few add up to each signal."""

    family, synthesises = "signal dictionary", True

    @cached_property
    def codec(self) -> Synthesis:
        return Synthesis([unit_rows(self.atoms)], self.record)


class ColourDictionary(ColourModel):
    """Colour atoms of which a few add up to each patch of a clean picture."""

    family, synthesises = "colour dictionary", True

    @cached_property
    def codec(self) -> Synthesis:
        return Synthesis([unit_rows(self.atoms)], self.record)

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        if len(off) == len(self.atoms):
            raise InputError("A dictionary needs at least one atom.")
        return ColourDictionary({"atoms": np.delete(self.atoms, off, axis=0)}, self.record)


# By the number of an atom's axes.
DICTIONARIES: dict[int, type[SparseModel]] = {
    1: SignalDictionary,
    2: Dictionary,
    3: ColourDictionary,
}
