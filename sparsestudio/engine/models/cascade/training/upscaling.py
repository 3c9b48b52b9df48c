"""What the upscaling network practises on: the brightness of photographs, text and line art.

The network always enlarges four times. For a smaller factor, its result is shrunk again.
"""

import numpy as np
import torch
from torch import Tensor

from ....restoring.degradations import AxisShrink, bicubic_matrix
from ..structure import factor_conditions
from .crops import constant, fair_split, first_centre, partly_grey, sometimes, uniform
from .drawings import drawing
from .network import Batch, clean_unit

FACTORS = np.concatenate([np.repeat([2, 3, 4], [24, 18, 40]), np.geomspace(1.5, 4, 14)])
DRAWN_SHARE = 0.12
DRAWINGS_PER_PIXEL = 1.5  # of a small crop, so that whoever trains on small crops waits less


def _shrinking(size: int, count: int, side: int, is_box: bool = False) -> np.ndarray:
    """(count, side): from the first `size` pixels of a line to `count`."""
    step = size / count
    centres = (np.arange(count) + 0.5) * step
    box = (step / 2 + 0.5 - np.abs(np.arange(size) + 0.5 - centres[:, None])).clip(0, 1) / step
    return np.pad(
        box if is_box else bicubic_matrix(centres, size, step), ((0, 0), (0, side - size))
    )


class Upscaling:
    """Shrinks most crops by a random factor, and draws on the others."""

    def __init__(self, side: int) -> None:
        rng, count = np.random.default_rng(0), side // 4
        sizes = np.rint(FACTORS * count).astype(int)
        self.factors = constant(sizes / count)
        self.downs = constant(
            [[_shrinking(size, count, side, is_box) for is_box in (False, True)] for size in sizes]
        )
        self.backs = constant(
            [np.pad(_shrinking(side, size, side), ((0, side - size), (0, 0))) for size in sizes]
        )
        self.up = constant(AxisShrink(side, count, 2, 4).up)
        drawings = [drawing(count, rng) for _ in range(int(DRAWINGS_PER_PIXEL * count**2))]
        self.coarse_ink, self.fine_ink = map(constant, zip(*drawings, strict=True))

    def __call__(self, crops: Tensor) -> Batch:
        photos, grounds = fair_split(crops, (1 - DRAWN_SHARE, DRAWN_SHARE))
        return self.posed(photos, grounds, torch.randint(len(self.factors), (len(crops),)))

    def posed(self, photos: Tensor, grounds: Tensor, chosen: Tensor) -> Batch:
        """The photographs, and then drawings on the grounds, each with its place in `factors`."""
        count, side = len(chosen), photos.shape[-1]
        of_photos = chosen[: len(photos)]
        down = self.downs[of_photos, (uniform(0, 1, len(photos)) < 0.06).long(), None]
        small_drawings, drawings = self._drawn(grounds)
        small = torch.cat([down @ photos @ down.mT, small_drawings])
        small = small + sometimes(0.3, uniform(-0.002, 0.002, *small.shape), 0.0)  # 8 bits

        # A drawing is known at four times its size, whatever factor the network is told.
        back = torch.cat([self.backs[of_photos], torch.eye(side).expand(len(grounds), -1, -1)])
        back = back[:, None]
        inside = back.sum(3, keepdim=True) * back.sum(3, keepdim=True).mT
        return Batch(
            clean=torch.cat([photos, drawings]),
            start=self.up @ small @ self.up.T,
            unit=clean_unit(count),
            conditions=factor_conditions(self.factors[chosen], torch),
            tolerance=0.008 * inside.mean(dim=(2, 3), keepdim=True).sqrt(),
            scored=inside,
            resized=lambda x: back @ x @ back.mT,
        )

    def _drawn(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        """Small and large: one or two inks on a plain ground, or on a photograph."""
        each = (len(photos), 1, 1, 1)
        paper = sometimes(0.6, uniform(0, 1, *each).round(), uniform(0, 1, *each))
        large = sometimes(0.15, photos, paper)
        small = torch.nn.functional.avg_pool2d(large, 4)
        for chance in (1.0, 0.3):
            chosen = torch.randint(len(self.fine_ink), (len(photos),))
            ink = sometimes(0.5, 1 - paper.round(), (paper + uniform(0.15, 0.85, *each)) % 1)
            is_used = uniform(0, 1, *each) < chance
            small = small.lerp(ink, self.coarse_ink[chosen, None] * is_used)
            large = large.lerp(ink, self.fine_ink[chosen, None] * is_used)
        return small, large


class UpscalingInColour:
    """For a network that works on the large picture, as those in files of version 1 do."""

    def __init__(self, side: int) -> None:
        rng, factors = np.random.default_rng(0), np.concatenate([FACTORS, np.geomspace(4, 8, 12)])
        firsts = [first_centre(factor, rng) for factor in factors]
        axes = [
            AxisShrink(side, int(np.ceil((side - first) / factor)), first, factor)
            for first, factor in zip(firsts, factors, strict=True)
        ]
        self.factors, self.smoothers = constant(factors), constant([a.up @ a.down for a in axes])
        self.projectors = constant([a.mode_shapes.T / a.gains @ a.mode_shapes for a in axes])

    def __call__(self, crops: Tensor) -> Batch:
        clean, is_colour = partly_grey(crops, 0.35)
        chosen = torch.randint(len(self.factors), (len(crops),))
        smoother, projector = self.smoothers[chosen, None], self.projectors[chosen, None]
        bicubic = smoother @ clean @ smoother.mT
        return Batch(
            clean, bicubic + projector @ (clean - bicubic) @ projector, clean_unit(len(crops)),
            factor_conditions(self.factors[chosen], torch), 0.008,
            projection=lambda x: projector @ x @ projector, is_colour=is_colour,
        )  # fmt: skip
