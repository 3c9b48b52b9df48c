import numpy as np
import pytest
from helpers import noisy, photo, psnr

import sparsestudio as ss
from sparsestudio.engine.kernels.lasso import lasso
from sparsestudio.engine.models.dictionaries.coding import Coder
from sparsestudio.engine.models.dictionaries.kronecker import analyse, atoms_at, synthesise
from sparsestudio.engine.models.dictionaries.ksvd import ksvd_round
from sparsestudio.engine.models.dictionaries.online import OnlineRounds, OnlineSettings
from sparsestudio.engine.optimising.spheres import normalise


def planted(rng, shapes, count=200, sparsity=3):
    coder = Coder([normalise(rng.standard_normal(shape)) for shape in shapes])
    dictionary = atoms_at(coder.factors, np.arange(coder.count))
    codes = np.zeros((count, coder.count), "f4")
    for row in codes:
        values = rng.choice([-1, 1], sparsity) * rng.uniform(1, 2, sparsity)
        row[rng.choice(coder.count, sparsity, replace=False)] = values
    return coder, dictionary, codes, (codes @ dictionary).T.copy()


SHAPES = [[(70, 48)], [(9, 8), (10, 7)], [(4, 4), (5, 5), (6, 5)]]


@pytest.mark.parametrize("shapes", SHAPES)
def test_factors_act_as_their_kronecker_product(shapes, rng):
    coder, dictionary, codes, signals = planted(rng, shapes)
    expanded = coder.factors[0]
    for factor in coder.factors[1:]:
        expanded = np.kron(expanded, factor)
    assert np.allclose(dictionary, expanded)
    assert np.allclose(synthesise(coder.factors, codes), signals, atol=1e-5)
    assert np.allclose(analyse(coder.factors, signals), signals.T @ expanded.T, atol=1e-5)


@pytest.mark.parametrize("shapes", SHAPES)
def test_omp_is_the_textbook_algorithm(shapes, rng):
    coder, dictionary, _, signals = planted(rng, shapes, count=30)
    signals += 0.1 * rng.standard_normal(signals.shape, "f4")
    for signal, atoms, values in zip(signals.T, *coder.omp(signals, 5), strict=True):
        chosen, residual = [], signal
        for _ in range(5):
            chosen.append(np.abs(dictionary @ residual).argmax())
            fit = np.linalg.lstsq(dictionary[chosen].T, signal)[0]
            residual = signal - fit @ dictionary[chosen]
        assert atoms.tolist() == chosen
        assert np.allclose(values, fit, atol=2e-3)
        refitted = coder.refitted(signal[:, None], atoms[None], np.zeros((1, 5), "f4"))[0]
        assert np.allclose(refitted[:, 0], signal - residual, atol=2e-3)


def test_fista_meets_the_optimality_conditions_of_the_lasso(rng):
    coder, dictionary, _, signals = planted(rng, SHAPES[0], count=20)
    weights = (rng.random(signals.shape) < 0.8).astype("f4")
    codes = coder.fista(signals, 0.1, 1500, weights)
    slopes = ((signals.T - codes @ dictionary) * weights.T) @ dictionary.T
    assert np.abs(slopes).max() < 0.101
    assert np.allclose(slopes[codes != 0], 0.1 * np.sign(codes[codes != 0]), atol=1e-3)


@pytest.mark.parametrize(("count", "shape"), [(1, (5, 3)), (70, (70, 48)), (128, (32, 9))])
def test_coordinate_descent_meets_them_too(count, shape, rng):
    _, dictionary, _, signals = planted(rng, [shape], count)
    codes, residuals = lasso(dictionary, signals.T, np.full(2000, 0.1))
    assert np.allclose(residuals, signals.T - codes @ dictionary, atol=1e-3)
    slopes = residuals @ dictionary.T
    assert np.abs(slopes).max() < 0.101
    assert np.allclose(slopes[codes != 0], 0.1 * np.sign(codes[codes != 0]), atol=1e-3)


def test_online_learning_finds_a_planted_dictionary(rng):
    _, dictionary, _, signals = planted(rng, [(30, 20)], count=1500)
    advance, found = OnlineRounds(normalise(signals.T)), normalise(signals.T[:30])
    for _ in range(100):
        found, _ = advance(found, OnlineSettings(lam=0.15))
    assert np.mean(np.abs(found @ dictionary.T).max(axis=0) > 0.99) > 0.8


def test_masked_omp_fills_in_planted_signals(rng):
    coder, _, _, signals = planted(rng, SHAPES[0], sparsity=2)
    weights = (rng.random(signals.shape) < 0.7).astype("f4")
    assert (
        np.median(
            np.abs(coder.masked_omp(signals * weights, weights, 4, 1e-6) - signals).max(axis=0)
        )
        < 0.01
    )


def test_ksvd_finds_a_planted_dictionary(rng):
    _, dictionary, _, signals = planted(rng, [(30, 20)], count=1500)
    found = normalise(signals.T[:30])
    for _ in range(60):
        found, _ = ksvd_round(found, signals.T.copy(), 3, 1e-6, 0.95)
    assert np.mean(np.abs(found @ dictionary.T).max(axis=0) > 0.99) > 0.8


def test_a_stack_gains_from_being_a_volume_with_learned_or_cosine_slices():
    clean = np.array([photo(70, 64)[shift // 3 :][:64, :, 0] for shift in range(7)], float)
    stack = noisy(clean, 30)
    learned = ss.train(
        "sedil-separable", [clean], axes="ZYX", slices=3, patch_size=6, patches=1500, iterations=80
    )
    planewise = psnr(clean, ss.denoise(stack, 30, "sedil-separable", axes="ZYX", slices=1))
    for model in ("sedil-separable", learned):
        assert psnr(clean, ss.denoise(stack, 30, model, axes="ZYX")) > planewise + 0.5
