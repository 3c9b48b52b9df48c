"""Which of an image's values are shown as black and white."""

import numpy as np

from ...engine.core.image import Image, thinned, value_range

OVERSHOOT = 0.25  # how far noise and ringing may carry a picture beyond black and white


def automatic_range(image: Image) -> tuple[float, float]:
    """A range for display that one hot pixel does not move."""
    return value_range(sample_values(image), skipped_share=0.001)


def sample_values(image: Image) -> np.ndarray:
    """A few hundred thousand of an image's known values, from all over it."""
    planes = image.planes[:: len(image.planes) // 8 | 1]
    window = thinned(image.shape)
    return np.concatenate([plane.colours[window][plane.known(window)].ravel() for plane in planes])


def natural_range(image: Image) -> tuple[float, float]:
    """What a viewer takes as black and white: the type's range, if the data is made for it."""
    dtype = image.pixels.dtype
    if dtype == np.uint8:
        return 0, 255
    low, high = automatic_range(image)
    white = 1.0 if dtype.kind in "fb" else float(np.iinfo(dtype).max)
    if dtype.kind != "i" and low / white >= -OVERSHOOT and 0.3 < high / white <= 1 + OVERSHOOT:
        return 0, white
    return low, high


def full_scale(image: Image) -> float:
    """The peak that PSNR refers to."""
    low, high = natural_range(image)
    return high - low
