"""The sparsity of analysed signals and its gradient, for learning and for restoring.

Both kernels take the operator divided by √ν, which turns the penalty into its form at ν = 1.
"""

import numpy as np

from ..mirror import Mirror
from ..threads import pool
from .algebra import ROWS, add_product, penalty_and_slope, product
from .vectors import LANES, aligned_zeros, broadcast, kernel, load, round_up, store, total

BLOCK = 32  # samples whose responses stay in the first-level cache


@kernel
def squared_sparsity(
    samples: np.ndarray,
    transposed: np.ndarray,
    p: float,
    slopes: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Returns ½ Σⱼ (Σᵢ φ(ωᵢ·sⱼ))², and adds its derivative by Ωᵀ to `gradient`.

    samples: (a multiple of BLOCK, n). transposed, gradient: (n, atoms), with n a multiple of
    ROWS and atoms a multiple of LANES. slopes: (BLOCK, atoms) of scratch space.
    """
    size, atoms = transposed.shape
    pixel_rows, sample_rows = np.arange(size) * atoms, np.arange(BLOCK) * atoms
    sparsity = np.empty(BLOCK, np.float32)
    cost = 0.0
    for first in range(0, len(samples), BLOCK):
        block = samples[first : first + BLOCK]
        for lane in range(0, atoms, LANES):
            for row in range(0, BLOCK, ROWS):
                responses = product(block, row, transposed, pixel_rows, lane)
                for i in range(ROWS):
                    store(slopes, (row + i) * atoms + lane, responses[i])
        for row in range(BLOCK):
            penalties = broadcast(0.0)
            for at in range(row * atoms, (row + 1) * atoms, LANES):
                penalty, slope = penalty_and_slope(load(slopes, at), p)
                penalties += penalty
                store(slopes, at, slope)
            sparsity[row] = total(penalties)
            cost += 0.5 * np.float64(sparsity[row]) ** 2
        for row in range(BLOCK):
            for at in range(row * atoms, (row + 1) * atoms, LANES):
                store(slopes, at, load(slopes, at) * sparsity[row])
        for lane in range(0, atoms, LANES):
            add_product(block.T, slopes, sample_rows + lane, gradient, pixel_rows, lane)
    return cost


@kernel
def image_sparsity(
    image: np.ndarray,
    is_patch: np.ndarray,
    offsets: np.ndarray,
    operator: np.ndarray,
    transposed: np.ndarray,
    p: float,
    cost_scale: float,
    slopes: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Adds the derivative of Σ φ(Ω·patch) over a flattened image to `gradient`.

    A patch is image[q + offsets] wherever is_patch[q] is 1. Returns Σ φ(cost_scale · Ω·patch),
    so that a run can report the cost at another ν; a scale of 0 spares that work.
    slopes: (atoms, LANES) of scratch space.
    """
    atom_rows = np.arange(len(operator)) * LANES
    cost = 0.0
    for start in range(0, is_patch.size, LANES):
        present = load(is_patch, start)
        for row in range(0, len(operator), ROWS):
            responses = product(operator, row, image, offsets, start)
            for i in range(ROWS):
                store(slopes, (row + i) * LANES, responses[i] * present)
        if cost_scale > 0:
            penalties = broadcast(0.0)
            for at in atom_rows:
                penalties += penalty_and_slope(load(slopes, at) * cost_scale, p)[0]
            cost += total(penalties)
        if p > 0:
            for at in atom_rows:
                store(slopes, at, penalty_and_slope(load(slopes, at), p)[1])
        else:
            for at in atom_rows:
                response = load(slopes, at)
                store(slopes, at, response / (response * response + 1.0))
        add_product(transposed, slopes, atom_rows, gradient, offsets, start)
    return cost


class SampleSparsity:
    """J(Ω) = 1/(2M) Σⱼ (Σᵢ φ(ωᵢ·sⱼ))² over M samples, and its gradient, on all cores."""

    def __init__(self, samples: np.ndarray) -> None:
        self.count, self.size = samples.shape
        padded = aligned_zeros(round_up(self.count, BLOCK), round_up(self.size, ROWS))
        padded[: self.count, : self.size] = samples
        # The split does not depend on the cores, so neither does the result.
        chunk = round_up(min(max(self.count // 16, 2048), 16384), BLOCK)
        self.chunks = [padded[first : first + chunk] for first in range(0, len(padded), chunk)]

    def __call__(self, operator: np.ndarray, p: float, nu: float) -> tuple[float, np.ndarray]:
        transposed = aligned_zeros(self.chunks[0].shape[1], round_up(len(operator)))
        transposed[: self.size, : len(operator)] = operator.T / np.sqrt(nu)

        def part(chunk: np.ndarray) -> tuple[float, np.ndarray]:
            slopes = aligned_zeros(BLOCK, transposed.shape[1])
            gradient = aligned_zeros(*transposed.shape)
            return squared_sparsity(chunk, transposed, p, slopes, gradient), gradient

        costs, gradients = zip(*pool().map(part, self.chunks), strict=True)
        gradient = np.sum(gradients, axis=0, dtype=float)[: self.size, : len(operator)].T
        scale = nu**p / self.count
        return scale * sum(costs), scale / np.sqrt(nu) * gradient


class ImageSparsity:
    """g(x) = Σ φ(Ω·patch) over every patch of an image that is mirrored at its borders."""

    def __init__(self, atoms: np.ndarray, shape: tuple[int, ...]) -> None:
        count, height, width = atoms.shape
        self.mirror = Mirror(shape, (height // 2, width // 2))
        rows, pitch = self.mirror.padded_shape
        self.operator = np.zeros((round_up(count, ROWS), round_up(height * width, ROWS)), "f4")
        self.operator[:count, : height * width] = atoms.reshape(count, -1)
        self.offsets = np.zeros(self.operator.shape[1], np.intp)
        self.offsets[: height * width] = np.add.outer(
            range(0, height * pitch, pitch), range(width)
        ).flat
        corners = np.tile(np.arange(pitch) <= pitch - width, rows - height + 1)
        self.is_patch = aligned_zeros(round_up(corners.size))
        self.is_patch[: corners.size] = corners
        self.image, self.gradient = aligned_zeros(2, round_up((rows + 1) * pitch) + LANES)
        self.slopes = aligned_zeros(len(self.operator), LANES)

    def __call__(
        self, image: np.ndarray, p: float, nu: float, cost_nu: float | None = None
    ) -> tuple[float, np.ndarray]:
        """g at `cost_nu` (0 if that is None), and the gradient of g at `nu`."""
        rows, pitch = self.mirror.padded_shape
        self.mirror.apply(image, out=self.image[: rows * pitch].reshape(rows, pitch))
        self.gradient[:] = 0
        cost = image_sparsity(
            self.image,
            self.is_patch,
            self.offsets,
            self.operator * nu**-0.5,
            self.operator.T.copy() * nu ** (p / 2 - 0.5),
            p,
            (nu / cost_nu) ** 0.5 if cost_nu else 0.0,
            self.slopes,
            self.gradient,
        )
        gradient = self.mirror.adjoint(self.gradient[: rows * pitch].reshape(rows, pitch))
        return cost * (cost_nu or 0) ** (p / 2), gradient
