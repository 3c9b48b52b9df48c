"""The joint sparsity of several aligned images, each under its own operator, and its gradient."""

from collections.abc import Sequence

import numpy as np

from .algebra import ROWS, add_product, exp2_minus_one, log2, product
from .analysis import PatchSparsity
from .vectors import LANES, aligned_zeros, broadcast, kernel, load, store, total


@kernel
def coupled_sparsity(
    images: np.ndarray,
    is_patch: np.ndarray,
    offsets: np.ndarray,
    operators: np.ndarray,
    transposed: np.ndarray,
    p: float,
    cost_scale: float,
    responses: np.ndarray,
    gradients: np.ndarray,
) -> float:
    """Adds the derivative of the joint penalty of several images to `gradients`.

    The arguments and the result are those of `image_sparsity`, with φ taken of the length of an
    atom's responses over all the images. Only the first len(transposed) images get a gradient.
    """
    atom_rows, cost, power = np.arange(operators.shape[1]) * LANES, 0.0, max(p, 1e-12)
    for start in range(0, is_patch.size, LANES):
        present = load(is_patch, start)
        for each in range(len(images)):
            operator, image, own = operators[each], images[each], responses[each]
            for row in range(0, len(operator), ROWS):
                sums = product(operator, row, image, offsets, start)
                for i in range(ROWS):
                    store(own, (row + i) * LANES, sums[i] * present)
        penalties, stride = broadcast(0.0), responses[0].size
        for at in atom_rows:
            energy = broadcast(0.0)
            for each in range(len(images)):
                response = load(responses, each * stride + at)
                energy += response * response
            if cost_scale > 0:
                penalties += exp2_minus_one(log2(energy * cost_scale**2 + 1.0) * (power / 2))
            weight = 1.0 / (energy + 1.0)
            if p > 0:
                weight *= exp2_minus_one(log2(energy + 1.0) * (p / 2)) + 1.0
            for each in range(len(transposed)):
                store(responses, each * stride + at, load(responses, each * stride + at) * weight)
        cost += total(penalties) / power
        for each in range(len(transposed)):
            add_product(
                transposed[each], responses[each], atom_rows, gradients[each], offsets, start
            )
    return cost


class CoupledSparsity(PatchSparsity):
    """The joint sparsity of aligned images: g(x) = Σ φ(‖(Ωₘ·patch of xₘ) over m‖).

    Only the first `moving` images get a gradient.
    """

    def __init__(
        self, operators: Sequence[np.ndarray], shape: tuple[int, ...], moving: int
    ) -> None:
        super().__init__(np.array(operators), shape, len(operators))
        self.moving = moving
        self.responses = aligned_zeros(*self.operator.shape[:2], LANES)

    def _accumulate(
        self, operator: np.ndarray, transposed: np.ndarray, p: float, cost_scale: float
    ) -> float:
        return coupled_sparsity(
            self.images, self.is_patch, self.offsets, operator, transposed[: self.moving], p,
            cost_scale, self.responses, self.sums,
        )  # fmt: skip
