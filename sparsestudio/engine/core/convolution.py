"""Periodic convolution that is observed in part, for NumPy arrays and for tensors alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .pyramid import Array


def frequency_response(psf: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    """The spectrum of a kernel whose centre is at shape // 2, on a grid that can hold it."""
    placed = np.pad(psf, [(0, whole - side) for whole, side in zip(grid, psf.shape, strict=True)])
    centred = np.roll(placed, [-(side // 2) for side in psf.shape], (0, 1))
    return np.fft.rfft2(centred).astype(np.complex64)


def _inner_product(first: Array, second: Array) -> Array:
    """The inner product of two pictures from their half spectra, up to a factor, and above zero."""
    columns = (first.conj() * second).real.sum(axis=-2, keepdims=True)
    edges = columns[..., :1] + columns[..., -1:]  # these have no twins in the other half
    return columns.sum(axis=-1, keepdims=True) - edges / 2 + 1e-30


@dataclass(frozen=True)
class Convolution:
    """A blur K of which only the frame is seen: A = `observed` · K, on a grid of even width.

    `response` is K's `frequency_response`, and `fft` is scipy.fft or torch.fft.
    """

    response: Array
    observed: Array  # 1 inside the frame
    fft: Any

    @cached_property
    def power(self) -> Array:
        """The squared size of the response at each frequency, which is KᵀK."""
        return abs(self.response) ** 2

    def apply(self, x: Array) -> Array:
        """Ax: the picture blurred, and zero outside the frame."""
        return self._from_spectrum(self.fft.rfft2(x))

    def adjoint(self, y: Array) -> Array:
        """Aᵀy: the part of y inside the frame, blurred by the mirrored kernel."""
        return self.fft.irfft2(self._to_spectrum(y * self.observed))

    def _from_spectrum(self, spectrum: Array) -> Array:
        return self.fft.irfft2(spectrum * self.response) * self.observed

    def _to_spectrum(self, y: Array) -> Array:
        return self.fft.rfft2(y) * self.response.conj()

    def wiener(self, y: Array, weight: Array) -> Array:
        """Wiener's filter (KᵀK + I / weight)⁻¹Kᵀy, for a y that is zero outside the frame."""
        return self.fft.irfft2(self._to_spectrum(y) * (weight / (weight * self.power + 1)))

    def solve(self, y: Array, weight: Array, rounds: int) -> Array:
        """Undoes the blur: the x that minimises ‖x‖² / weight + ‖Ax − y‖².

        The weight may vary with the frequency. This is conjugate gradient on spectra,
        preconditioned by the solution with no frame.
        """
        inverse = weight / (weight * self.power + 1)
        residual = self._to_spectrum(y * self.observed)
        solution = direction = residual * 0
        size = 1.0
        for _ in range(rounds):
            steered = residual * inverse
            last_size, size = size, _inner_product(residual, steered)
            direction = steered + direction * (size / last_size)
            curved = self._to_spectrum(self._from_spectrum(direction)) + direction * (1 / weight)
            step = size / _inner_product(direction, curved)
            solution, residual = solution + step * direction, residual - step * curved
        return self.fft.irfft2(solution)
