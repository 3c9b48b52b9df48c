"""Learning from signals and from colour, and from training sets that teach next to nothing."""

import numpy as np
import pytest
from helpers import SAMPLES, noisy, photo, psnr

import sparsestudio as ss
from sparsestudio.engine.models.methods import METHODS

ONE_LAYER = [name for name, method in METHODS.items() if method.takes_signals]
X, TRUTH = ss.planted()


def share_found(model, truth):
    return np.mean(np.abs(truth @ model.atoms.T).max(axis=1) > 0.99)


def test_planted_signals_are_as_sparse_as_they_say():
    signals, truth = ss.planted(6, 10, 2, 50)
    assert (np.sum(np.abs(signals @ np.linalg.pinv(truth)) > 1e-9, axis=1) == 2).all()
    signals, truth = ss.planted(30, 10, 2, 50, kind="analysis")
    assert (np.sum(np.abs(signals @ truth.T) < 1e-6, axis=1) == 8).all()


@pytest.mark.parametrize(("name", "settings"), [("ksvd", {"sparsity": 3}), ("online", {})])
def test_planted_atoms_are_found(name, settings):
    assert share_found(ss.train(name, signals=X, atoms=40, **settings), TRUTH) >= 0.9


@pytest.mark.parametrize("name", ONE_LAYER)
def test_each_method_learns_from_signals_in_any_units_and_continues(name, folder):
    signals = X[:200, :12]
    model = ss.train(name, signals=signals, atoms=20, iterations=6)
    assert model.atoms.shape == (20, 12) and model.costs[-1] < model.costs[0]
    scaled = ss.train(name, signals=signals * 2.0**-90, atoms=20, iterations=6)
    assert np.array_equal(scaled.atoms, model.atoms)
    model.save("m.npz")
    further = ss.train(name, signals=signals, start="m.npz", iterations=1)
    assert np.allclose(further.costs[0], model.costs[-1], rtol=0.5) or "sedil" in name
    assert np.array_equal(ss.load_model("m.npz").encode(signals), model.encode(signals))
    with pytest.raises(ss.InputError, match="restores no pictures"):
        ss.denoise(photo(), 9, model)


def test_patches_that_are_given_as_such_make_a_model_for_pictures(grey):
    patches = np.lib.stride_tricks.sliding_window_view(grey, (4, 4))[::3, ::3].reshape(-1, 4, 4)
    model = ss.train("ksvd", signals=patches, iterations=5)
    assert psnr(grey, ss.denoise(noisy(grey, 20), 20, model)) > 26


def degenerate(length):
    rng, line = np.random.default_rng(0), np.arange(length, dtype=float)
    return [
        line[None],
        np.tile(line, (30, 1)),
        np.ones((30, length)),
        np.eye(length)[:2],
        np.outer(10.0 ** rng.integers(-30, 30, 30), line) * (rng.random((30, 1)) < 0.5),
    ]


@pytest.mark.parametrize("name", ONE_LAYER)
def test_a_degenerate_training_set_gives_finite_atoms(name):
    dot = np.zeros((9, 9), np.uint8)
    dot[0, 0] = 9
    pictures = dot, np.indices((9, 9), np.uint8)[0], np.indices((9, 9), np.uint8).sum(axis=0) % 2
    hot = np.tri(30)
    hot[5, 5] = 1e30
    runs = [{"signals": each} for each in degenerate(4)]
    runs += [{"images": [each], "patch_size": 3} for each in (*pictures, hot)]
    for given in runs:
        model = ss.train(name, iterations=4, **given)
        assert np.isfinite(model.atoms).all() and np.isfinite(model.costs).all()
        assert np.isfinite(model.inspect()["condition_number"])


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("ksvd", {"images": X}, "give it as signals="),
        ("ksvd", {"images": [X[:50]]}, "give it as signals="),
        ("ksvd", {"images": X.cumsum(axis=0).cumsum(axis=1)}, "give it as signals="),
        ("ksvd", {}, "either images or signals"),
        ("ksvd", {"signals": X, "patch_size": 4}, "patch_size is for pictures"),
        ("ksvd", {"signals": X.T}, "2 to 2048 values, not 5000"),
        ("ksvd", {"signals": X[0]}, "count, length"),
        ("ksvd", {"signals": X * 1j}, "real numbers"),
        ("ksvd", {"signals": [[1, 2], [3, np.nan]]}, "NaN or infinity, first in number 2"),
        ("ksvd", {"signals": [[1, 2], [3]]}, "one length"),
        ("ksvd", {"signals": 0 * X}, "nothing to learn"),
        ("ksvd", {"signals": X, "start": "goal"}, "atoms of length 20"),
        ("goal", {"signals": X, "atoms": 10}, "at least 20 atoms"),
        ("goal-separable", {"signals": X[:, :19]}, "length of 19"),
        ("cascade", {"signals": X}, "learns from pictures"),
        ("goal", {"images": [photo()[..., 0]], "colours": "rgb"}, "these are grey"),
    ],
)
def test_refusals_name_their_cause(name, given, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.train(name, **given)


def test_a_strip_is_a_picture_once_its_axes_are_named():
    assert ss.train("aol", X, axes="YX", patch_size=3, patches=100, iterations=1).atoms.ndim == 3


@pytest.mark.parametrize("name", ["goal", "online", "transform"])
def test_colour_atoms_restore_colour_and_grey(name):
    settings = {"patch_size": 3, "patches": 2000, "iterations": 25}
    model = ss.train(name, [photo(200, 200)], colours="rgb", **settings)
    assert model.atoms.shape[1:] == (3, 3, 3) and model.inspect()["condition_number"] < 1e3
    clean = photo(41, 50)
    assert psnr(clean, ss.denoise(noisy(clean, 20), 20, model)) > 28
    assert psnr(clean[..., 1], ss.denoise(noisy(clean[..., 1], 20), 20, model)) > 24


def test_models_of_version_3_open_whole():
    signals, colour = (ss.load_model(SAMPLES / f"model-v3-{n}.npz") for n in ("signals", "colour"))
    assert signals.atoms.shape == (6, 4) and len(signals.costs) == 4
    assert np.allclose(signals.encode(2 * signals.atoms[1]), [0, 2, 0, 0, 0, 0], atol=1e-5)
    assert colour.atoms.shape == (12, 2, 2, 3) and colour.inspect()["family"] == "colour analysis"
