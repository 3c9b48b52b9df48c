"""The pictures that demonstrations work on."""

from functools import cache

import numpy as np

from ..files import samples
from ..files.pictures.reading import read_picture


@cache
def sample(name: str) -> np.ndarray:
    """The pixels of an included picture, as floats."""
    return read_picture(samples.FOLDER / name).image.pixels.astype(np.float32)


def portrait() -> np.ndarray:
    """The head of the camera man, 160×160 and grey."""
    return sample("training/camera.png")[60:220, 160:320]


def noisy(clean: np.ndarray, sigma: float) -> np.ndarray:
    """A picture with white noise, which is the same at every call."""
    return clean + sigma * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
