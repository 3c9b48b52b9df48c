"""Sparse codes of a user's signals over a dictionary, on all cores."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.threads import in_parallel, serial_blas
from ..codecs import Codec, Coding, stored
from .coding import Coder, Codes
from .kronecker import Factors, atoms_at, synthesise

MOST_FORMED = 4096  # atoms, beyond which neither their matrix nor their Gram matrix is formed
CHUNK_WORK = 3 * 2**23  # products, which make it worth handing a chunk to another thread
NOISE_GAIN = 1.08  # a denoised signal leaves this much more than the noise unexplained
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
    def _formed(self) -> Any:
        from ...kernels.coders import GramCoder

        return GramCoder(self.atoms)

    def _pursuit(self, signals: np.ndarray, most: int, error: float) -> Codes:
        if self.is_formed:
            return self._formed.pursuit(signals, most, error)
        return self.coder.omp(signals.T.astype(np.float32), most, error**2)

    def _lasso(self, signals: np.ndarray, lam: float) -> Codes:
        if self.is_formed:
            return self._formed.lasso(signals, lam)
        codes = self.coder.fista(signals.T.astype(np.float32), lam, FISTA_STEPS)
        atoms = np.argsort(codes == 0, axis=1, kind="stable").astype(np.int32)
        values = np.take_along_axis(codes, atoms, 1)
        return np.where(values == 0, np.int32(-1), atoms), values

    def _in_chunks[T](self, work: Callable[[slice], T], count: int) -> list[T]:
        chunks = -(-count // max(CHUNK_WORK // (self.count * self.length + 8192), 64))
        edges = np.linspace(0, count, chunks + 1, dtype=int).tolist()
        # The kernels need no BLAS once their matrices are made, and holding it takes time.
        with nullcontext(self._formed) if self.is_formed else serial_blas():
            return [*in_parallel(work, map(slice, edges[:-1], edges[1:]), 64)]

    def encode(self, signals: np.ndarray, coding: Coding, sparse: bool = False) -> Any:
        from ...kernels.pursuit import spread

        if coding.lam is not None and (coding.sparsity or coding.error is not None):
            raise InputError("lam goes with neither sparsity nor error.")
        most = coding.sparsity or (self.usual_sparsity if coding.error is None else self.length)
        most = min(most, self.count, self.length)
        codes = np.empty((0 if sparse else len(signals), self.count), np.float32)

        def coded(some: slice) -> Any:
            if coding.lam is None:
                atoms, values = self._pursuit(signals[some], most, coding.error or 0.0)
            else:
                atoms, values = self._lasso(signals[some], coding.lam)
            if not sparse:
                return spread(atoms, values, codes[some])
            if (is_used := atoms >= 0).all():
                return values.ravel(), atoms.ravel(), np.full(len(atoms), atoms.shape[1])
            return values[is_used], atoms[is_used], is_used.sum(axis=1)

        if not len(signals):
            return stored(codes, sparse)
        parts = self._in_chunks(coded, len(signals))
        if not sparse:
            return codes
        from scipy.sparse import csr_array

        values, atoms, counts = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((values, atoms, np.r_[0, counts.cumsum()]), (len(signals), self.count))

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
