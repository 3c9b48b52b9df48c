"""A cascade's network in PyTorch, for training. `model` computes the same thing with numba."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...patches import zero_mean_basis
from ...pyramid import double, halve
from ..structure import SIDE_PATCH, Layout, modulation

HALF_PRECISION_SAFE = 2000.0


@dataclass(frozen=True)
class Batch:
    """Pictures are (count, channels, side, side), with a range of about 1."""

    clean: Tensor
    start: Tensor  # agrees with the observation
    unit: Tensor  # (count, 1, 1, 1)
    conditions: Tensor
    tolerance: Tensor | float  # an error below this hardly counts
    gain: Tensor | None = None
    known: Tensor | None = None
    seen: Callable[[Tensor], Tensor] | None = None  # projects onto what is observed exactly
    misfit: Callable[[Tensor, Tensor], Tensor] | None = None  # see `Deconvolution`
    is_colour: Tensor | None = None  # per channel: 0 for the chroma of a picture taken as grey
    scored: Tensor | None = None  # the pixels whose error counts


def _ownership(layout: Layout) -> Tensor:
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
    if layout.conditions <= 3 or layout.deconvolves:  # no denoiser: λ = 0.7, and remove less
        weights["modulation"][0, :, 2 * layout.atoms + layout.context] = 1.2
        weights["modulation"][0, :, layout.atoms : 2 * layout.atoms] = -0.5
    weights["side"].normal_(0, 0.1)
    weights["embedding"].normal_(0, len(weights["embedding"]) ** -0.5)
    return weights


def stage(
    x: Tensor,
    context: Tensor,
    precision: Tensor,
    analysis: Tensor,
    synthesis: Tensor,
    coupling: Tensor,
    pooling: Tensor,
    gating: Tensor,
    own_weight: Tensor,
    scale: Tensor,
    gate_bias: Tensor,
    context_bias: Tensor,
) -> tuple[Tensor, Tensor]:
    """Uᵀz and the new context. Responses and context have their channels last."""
    reach, side = analysis.shape[-1] - 1, x.shape[-1]
    mirrored = torch.arange(-reach, side + reach, device=x.device)
    mirrored = torch.minimum(torch.maximum(mirrored, -1 - mirrored), 2 * side - 1 - mirrored)
    x = x.clip(-HALF_PRECISION_SAFE, HALF_PRECISION_SAFE)
    phases = functional.pixel_unshuffle(x[:, :, mirrored][..., mirrored], 2)
    phases = functional.pad(phases, (0, 0, 0, 0, 0, analysis.shape[1] - phases.shape[1]))
    phases = phases.contiguous(memory_format=torch.channels_last)

    responses = functional.conv2d(phases, analysis).permute(0, 2, 3, 1).float()
    activity = torch.log2(1 + (responses * scale * precision) ** 2)
    gathered = (context + activity @ coupling.T).permute(0, 3, 1, 2)
    pooled = functional.conv2d(gathered, pooling[:, None], padding=1, groups=len(pooling))
    context = (pooled.permute(0, 2, 3, 1) + context_bias).to(context.dtype)
    gate = torch.sigmoid(context.relu() @ gating.T + gate_bias - own_weight * activity)
    spread = functional.conv_transpose2d((responses * gate).permute(0, 3, 1, 2), synthesis)

    spread = functional.pixel_shuffle(spread[:, : 4 * x.shape[1]], 2).float()
    for _ in range(2):  # the adjoint of mirroring
        before, inside, after = spread.split([reach, side, reach], dim=-1)
        inside = inside + functional.pad(before.flip(-1), (0, side - reach))
        spread = (inside + functional.pad(after.flip(-1), (side - reach, 0))).mT
    return spread.contiguous(), context


class Network:
    def __init__(
        self, layout: Layout, weights: Mapping[str, Tensor], compiled: bool = False
    ) -> None:
        self.layout, self.weights = layout, weights
        self.basis = torch.tensor(zero_mean_basis(layout.patch), dtype=torch.float32)
        self.looks = _ownership(layout)
        self.writes = (
            self.looks * (torch.arange(layout.atoms) < layout.atoms - layout.guide_atoms)[:, None]
        )
        # PyTorch 2.11's coalescing analysis fails on the mirrored indices.
        options: dict[str, Any] = {"triton.coalesce_tiling_analysis": False}
        self.stage = torch.compile(stage, dynamic=False, options=options) if compiled else stage

    def _filters(self, coefficients: Tensor) -> Tensor:
        """Atoms as filters over the four phases of each channel, padded to suit tensor cores."""
        patch, channels = self.layout.patch, self.layout.channels
        atoms = (coefficients.unflatten(-1, (channels, -1)) @ self.basis).unflatten(
            -1, (patch, patch)
        )
        filters = functional.pixel_unshuffle(atoms, 2)
        return functional.pad(filters, (0, 0, 0, 0, 0, -4 * channels % 8 if filters.is_cuda else 0))

    def __call__(self, batch: Batch) -> Tensor:
        weights, layout, on_gpu = self.weights, self.layout, batch.start.is_cuda
        scale, gate_bias, context_bias, pull, trust = (
            values[:, :, None, None].unbind(1)
            for values in modulation(weights, batch.conditions, torch)
        )
        stages = list(
            zip(
                self._filters(weights["analysis"] * self.looks),
                self._filters(weights["synthesis"] * self.writes * layout.synthesis_scale),
                *(weights[name] for name in ("coupling", "pooling", "gating", "own_weight")),
                scale, gate_bias, context_bias, strict=True,
            )
        )  # fmt: skip
        momentum = weights["momentum"].unbind()
        mean = batch.start.mean(dim=(2, 3), keepdim=True)
        ones = torch.ones_like(batch.start[:, :1])
        pyramid = [
            (
                (batch.start - mean) / batch.unit,
                ones if batch.gain is None else batch.gain,
                ones if batch.known is None else batch.known,
            )
        ]
        for _ in layout.levels[1:]:
            data, gain, known = map(halve, pyramid[-1])
            pyramid.append((data * 2, gain, known))  # white noise keeps its deviation of 1

        index, change, context = 0, None, None
        for level, count in enumerate(layout.levels):
            data, gain, known = pyramid.pop()
            side = functional.pad(gain.log() + 1 - known, [SIDE_PATCH // 2 - 1] * 4)[:, 0]
            patches = side.unfold(1, SIDE_PATCH, 2).unfold(2, SIDE_PATCH, 2).flatten(3)
            side = patches @ weights["side"][level].flatten(1).T
            if context is not None:
                doubled = context[:, :, None, :, None].expand(-1, -1, 2, -1, 2, -1)
                side = side + doubled.reshape(side.shape)
            context = side.half() if on_gpu else side
            precision = 1 / halve(gain).permute(0, 2, 3, 1)
            x = previous = data if change is None else data + double(change, torch) / 2
            # Alike in every call, or the stage would be compiled a second time.
            x = x if x.requires_grad else x.clone().requires_grad_(torch.is_grad_enabled())
            for _ in range(count):
                with torch.autocast("cuda", torch.float16, enabled=on_gpu, cache_enabled=False):
                    removed, context = self.stage(x, context, precision, *stages[index])
                if batch.is_colour is not None:
                    removed = removed * batch.is_colour
                if batch.misfit and not pyramid:
                    misfit = batch.misfit(x - data, trust[index].movedim(-1, 1))
                else:
                    misfit = layout.misfit(x - data, known, batch.seen, len(pyramid), torch)
                step = momentum[index] * (x - previous) - removed - pull[index] * misfit
                x, previous = x + step, x
                index += 1
            change = x - data
        assert change is not None
        if batch.seen and not layout.guide_atoms:
            change = change - batch.seen(change)
        return batch.start + change * batch.unit
