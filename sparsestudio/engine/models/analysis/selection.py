"""Choosing training patches where depth has something to show (section 6.3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.errors import InputError
from ...core.image import Image
from ...core.patches import tamed
from ...measuring.depth import depth_plane

ORIENTATIONS = 18
LEAST_SLOPE = 0.004  # root mean square in a patch, as a share of the depth's range
LEAST_CONTRAST = 0.002
CANDIDATES = 600_000


@dataclass(frozen=True)
class Selection:
    """Aligned training patches of several modalities, and where they were taken."""

    patches: np.ndarray  # (modality, patch, pixel), each with mean zero and length one
    places: np.ndarray  # (patch, 3): the group of images, and the patch's top and left


def select_patches(
    groups: Sequence[Sequence[Image]], size: int, count: int, rng: np.random.Generator
) -> Selection:
    """Picks the patches with the strongest depth edges of each orientation. Depth is given last."""
    found, places = [], []
    for number, (*others, depth) in enumerate(groups):
        planes = [*(image.planes[0] for image in others), depth_plane(depth.planes[0])]
        if min(depth.shape) < size:
            continue
        layers = tamed(np.array([plane.brightness() for plane in planes]))
        windows = sliding_window_view(layers, (size, size), (1, 2))
        ends = windows[-1, ..., :: size - 1, :: size - 1]
        corners = np.argwhere(np.ptp(ends, axis=(2, 3)) > LEAST_SLOPE * size)
        corners = rng.permutation(corners)[: CANDIDATES // len(groups)]
        found.append(windows[:, *corners.T])
        places.append(np.column_stack([np.full(len(corners), number), corners]))
    patches = np.concatenate(found, axis=1) if found else np.zeros((1, 0, size, size))
    is_usable = (patches.std(axis=(2, 3)) > LEAST_CONTRAST).all(axis=0)  # also False with a hole
    if not is_usable.any():
        raise InputError(
            "The depth maps have no edges that their pictures show too, so there is nothing to learn."
        )
    patches, corners = patches[:, is_usable], np.concatenate(places)[is_usable]

    down, across = np.reshape(np.gradient(patches[-1], axis=(1, 2)), (2, len(corners), -1))
    energies = down**2 + across**2
    bins = np.rint(np.arctan2(down, across) * (ORIENTATIONS / np.pi)).astype(int) % ORIENTATIONS
    cells = bins + ORIENTATIONS * np.arange(len(corners))[:, None]
    histograms = np.bincount(cells.ravel(), energies.ravel(), ORIENTATIONS * len(corners))
    dominant = histograms.reshape(-1, ORIENTATIONS).argmax(axis=1)
    strongest_first, occurring = np.argsort(-energies.sum(axis=1)), np.unique(dominant)
    share = -(-count // len(occurring))
    chosen = np.concatenate(
        [strongest_first[dominant[strongest_first] == each][:share] for each in occurring]
    )

    rows = patches[:, chosen].reshape(len(patches), len(chosen), -1)
    rows -= rows.mean(axis=2, keepdims=True)
    return Selection(rows / np.linalg.norm(rows, axis=2, keepdims=True), corners[chosen])
