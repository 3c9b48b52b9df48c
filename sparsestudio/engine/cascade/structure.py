"""The shape of a cascade's networks. Functions that take `xp` serve NumPy and PyTorch alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..noise import BANDS
from ..pyramid import Array, double, halve
from .deconvolution import BLUR_CONDITIONS

CLEAN_UNIT = 0.03  # stands in for σ where there is no noise, as a share of the image's range
DEPTH_UNIT = 0.015  # likewise for depth; the guide keeps CLEAN_UNIT
HIDDEN = 24  # features of the conditions
SIDE_PATCH = 4  # the mask or gain map enters the context through patches of this size


@dataclass(frozen=True)
class Layout:
    channels: int
    conditions: int  # numbers that describe the degradation
    patch: int
    atoms: int
    context: int
    levels: tuple[int, ...]  # stages at each size, from the coarsest to the full one
    guide_atoms: int = 0  # these look at the channels after the first, and only steer the others
    deconvolves: bool = False  # each stage then has a trust in the data for each channel

    @property
    def stages(self) -> int:
        return sum(self.levels)

    @property
    def multiple(self) -> int:
        """Of which an image's sides must be a multiple."""
        return 2 ** len(self.levels)

    @property
    def is_runnable(self) -> bool:
        """The kernels work on four rows at a time, and tiles start on multiples of 8."""
        sizes_fit = self.atoms % 4 == self.context % 4 == 0 and self.patch in (4, 6, 8, 10, 12)
        return sizes_fit and 1 <= len(self.levels) <= 3 and min(self.levels) > 0

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        stages, atoms, context = self.stages, self.atoms, self.context
        coefficients = self.channels * (self.patch**2 - 1)
        modulated = 2 * atoms + context + 1 + self.channels * self.deconvolves
        return {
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
        return 2 * self.restored / max(self.atoms - self.guide_atoms, self.restored * self.patch**2)

    @property
    def restored(self) -> int:
        """How many of the channels the network changes."""
        return 1 if self.guide_atoms else self.channels

    def misfit(
        self,
        change: Array,
        known: Array,
        seen: Callable[[Array], Array] | None,
        halvings: int,
        xp: Any,
    ) -> Array:
        """The part of a change that the data contradicts. `seen` says so at the full size; depth
        samples can lie so far apart that the coarser levels must ask it too.
        """
        if seen is None or (halvings and not self.guide_atoms):
            return change * known
        part = change[..., : self.restored, :, :]
        for _ in range(halvings):
            part = double(part, xp)
        part = seen(part)
        for _ in range(halvings):
            part = halve(part)
        return xp.concatenate([part, change[..., self.restored :, :, :]], axis=-3)


LAYOUTS = {
    "grey": Layout(1, BANDS + 1, 8, 112, 72, (4, 11)),
    "colour": Layout(3, 3 * BANDS + 1, 6, 144, 80, (2, 3, 10)),
    "upscale": Layout(3, 1, 6, 112, 64, (2, 11)),
    "inpaint": Layout(3, 1, 6, 112, 64, (4, 4, 10)),
    "depth": Layout(4, 3, 6, 120, 64, (5, 4, 9), guide_atoms=48),
    "deblur": Layout(3, BLUR_CONDITIONS, 6, 112, 64, (3, 15), deconvolves=True),
}


def noise_conditions(bands: Array, xp: Any) -> tuple[Array, Array]:
    """From (..., channels, BANDS): the unit to work in, and the conditions."""
    bands = bands.reshape(*bands.shape[:-2], -1)
    unit = xp.sqrt((bands**2).mean(-1))[..., None]
    conditions = [(bands / unit).clip(0.02, None), (unit / 0.1).clip(0.01, 10) ** 0.5]
    return unit, xp.log(xp.concatenate(conditions, axis=-1))


def factor_conditions(factor: Array, xp: Any) -> Array:
    return 2 * xp.log(factor[..., None] / 3)


def depth_conditions(factor: Array, is_point: Array, sigma: Array, xp: Any) -> Array:
    return xp.stack(
        [xp.log(factor / 4), 2.0 * is_point - 1, 0.7 * xp.log(sigma.clip(3e-4, 0.1) / 0.004)],
        axis=-1,
    )


def modulation(weights: Mapping[str, Array], conditions: Array, xp: Any) -> tuple[Array, ...]:
    """What the conditions set, as (..., stage, n): the atoms' scales, c, b, λ and the trusts."""
    inputs = xp.concatenate([xp.ones_like(conditions[..., :1]), conditions], axis=-1)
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
        xp.exp(2 * values[..., last + 1 :]),
    )
