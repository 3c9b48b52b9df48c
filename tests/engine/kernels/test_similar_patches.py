import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from sparsestudio.engine.core.similar import (
    FARTHEST,
    HEATS,
    LIMIT,
    MATCHES,
    NEAREST,
    OWN_RIDGE,
    RIDGE,
    SHIFTS,
)
from sparsestudio.engine.kernels.matching import companions, matches


def plain_matches(pilot, top, left):
    patches, winners = sliding_window_view(pilot, (8, 8)), {}
    for row, column in np.ndindex(patches.shape[:2]):
        if NEAREST <= max(abs(row - top), abs(column - left)) <= FARTHEST:
            heat = ((row - top + FARTHEST) * SHIFTS + column - left + FARTHEST) % HEATS
            entry = np.sum((patches[row, column] - patches[top, left]) ** 2), row, column
            winners[heat] = min(winners.get(heat, entry), entry)
    return [place for _, *place in sorted(winners.values())[:MATCHES]]


@pytest.mark.parametrize("shape", [(8, 8), (8, 16), (24, 44)])
def test_companions_follow_their_formulas(shape, rng):
    pilot, removed = rng.standard_normal((2, *shape), np.float32)
    sums, counts = np.zeros((4, *shape)), np.zeros(shape)
    for top, left in 4 * np.argwhere(np.ones(np.array(shape) // 4 - 1)):
        found = plain_matches(pilot, top, left)
        own, theirs, removals = (
            np.reshape([each[r : r + 8, c : c + 8] for r, c in places], (-1, 64))
            for each, places in ((pilot, [(top, left)]), (pilot, found), (removed, found))
        )
        own, theirs = own[0] - own.mean(), theirs - theirs.sum(1, keepdims=True) / 64
        ridge = np.linalg.solve(
            theirs @ theirs.T + np.diag(RIDGE + OWN_RIDGE * (theirs**2).sum(1)), theirs @ own
        )
        mixes = np.array([ridge, np.full(len(found), 1 / MATCHES)])
        planes = np.vstack([mixes @ removals, mixes @ theirs - own]).reshape(4, 8, 8)
        sums[:, top : top + 8, left : left + 8] += planes
        counts[top : top + 8, left : left + 8] += 1
    expected = (sums / counts).clip(-LIMIT, LIMIT)
    assert np.allclose(companions(pilot, pilot + removed), expected, atol=1e-4)


def test_a_planted_copy_is_the_best_match(rng):
    pilot = rng.standard_normal((48, 64), np.float32)
    pilot[3:11, 37:45] = pilot[20:28, 16:24]
    assert np.divmod(matches(pilot)[5, 4, 0], SHIFTS) == (FARTHEST - 17, FARTHEST + 21)


def test_a_gpu_trains_on_the_same_companions(rng):
    torch = pytest.importorskip("torch")
    from sparsestudio.engine.models.cascade.training import matching

    pilot, data = rng.standard_normal((2, 32, 40), np.float32)
    planes = matching.companions(
        *torch.tensor(np.stack([pilot, data]))[:, None], matching.cell_distances
    )
    assert np.allclose(planes[0], companions(pilot, data), atol=1e-3)
