"""What a one-layer method learns from: patches of pictures, in grey or in colour, or signals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.errors import InputError
from ..core.image import Image, Plane
from ..core.patches import cosine_matrix, zero_mean_basis
from ..core.signals import Signals
from ..optimising.spheres import normalise

type Data = Sequence[Image | Plane] | Signals
SILENT = 1e-6  # a signal below this share of the usual length is taken for zero


@dataclass(frozen=True, eq=False)
class Examples:
    """Training examples, one to a row, and the number and shape of the atoms to learn from them."""

    rows: np.ndarray
    shape: tuple[int, ...]  # (length,), (side, side), or (side, side, 3)
    atoms: int

    @property
    def are_signals(self) -> bool:
        """Whether they are signals, and not patches of pictures."""
        return len(self.shape) == 1

    @property
    def length(self) -> int:
        """How many values an example has."""
        return math.prod(self.shape)

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal rows that span the examples' space, which lacks the mean if they all do."""
        if not self.are_signals:
            return np.kron(zero_mean_basis(self.shape[0]), np.eye(math.prod(self.shape[2:])))
        sums = np.abs(self.rows.sum(axis=1, dtype=float))
        is_centred = self.length > 2 and sums.max() < 1e-4 * np.abs(self.rows).max()
        return cosine_matrix(self.length)[1:] if is_centred else np.eye(self.length)

    @property
    def factor_shapes(self) -> dict[str, tuple[int, int]]:
        """The (count, length) of a separable method's factors. Signals are folded nearly square."""
        height = max(n for n in range(1, math.isqrt(self.length) + 1) if self.length % n == 0)
        if height == 1:
            raise InputError(
                f"A separable method folds each signal into rows, which a length of {self.length} "
                "does not allow."
            )
        width = self.length // height
        rows = max(round((self.atoms * height / width) ** 0.5), 2)
        columns = max(round(self.atoms / rows), 2) if self.are_signals else rows
        return {"rows": (rows, height), "columns": (columns, width)}

    def check_spanned(self, directions: int) -> None:
        """Refuses atoms that are too few to see that many directions."""
        if self.atoms < directions:
            kind = "Signals of length" if self.are_signals else "Patches of"
            raise InputError(
                f"{kind} {'×'.join(map(str, self.shape))} need at least {directions} atoms, "
                f"not {self.atoms}."
            )


def sample_signals(
    signals: Signals, count: int, rng: np.random.Generator, unit_length: bool
) -> np.ndarray:
    """Up to `count` of the signals that are not zero, shuffled. Patches lose their means.

    With `unit_length` each has length one; otherwise all share the factor that gives them that
    length on average. Either way, no setting depends on their units.
    """
    values = signals.values.reshape(len(signals.values), -1)
    rows = values[rng.permutation(np.flatnonzero(values.any(axis=1)))[:count]].astype(float)
    rows /= np.abs(rows).max(initial=0) or 1
    if signals.values.ndim == 3:
        rows -= rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(rows, axis=1)
    if lengths.max(initial=0) < 1e-12:
        raise InputError(
            "The signals are all flat or zero, so there is nothing to learn from them."
        )
    usual = np.sqrt(np.mean(lengths**2))
    rows = rows[lengths > SILENT * usual]
    return (normalise(rows) if unit_length else rows / usual).astype(np.float32)
