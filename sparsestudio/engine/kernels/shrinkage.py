"""Denoising by a transform: every patch is analysed, shrunk, and put back with a weight."""

import numpy as np

from .algebra import ROWS, add_product, product
from .analysis import PatchLayout
from .vectors import LANES, aligned_zeros, broadcast, kernel, load, maximum, minimum, store


@kernel
def shrink_patches(
    images: np.ndarray,
    is_patch: np.ndarray,
    offsets: np.ndarray,
    pixels: int,
    analysis: np.ndarray,
    synthesis: np.ndarray,
    threshold: float,
    is_wiener: bool,
    codes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Shrinks the coefficients of every patch of an image, and adds up the patches that result.

    In units of σ. Coefficients of images[0] under `threshold` go; or, for Wiener's filter, each
    is scaled by w² / (w² + threshold²) with w from images[1]. The first atom, the mean, stays.

    A patch weighs the inverse of the noise that it keeps. sums[0] gets patches, sums[1] weights.
    """
    atom_rows, limit = np.arange(len(analysis)) * LANES, threshold * threshold
    noisy, pilot, patch_sums, weight_sums = images[0], images[1], sums[0], sums[1]
    for start in range(0, is_patch.size, LANES):
        kept = broadcast(0.0)
        for row in range(0, len(analysis), ROWS):
            responses = product(analysis, row, noisy, offsets, start)
            expected = product(analysis, row, pilot, offsets, start) if is_wiener else responses
            for i in range(ROWS):
                energy = expected[i] * expected[i]
                if row + i == 0:
                    gain = broadcast(1.0)
                elif is_wiener:
                    gain = energy / (energy + limit)
                else:
                    gain = minimum(maximum((energy - limit) * 1e6, 0.0), 1.0)
                kept += gain * gain
                store(codes, (row + i) * LANES, responses[i] * gain)
        weight = load(is_patch, start) / kept
        for at in atom_rows:
            store(codes, at, load(codes, at) * weight)
        add_product(synthesis, codes, atom_rows, patch_sums, offsets, start)
        for offset in offsets[:pixels]:
            store(weight_sums, start + offset, load(weight_sums, start + offset) + weight)


class Shrinkage(PatchLayout):
    """Denoises single channels of one `shape`, in units of σ, with a transform and its inverse."""

    def __init__(self, atoms: np.ndarray, inverse: np.ndarray, shape: tuple[int, ...]) -> None:
        super().__init__(atoms, shape, images=2)
        self.pixels, self.synthesis = len(inverse), np.zeros_like(self.operator.T, order="C")
        self.synthesis[: len(inverse), : len(atoms)] = inverse
        self.codes = aligned_zeros(len(self.operator), LANES)

    def thresholded(self, noisy: np.ndarray, threshold: float) -> np.ndarray:
        """The picture without its patches' coefficients below `threshold`."""
        return self._averaged([noisy, noisy], threshold, is_wiener=False)

    def wiener(self, noisy: np.ndarray, pilot: np.ndarray, sigma: float) -> np.ndarray:
        """The picture with each coefficient scaled by Wiener's rule, judged by a cleaner `pilot`."""
        return self._averaged([noisy, pilot], sigma, is_wiener=True)

    def _averaged(self, images: list[np.ndarray], threshold: float, is_wiener: bool) -> np.ndarray:
        self.load(np.array(images))
        shrink_patches(
            self.images, self.is_patch, self.offsets, self.pixels, self.operator, self.synthesis,
            float(threshold), is_wiener, self.codes, self.sums,
        )  # fmt: skip
        return np.divide(*self.folded_sums())
