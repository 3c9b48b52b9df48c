from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from helpers import noisy, photo, psnr, step_scene

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.models import diagnostics
from sparsestudio.engine.models.methods import METHODS
from sparsestudio.engine.models.transform.objective import positive_roots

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


@pytest.mark.parametrize(
    ("images", "settings", "cause"),
    [
        ([np.ones((40, 40))], {}, "flat"),
        ([np.tri(5)], {}, "at least 8×8"),
        ([], {}, "at least one image"),
        ([np.tri(40)], {"kapa": 1}, "did you mean kappa"),
        ([np.tri(40)], {"atoms": 10}, "at least 63 atoms"),
        ([np.tri(40)], {"p": 2}, "p must be a number from 0 to 1"),
    ],
)
def test_training_refuses_with_the_cause(images, settings, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.train("goal", images, **settings)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("goal", "cascade"),
        ("goal-separable", "goal"),
        ("goal-separable", "goal-separable"),  # its factors are for larger patches
        ("sedil-separable", "sedil"),
        ("sedil-separable", "odct"),
        ("transform", "goal"),
        ("jid", "goal"),
    ],
)
def test_a_start_that_does_not_fit_the_method_is_refused(name, start):
    with pytest.raises(ss.InputError, match="can only continue from"):
        ss.train(name, images_for(name), start=start, **SMALL)
