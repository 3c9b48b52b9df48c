"""Telling structure from the noise that deconvolution has raised.

A small network, trained on made samples by scripts/train_volume_refiner.py, sees how each voxel
grew over the rounds. It chooses for each how far to go with them, and how much to smooth.
"""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from threading import Semaphore
from typing import Any

import numpy as np
import scipy  # which loads its parts when they are first used

from ...core.pyramid import Array

FINE, COARSE = 8, 24  # channels at full and at half size
LAYERS = {  # outputs, inputs and the side of a filter
    "first": (FINE, 8, 3),
    "down": (COARSE, 8 * FINE, 1),
    "coarse1": (COARSE, COARSE, 3),
    "coarse2": (COARSE, COARSE, 3),
    "coarse3": (COARSE, COARSE, 3),
    "up": (8 * FINE, COARSE, 1),
    "mixing": (FINE, FINE, 3),
    "last": (5, FINE, 1),
}
NEIGHBOURHOOD = 25  # voxels, within which refining keeps the light
_room = Semaphore(2)  # the network takes a gigabyte for a large block, so the cores take turns


def network(
    evidence: Array, weights: Mapping[str, Array], convolve: Callable[..., Array], xp: Any
) -> Array:
    """The refined volume, from `Rounds.evidence`. Its sides must be even."""

    def layer(name: str, values: Array, is_rectified: bool = True) -> Array:
        return convolve(values, weights[name], is_rectified)

    z, y, x = (side // 2 for side in evidence.shape[1:])
    level, seen = evidence[0], xp.concatenate([xp.ones_like(evidence[:1]), evidence[1:]])
    fine = layer("first", seen)
    cubes = xp.moveaxis(fine.reshape(-1, z, 2, y, 2, x, 2), (2, 4, 6), (1, 2, 3))
    coarse = layer("down", cubes.reshape(-1, z, y, x), False)
    coarse = coarse + layer("coarse2", layer("coarse1", coarse), False)
    cubes = layer("up", layer("coarse3", coarse), False).reshape(-1, 2, 2, 2, z, y, x)
    fine = fine + xp.moveaxis(cubes, (1, 2, 3), (2, 4, 6)).reshape(fine.shape)
    mixture = layer("last", layer("mixing", fine), False)
    return level * (seen[1] + (mixture * seen[: len(mixture)]).sum(0))


def refined(evidence: np.ndarray, light: np.ndarray) -> np.ndarray:
    """The network's volume, with nothing negative, and with as much `light` in each place."""
    from ...kernels.voxels import convolve  # it loads numba

    shape = evidence.shape[1:]
    even = np.pad(evidence, [(0, 0), *((0, side % 2) for side in shape)], "edge")
    with _room:
        volume = network(even, _weights(), convolve, np)[*map(slice, shape)].clip(0)
    had, has = (scipy.ndimage.uniform_filter(each, NEIGHBOURHOOD) for each in (light, volume))
    return volume * ((had.clip(0) + 1e-6) / (has.clip(0) + 1e-6)).clip(0, 2)


@cache
def _weights() -> dict[str, np.ndarray]:
    with files(__package__).joinpath("refiner.npz").open("rb") as file, np.load(file) as stored:
        return dict(stored)
