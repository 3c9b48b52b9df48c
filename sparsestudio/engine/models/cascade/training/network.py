"""A cascade's network in PyTorch, for training and for GPUs. `inference` computes the same with numba."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ....core.image import Window
from ....core.patches import zero_mean_basis
from ....core.pyramid import double, halve
from ..structure import CLEAN_UNIT, SIDE_PATCH, Layout, modulation
from .crops import log_uniform, mirrored
from .matching import cell_distances, companions
from .weights import ownership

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
    projection: Callable[[Tensor], Tensor] | None = None  # projects onto what is observed exactly
    misfit: Callable[[Tensor, Tensor], Tensor] | None = None  # see `Deconvolution`
    is_colour: Tensor | None = None  # per channel: 0 for the chroma of a picture taken as grey
    scored: Tensor | None = None  # the pixels whose error counts
    resized: Callable[[Tensor], Tensor] | None = None  # takes a result to the pixels of `clean`

    def to(self, device: torch.device) -> Batch:
        """For a network on another device. The functions go on working where they were made."""
        home = self.start.device

        def moved(value: Any) -> Any:
            if callable(value):
                return lambda *tensors: value(*(each.to(home) for each in tensors)).to(device)
            return value.to(device) if isinstance(value, Tensor) else value

        return replace(self, **{name: moved(value) for name, value in vars(self).items()})


def clean_unit(count: int) -> Tensor:
    """For pictures without noise. It varies, as a crop's range differs from its picture's."""
    return CLEAN_UNIT * log_uniform(0.7, 1.5, count, 1, 1, 1)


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
    hints: Tensor | None,
    stride: int,
) -> tuple[Tensor, Tensor]:
    """Uᵀz and the new context. `hints` are the responses of Ω′ on the companions.

    Responses and context have their channels last.
    """
    reach = (analysis.shape[-1] - 1) * stride // 2
    rows, columns = [
        mirrored(torch.arange(-reach, side + reach, device=x.device), side) for side in x.shape[2:]
    ]
    x = x.clip(-HALF_PRECISION_SAFE, HALF_PRECISION_SAFE)
    phases = functional.pixel_unshuffle(x[:, :, rows][..., columns], stride)
    phases = functional.pad(phases, (0, 0, 0, 0, 0, analysis.shape[1] - phases.shape[1]))
    phases = phases.contiguous(memory_format=torch.channels_last)

    responses = functional.conv2d(phases, analysis).permute(0, 2, 3, 1).float()
    responses = responses if hints is None else responses + hints
    activity = torch.log2(1 + (responses * scale * precision) ** 2)
    gathered = (context + activity @ coupling.T).permute(0, 3, 1, 2)
    pooled = functional.conv2d(gathered, pooling[:, None], padding=1, groups=len(pooling))
    context = (pooled.permute(0, 2, 3, 1) + context_bias).to(context.dtype)
    gate = torch.sigmoid(context.relu() @ gating.T + gate_bias - own_weight * activity)
    spread = functional.conv_transpose2d((responses * gate).permute(0, 3, 1, 2), synthesis)

    spread = functional.pixel_shuffle(spread[:, : stride**2 * x.shape[1]], stride).float()
    for side in (x.shape[3], x.shape[2]):  # the adjoint of mirroring
        before, inside, after = spread.split([reach, side, reach], dim=-1)
        inside = inside + functional.pad(before.flip(-1), (0, side - reach))
        spread = (inside + functional.pad(after.flip(-1), (side - reach, 0))).mT
    return spread.contiguous(), context


def _within(part: Window, coarser: Window, shape: Sequence[int], step: int) -> Window:
    """Where a part of that `shape` lies in the coarser one, doubled, counted in so many pixels."""
    firsts = (own.start - 2 * other.start for own, other in zip(part, coarser, strict=True))
    return tuple(
        slice(first // step, (first + side) // step)
        for first, side in zip(firsts, shape, strict=True)
    )


class Network:
    """Restores a batch with the given weights, in a way that can be differentiated."""

    def __init__(
        self, layout: Layout, weights: Mapping[str, Tensor], compiled: bool = False
    ) -> None:
        self.layout, self.weights = layout, weights
        self.basis = torch.tensor(zero_mean_basis(layout.patch), dtype=torch.float32)
        self.looks = ownership(layout)
        self.writes = (
            self.looks * (torch.arange(layout.atoms) < layout.atoms - layout.guide_atoms)[:, None]
        )
        # PyTorch 2.11's coalescing analysis fails on the mirrored indices.
        options: dict[str, Any] = {"triton.coalesce_tiling_analysis": False}
        quick = partial(torch.compile, dynamic=False, options=options, disable=not compiled)
        self.stage, self.cell_distances = quick(stage), quick(cell_distances)

    def _filters(self, coefficients: Tensor) -> Tensor:
        """Atoms as filters over the phases of each channel, padded to suit tensor cores."""
        patch, channels = self.layout.patch, self.layout.channels
        atoms = (coefficients.unflatten(-1, (channels, -1)) @ self.basis).unflatten(
            -1, (patch, patch)
        )
        filters = functional.pixel_unshuffle(atoms, self.layout.stride)
        spare = -filters.shape[-3] % 8 if filters.is_cuda else 0
        return functional.pad(filters, (0, 0, 0, 0, 0, spare))

    def _patches(self, planes: Tensor) -> Tensor:
        """The middles of the stages' patches, flattened, on planes that are zero outside."""
        stride = self.layout.stride
        planes = functional.pad(planes, [(SIDE_PATCH - stride) // 2] * 4)
        patches = planes.unfold(2, SIDE_PATCH, stride).unfold(3, SIDE_PATCH, stride)
        return patches.movedim(1, 3).flatten(3)

    def _companions(self, pilot: Tensor, data: Tensor) -> Tensor:
        """No gradient passes through them, so a processor can use the far quicker kernel."""
        if not pilot.is_cpu:
            return companions(pilot, data, self.cell_distances)
        from ....kernels import matching

        planes = map(matching.companions, pilot.numpy(), data.numpy())
        return torch.stack([*map(torch.from_numpy, planes)])

    def __call__(self, batch: Batch) -> Tensor:
        *_, change = self.changes(batch, is_half=batch.start.is_cuda)
        if batch.projection and not self.layout.guide_atoms:
            change = change - batch.projection(change)
        return batch.start + change * batch.unit

    def changes(
        self, batch: Batch, parts: Sequence[Window] = (), is_half: bool = False
    ) -> Iterator[Tensor]:
        """What has changed after each stage, at that stage's size and in the batch's unit.

        With `parts`, each level keeps to its window, which lies within the coarser one's.
        """
        weights, layout = self.weights, self.layout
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
            if parts:
                data, gain, known = (each[..., *parts[level]] for each in (data, gain, known))
            if change is not None and context is not None:
                change = double(change, torch) / 2
                context = context[:, :, None, :, None].expand(-1, -1, 2, -1, 2, -1)
                context = context.flatten(3, 4).flatten(1, 2)
                if parts:
                    inner = partial(_within, parts[level], parts[level - 1], data.shape[2:])
                    change, context = change[..., *inner(1)], context[:, *inner(layout.stride)]
            side = self._patches(gain.log() + 1 - known) @ weights["side"][level].flatten(1).T
            side = side if context is None else side + context
            context = side.half() if is_half else side
            precision = 1 / functional.avg_pool2d(gain, layout.stride).permute(0, 2, 3, 1)
            x = previous = data if change is None else data + change
            # Alike in every call, or the stage would be compiled a second time.
            x = x if x.requires_grad else x.clone().requires_grad_(torch.is_grad_enabled())
            change = x - data
            for _ in range(count):
                coupled = index - (layout.stages - layout.coupled)
                if coupled == 0:
                    planes = self._companions(x[:, 0].detach(), data[:, 0])
                    patches = self._patches(planes).to(context.dtype)
                with torch.autocast("cuda", torch.float16, enabled=is_half, cache_enabled=False):
                    hints = patches @ weights["likeness"][coupled].T if coupled >= 0 else None
                    removed, context = self.stage(
                        x, context, precision, *stages[index], hints, layout.stride
                    )
                if coupled >= 0:
                    offered = (planes * trust[index].movedim(-1, 1)).sum(1, keepdim=True)
                    removed = removed - functional.pad(offered, (0, 0, 0, 0, 0, x.shape[1] - 1))
                if batch.is_colour is not None:
                    removed = removed * batch.is_colour
                if batch.misfit and not pyramid:
                    misfit = batch.misfit(change, trust[index].movedim(-1, 1))
                else:
                    misfit = layout.misfit(change, known, batch.projection, len(pyramid), torch)
                step = momentum[index] * (x - previous) - removed - pull[index] * misfit
                x, previous = x + step, x
                index += 1
                yield (change := x - data)
