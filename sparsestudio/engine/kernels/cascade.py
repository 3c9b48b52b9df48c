"""One stage of a cascade, fused into a single sweep over the picture.

The sweep works on blocks of ROWS × LANES patches; `level` says how they lie in memory. Its four matrix
products are those of `integers`, and Ω and U act at the points of `toom_cook`.
"""

from typing import NamedTuple

import numpy as np

from .algebra import ROWS, product, rough_exp2, rough_log2
from .integers import Matrices, multiply
from .vectors import LANES, broadcast, light_kernel, load, maximum, prefetch, store, subroutine


class StageWeights(NamedTuple):
    """What no condition changes. The gate's terms are multiplied by −log₂ e."""

    analysis: Matrices  # (point, atom, line)
    coupling: Matrices
    pooling: np.ndarray  # (feature, 3, 3)
    gating: Matrices
    own_weight: np.ndarray
    synthesis: Matrices  # (point, line, atom)


class StageSettings(NamedTuple):
    """What the conditions set. The gate's bias is multiplied by −log₂ e."""

    scale: np.ndarray
    context_bias: np.ndarray
    gate_bias: np.ndarray


class Patches(NamedTuple):
    """Where the patches and their lines lie."""

    pitch: int
    is_patch: np.ndarray  # (block, row, lane)
    precision: np.ndarray  # likewise: 1 / gain
    offsets: np.ndarray  # (point, line), from a patch's position
    # Atoms have no mean, so a level near the patch's is subtracted. That keeps the integers fine.
    level_offsets: np.ndarray  # for each line
    level_shares: np.ndarray  # for each point
    restored_offsets: np.ndarray  # like `offsets`, for the channels that U writes
    from_rows: np.ndarray  # (point, row)


class Room(NamedTuple):
    """The memory that a sweep works in."""

    recent: np.ndarray  # (block, 2, row, atom, lane): a ring of v and f
    gathered: np.ndarray  # (feature, row, position): a ring of h + C f
    wide: np.ndarray  # (point, atom, lane)
    narrow: np.ndarray  # (row, feature or line, lane)
    integers: np.ndarray
    points: np.ndarray  # where each begins in `wide`
    neighbours: np.ndarray  # (ROWS + 2, 3): places in `gathered`


@subroutine
def analyse(
    analysis: Matrices, phases: np.ndarray, start: int, patches: Patches, room: Room
) -> None:
    """Writes Ω x, at each point, into the wide room."""
    for point, share in enumerate(patches.level_shares):
        for line, offset in enumerate(patches.level_offsets):
            at = start + patches.offsets[point, line]
            store(
                room.narrow, line * LANES, load(phases, at) - share * load(phases, start + offset)
            )
            prefetch(phases, at + 2 * LANES)
        multiply(analysis, point, room.narrow[0], room.integers, room.wide[point])


@subroutine
def activate(
    scale: np.ndarray, block: int, patches: Patches, room: Room, recent: np.ndarray
) -> None:
    """From the wide room to v and 2ᶠ, in `recent`."""
    responses, activity = recent[0], recent[1]
    for atom in range(len(scale)):
        sums = product(patches.from_rows.T, 0, room.wide, room.points, atom * LANES)
        for row in range(ROWS):
            place, at = (block * ROWS + row) * LANES, (row * len(scale) + atom) * LANES
            u = sums[row] * (load(patches.precision, place) * scale[atom])
            store(responses, at, sums[row] * load(patches.is_patch, place))
            store(activity, at, u * u + 1.0)


@subroutine
def gather(
    coupling: Matrices,
    activity: np.ndarray,
    context: np.ndarray,
    is_patch: np.ndarray,
    slot: int,
    room: Room,
) -> None:
    """Turns one block's 2ᶠ into f, and writes h + C f into the ring, from the position `slot` on."""
    gathered, coupled, features = room.gathered, room.narrow[0], len(room.gathered)
    for row in range(ROWS):
        values = activity[row]
        for atom in range(len(values)):
            store(values, atom * LANES, rough_log2(load(values, atom * LANES)))
            if atom < features:
                prefetch(context, (row * features + atom) * LANES)
                prefetch(gathered, (atom * ROWS + row) * gathered.shape[2] + slot)
        multiply(coupling, 0, values, room.integers, coupled)
        for feature in range(features):
            h = load(coupled, feature * LANES) + load(context, (row * features + feature) * LANES)
            at = (feature * ROWS + row) * gathered.shape[2] + slot
            store(gathered, at, h * load(is_patch, row * LANES))


