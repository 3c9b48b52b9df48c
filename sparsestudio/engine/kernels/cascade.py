"""One stage of a cascade, fused into a single sweep over the image.

Patches lie two pixels apart, so the image is kept as its four phases (even and odd rows and
columns), each flattened. A pixel of a patch is then a fixed offset from the patch's position,
and LANES neighbouring positions make a block.
"""

from typing import NamedTuple

import numpy as np

from ..mirror import Mirror
from .algebra import ROWS, add_product, exp2_minus_one, log2, product
from .vectors import LANES, aligned_zeros, broadcast, kernel, load, maximum, round_up, store


class StageWeights(NamedTuple):
    """With the conditions folded in, and the gate's terms multiplied by −log₂ e."""

    analysis: np.ndarray  # (atoms, pixels)
    synthesis: np.ndarray  # (pixels, atoms)
    coupling: np.ndarray
    pooling: np.ndarray  # (context, 9)
    context_bias: np.ndarray
    gating: np.ndarray
    gate_bias: np.ndarray
    own_weight: np.ndarray


@kernel
def sweep(
    weights: StageWeights,
    phases: np.ndarray,
    offsets: np.ndarray,
    pitch: int,
    is_patch: np.ndarray,
    precision: np.ndarray,
    context: np.ndarray,
    recent: np.ndarray,
    gathered: np.ndarray,
    scratch: np.ndarray,
    removed: np.ndarray,
) -> None:
    """Updates `context` (block, feature, lane) and adds Uᵀz to `removed`.

    Pooling needs the next row of patches, so gating follows `lag` blocks behind analysis. What
    it needs waits in two rings that stay in cache: `recent` holds v and f, and `gathered` holds
    h + C f, with its first block repeated at its end so that a load may run over.
    """
    blocks, features, atoms = len(context), context.shape[1], len(weights.analysis)
    lag, width = len(recent) - 1, gathered.shape[1]
    ring = width - LANES
    atom_rows, feature_rows = np.arange(atoms) * LANES, np.arange(features) * LANES
    neighbours = np.empty(9, np.intp)
    gathered[:] = 0
    for block in range(blocks + lag):
        start, slot = block * LANES, block * LANES % ring
        if block < blocks:
            responses, activity = recent[block % (lag + 1), 0], recent[block % (lag + 1), 1]
            for row in range(0, atoms, ROWS):
                sums = product(weights.analysis, row, phases, offsets, start)
                for i in range(ROWS):
                    store(responses, (row + i) * LANES, sums[i] * load(is_patch, start))
            for at in range(0, atoms * LANES, LANES):
                v = load(responses, at) * load(precision, start)
                store(activity, at, log2(v * v + 1.0))
            for row in range(0, features, ROWS):
                sums = product(weights.coupling, row, activity, atom_rows, 0)
                for i in range(ROWS):
                    h = sums[i] + load(context, start * features + (row + i) * LANES)
                    store(gathered, (row + i) * width + slot, h * load(is_patch, start))
        else:
            gathered[:, slot : slot + LANES] = 0
        if slot == 0:
            for row in range(features):
                store(gathered, row * width + ring, load(gathered, row * width))
        if block < lag:
            continue

        start -= lag * LANES
        responses, activity = recent[(block + 1) % (lag + 1), 0], recent[(block + 1) % (lag + 1), 1]
        for k in range(9):
            neighbours[k] = (start + (k // 3 - 1) * pitch + k % 3 - 1) % ring
        for row in range(features):
            h = broadcast(weights.context_bias[row])
            for k in range(9):
                h += weights.pooling[row, k] * load(gathered, row * width + neighbours[k])
            store(context, start * features + row * LANES, h)
            store(scratch, row * LANES, maximum(h, 0.0))
        for row in range(0, atoms, ROWS):
            sums = product(weights.gating, row, scratch, feature_rows, 0)
            for i in range(ROWS):
                at = (row + i) * LANES
                store(activity, at, sums[i] - weights.own_weight[row + i] * load(activity, at))
        for row in range(atoms):
            odds = exp2_minus_one(load(activity, row * LANES) + weights.gate_bias[row])
            store(responses, row * LANES, load(responses, row * LANES) / (odds + 2.0))
        add_product(weights.synthesis, responses, atom_rows, removed, offsets, start)


@kernel
def inherit(
    context: np.ndarray, pitch: int, coarse: np.ndarray, coarse_pitch: int, first: int
) -> None:
    """Each position starts with the context of the coarser position that covers it, from `first` on."""
    last = len(coarse) * LANES - 1
    sources = np.empty(LANES, np.uintp)
    flat = coarse.ravel()
    for block in range(len(context)):
        for lane in range(LANES):
            row, column = divmod(block * LANES + lane, pitch)
            at = min(first + row // 2 * coarse_pitch + column // 2, last)
            sources[lane] = at // LANES * LANES * context.shape[1] + at % LANES
        for feature in range(context.shape[1]):
            for lane in range(LANES):
                context[block, feature, lane] = flat[sources[lane] + np.uintp(feature * LANES)]


@kernel
def add_responses(
    filters: np.ndarray, phases: np.ndarray, offsets: np.ndarray, context: np.ndarray
) -> None:
    feature_rows = np.arange(len(filters)) * LANES
    for block in range(len(context)):
        add_product(filters, phases, offsets + block * LANES, context[block], feature_rows, 0)


@kernel
def split_phases(image: np.ndarray, phases: np.ndarray, pitch: int) -> None:
    for channel in range(len(image)):
        for row in range(image.shape[1]):
            first, start = 4 * channel + 2 * (row % 2), row // 2 * pitch
            line, even, odd = image[channel, row], phases[first, start:], phases[first + 1, start:]
            for column in range(len(line) // 2):
                even[column], odd[column] = line[2 * column], line[2 * column + 1]


@kernel
def merge_phases(phases: np.ndarray, image: np.ndarray, pitch: int) -> None:
    for channel in range(len(image)):
        for row in range(image.shape[1]):
            first, start = 4 * channel + 2 * (row % 2), row // 2 * pitch
            line, even, odd = image[channel, row], phases[first, start:], phases[first + 1, start:]
            for column in range(len(line) // 2):
                line[2 * column], line[2 * column + 1] = even[column], odd[column]


class Level:
    """The memory for all stages at one size, and the context that passes between them."""

    def __init__(
        self,
        shape: tuple[int, ...],
        patch: int,
        sizes: tuple[int, int],
        gain: np.ndarray,
        coarser: "Level | None",
        corner: tuple[int, int] = (0, 0),
    ) -> None:
        """`shape` is (channels, height, width), `sizes` is (atoms, context features), and `gain`
        is given for each patch. `corner` is where this level begins, if it is only a part.
        """
        atoms, features = sizes
        self.mirror = Mirror(shape[1:], (patch // 2 - 1,) * 2)
        self.padded = np.empty((shape[0], *self.mirror.padded_shape), np.float32)
        self.pitch = self.padded.shape[2] // 2
        positions = round_up(len(gain) * self.pitch)
        plane = round_up(positions + patch // 2 * self.pitch)
        self.phases, self.removed = aligned_zeros(2, 4 * shape[0], plane)
        self.offsets = self._offsets(shape[0], patch)
        self.is_patch, self.precision = aligned_zeros(2, positions)
        for line, values in ((self.is_patch, 1), (self.precision, 1 / gain)):
            line[: len(gain) * self.pitch].reshape(len(gain), -1)[:, : gain.shape[1]] = values
        lag = self.pitch // LANES + 1
        self.recent = aligned_zeros(lag + 1, 2, atoms, LANES)
        self.gathered = aligned_zeros(features, (2 * lag + 2) * LANES)
        self.scratch = aligned_zeros(features, LANES)
        self.context = aligned_zeros(positions // LANES, features, LANES)
        if coarser:
            inherit(
                self.context,
                self.pitch,
                coarser.context,
                coarser.pitch,
                corner[0] // 4 * coarser.pitch + corner[1] // 4,
            )

    def _offsets(self, channels: int, patch: int) -> np.ndarray:
        channel, row, column = np.indices((channels, patch, patch)).reshape(3, -1)
        phase = 4 * channel + 2 * (row % 2) + column % 2
        return phase * self.phases.shape[1] + row // 2 * self.pitch + column // 2

    def inform(self, side: np.ndarray, filters: np.ndarray) -> None:
        """Adds the responses of `filters` on a map, which is zero outside, to the context."""
        patch = filters.shape[1]
        split_phases(np.pad(side, patch // 2 - 1)[None], self.phases, self.pitch)
        flat = filters.reshape(len(filters), -1)
        add_responses(flat, self.phases, self._offsets(1, patch), self.context)

    def stage(self, x: np.ndarray, weights: StageWeights) -> np.ndarray:
        """Uᵀz, in memory that the next call uses again."""
        split_phases(self.mirror.apply(x, out=self.padded), self.phases, self.pitch)
        self.removed[:] = 0
        sweep(
            weights, self.phases, self.offsets, self.pitch, self.is_patch, self.precision,
            self.context, self.recent, self.gathered, self.scratch, self.removed,
        )  # fmt: skip
        merge_phases(self.removed, self.padded, self.pitch)
        return self.mirror.adjoint(self.padded)
