"""Running one of a cascade's networks on a tile."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ...core.image import Window
from ...core.patches import zero_mean_basis
from ...core.pyramid import double, halve
from .structure import SIDE_PATCH, Layout, modulation

if TYPE_CHECKING:
    from ...kernels.cascade import StageWeights


def pixel_atoms(layout: Layout, coefficients: np.ndarray) -> np.ndarray:
    """From coefficients over the cosine basis to (stage, atom, channel, height, width)."""
    stages, count, _ = coefficients.shape
    patch, channels = layout.patch, layout.channels
    coefficients = coefficients.reshape(-1, patch**2 - 1)
    atoms = coefficients @ zero_mean_basis(patch).astype(np.float32)
    return atoms.reshape(stages, count, channels, patch, patch)


def _conditioned(
    layout: Layout, weights: Mapping[str, np.ndarray], conditions: tuple[float, ...], channels: int
) -> list[tuple["StageWeights", float, float, np.ndarray]]:
    """Each stage's weights, λ, m and trusts. Grey needs only colour atoms' brightness."""
    from ...kernels.cascade import StageWeights

    modulated = modulation(weights, np.array(conditions, "f4"), np)
    scale, gate_bias, context_bias, pull, trust = modulated
    analysis, synthesis = (
        pixel_atoms(layout, weights[name])[:, :, :count].reshape(layout.stages, layout.atoms, -1)
        for name, count in (("analysis", channels), ("synthesis", min(channels, layout.restored)))
    )
    to_exponent = -np.log2(np.e).item()
    atoms = list(analysis)
    for back in range(-layout.coupled, 0):
        atoms[back] = np.hstack([atoms[back], weights["likeness"][back]])
    folded = (
        [each * scales[:, None] for each, scales in zip(atoms, scale, strict=True)],
        (synthesis * layout.synthesis_scale / scale[..., None]).swapaxes(1, 2),
        weights["coupling"],
        weights["pooling"].reshape(layout.stages, layout.context, 9),
        context_bias,
        weights["gating"] * to_exponent,
        gate_bias * to_exponent,
        weights["own_weight"] * to_exponent,
    )
    stages = [
        StageWeights(*(np.array(array, np.float32, order="C") for array in arrays))
        for arrays in zip(*folded, strict=True)
    ]
    trust = trust[:, : channels if layout.deconvolves else None, None, None]
    steps = pull[:, 0].tolist(), weights["momentum"].tolist(), trust
    return list(zip(stages, *steps, strict=True))


class TrainedNetwork:
    """A network's layout and weights, ready to run."""

    def __init__(self, layout: Layout, weights: Mapping[str, np.ndarray]) -> None:
        self.layout, self.weights = layout, weights
        self._conditioned = lru_cache(8)(partial(_conditioned, layout, weights))

    def run(
        self,
        start: np.ndarray,
        unit: float,
        conditions: np.ndarray,
        gain: np.ndarray | None = None,
        known: np.ndarray | None = None,
        projection: Callable[[np.ndarray], np.ndarray] | None = None,
        core: Window | None = None,
        misfit_of: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> Iterator[np.ndarray]:
        """The picture after each stage. `projection` projects a change onto what is observed exactly.

        The coarse levels reach far and cost little; the finest can be held to a `core`, whose
        edges are multiples of 8.
        """
        from ...kernels.cascade import Level
        from ...kernels.matching import companions

        layout, (channels, height, width) = self.layout, start.shape
        widths = ((0, 0), (0, -height % layout.multiple), (0, -width % layout.multiple))

        def padded(array: np.ndarray) -> np.ndarray:
            return np.pad(array, widths[-array.ndim :], "symmetric")

        def cropped(array: np.ndarray) -> np.ndarray:
            return array[:, :height, :width]

        def padded_projection(change: np.ndarray) -> np.ndarray:
            assert projection
            return padded(projection(cropped(change)))

        ones = np.ones((height, width), np.float32)
        data = (start - start.mean(axis=(1, 2), keepdims=True)) / unit
        pyramid = [[padded(ones if array is None else array) for array in (data, gain, known)]]
        for _ in layout.levels[1:]:
            data, gain, known = map(halve, pyramid[-1])
            pyramid.append([data * 2, gain, known])  # white noise keeps its deviation of 1

        stages = enumerate(self._conditioned(tuple(conditions.tolist()), channels))
        first_coupled = layout.stages - layout.coupled
        level, change = None, None
        for count, side_filters in zip(layout.levels, self.weights["side"], strict=True):
            data, gain, known = pyramid.pop()
            change = np.zeros_like(data) if change is None else double(change, np) / 2
            part = (not pyramid and core) or (slice(0, None), slice(0, None))
            data, gain, known, change = (each[..., *part] for each in (data, gain, known, change))
            previous = change
            sizes = (layout.atoms, layout.context)
            corner = (part[0].start, part[1].start)
            of_patches = halve(gain) if layout.stride == 2 else halve(halve(gain))
            level = Level(
                data.shape, (layout.patch, layout.stride), sizes, of_patches, level, corner
            )
            if (side := np.log(gain) + 1 - known).any():
                level.inform(side, side_filters)
            for _ in range(count):
                index, (weights, pull, momentum, trust) = next(stages)
                if index == first_coupled:
                    planes = companions(data[0] + change[0], data[0])
                    level.accompany(planes, SIDE_PATCH)
                removed = level.stage(data + change, weights)
                if index >= first_coupled:
                    removed[0] -= np.einsum("kyx,kyx->yx", trust, planes)
                if misfit_of and not pyramid:
                    misfit = misfit_of(change, trust)
                else:
                    misfit = layout.misfit(
                        change, known, projection and padded_projection, len(pyramid), np
                    )
                step = momentum * (change - previous) - removed - pull * misfit
                change, previous = change + step, change
                picture = start if pyramid else start.copy()
                if not pyramid:
                    changed = picture[:, *part]
                    changed += change[:, : changed.shape[1], : changed.shape[2]] * unit
                yield picture
        if projection and change is not None and not layout.guide_atoms:
            yield start + (cropped(change) - projection(cropped(change))) * unit
