"""Searching for the kernel of a blurred picture, from a small copy of it to the full size."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..restoring.blur_kernels import centred, gaussian
from ..restoring.degradations import Blur
from .kernel_fit import fitted, sketch, without_haze
from .shot import Shot

LONGEST = 127  # pixels of a kernel
GROWTH = 2**0.5  # from one size to the next
SMALLEST, MOST_SHRINKING = 44, 12  # the first size's side, and how far it may be from the last
SIDE, LARGEST_SIDE, KERNELS_ACROSS = 288, 560, 7  # of the part that is looked at
ROUNDS = 8  # at each size
CONTRAST = 0.1  # that the steepest slopes of a part are given
FIRST_PRICE, LAST_PRICE = 4e-3, 1.5e-3  # of a slope in a sketch
NOISE_PRICE = 4  # times its variance; a sketch that kept the noise would fit best with no blur
HASTE = 0.3  # a sketch stays near the kernel that it is given, so each fit is overshot


def rounds(kernel: np.ndarray, shot: Shot, price: float, boldness: float) -> Iterator[np.ndarray]:
    """Improves a kernel by turns of sketching and fitting, on the best part of a shot."""
    part = shot.part(min(max(KERNELS_ACROSS * max(kernel.shape), SIDE), LARGEST_SIDE))
    slopes = ndimage.gaussian_gradient_magnitude(part.grey, 1)
    gain = float(CONTRAST / (np.quantile(slopes, 0.97) + 1e-4))
    grey, price = part.grey * gain, max(price, NOISE_PRICE * (gain * part.sigma) ** 2)
    kernel, x = centred(kernel, 3 + max(kernel.shape) // 20).astype(np.float32), None
    for _ in range(ROUNDS):
        blur = Blur(kernel, grey.shape, known=part.known)
        y = blur.start(grey)
        x = sketch(blur.convolution, y, price, x)
        fit = fitted(kernel, blur.convolution, x, y, boldness)
        kernel = without_haze(((1 + HASTE) * fit / (fit.sum() + 1e-9) - HASTE * kernel).clip(1e-12))
        yield _cut(centred(kernel), min(LONGEST, min(grey.shape) // 3))


def _cut(kernel: np.ndarray, side: int) -> np.ndarray:
    down, across = np.maximum(np.subtract(kernel.shape, side - 1) // 2, 0)
    kernel = kernel[down : len(kernel) - down, across : kernel.shape[1] - across] + 1e-12
    return centred(without_haze(kernel))


def _grown(kernel: np.ndarray) -> np.ndarray:
    """A kernel at the next size."""
    kernel = np.pad(kernel, 1)
    sides = np.multiply(kernel.shape, GROWTH).astype(int) | 1
    corner = np.floor_divide(kernel.shape, 2) - sides // 2 / GROWTH
    larger = ndimage.affine_transform(kernel, [1 / GROWTH] * 2, corner, sides, order=1)
    return centred(without_haze(larger))


def kernels(shot: Shot, boldness: float, thrift: float) -> Iterator[np.ndarray]:
    """Ever better kernels. With a `boldness` above 1 they find more, and imagine more. `thrift`
    multiplies the price of slopes.
    """
    sizes = 1 + int(math.log(np.clip(min(shot.grey.shape) / SMALLEST, 1, MOST_SHRINKING), GROWTH))
    kernel = gaussian(0.6)
    for size, price in enumerate(np.geomspace(LAST_PRICE, FIRST_PRICE, sizes)[::-1].tolist()):
        start, small = _grown(kernel) if size else kernel, shot.shrunk(GROWTH ** (sizes - 1 - size))
        for kernel in rounds(start, small, thrift * price, boldness):
            yield kernel
