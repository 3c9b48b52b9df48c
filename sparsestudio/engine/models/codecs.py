"""From signals to their coefficients under one layer of atoms, and back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.settings import Settings, setting

THRESHOLD = 3.0  # times σ, under which a response is taken for noise
REWEIGHTINGS = 40


@dataclass(frozen=True, kw_only=True)
class Coding(Settings):
    """How sparse codes are to be."""

    sparsity: int | None = setting(
        None, "Atoms in a signal", "The most that a code may use.", span=(1, 2048), whole=True
    )
    error: float | None = setting(
        None,
        "Error",
        "A dictionary adds atoms until what is left of a signal is no longer than this.",
        span=(0, inf),
    )
    lam: float | None = setting(
        None,
        "Sparsity",
        "A dictionary minimises ½‖s − Dx‖² + λ‖x‖₁; an operator drops the responses below λ.",
        symbol="λ", span=(0, inf),
    )  # fmt: skip


class Codec(ABC):
    """Encodes and decodes with `count` atoms of one `length`. Signals and codes are rows."""

    count: int
    length: int

    @abstractmethod
    def encode(self, signals: np.ndarray, coding: Coding, sparse: bool = False) -> Any:
        """The codes as float32: an array, or with `sparse` SciPy's `csr_array`."""

    @abstractmethod
    def decode(self, codes: np.ndarray) -> np.ndarray:
        """The signals that codes stand for."""

    @abstractmethod
    def denoised(self, signals: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
        """The signals without white noise of that deviation, and how many atoms each has kept."""

    @abstractmethod
    def recovered(self, measured: np.ndarray, matrix: np.ndarray, sigma: float) -> np.ndarray:
        """The signals s with the sparsest codes for which matrix · s is `measured`, up to noise."""


def stored(codes: np.ndarray, sparse: bool) -> Any:
    """Codes as they are, or as a sparse matrix."""
    if not sparse:
        return codes
    from scipy.sparse import csr_array

    return csr_array(codes)


class Analysis(Codec):
    """The code of a signal s is its responses Ωs, and the pseudo-inverse leads back."""

    def __init__(self, atoms: np.ndarray) -> None:
        self.operator = atoms.reshape(len(atoms), -1)
        self.count, self.length = self.operator.shape

    @cached_property
    def inverse(self) -> np.ndarray:
        """The pseudo-inverse, as (atom, value)."""
        return np.linalg.pinv(self.operator.T.astype(float), 1e-5).astype(np.float32)

    def encode(self, signals: np.ndarray, coding: Coding, sparse: bool = False) -> Any:
        if coding.error is not None:
            raise InputError("error is for dictionaries; an operator takes sparsity or lam.")
        codes = (signals @ self.operator.T).astype(np.float32)
        if coding.lam:
            codes[np.abs(codes) < coding.lam] = 0
        if coding.sparsity and (dropped := self.count - coding.sparsity) > 0:
            np.put_along_axis(codes, np.argpartition(np.abs(codes), dropped)[:, :dropped], 0, 1)
        return stored(codes, sparse)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes @ self.inverse

    def denoised(self, signals: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
        responses = signals @ self.operator.T
        is_noise = np.abs(responses) < THRESHOLD * sigma * np.linalg.norm(self.operator, axis=1)
        return signals - self.decode(responses * is_noise), self.count - is_noise.sum(axis=1)

    def recovered(self, measured: np.ndarray, matrix: np.ndarray, sigma: float) -> np.ndarray:
        """Minimises ‖As − y‖² / 2σ² + Σ φ(ωᵢ·s) by reweighted least squares, as ν falls."""
        operator, moments = self.operator.astype(float), matrix.T @ matrix
        gain = np.trace(moments) / self.length
        found = np.zeros((len(measured), self.length))
        for signal, y in zip(found, measured, strict=True):
            if not (size := np.sqrt(np.sum(y**2) / np.trace(moments))):
                continue
            noise = max(sigma / np.sqrt(gain), 1e-4 * size)  # in the signal's units
            for nu in np.geomspace(max(size, noise), noise, REWEIGHTINGS) ** 2:
                weights = noise**2 / ((operator @ signal) ** 2 + nu)
                system = moments / gain + (operator.T * weights) @ operator
                system.flat[:: self.length + 1] += 1e-12
                signal[:] = np.linalg.solve(system, y @ matrix / gain)
        return found
