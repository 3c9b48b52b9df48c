from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from helpers import noisy, photo, psnr, step_scene

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.kernels.lasso import lasso
from sparsestudio.engine.models import diagnostics
from sparsestudio.engine.models.dictionaries.coding import Coder
from sparsestudio.engine.models.dictionaries.kronecker import analyse, atoms_at, synthesise
from sparsestudio.engine.models.dictionaries.ksvd import ksvd_round
from sparsestudio.engine.models.dictionaries.online import OnlineRounds, OnlineSettings
from sparsestudio.engine.models.methods import METHODS
from sparsestudio.engine.models.transform.objective import positive_roots
from sparsestudio.engine.optimising.spheres import normalise

PLAIN = [name for name in METHODS if "cascade" not in name]
SMALL = {"patch_size": 4, "patches": 1000}


def images_for(name):
    guide, _, truth = step_scene()
    return [(as_noisy_guide(guide), truth)] if METHODS[name].paired else [photo(200, 200)]


def as_noisy_guide(guide):
    return noisy(guide, 3)


def run_of(name, **values):
    method = METHODS[name]
    data = [[*map(Image, item)] if method.paired else Image(item) for item in images_for(name)]
    settings = method.settings(**SMALL, **values)
    return closing(method.learn(data, settings, None)), settings


def after(run, steps, settings=None):
    snapshot = run.send(settings)
    return ([snapshot, *islice(run, steps)])[-1]


@pytest.mark.parametrize("name", PLAIN)
def test_each_method_lowers_its_cost_and_is_repeatable(name):
    with run_of(name)[0] as run, run_of(name)[0] as again:
        first, last = next(run), after(run, 25)
        assert np.array_equal(last.model.atoms, after(again, 26).model.atoms)
    assert next(iter(last.curves.values())) < next(iter(first.curves.values()))


@pytest.mark.parametrize("name", PLAIN)
def test_each_method_saves_restores_and_continues(name, folder):
    model = ss.train(name, images_for(name), iterations=25, **SMALL)
    model.save("own.npz")
    assert np.array_equal(ss.load_model("own.npz").atoms, model.atoms)
    if METHODS[name].paired:
        guide, depth, truth = step_scene()
        assert (
            np.mean(abs(ss.upsample_depth(depth, guide, "own.npz") - truth.astype(float)) > 100)
            < 0.03
        )
    else:
        clean = photo()[..., 0]
        assert psnr(clean, ss.denoise(noisy(clean, 20), 20, "own.npz")) > 26
    further = ss.train(name, images_for(name), start="own.npz", iterations=1)
    unit, moved = (diagnostics.unit_rows(each.atoms) for each in (model, further))
    assert np.median(abs(np.sum(unit * moved, axis=1))) > 0.9


@pytest.mark.parametrize("name", PLAIN)
def test_no_slider_position_kills_a_run(name):
    running, settings = run_of(name)
    with running as run:
        next(run)
        for field, spec in settings.specs().items():
            for value in spec.bounds if spec.live else ():
                snapshot = after(run, 3, replace(settings, **{field: value}))
                assert np.isfinite([*snapshot.curves.values()]).all(), (field, value)
                assert np.isfinite(snapshot.model.atoms).all(), (field, value)


def test_kappa_and_mu_bend_a_running_operator_and_moving_back_recovers():
    running, settings = run_of("goal")
    with running as run:
        usual = after(run, 150).model.summary()
        collapsed = after(run, 300, replace(settings, kappa=0, mu=0)).model.summary()
        recovered = after(run, 300, settings).model.summary()
    assert usual["condition_number"] < 1.9 and usual["coherence"] < 0.9
    assert collapsed["condition_number"] > 20 and collapsed["coherence"] > 0.9
    assert recovered["condition_number"] < 1.9 and recovered["coherence"] < 0.9


def test_included_goal_is_well_conditioned_and_has_no_constant_atom():
    model = ss.load_model("goal")
    assert model.atoms.shape == (128, 8, 8)
    assert np.abs(model.atoms.mean(axis=(1, 2))).max() < 1e-6
    assert model.inspect()["condition_number"] <= 1.9 and model.inspect()["coherence"] <= 0.85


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


@pytest.mark.parametrize(
    "values", [{}, {"lam3": 0}, {"atoms": 16, "lam3": 0}, {"atoms": 16}, {"lam1": 1}]
)
def test_the_transforms_objective_never_rises_after_the_first_update(values):
    with run_of("transform", **values)[0] as run:
        costs = np.array([snapshot.curves["cost"] for snapshot in islice(run, 1, 30)])
    assert (np.diff(costs) < 1e-6 * costs[0]).all()


def test_the_transforms_quartic(rng):
    quadratic, linear = rng.uniform(-5, 30, 20), rng.uniform(0, 30, 20)
    for root, b, c in zip(
        positive_roots(2, quadratic, linear, 0.3), quadratic, linear, strict=True
    ):
        assert root == pytest.approx(
            max(np.roots([2, 0, b, -c, -0.3]).real[np.isreal(np.roots([2, 0, b, -c, -0.3]))])
        )


def test_a_stack_gains_from_being_a_volume_with_learned_or_cosine_slices():
    clean = np.array([photo(70, 64)[shift // 3 :][:64, :, 0] for shift in range(7)], float)
    stack = noisy(clean, 30)
    learned = ss.train(
        "sedil-separable", [clean], axes="ZYX", slices=3, patch_size=6, patches=1500, iterations=80
    )
    planewise = psnr(clean, ss.denoise(stack, 30, "sedil-separable", axes="ZYX", slices=1))
    for model in ("sedil-separable", learned):
        assert psnr(clean, ss.denoise(stack, 30, model, axes="ZYX")) > planewise + 0.5


@pytest.mark.parametrize(
    ("images", "settings", "cause"),
    [
        ([np.ones((40, 40))], {}, "flat"),
        ([np.eye(5)], {}, "at least 8×8"),
        ([], {}, "at least one image"),
        ([np.eye(40)], {"kapa": 1}, "did you mean kappa"),
        ([np.eye(40)], {"atoms": 10}, "at least 63 atoms"),
        ([np.eye(40)], {"p": 2}, "p must be a number from 0 to 1"),
    ],
)
def test_training_refuses_with_the_cause(images, settings, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.train("goal", images, **settings)
