"""The shape of a cascade's networks. Functions that take `xp` serve NumPy and PyTorch alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ...core.pyramid import Array, double, halve
from ...core.similar import COMPANIONS
from ...measuring.noise import BANDS, DIRECTIONS
from .deconvolution import BLUR_CONDITIONS

CLEAN_UNIT = 0.03  # stands in for σ where there is no noise, as a share of the image's range
DEPTH_UNIT = 0.015  # likewise for depth; the guide keeps CLEAN_UNIT
HIDDEN = 24  # features of the conditions
SIDE_PATCH = 4  # the mask or gain map enters the context through patches of this size


@dataclass(frozen=True)
class Layout:
    """The sizes of one network, from which the shapes of its weights follow."""

    channels: int
    conditions: int  # numbers that describe the degradation
    patch: int
    atoms: int
    context: int
    levels: tuple[int, ...]  # stages at each size, from the coarsest to the full one
    guide_atoms: int = 0  # these look at the channels after the first, and only steer the others
    deconvolves: bool = False  # each stage then has a trust in the data for each channel
    stride: int = 2  # between patches
    coupled: int = 0  # this many last stages also see what similar patches hold

    @property
    def stages(self) -> int:
        return sum(self.levels)

    @property
    def multiple(self) -> int:
        """Of which an image's sides must be a multiple."""
        return self.stride * 2 ** (len(self.levels) - 1)

    def coarseness(self, stage: int) -> int:
        """How many times smaller than the picture a stage works."""
        return 2 ** sum(stage < end for end in accumulate(self.levels[:-1]))

    @property
    def is_runnable(self) -> bool:
        """The kernels work on four rows at a time, and tiles start on multiples of 8."""
        sizes_fit = self.atoms % 4 == self.context % 4 == 0 and self.patch in (4, 6, 8, 10, 12)
        levels_fit = len(self.levels) > 0 and min(self.levels) > 0 and 8 % self.multiple == 0
        strides_fit = self.stride in (2, 4) and self.patch % self.stride == 0
        can_match = self.coupled == 0 or (self.multiple == 8 and 0 < self.coupled < self.levels[-1])
        return sizes_fit and strides_fit and levels_fit and can_match

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        stages, atoms, context = self.stages, self.atoms, self.context
        coefficients = self.channels * (self.patch**2 - 1)
        extras = COMPANIONS if self.coupled else self.channels * self.deconvolves
        modulated = 2 * atoms + context + 1 + extras
        likeness = {"likeness": (self.coupled, atoms, COMPANIONS * SIDE_PATCH**2)}  # Ω′
        return (likeness if self.coupled else {}) | {
            "analysis": (stages, atoms, coefficients),  # Ω, over the zero-mean cosine basis
            "synthesis": (stages, atoms, coefficients),  # U, likewise
            "coupling": (stages, context, atoms),  # C
            "pooling": (stages, context, 3, 3),
            "gating": (stages, atoms, context),  # G
            "own_weight": (stages, atoms),  # a
            "momentum": (stages,),  # m
            "side": (len(self.levels), context, SIDE_PATCH, SIDE_PATCH),
            "embedding": (self.conditions + 1, HIDDEN),
            "modulation": (1 + self.conditions + HIDDEN, stages, modulated),
        }

    @property
    def synthesis_scale(self) -> float:
        """With U = Ω a tight frame and all gates open, a stage then removes half of the detail."""
        overcomplete = max(self.atoms - self.guide_atoms, self.restored * self.patch**2)
        return self.stride**2 / 2 * self.restored / overcomplete

    @property
    def restored(self) -> int:
        """How many of the channels the network changes."""
        return 1 if self.guide_atoms else self.channels

    def misfit(
        self,
        change: Array,
        known: Array,
        projection: Callable[[Array], Array] | None,
        halvings: int,
        xp: Any,
    ) -> Array:
        """The part of a change that the data contradicts. `projection` says so at the full size; depth
        samples can lie so far apart that the coarser levels must ask it too.
        """
        if projection is None or (halvings and not self.guide_atoms):
            return change * known
        part = change[..., : self.restored, :, :]
        for _ in range(halvings):
            part = double(part, xp)
        part = projection(part)
        for _ in range(halvings):
            part = halve(part)
        return xp.concatenate([part, change[..., self.restored :, :, :]], axis=-3)


