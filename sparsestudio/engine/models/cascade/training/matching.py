"""Similar patches in PyTorch. `kernels.matching` computes the same with numba."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from ....core.similar import (
    FARTHEST,
    HEATS,
    LIMIT,
    MATCHES,
    NEAREST,
    OWN_RIDGE,
    PATCH,
    RIDGE,
    SHIFTS,
    STRIDE,
)


def cell_distances(pictures: Tensor, wider: Tensor) -> Tensor:
    """(count, row, shift, column): squared distances between cells, for each shift along the rows."""
    columns, shifts = (torch.arange(n, device=wider.device) for n in (pictures.shape[2], SHIFTS))
    squares = (wider[:, :, shifts[:, None] + columns] - pictures[:, :, None]).square()
    across = squares.unflatten(3, (-1, STRIDE)).sum(4)
    return across.unflatten(1, (-1, STRIDE)).sum(2)


def _matches(pilot: Tensor, cell_distances: Callable[..., Tensor]) -> tuple[Tensor, Tensor]:
    """(count, row, column, match): how many pixels further each match lies, and whether it exists."""
    height, width = pilot.shape[1:]
    pilot = pilot.contiguous()
    padded = functional.pad(pilot, [FARTHEST] * 4, value=torch.inf)
    strips = (padded[:, top : top + height].contiguous() for top in range(SHIFTS))
    cells = torch.cat([cell_distances(pilot, strip) for strip in strips], dim=2)
    pairs = cells[:, 1:] + cells[:, :-1]
    distances = (pairs[..., 1:] + pairs[..., :-1]).mT.contiguous()
    near = slice(FARTHEST - NEAREST + 1, FARTHEST + NEAREST)
    distances.unflatten(3, (SHIFTS, SHIFTS))[..., near, near].fill_(torch.inf)
    distances = functional.pad(distances, (0, -(SHIFTS**2) % HEATS), value=torch.inf)
    winning, turns = distances.unflatten(3, (-1, HEATS)).min(3)
    least, heats = winning.topk(MATCHES, largest=False, sorted=False)
    shifts, exists = turns.gather(3, heats) * HEATS + heats, least.isfinite()
    return ((shifts // SHIFTS - FARTHEST) * width + shifts % SHIFTS - FARTHEST) * exists, exists


def _solved(matrices: Tensor, sides: Tensor) -> Tensor:
    """Gauss–Jordan elimination, which unlike PyTorch's solvers can be recorded in a CUDA graph."""
    rows = torch.cat([matrices, sides], dim=-1)
    for k in range(MATCHES):
        pivot = rows[..., k, None, :] / rows[..., k, None, k, None].clip(RIDGE)
        rows = torch.addcmul(rows, rows[..., k, None], pivot, value=-1)
        rows[..., k, None, :] = pivot
    return rows[..., -1]


def companions(pilot: Tensor, data: Tensor, cell_distances: Callable[..., Tensor]) -> Tensor:
    """(count, COMPANIONS, height, width), from two pictures of the shape (count, height, width)."""
    count, height, width = pilot.shape
    shifts, exists = _matches(pilot, cell_distances)
    places = torch.arange(height * width, device=pilot.device).view(height, width)
    places = places.unfold(0, PATCH, STRIDE).unfold(1, PATCH, STRIDE)
    places = places.flatten(2)[:, :, None].expand(count, -1, -1, -1, -1)

    def patches(picture: Tensor, at: Tensor) -> Tensor:
        return picture.flatten(1).gather(1, at.flatten(1)).view(at.shape)

    theirs = places + shifts[..., None]
    own, matched = patches(pilot, places), patches(pilot, theirs)
    own, matched = (each - each.mean(-1, keepdim=True) for each in (own, matched))
    matched = matched * exists[..., None]
    gram = matched @ matched.mT
    gram = gram + (RIDGE + OWN_RIDGE * gram) * torch.eye(MATCHES, device=pilot.device)
    mixes = torch.stack([_solved(gram, matched @ own.mT), exists / MATCHES], dim=-2)
    found = torch.cat([mixes @ patches(data - pilot, theirs), mixes @ matched - own], dim=-2)

    columns = torch.cat([found, torch.ones_like(own)], dim=-2).flatten(3).flatten(1, 2).mT
    sums = functional.fold(columns, (height, width), PATCH, stride=STRIDE)
    return (sums[:, :-1] / sums[:, -1:]).clip(-LIMIT, LIMIT)
