"""Files of signals: a matrix as .npy, .mat or text."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.settings import Settings, setting
from ..engine.core.signals import MAX_ENTRIES, STRIP, Signals, looks_like_signals
from . import matrices, numbers

SUFFIXES = (*matrices.SUFFIXES, *numbers.SUFFIXES)


@dataclass(frozen=True, kw_only=True)
class SignalFile(Settings):
    """A file of signals, and how to understand it."""

    path: Path
    variable: str | None = None  # of a .mat file; unless set, its only real matrix
    signals_in: str | None = setting(
        None,
        "Signals are its",
        "How signals lie in a file's matrix; unless set, there are more of them than they are long.",
        choices=("rows", "columns"),
    )

    @property
    def name(self) -> str:
        """The file's name."""
        return self.path.name

    def variables(self) -> dict[str, tuple[int, ...]]:
        """The shapes of a .mat file's matrices by name, largest first; none if it is no such file."""
        if self.path.suffix.lower() == ".mat":
            with suppress(Exception):  # reading it will say what is wrong with it
                found = matrices.variables(self.path).items()
                return dict(sorted(found, key=lambda item: -math.prod(item[1])))
        return {}

    @property
    def may_be_a_model(self) -> bool:
        """Whether it is a .mat file in which no matrix has many times more items than length."""
        shapes = self.variables().values()
        return bool(shapes) and all(max(s) ** 2 < STRIP * math.prod(s) for s in shapes)

    def read(self) -> Signals:
        """The signals, with a remark on how they were read."""
        if not self.path.is_file():
            raise InputError(f"There is no file called {self.path}.")
        if self.path.suffix.lower() not in SUFFIXES:
            raise InputError(f"Signals are read from {', '.join(SUFFIXES)}, not from {self.name}.")
        with matrices.explained(self.path, "signals"):
            left_out = []
            if self.path.suffix.lower() in numbers.SUFFIXES:
                table = numbers.read_numbers(self.path)
                matrix, variable, left_out = table.values, None, table.left_out
            else:
                matrix, variable = matrices.load_array(self.path, self.variable, MAX_ENTRIES)
            signals_in = self.signals_in or matrices.items_in(matrix, bool(variable))
            values = np.array(matrix if signals_in == "rows" else np.moveaxis(matrix, -1, 0))
            signals = Signals(values, self.name)
        signals.lie_in = signals_in
        signals.remark = (
            f"The {signals_in} of {variable + ' in ' if variable else ''}{self.name} are {signals}"
            + f", leaving out {' and '.join(left_out)}" * bool(left_out)
            + "."
        )
        return signals


def holds_signals(path: Path) -> bool:
    """Whether a file is a matrix of signals. A .npy may also be a picture, and is looked into."""
    if path.suffix.lower() != ".npy":
        return path.suffix.lower() in SUFFIXES and not path.is_dir()
    with suppress(Exception):  # reading it as a picture will say what is wrong with it
        return looks_like_signals(np.load(path, mmap_mode="r", allow_pickle=False))
    return False
