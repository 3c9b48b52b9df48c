"""The weights that training starts from: fresh ones, or those of a smaller network."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....core.patches import zero_mean_basis
from ..structure import Layout


def ownership(layout: Layout) -> Tensor:
    """(atom, coefficient): 1 where an atom may look. Guide atoms come last, and never see depth."""
    is_guide_atom = torch.arange(layout.atoms) >= layout.atoms - layout.guide_atoms
    channel = torch.arange(layout.channels).repeat_interleave(layout.patch**2 - 1)
    return (is_guide_atom[:, None] == (channel >= layout.restored)).float()


def _differences(layout: Layout) -> Tensor:
    """For each atom, a random pair of nearby pixels in a channel that it may look at."""
    atoms, patch = layout.atoms, layout.patch
    first = torch.randint(1, patch - 1, (atoms, 2))
    second = first + torch.tensor([[0, 1], [1, 0], [1, 1], [1, -1]])[torch.randint(4, (atoms,))]
    channels = torch.tensor([1, 1, 1, 2, 3])[torch.randint(5, (atoms,))]
    channels[: atoms - layout.guide_atoms] = 0
    pixels = torch.zeros(atoms, layout.channels, patch, patch)
    pixels[torch.arange(atoms), channels, *first.T] = 0.5**0.5
    pixels[torch.arange(atoms), channels, *second.T] = -(0.5**0.5)
    return (pixels.flatten(2) @ torch.tensor(zero_mean_basis(patch).T).float()).flatten(1)


def first_weights(layout: Layout) -> dict[str, Tensor]:
    """Cosine atoms, and small random couplings, for a network that starts from nothing."""
    weights = {name: torch.zeros(shape) for name, shape in layout.shapes.items()}
    for stage in weights["analysis"]:
        stage.copy_(
            _differences(layout)
            if layout.guide_atoms
            else torch.randn_like(stage) * stage.shape[1] ** -0.5
        )
        # Cosine atoms, lowest frequencies first; for colour, brightness has the first claim.
        frequency = torch.tensor(np.hypot(*np.indices((layout.patch,) * 2)).ravel()[1:])
        rank = torch.cat([frequency * (1 + 1.2 * (c > 0)) for c in range(layout.restored)])
        cosines = torch.eye(len(rank))[rank.argsort(stable=True)][: layout.atoms]
        stage[: len(cosines)] = functional.pad(cosines, (0, stage.shape[1] - len(rank)))
    weights["synthesis"] = weights["analysis"].clone()
    weights["synthesis"][:, layout.atoms - layout.guide_atoms :] = 0
    weights["coupling"].normal_(0, 0.35 * layout.atoms**-0.5)
    weights["gating"].normal_(0, 0.2 * layout.context**-0.5)
    weights["pooling"].normal_(0.03, 0.06)[..., 1, 1] += 0.5
    weights["own_weight"] += 0.35
    if layout.conditions <= 5 or layout.deconvolves:  # no denoiser: λ = 0.7, and remove less
        weights["modulation"][0, :, 2 * layout.atoms + layout.context] = 1.2
        weights["modulation"][0, :, layout.atoms : 2 * layout.atoms] = -0.5
    weights["side"].normal_(0, 0.1)
    weights["embedding"].normal_(0, len(weights["embedding"]) ** -0.5)
    return weights


def grown(weights: Mapping[str, np.ndarray], layout: Layout) -> dict[str, Tensor]:
    """A network's weights in a layout with more conditions, coarser levels or coupled stages.

    What is new begins as no change.
    """
    new = {name: torch.zeros(shape) for name, shape in layout.shapes.items()}
    for name, array in weights.items():
        old = torch.tensor(array)
        if name == "embedding":
            new[name][: len(old)] = old
        elif name == "modulation":  # its rows are for the conditions, and then for their features
            known, (_, stages, width) = len(weights["embedding"]), old.shape
            new[name][:known, -stages:, :width] = old[:known]
            new[name][layout.conditions + 1 :, -stages:, :width] = old[known:]
        else:
            added = len(new[name]) - len(old)
            new[name][added:] = old
            if name in ("analysis", "pooling", "gating", "own_weight"):
                new[name][:added] = old[:added]  # pictures look alike at every size
    return new
