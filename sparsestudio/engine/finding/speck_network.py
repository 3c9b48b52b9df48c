"""A small U-Net that gives each pixel its chance of being dust or a scratch.

scripts/train_speck_finder.py makes its weights, through the same `logits`.
"""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ..core.pyramid import Array

RANGE = -0.15, 1.15  # of the brightness; what lies beyond is clipped
MULTIPLE = 8  # of which a picture's sides must be a multiple


class Layer(NamedTuple):
    """A convolution. All but the last are followed by max(0, ·)."""

    inputs: int
    outputs: int
    size: int = 3
    stride: int = 1


LAYERS = {
    "first": Layer(1, 32, 6, 2), "half": Layer(32, 32),
    "to_quarter": Layer(32, 48, 2, 2), "quarter": Layer(48, 48),
    "to_eighth": Layer(48, 64, 2, 2), "eighth": Layer(64, 64), "eighth_again": Layer(64, 64),
    "from_eighth": Layer(64, 48, 1), "quarter_again": Layer(48, 48),
    "from_quarter": Layer(48, 32, 1), "half_again": Layer(32, 32),
    "last": Layer(32, 4),  # the four pixels of each 2×2 block
}  # fmt: skip


def logits(
    brightness: Array, layer: Callable[[str, Array], Array], doubled: Callable[[Array], Array]
) -> Array:
    """The network's wiring, for NumPy and PyTorch alike."""
    first = layer("first", brightness - 0.5)
    half = first + layer("half", first)
    quarter = layer("quarter", layer("to_quarter", half))
    eighth = layer("to_eighth", quarter)
    eighth = eighth + layer("eighth_again", layer("eighth", eighth))
    quarter = layer("quarter_again", quarter + doubled(layer("from_eighth", eighth)))
    half = layer("half_again", half + doubled(layer("from_quarter", quarter)))
    return layer("last", half)


@cache
def _weights() -> dict[str, np.ndarray]:
    """For each layer, (down, across, inputs, outputs) and a bias."""
    with files(__package__).joinpath("specks.npz").open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float32, order="C") for name in stored}


def _layer(name: str, features: np.ndarray) -> np.ndarray:
    """On (height, width, channels), with zeros past the frame."""
    (_, outputs, size, stride), weights = LAYERS[name], _weights()
    padded = np.pad(features, [((size - stride) // 2,) * 2] * 2 + [(0, 0)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (0, 1))
    patches = np.moveaxis(patches[::stride, ::stride], 2, -1)
    matrix = weights[name].reshape(-1, outputs)
    result = np.stack([row.reshape(len(row), -1) @ matrix for row in patches])
    result += weights[f"{name}.bias"]
    return result if name == "last" else np.maximum(result, 0, out=result)


def speck_chances(brightness: np.ndarray) -> np.ndarray:
    """For a picture with a range of about 1. It is mirrored past its frame."""
    height, width = brightness.shape
    ends = [(MULTIPLE, MULTIPLE + -side % MULTIPLE) for side in (height, width)]
    padded = np.pad(brightness.clip(*RANGE), ends, "symmetric")
    blocks = logits(padded[..., None], _layer, lambda x: x.repeat(2, 0).repeat(2, 1))
    pixels = blocks.reshape(len(blocks), -1, 2, 2).swapaxes(1, 2).reshape(padded.shape)
    return np.asarray(0.5 + 0.5 * np.tanh(pixels[MULTIPLE:, MULTIPLE:][:height, :width] / 2))
