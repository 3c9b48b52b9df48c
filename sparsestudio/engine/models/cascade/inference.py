"""Running one of a cascade's networks on a tile."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ...core.image import EVERYTHING, Window
from ...core.patches import zero_mean_basis
from ...core.pyramid import double, halve
from .structure import SIDE_PATCH, Layout, modulation

if TYPE_CHECKING:
    from ...kernels.cascade import StageWeights
    from ...kernels.level import Level

TO_EXPONENT = -np.log2(np.e).item()  # sigmoid(x) = 1 / (1 + 2^(this × x))


def pixel_atoms(layout: Layout, coefficients: np.ndarray) -> np.ndarray:
    """From coefficients over the cosine basis to (stage, atom, channel, height, width)."""
    stages, count, _ = coefficients.shape
    patch, channels = layout.patch, layout.channels
    coefficients = coefficients.reshape(-1, patch**2 - 1)
    atoms = coefficients @ zero_mean_basis(patch).astype(np.float32)
    return atoms.reshape(stages, count, channels, patch, patch)


def _stage_weights(
    layout: Layout, weights: Mapping[str, np.ndarray], channels: int, is_rough: bool
) -> list[StageWeights]:
    """The weights as the kernels take them. Grey needs only colour atoms' brightness."""
    from ...kernels.cascade import StageWeights
    from ...kernels.integers import in_bytes, in_pairs
    from ...kernels.toom_cook import filters_at_points

    rounded = in_bytes if is_rough else in_pairs
    at_points = partial(filters_at_points, stride=layout.stride)
    atoms = pixel_atoms(layout, weights["analysis"])[:, :, :channels]
    analysis = list(map(at_points, atoms))
    for back in range(-layout.coupled, 0):
        filters = weights["likeness"][back].reshape(layout.atoms, -1, SIDE_PATCH, SIDE_PATCH)
        filters = np.pad(filters, [(0, 0), (0, 0), [(layout.patch - SIDE_PATCH) // 2] * 2, (0, 0)])
        analysis[back] = np.concatenate([analysis[back], at_points(filters)], axis=2)
    synthesis = pixel_atoms(layout, weights["synthesis"] * layout.synthesis_scale)
    synthesis = synthesis[:, :, : min(channels, layout.restored)]
    return [
        StageWeights(
            in_pairs(analysis[index]),
            rounded(weights["coupling"][index, None]),
            _plain(weights["pooling"][index]),
            rounded(weights["gating"][index, None] * TO_EXPONENT),
            _plain(weights["own_weight"][index] * TO_EXPONENT),
            in_pairs(at_points(synthesis[index]).swapaxes(1, 2)),
        )
        for index in range(layout.stages)
    ]


def _plain(array: np.ndarray) -> np.ndarray:
    """numba would compile a kernel again for an array that is read-only or strided."""
    return np.array(array, np.float32, order="C")


def level_windows(
    layout: Layout, shape: tuple[int, ...], core: Window, margins: Sequence[int]
) -> list[Window]:
    """The part of a picture that each level works on, in its own pixels and from the coarsest on.

    The edges are multiples of 4, and may lie past the picture's end.
    """

    def window(halvings: int) -> Window:
        if halvings >= len(margins):
            return slice(0, None), slice(0, None)
        margin, cell = margins[halvings], 4 * 2**halvings
        return tuple(
            slice(max(first - margin, 0) // cell * 4, -(-(last + margin) // cell) * 4)
            for first, last, _ in map(slice.indices, core, shape)
        )

    return [window(halvings) for halvings in reversed(range(len(layout.levels)))]


def changed(start: np.ndarray, part: Window, unit: float, change: np.ndarray) -> np.ndarray:
    """A picture with a change to one part of it. The change may reach past the picture's end."""
    picture = start.copy()
    inside = picture[:, *part]
    inside += unit * change[:, : inside.shape[1], : inside.shape[2]]
    return picture


class TrainedNetwork:
    """A network's layout and weights, ready to run."""

    def __init__(self, layout: Layout, weights: Mapping[str, np.ndarray]) -> None:
        self.layout, self.weights = layout, weights
        self._stage_weights = cache(partial(_stage_weights, layout, weights))

    def passed(
        self,
        level: Level,
        data: np.ndarray,
        changes: tuple[np.ndarray, np.ndarray],
        gain: np.ndarray,
        companions: np.ndarray | None,
    ) -> None:
        """Is told of each stage, with the change before and after it; see `OpenedNetwork`."""

    def run(
        self,
        start: np.ndarray,
        unit: float,
        conditions: np.ndarray,
        gain: np.ndarray | None = None,
        known: np.ndarray | None = None,
        projection: Callable[[np.ndarray], np.ndarray] | None = None,
        core: Window = EVERYTHING,
        margins: Sequence[int] = (),
        misfit_of: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
        is_rough: bool = False,
    ) -> Iterator[Callable[[], np.ndarray]]:
        """After each stage, a function that makes the picture.

        `projection` projects a change onto what is observed exactly. If only a `core` is wanted, the
        levels keep to `margins` around it, from the finest on; coarser ones see everything, as they
        reach far and cost little. With `is_rough`, 8 bits steer the gates.
        """
        from ...kernels.cascade import StageSettings
        from ...kernels.level import Level, advance
        from ...kernels.matching import companions

        layout, (channels, height, width) = self.layout, start.shape
        widths = ((0, 0), (0, -height % layout.multiple), (0, -width % layout.multiple))

        def padded(array: np.ndarray) -> np.ndarray:
            is_whole = height % layout.multiple == width % layout.multiple == 0
            return array if is_whole else np.pad(array, widths[-array.ndim :], "symmetric")

        def cropped(array: np.ndarray) -> np.ndarray:
            return array[:, :height, :width]

        def padded_projection(change: np.ndarray) -> np.ndarray:
            assert projection
            return padded(projection(cropped(change)))

        ones = np.ones((height, width), np.float32)
        data = _plain((start - start.mean(axis=(1, 2), keepdims=True)) / unit)
        pyramid = [[padded(ones if array is None else array) for array in (data, gain, known)]]
        for _ in layout.levels[1:]:
            data, gain, known = map(halve, pyramid[-1])
            pyramid.append([data * 2, gain, known])  # white noise keeps its deviation of 1

        stages = self._stage_weights(channels, is_rough)
        scales, gate_biases, context_biases, pulls, trusts = map(
            _plain, modulation(self.weights, _plain(conditions), np)
        )
        trusts = trusts[:, : channels if layout.deconvolves else None, None, None]

        indices, first_coupled = iter(range(layout.stages)), layout.stages - layout.coupled
        sizes = layout.atoms, layout.context, min(channels, layout.restored)
        level, outer, change = None, EVERYTHING, np.zeros_like(pyramid[-1][0])
        parts = level_windows(layout, (height, width), core, margins)
        for count, part, side_filters in zip(
            layout.levels, parts, self.weights["side"], strict=True
        ):
            data, gain, known = pyramid.pop()
            halvings, coarser = len(pyramid), level
            data, gain, known = _plain(data[:, *part]), gain[part], known[part]
            of_patches = halve(gain) if layout.stride == 2 else halve(halve(gain))
            level = Level(channels, (layout.patch, layout.stride), sizes, of_patches)
            if coarser:
                top, left = (part[axis].start - 2 * outer[axis].start for axis in (0, 1))
                level.inherit(coarser, (top, left))
                change = double(change / 2, np)[:, top:, left:][:, : len(gain), : gain.shape[1]]
            previous = change = _plain(change) if coarser else np.zeros_like(data)
            outer, is_all_known = part, not projection and (known == 1).all()
            if (side := np.log(gain) + 1 - known).any():
                level.inform(side, side_filters)
            for index in islice(indices, count):
                if index == first_coupled:
                    planes = companions(data[0] + change[0], data[0])
                    level.accompany(planes, SIDE_PATCH)
                settings = StageSettings(
                    scales[index], context_biases[index], gate_biases[index] * TO_EXPONENT
                )
                removed = level.stage(data, change, stages[index], settings)
                if index >= first_coupled:
                    removed[0] -= np.einsum("kyx,kyx->yx", trusts[index], planes)
                if misfit_of and not halvings:
                    misfit = misfit_of(change, trusts[index])
                elif is_all_known:
                    misfit = change
                else:
                    misfit = layout.misfit(
                        change, known, projection and padded_projection, halvings, np
                    )
                advance(
                    change.ravel(), previous.ravel(), self.weights["momentum"][index],
                    np.asarray(misfit, np.float32).ravel(), pulls[index, 0], removed.ravel(),
                )  # fmt: skip
                change, previous = removed, change
                seen = planes if index >= first_coupled else None
                self.passed(level, data, (previous, change), gain, seen)
                yield start.copy if halvings else partial(changed, start, part, unit, change)
        if projection and not layout.guide_atoms:
            yield partial(changed, start, part, unit, cropped(change) - projection(cropped(change)))