@subroutine
def pool(
    pooling: np.ndarray, bias: np.ndarray, start: int, pitch: int, room: Room, context: np.ndarray
) -> None:
    """Writes one block's new context, and its positive part into the narrow room."""
    gathered, features, width = room.gathered, len(pooling), room.gathered.shape[2]
    places = room.neighbours
    for row in range(-1, ROWS + 1):
        for column in range(-1, 2):
            position = (start + row // ROWS * pitch + column) % (width - LANES)
            places[row + 1, column + 1] = row % ROWS * width + position
    for feature in range(features):
        first = feature * ROWS * width
        a = b = c = d = broadcast(bias[feature])
        for column in range(3):
            p = load(gathered, first + places[0, column])
            q = load(gathered, first + places[1, column])
            r = load(gathered, first + places[2, column])
            for tap in range(3):
                s, weight = (
                    load(gathered, first + places[tap + 3, column]),
                    pooling[feature, tap, column],
                )
                a, b, c, d = a + weight * p, b + weight * q, c + weight * r, d + weight * s
                p, q, r = q, r, s
        for row, h in enumerate((a, b, c, d)):
            store(context, (row * features + feature) * LANES, h)
            store(room.narrow[row], feature * LANES, maximum(h, 0.0))


@subroutine
def gate(weights: StageWeights, bias: np.ndarray, recent: np.ndarray, room: Room) -> None:
    """From the narrow room to the odds against each gate, in the wide room."""
    for row in range(ROWS):
        odds, activity = room.wide[row], recent[1, row]
        multiply(weights.gating, 0, room.narrow[row], room.integers, odds)
        for atom in range(len(bias)):
            own = weights.own_weight[atom] * load(activity, atom * LANES)
            store(odds, atom * LANES, load(odds, atom * LANES) + bias[atom] - own)
        for at in range(0, odds.size, LANES):
            store(odds, at, rough_exp2(load(odds, at)) + 1.0)


@subroutine
def synthesise(
    synthesis: Matrices,
    responses: np.ndarray,
    start: int,
    patches: Patches,
    room: Room,
    removed: np.ndarray,
) -> None:
    """Adds Uᵀz to `removed`, from v and the odds in the wide room."""
    wide, size, from_rows = room.wide, room.wide[0].size, patches.from_rows
    for at in range(0, size, LANES):
        a = load(responses, at) / load(wide, at)
        b = load(responses, at + size) / load(wide, at + size)
        c = load(responses, at + 2 * size) / load(wide, at + 2 * size)
        d = load(responses, at + 3 * size) / load(wide, at + 3 * size)
        for point in range(len(wide)):
            z = from_rows[point, 0] * a + from_rows[point, 1] * b
            store(wide, point * size + at, z + from_rows[point, 2] * c + from_rows[point, 3] * d)
    for point in range(len(wide)):
        multiply(synthesis, point, wide[point], room.integers, room.narrow[0])
        for line in range(synthesis.steps.shape[1]):
            at = start + patches.restored_offsets[point, line]
            store(removed, at, load(removed, at) + load(room.narrow, line * LANES))
            prefetch(removed, at + 2 * LANES)


@light_kernel
def sweep(
    weights: StageWeights,
    settings: StageSettings,
    phases: np.ndarray,
    patches: Patches,
    room: Room,
    context: np.ndarray,
    removed: np.ndarray,
) -> None:
    """Updates `context` (block, row, feature, lane) and adds Uᵀz to `removed`.

    Pooling needs the next band of patches, so gating follows `lag` blocks behind analysis. What it
    needs waits in two rings. The first block of `gathered` is repeated at its end, so that a load
    may run over.
    """
    blocks, lag, gathered = len(context), len(room.recent) - 1, room.gathered
    ring, lines = gathered.shape[2] - LANES, range(0, gathered.size, gathered.shape[2])
    for at in range(0, gathered.size, LANES):
        store(gathered, at, broadcast(0.0))
    for block in range(blocks + lag):
        slot, late = block * LANES % ring, block - lag
        if block < blocks:
            recent = room.recent[block % (lag + 1)]
            analyse(weights.analysis, phases, block * LANES, patches, room)
            activate(settings.scale, block, patches, room, recent)
            gather(weights.coupling, recent[1], context[block], patches.is_patch[block], slot, room)
        else:
            for at in lines:
                store(gathered, at + slot, broadcast(0.0))
        if slot == 0:
            for at in lines:
                store(gathered, at + ring, load(gathered, at))
        if late >= 0:
            start, recent = late * LANES, room.recent[late % (lag + 1)]
            pool(weights.pooling, settings.context_bias, start, patches.pitch, room, context[late])
            gate(weights, settings.gate_bias, recent, room)
            synthesise(weights.synthesis, recent[0], start, patches, room, removed)
