"""A stack, deconvolved in blocks on a fixed grid, and handed out as the tiles of its planes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, product

import numpy as np

from ...core.image import Image, Plane, Window, opaque
from ...core.scratch import in_use
from ...core.sharing import SharedSteps
from ...core.threads import CORES
from ..scheduling import Piece
from ..tiles import Tile, grid
from .exposure import Exposure, measure_exposure
from .refining import refined
from .rounds import Rounds

DEPTH, SIDE = 64, 176  # of a block at most, without its margins
MARGINS = 16, 24  # along Z and across, at most
SAMPLES, SAMPLE = 12, (32, 128, 128)  # the boxes in which a large volume is measured
DRAFT_ROUNDS = 8


def read(planes: Sequence[Plane], window: Window, colour: int) -> np.ndarray:
    """A box of a volume as (Z, Y, X), with NaN where nothing was measured."""
    return np.stack([
        np.where(each.known(window), in_use(each.samples[window[0]])[:, window[1], colour], np.nan)
        for each in planes
    ], dtype=float)  # fmt: skip


def exposures(first: Plane, others: Sequence[Plane], psf: np.ndarray) -> list[Exposure]:
    """Of each colour of a volume."""
    planes = [first, *others]
    cuts = map(_parts, (len(planes), *first.shape), SAMPLE)
    boxes = [*product(*cuts)]
    chosen = [boxes[at] for at in np.random.default_rng(0).permutation(len(boxes))[:SAMPLES]]
    return [
        measure_exposure((read(planes[box[0]], box[1:], colour) for box in chosen), psf)
        for colour in range(first.colours.shape[2])
    ]


def exposures_in(image: Image, index: int, psf: np.ndarray) -> list[Exposure]:
    """Those of the volume through a plane. They are measured once."""
    first, *others = (image.planes[each] for each in image.stack_through(index))
    return first.measured(exposures, others, psf)


def _parts(length: int, most: int) -> list[slice]:
    count = -(-length // most)
    return [slice(*ends) for ends in pairwise(length * at // count for at in range(count + 1))]


@dataclass
class Block:
    """One tile's place in some slices of a volume. Whichever tiles wait for it do the work."""

    volume: Sequence[int]  # the indices of its planes
    slices: slice
    steps: SharedSteps[None] = field(default_factory=lambda: SharedSteps(None))
    drafts: int = 0  # how often the result has been written


class Deconvolution:
    """Solves each block when one of its tiles is first asked for, and keeps it for the others.

    `psf_of` gives a plane's point-spread function, and `result` is blank.
    """

    def __init__(
        self, image: Image, psf_of: Callable[[int], np.ndarray], strength: float, result: Image
    ) -> None:
        self.image, self.psf_of, self.strength, self.result = image, psf_of, strength, result
        self.tiles = grid(image.shape, len(image.planes), SIDE)
        self.blocks: dict[Tile, Block] = {}
        cells = len(self.tiles) // len(image.planes)
        members = []
        for index in range(len(image.planes)):
            if self.tiles[index * cells] not in self.blocks:
                volume = image.stack_through(index)
                for slices, cell in product(_parts(len(volume), DEPTH), range(cells)):
                    members.append([self.tiles[plane * cells + cell] for plane in volume[slices]])
                    self.blocks |= dict.fromkeys(members[-1], Block(volume, slices))
        # So that each core has a block of its own, and progress follows the work.
        turns = {
            tile: (number // CORES, depth)
            for number, tiles in enumerate(members)
            for depth, tile in enumerate(tiles)
        }
        self.order = sorted(turns, key=turns.__getitem__)

    def pieces(self, tile: Tile, drafts: bool) -> Iterator[Piece | None]:
        """Yields after every round: None or a draft, and last the result."""
        block, seen = self.blocks[tile], 0
        pixels = self.result.planes[tile.plane].samples[tile.window]
        for _ in block.steps.follow(partial(self._solving, block, tile)):
            is_new, seen = drafts and block.drafts > seen, block.drafts
            yield Piece(tile, pixels.copy(), final=False) if is_new else None
        yield Piece(tile, pixels.copy())

    def _solving(self, block: Block, tile: Tile) -> Iterator[None]:
        psf = self.psf_of(tile.plane)
        above, across = map(min, MARGINS, (len(psf) // 2, max(psf.shape[1:]) // 2))
        first, window = max(block.slices.start - above, 0), tile.widened(across, self.image.shape)
        planes = [self.image.planes[at] for at in block.volume[first : block.slices.stop + above]]
        core = slice(block.slices.start - first, block.slices.stop - first), *tile.inside(window)
        exposed = exposures_in(self.image, tile.plane, psf)
        for colour, exposure in enumerate(each.noisier(self.strength) for each in exposed):
            light = ((read(planes, window, colour) - exposure.floor) / exposure.peak).astype("f4")
            for done, estimate in enumerate(rounds := Rounds(light, psf, exposure)):
                if done % DRAFT_ROUNDS == 2 and len(exposed) == 1:
                    self._write(block, tile, colour, exposure.in_own_units(estimate[core]))
                yield None
            evidence, light = rounds.evidence(), rounds.all_light
            del rounds, estimate  # refining needs their room
            self._write(block, tile, colour, exposure.in_own_units(refined(evidence, light)[core]))

    def _write(self, block: Block, tile: Tile, colour: int, values: np.ndarray) -> None:
        """What was not measured stays as it is, and so does alpha."""
        for index, solved in zip(block.volume[block.slices], values, strict=True):
            plane, target = self.image.planes[index], self.result.planes[index]
            own = plane.colours[tile.window][..., colour]
            target.colours[tile.window][..., colour] = np.where(
                plane.known(tile.window), solved, own
            )
            if plane.alpha is not None:
                target.samples[tile.window][..., -1] = plane.alpha[tile.window] / opaque(
                    plane.alpha
                )
        block.drafts += 1
