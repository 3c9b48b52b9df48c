"""Sparse codes of a user's signals over a dictionary, on all cores."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.threads import in_parallel, serial_blas
from ..codecs import Codec, Coding, stored
from .coding import Coder, Codes
from .kronecker import Factors, atoms_at, synthesise

MOST_FORMED = 4096  # atoms, beyond which neither their matrix nor their Gram matrix is formed
CHUNK_WORK = 2**25  # products, which make it worth handing a chunk to another thread
NOISE_GAIN = 1.08  # a denoised signal leaves this much more than the noise unexplained
WARM_UP, MOST_SWEEPS = (16, 8, 4, 2), 2000  # of the lasso; the first are factors on λ
FISTA_STEPS = 500


class Synthesis(Codec):
    """The code x of a signal s is sparse, and Dx comes close to s. Atoms have length one."""

    def __init__(self, factors: Factors, record: Mapping[str, Any]) -> None:
        self.coder = Coder(factors)
        self.count, self.length = self.coder.count, int(np.prod([f.shape[1] for f in factors]))
        self.is_formed = self.count <= MOST_FORMED
        self.usual_sparsity = record.get("settings", {}).get("sparsity") or int(
            np.clip(self.length // 4, 1, 32)
        )

    @cached_property
    def atoms(self) -> np.ndarray:
        """All atoms, one to a row."""
        return atoms_at(self.coder.factors, np.arange(self.count))

    @cached_property
    def _pursuit(self) -> Callable[[np.ndarray, int, float], Codes]:
        from ...kernels.least_squares import LeastSquaresPursuit

        if self.is_formed:
            return LeastSquaresPursuit(self.atoms)
        return lambda signals, most, error: self.coder.omp(signals.T.astype("f4"), most, error**2)

    def _in_chunks[T](self, work: Callable[[slice], T], count: int) -> list[T]:
        step = max(CHUNK_WORK // (self.count * self.length + 8192), 64)
        if count <= step and self.is_formed:  # the kernels need no BLAS
            return [work(slice(None))]
        with serial_blas():
            return [*in_parallel(work, (slice(n, n + step) for n in range(0, count, step)), 64)]

    def encode(self, signals: np.ndarray, coding: Coding, sparse: bool = False) -> Any:
        from ...kernels.pursuit import spread

        if coding.lam is not None:
            if coding.sparsity or coding.error is not None:
                raise InputError("lam goes with neither sparsity nor error.")
            lam = coding.lam
            parts = self._in_chunks(lambda some: self._lasso(signals[some], lam), len(signals))
            return stored(np.concatenate(parts), sparse)
        most = coding.sparsity or (self.usual_sparsity if coding.error is None else self.length)
        most, pursuit = min(most, self.count, self.length), self._pursuit
        codes = np.empty((0 if sparse else len(signals), self.count), np.float32)

        def coded(some: slice) -> Any:
            atoms, values = pursuit(signals[some], most, coding.error or 0.0)
            if not sparse:
                return spread(atoms, values, codes[some])
            is_used = atoms >= 0
            return values[is_used], atoms[is_used], is_used.sum(axis=1)

        parts = self._in_chunks(coded, len(signals))
        if not sparse:
            return codes
        from scipy.sparse import csr_array

        values, atoms, counts = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((values, atoms, np.r_[0, counts.cumsum()]), (len(signals), self.count))

    def _lasso(self, signals: np.ndarray, lam: float) -> np.ndarray:
        from ...kernels.lasso import lasso

        unit = float(np.abs(signals, dtype=float).max(initial=0)) or 1.0
        scaled = (signals / unit).astype(np.float32)
        if not self.is_formed:
            return unit * self.coder.fista(scaled.T, lam / unit, FISTA_STEPS)
        thresholds = lam / unit * np.r_[WARM_UP, np.ones(MOST_SWEEPS)]
        return unit * lasso(self.atoms, scaled, thresholds, settled=1e-3)[0]

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(synthesise(self.coder.factors, codes).T)

    def denoised(self, signals: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
        most = min(max(self.length // 2, 1), self.count)
        codes = self._pursuit(signals, most, NOISE_GAIN * sigma * self.length**0.5)
        rebuilt, counts = self.coder.rebuilt(*codes)
        return rebuilt.T, counts

    def recovered(self, measured: np.ndarray, matrix: np.ndarray, sigma: float) -> np.ndarray:
        """Codes the measurements over the measured atoms."""
        seen = self.atoms @ matrix.T
        lengths = np.linalg.norm(seen, axis=1)
        is_seen = lengths > 1e-4 * lengths.max()
        if not is_seen.any():
            raise InputError("The operator sees none of the model's atoms.")
        most = max(min(len(matrix) // 2, self.length), 1) if sigma else self.usual_sparsity
        coding = Coding(sparsity=most, error=NOISE_GAIN * sigma * len(matrix) ** 0.5)
        codes = Synthesis([seen[is_seen] / lengths[is_seen, None]], {}).encode(measured, coding)
        return codes / lengths[is_seen] @ self.atoms[is_seen]