LAYOUTS = {
    "grey": Layout(1, BANDS + 4 + DIRECTIONS, 8, 112, 72, (3, 4, 11), coupled=4),
    "colour": Layout(3, 3 * BANDS + 4 + DIRECTIONS, 6, 144, 80, (2, 3, 10), coupled=4),
    "upscale": Layout(1, 1, 12, 96, 64, (12,), stride=4),
    "inpaint": Layout(3, 1, 6, 112, 64, (4, 4, 10)),
    "depth": Layout(4, 5, 6, 120, 64, (5, 4, 9), guide_atoms=48),
    "deblur": Layout(3, BLUR_CONDITIONS, 6, 112, 64, (3, 15), deconvolves=True),
}


def fits(layout: Layout, name: str) -> bool:
    """Whether a stored network can serve under that name. It may know fewer conditions than the
    usual one; and an upscaler at a stride of 2 works on the large picture, in colour.
    """
    usual = LAYOUTS[name]
    channels = 3 if layout.stride < usual.stride else usual.channels
    return (
        layout.is_runnable
        and layout.conditions <= usual.conditions
        and (layout.channels, layout.deconvolves) == (channels, usual.deconvolves)
        and bool(layout.guide_atoms) == bool(usual.guide_atoms)
    )


def noise_conditions(
    bands: Array, compressed: Array, directions: Array, xp: Any
) -> tuple[Array, Array]:
    """The unit to work in, and the conditions.

    `bands` is (..., channels, BANDS), and `compressed` is the share of each band's variance that
    compression caused; see `Noise`.
    """
    bands, shares = (each.reshape(*each.shape[:-2], -1) for each in (bands, compressed))
    unit = xp.sqrt((bands**2).mean(-1))[..., None]
    levels = [(bands / unit).clip(0.02, None), (unit / 0.1).clip(0.01, 10) ** 0.5]
    parts = shares[..., :2], shares[..., 2:BANDS], shares[..., -BANDS:]
    compression = 2 * xp.stack([part.mean(-1) for part in parts], axis=-1)
    return unit, xp.concatenate([*map(xp.log, levels), compression, directions], axis=-1)


def factor_conditions(factor: Array, xp: Any) -> Array:
    """What the upscaling network is told of the factor."""
    return 2 * xp.log(factor[..., None] / 3)


def depth_conditions(
    factor: Array, is_point: Array, sigma: Array, is_rough: Array, xp: Any
) -> Array:
    """A rough sensor frays the edges, and its noise comes in blotches and tall steps."""
    noise = 0.7 * xp.log(sigma.clip(3e-4, 0.1) / 0.004)
    is_uneven = factor % 1 > 0  # the samples then lie at changing places among the pixels
    return xp.stack(
        [xp.log(factor / 4), 2.0 * is_point - 1, noise, 2.0 * is_uneven, 2.0 * is_rough], axis=-1
    )


def modulation(weights: Mapping[str, Array], conditions: Array, xp: Any) -> tuple[Array, ...]:
    """What the conditions set, as (..., stage, n): the atoms' scales, c, b, λ, and the trusts in
    the data or the companions. A network that knows fewer conditions passes over the last ones.
    """
    inputs = xp.concatenate([xp.ones_like(conditions[..., :1]), conditions], axis=-1)
    inputs = inputs[..., : len(weights["embedding"])]
    features = xp.concatenate([inputs, xp.tanh(inputs @ weights["embedding"])], axis=-1)
    table, (_, atoms, context) = weights["modulation"], weights["gating"].shape
    damped = xp.concatenate([features[..., :1], 0.25 * features[..., 1:]], axis=-1)
    values = (damped @ table.reshape(len(table), -1)).reshape(*inputs.shape[:-1], *table.shape[1:])
    last = 2 * atoms + context
    return (
        xp.exp(values[..., :atoms]),
        values[..., atoms : 2 * atoms],
        values[..., 2 * atoms : last],
        0.1 + 0.5 * values[..., last : last + 1],
        values[..., last + 1 :],
    )
