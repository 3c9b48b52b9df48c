"""Finding a signal's few atoms: greedily (OMP), or by minimising the ℓ1 norm (FISTA)."""

from functools import cached_property

import numpy as np

from ...core.threads import all_in_parallel
from .kronecker import Factors, analyse, atoms_at, count_of, synthesise

CACHED_CODES = 2**17  # entries of a chunk's codes, so that they stay in the processor's cache

Codes = tuple[np.ndarray, np.ndarray]  # atoms (−1: none) and their values, as (signal, place)


class Coder:
    """Finds the sparse codes of signals, which are float32 (pixel, signal), over one dictionary."""

    def __init__(self, factors: Factors) -> None:
        self.factors = [np.ascontiguousarray(factor, np.float32) for factor in factors]
        self.count = count_of(factors)
        self.chunk = max(CACHED_CODES // self.count, 8)

    @cached_property
    def grams(self) -> tuple[np.ndarray, ...]:
        """The Gram matrices of the factors, made up to three as the kernels need."""
        absent = [np.ones((1, 1), np.float32)] * (3 - len(self.factors))
        return (*absent, *(factor @ factor.T for factor in self.factors))

    @cached_property
    def curvature(self) -> float:
        """The largest eigenvalue of DᵀD, whose inverse is FISTA's step."""
        return float(np.prod([np.linalg.norm(factor, 2) ** 2 for factor in self.factors]))

    def omp(self, signals: np.ndarray, most: int, tolerance: float = 0.0) -> Codes:
        """Codes each signal by orthogonal matching pursuit, with up to `most` atoms.

        It takes no more atoms than bring the squared error within `tolerance`.
        """
        from ...kernels.pursuit import pursue

        energies = np.einsum("ij,ij->j", signals, signals)
        return pursue(analyse(self.factors, signals), energies, self.grams, most, float(tolerance))

    def omp_on_all_cores(self, signals: np.ndarray, most: int, tolerance: float = 0.0) -> Codes:
        """Codes many signals as `omp` does, in chunks on the pool of threads."""
        chunks = np.hsplit(signals, range(2 * self.chunk, signals.shape[1], 2 * self.chunk))
        codes = all_in_parallel(lambda chunk: self.omp(chunk, most, tolerance), chunks)
        atoms, values = zip(*codes, strict=True)
        return np.concatenate(atoms), np.concatenate(values)

    def refitted(
        self, signals: np.ndarray, atoms: np.ndarray, ridges: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fits the given atoms to each signal by ridge regression, and returns as `rebuilt` does."""
        from ...kernels.pursuit import refit

        return self.rebuilt(atoms, refit(analyse(self.factors, signals), self.grams, atoms, ridges))

    def rebuilt(self, atoms: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signals that sparse codes stand for, and how many atoms each has."""
        from ...kernels.pursuit import spread

        codes = np.empty((len(atoms), self.count), np.float32)
        counts = spread(atoms, values, codes)
        return synthesise(self.factors, codes), counts

    def masked_omp(
        self, signals: np.ndarray, weights: np.ndarray, most: int, tolerance: float
    ) -> np.ndarray:
        """The signals as OMP explains them under ‖w ⊙ (Dx − s)‖², also where w is 0."""
        squares = (weights**2).T
        lengths = np.sqrt(analyse([factor**2 for factor in self.factors], squares.T) + 0.02)
        left = signals.T.copy()
        directions = np.empty((signals.shape[1], most, len(signals)), np.float32)
        for used in range(most):
            is_open = np.sum(squares * left**2, axis=1) > tolerance * squares.sum(axis=1)
            if not is_open.any():
                break
            scores = np.abs(analyse(self.factors, (squares * left).T)) / lengths
            new, earlier = atoms_at(self.factors, scores.argmax(axis=1)), directions[:, :used]
            new -= ((earlier @ (squares * new)[..., None]).mT @ earlier)[:, 0]
            # The constant keeps an atom that the known pixels hardly see from blowing up.
            new /= np.sqrt(np.sum(squares * new**2, axis=1, keepdims=True) + 1e-3)
            left -= new * (np.sum(squares * new * left, axis=1) * is_open)[:, None]
            directions[:, used] = new
        return signals - left.T

    def fista(
        self,
        signals: np.ndarray,
        threshold: np.ndarray | float,
        steps: int,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """The codes x that minimise ½‖w ⊙ (Dx − s)‖² + Σ thresholdᵢ |xᵢ|, as (signal, atom).

        No weight w may be above 1.
        """
        codes = ahead = np.zeros((signals.shape[1], self.count), np.float32)
        shrink, pace = np.asarray(threshold / self.curvature, np.float32), 1.0
        scale = (1 if weights is None else weights**2) / self.curvature
        for _ in range(steps):
            moved = analyse(self.factors, (signals - synthesise(self.factors, ahead)) * scale)
            moved += ahead
            moved -= moved.clip(-shrink, shrink)
            pace, earlier = (1 + (1 + 4 * pace**2) ** 0.5) / 2, pace
            ahead, codes = moved + (earlier - 1) / pace * (moved - codes), moved
        return codes
