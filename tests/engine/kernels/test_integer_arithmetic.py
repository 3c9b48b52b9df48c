"""The cascade's products in small integers, and one whole stage, against float64."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import correlate
from scipy.special import expit

from sparsestudio.engine.kernels.cascade import StageSettings, StageWeights
from sparsestudio.engine.kernels.integers import in_bytes, in_pairs, multiply
from sparsestudio.engine.kernels.level import Level
from sparsestudio.engine.kernels.toom_cook import filters_at_points
from sparsestudio.engine.kernels.vectors import LANES, kernel


@kernel
def multiplied(matrices, source, room, target):
    multiply(matrices, 0, source, room, target)


def extremes(count, length, rng):
    """Rows that make the largest sums with each other, at every scale."""
    kinds = [np.ones(length), np.eye(length)[1], np.arange(length) % 4 < 2, np.zeros(length)]
    rows = np.vstack([*kinds, *np.negative(kinds, dtype=float), rng.normal(size=(count, length))])
    return rows[:count] * 10 ** rng.uniform(-5, 8, (count, 1))


@pytest.mark.parametrize("length", [4, 72, 1000])
@pytest.mark.parametrize(("rounded", "error"), [(in_pairs, 3e-4), (in_bytes, 1e-2)])
def test_no_product_overflows(rounded, error, length, rng):
    matrix, source = extremes(20, length, rng), extremes(LANES, length, rng).T
    source = np.ascontiguousarray(abs(source) if rounded is in_bytes else source, np.float32)
    sizes = np.outer(np.linalg.norm(matrix, axis=1), np.linalg.norm(source, axis=0))
    target, room = np.empty((20, LANES), np.float32), np.ones(source.shape, np.int32)
    multiplied(rounded(matrix[None]), source, room, target)
    assert (abs(target - matrix @ source) <= 2 * error * sizes).all()


def plain_stage(x, stride, atoms, synthesis, coupling, pooling, gating, own):
    patch = atoms.shape[-1]
    widths = [(0, 0), *[[(patch - stride) // 2] * 2] * 2]
    places = np.pad(np.arange(x.size).reshape(x.shape), widths, "symmetric")
    places = sliding_window_view(places, (patch, patch), (1, 2))[:, ::stride, ::stride]
    v = np.einsum("cyxij,acij->ayx", x.ravel()[places], atoms)
    f = np.log2(1 + v**2)
    gathered = zip(np.tensordot(coupling, f, 1), pooling, strict=True)
    h = np.array([correlate(*pair, mode="constant") for pair in gathered])
    z = v * expit(np.tensordot(gating, h.clip(0), 1) - own[:, None, None] * f)
    spread = np.einsum("ayx,acij->cyxij", z, synthesis)
    return np.bincount(places.ravel(), spread.ravel()).reshape(x.shape)


@pytest.mark.parametrize(("patch", "stride"), [(4, 2), (6, 2), (8, 2), (12, 2), (4, 4), (12, 4)])
@pytest.mark.parametrize("shape", [(1, 4, 4), (3, 44, 84)])
def test_a_stage_follows_its_formulas_however_bright_the_ground(patch, stride, shape, rng):
    atoms = rng.normal(0, 1 / patch, (2, 12, shape[0], patch, patch))
    atoms -= atoms.mean(axis=(3, 4), keepdims=True)
    coupling, gating = rng.normal(0, 0.3, (8, 12)), rng.normal(0, 0.3, (12, 8))
    pooling, own = rng.normal(0, 0.3, (8, 3, 3)), rng.random(12)
    analysis, synthesis = (filters_at_points(each, stride) for each in atoms)
    to_exponent = -np.log2(np.e)
    weights = StageWeights(
        in_pairs(analysis), in_pairs(coupling[None]), pooling.astype("f4"),
        in_pairs(gating[None] * to_exponent), (own * to_exponent).astype("f4"),
        in_pairs(synthesis.swapaxes(1, 2)),
    )  # fmt: skip
    settings = StageSettings(np.ones(12, "f4"), np.zeros(8, "f4"), np.zeros(12, "f4"))
    x = rng.normal(size=shape) + np.reshape([1000, -300, 0][: shape[0]], (-1, 1, 1))
    gain = np.ones(np.array(shape[1:]) // stride, np.float32)
    level = Level(shape[0], (patch, stride), (12, 8, shape[0]), gain)
    expected = plain_stage(x, stride, *atoms, coupling, pooling, gating, own)
    errors = level.stage(x.astype("f4"), np.zeros(shape, "f4"), weights, settings) - expected
    assert errors.std() < 3e-3 * expected.std()
