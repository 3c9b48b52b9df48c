"""One stage of a cascade, fused into a single sweep over the image.

Patches lie two or four pixels apart, so the image is kept as its phases (at two: even and odd rows
and columns), each flattened. A pixel of a patch is then a fixed offset from the patch's position,
and LANES neighbouring positions make a block.
"""

from typing import NamedTuple

import numpy as np

from ..core.mirror import Mirror
from .algebra import ROWS, add_product, exp2_minus_one, log2, product
from .vectors import (
    LANES,
    aligned_zeros,
    broadcast,
    inlined,
    kernel,
    load,
    maximum,
    round_up,
    store,
)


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
    """Adds the filters' responses on every patch to the context."""
    feature_rows = np.arange(len(filters)) * LANES
    for block in range(len(context)):
        add_product(filters, phases, offsets + block * LANES, context[block], feature_rows, 0)


@inlined
def _move(image: np.ndarray, phases: np.ndarray, pitch: int, stride: int, is_back: bool) -> None:
    plane, flat = np.uintp(phases.shape[1]), phases.ravel()
    for channel in range(len(image)):
        for row in range(image.shape[1]):
            first = (channel * stride + row % stride) * stride * phases.shape[1]
            line, start = image[channel, row], np.uintp(first + row // stride * pitch)
            for column in range(len(line) // stride):
                for phase in range(stride):
                    at = start + np.uintp(phase) * plane + np.uintp(column)
                    if is_back:
                        line[stride * column + phase] = flat[at]
                    else:
                        flat[at] = line[stride * column + phase]


@kernel
def split_phases(image: np.ndarray, phases: np.ndarray, pitch: int, stride: int) -> None:
    """Copies an image into its flattened phases."""
    if stride == 2:  # only a constant stride is vectorised
        _move(image, phases, pitch, 2, False)
    else:
        _move(image, phases, pitch, 4, False)


@kernel
def merge_phases(phases: np.ndarray, image: np.ndarray, pitch: int, stride: int) -> None:
    """Copies flattened phases back into an image."""
    if stride == 2:
        _move(image, phases, pitch, 2, True)
    else:
        _move(image, phases, pitch, 4, True)


class Level:
    """The memory for all stages at one size, and the context that passes between them."""

    def __init__(
        self,
        shape: tuple[int, ...],
        patches: tuple[int, int],
        sizes: tuple[int, int],
        gain: np.ndarray,
        coarser: "Level | None",
        corner: tuple[int, int] = (0, 0),
    ) -> None:
        """`shape` is (channels, height, width), `patches` is (side, stride), `sizes` is (atoms,
        context features), and `gain` is given for each patch. `corner` is where this level
        begins, if it is only a part.
        """
        (atoms, features), (patch, stride) = sizes, patches
        self.stride, self.reach = stride, (patch - stride) // 2
        self.mirror = Mirror(shape[1:], (self.reach, self.reach))
        self.padded = np.empty((shape[0], *self.mirror.padded_shape), np.float32)
        self.pitch = self.padded.shape[2] // stride
        positions = round_up(len(gain) * self.pitch)
        plane = round_up(positions + patch // stride * self.pitch)
        self.phases, self.removed = aligned_zeros(2, stride**2 * shape[0], plane)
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
        stride = self.stride
        phase = (channel * stride + row % stride) * stride + column % stride
        return phase * self.phases.shape[1] + row // stride * self.pitch + column // stride

    def _place(self, planes: np.ndarray, patch: int, phases: np.ndarray) -> np.ndarray:
        """Puts planes, which are zero outside, into `phases`; returns a small patch's offsets."""
        reach = (patch - self.stride) // 2
        padded = np.pad(planes, ((0, 0), (reach, reach), (reach, reach)))
        split_phases(padded, phases, self.pitch, self.stride)
        return self._offsets(len(planes), patch)

    def inform(self, side: np.ndarray, filters: np.ndarray) -> None:
        """Adds the responses of `filters` on a map to the context."""
        offsets = self._place(side[None], filters.shape[1], self.phases)
        add_responses(filters.reshape(len(filters), -1), self.phases, offsets, self.context)

    def accompany(self, planes: np.ndarray, patch: int) -> None:
        """From now on, each atom goes on over a patch of these planes."""
        own, length = self.phases.shape
        self.phases = aligned_zeros(own + self.stride**2 * len(planes), length)
        offsets = self._place(planes, patch, self.phases[own:])
        self.offsets = np.concatenate([self.offsets, own * length + offsets])

    def stage(self, x: np.ndarray, weights: StageWeights) -> np.ndarray:
        """Uᵀz, in memory that the next call uses again."""
        split_phases(self.mirror.apply(x, out=self.padded), self.phases, self.pitch, self.stride)
        self.removed[:] = 0
        sweep(
            weights, self.phases, self.offsets, self.pitch, self.is_patch, self.precision,
            self.context, self.recent, self.gathered, self.scratch, self.removed,
        )  # fmt: skip
        merge_phases(self.removed, self.padded, self.pitch, self.stride)
        return self.mirror.adjoint(self.padded)
