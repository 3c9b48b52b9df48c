"""The sparsity of analysed signals and its gradient, for learning and for restoring.

Both kernels take the operator divided by √ν, which turns the penalty into its form at ν = 1.
"""

from abc import ABC, abstractmethod

import numpy as np

from ..core.mirror import Mirror
from ..core.threads import all_in_parallel
from .algebra import ROWS, add_product, penalty_and_slope, product
from .vectors import LANES, aligned_zeros, broadcast, kernel, load, round_up, store, total

BLOCK = 32  # samples whose responses stay in the first-level cache


@kernel
def squared_sparsity(
    samples: np.ndarray, transposed: np.ndarray, p: float, slopes: np.ndarray, gradient: np.ndarray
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


@kernel
def filter_rows(
    filters: np.ndarray,
    image: np.ndarray,
    shifts: np.ndarray,
    filtered: np.ndarray,
    cleared: np.ndarray,
) -> None:
    """Filters a flattened image along its rows with each of `filters`, and zeroes `cleared`."""
    for start in range(0, len(image) - 2 * LANES, LANES):
        for row in range(0, len(filters), ROWS):
            sums = product(filters, row, image, shifts, start)
            for i in range(ROWS):
                store(filtered, (row + i) * len(image) + start, sums[i])
                store(cleared, (row + i) * len(image) + start, broadcast(0.0))


@kernel
def unfilter_rows(filters: np.ndarray, filtered: np.ndarray, image: np.ndarray) -> None:
    """Adds the adjoint of `filter_rows`, applied to `filtered`, to `image`."""
    for start in range(0, len(image) - 2 * LANES, LANES):
        for shift in range(filters.shape[1]):
            sums = load(image, start + shift)
            for row in range(len(filters)):
                sums += filters[row, shift] * load(filtered, row * len(image) + start)
            store(image, start + shift, sums)


@kernel
def add_penalty(values: np.ndarray, nu: float, weight: float, gradient: np.ndarray) -> float:
    """Returns Σ φ(values) at p = 0, and adds `weight` times its derivative to `gradient`."""
    whole, sums, scale = len(values) // LANES * LANES, broadcast(0.0), nu**-0.5
    for at in range(0, whole, LANES):
        penalty, slope = penalty_and_slope(load(values, at) * scale, 0.0)
        sums += penalty
        store(gradient, at, load(gradient, at) + slope * (weight * scale))
    rest = values[whole:]
    gradient[whole:] += weight * rest / (rest * rest + nu)
    return total(sums) + 0.5 * np.log1p(rest * rest / nu).sum()


class SampleSparsity:
    """GOAL's sparsity over M samples, J(Ω) = 1/(2M) Σⱼ (Σᵢ φ(ωᵢ·sⱼ))², and its gradient."""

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

        costs, gradients = zip(*all_in_parallel(part, self.chunks), strict=True)
        gradient = np.sum(gradients, axis=0, dtype=float)[: self.size, : len(operator)].T
        scale = nu**p / self.count
        return scale * sum(costs), scale / np.sqrt(nu) * gradient


class PatchLayout:
    """Every patch of some images that are mirrored at their borders, laid out for the kernels."""

    def __init__(self, atoms: np.ndarray, shape: tuple[int, ...], images: int) -> None:
        *sets, count, height, width = atoms.shape
        self.mirror = Mirror(shape, (height // 2, width // 2))
        rows, pitch = self.mirror.padded_shape
        pixels = height * width
        self.operator = np.zeros((*sets, round_up(count, ROWS), round_up(pixels, ROWS)), "f4")
        self.operator[..., :count, :pixels] = atoms.reshape(*sets, count, -1)
        self.offsets = np.zeros(self.operator.shape[-1], np.intp)
        self.offsets[:pixels] = [pitch, 1] @ np.indices((height, width)).reshape(2, -1)
        corners = np.tile(np.arange(pitch) <= pitch - width, rows - height + 1)
        self.is_patch = aligned_zeros(round_up(corners.size))
        self.is_patch[: corners.size] = corners
        self.images, self.sums = aligned_zeros(2, images, round_up((rows + 1) * pitch) + 2 * LANES)

    def _pictures(self, flat: np.ndarray) -> np.ndarray:
        rows, pitch = self.mirror.padded_shape
        return flat[:, : rows * pitch].reshape(len(flat), rows, pitch)

    def load(self, images: np.ndarray) -> None:
        """Takes in new images, and clears the sums."""
        self.mirror.apply(images, out=self._pictures(self.images))
        self.sums[:] = 0

    def folded_sums(self) -> np.ndarray:
        """What the kernels added up for each image, with its mirrored border folded back."""
        return self.mirror.adjoint(self._pictures(self.sums))


class PatchSparsity(PatchLayout, ABC):
    """The base of penalties g on all patches of some images. A call gives g and its gradient."""

    @abstractmethod
    def _accumulate(
        self, operator: np.ndarray, transposed: np.ndarray, p: float, cost_scale: float
    ) -> float:
        """Adds the gradient to `sums`, and returns the cost."""

    def __call__(
        self, images: np.ndarray, p: float, nu: float, cost_nu: float | None = None
    ) -> tuple[float, np.ndarray]:
        """g at `cost_nu` (0 if that is None), and the gradient of g at `nu`."""
        self.load(images)
        transposed = self.operator.mT.copy() * nu ** (p / 2 - 0.5)
        cost_scale = (nu / cost_nu) ** 0.5 if cost_nu else 0.0
        cost = self._accumulate(self.operator * nu**-0.5, transposed, p, cost_scale)
        return cost * (cost_nu or 0) ** (p / 2), self.folded_sums()


class ImageSparsity(PatchSparsity):
    """The sparsity of a picture: g(x) = Σ φ(Ω·patch) over every patch of every channel."""

    def __init__(self, atoms: np.ndarray, shape: tuple[int, ...]) -> None:
        super().__init__(atoms, shape[1:], shape[0])
        self.slopes = aligned_zeros(len(self.operator), LANES)

    def _accumulate(
        self, operator: np.ndarray, transposed: np.ndarray, p: float, cost_scale: float
    ) -> float:
        return sum(
            image_sparsity(
                image,
                self.is_patch,
                self.offsets,
                operator,
                transposed,
                p,
                cost_scale,
                self.slopes,
                gradient,
            )
            for image, gradient in zip(self.images, self.sums, strict=True)
        )


class SeparableSparsity(ImageSparsity):
    """The sparsity of a picture under a separable operator, whose atoms are never formed.

    One factor filters the rows, and the other analyses each result.
    """

    def __init__(self, factors: np.ndarray, shape: tuple[int, ...]) -> None:
        down, self.across = factors
        super().__init__(down[:, :, None] * self.across[0], shape)
        self.operator = np.pad(down, [(0, -side % ROWS) for side in down.shape])
        self.offsets = np.zeros(self.operator.shape[1], np.intp)
        self.offsets[: down.shape[1]] = np.arange(down.shape[1]) * self.mirror.padded_shape[1]
        self.shifts = np.arange(down.shape[1])
        self.filters = np.pad(self.across, ((0, -len(down) % ROWS), (0, 0)))
        self.filtered, self.slopes_filtered = aligned_zeros(
            2, len(self.filters), self.images.shape[1]
        )

    def _accumulate(
        self, operator: np.ndarray, transposed: np.ndarray, p: float, cost_scale: float
    ) -> float:
        without_constant, cost = operator * (np.arange(len(operator)) > 0)[:, None], 0.0
        for image, gradient in zip(self.images, self.sums, strict=True):
            filter_rows(self.filters, image, self.shifts, self.filtered, self.slopes_filtered)
            for index in range(len(self.across)):
                cost += image_sparsity(
                    self.filtered[index], self.is_patch, self.offsets,
                    operator if index else without_constant, transposed, p, cost_scale,
                    self.slopes, self.slopes_filtered[index],
                )  # fmt: skip
            unfilter_rows(self.across, self.slopes_filtered, gradient)
        return cost
