import doctest
import inspect
import pickle
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from helpers import noisy, photo, run, save
from skimage import data

import sparsestudio as ss
from sparsestudio.engine.core.image import Plane
from sparsestudio.engine.models.methods import METHODS, Tuning
from sparsestudio.engine.tasks.register import TASKS
from sparsestudio.files import library
from sparsestudio.files.matrices import Reading

FUNCTIONS = [name for name in ss.__all__ if inspect.isfunction(getattr(ss, name))]


def defaults(function):
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_tasks_signature_has_its_settings_and_those_of_its_models(task):
    tunings = {name for each in library.INCLUDED for name in library.load(each).defaults(task.kind)}
    expected = {name: task.default(name) for name in task.specs()} | dict.fromkeys(tunings)
    found = defaults(getattr(ss, task.function))
    others = {
        "image",
        "depth",
        "model",
        "where",
        "axes",
        "progress",
        "watch",
        "mask",
        "psf",
        "guide",
    }
    assert {name: found[name] for name in found.keys() - others} == expected


def test_the_other_signatures_have_their_settings():
    settings = {name for method in METHODS.values() for name in method.settings.specs()}
    others = {"method", "images", "start", "axes", "progress", "watch", "replay", "others"}
    others |= {"signals", "variable", "signals_in"}
    assert defaults(ss.train).keys() - others == settings
    assert all(name in ss.train.__doc__ for name in METHODS)
    assert dict([*defaults(ss.load_model).items()][1:]) == vars(Reading())


@pytest.mark.parametrize("name", [*FUNCTIONS, "Progress"])
def test_docstrings_explain_each_parameter_and_their_examples_run(name, folder, rng):
    public = getattr(ss, name)
    headings = [
        line.split(" : ")[0] for line in inspect.getdoc(public).splitlines() if line[:1].strip()
    ]
    explained = {word.strip("*") for heading in headings for word in heading.split(", ")}
    assert name == "Progress" or defaults(public).keys() <= explained
    names = {"ss": ss, "np": np, "rng": rng, "camera": data.camera()[100:228:2, 180:308:2]}
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_version_is_the_packages():
    assert ss.__version__ == version("sparsestudio")


def test_a_setting_that_does_nothing_is_said_to_and_is_not_recorded(folder, capsys, grey):
    picture = ss.read(save(grey[:32, :32], "a.png"))
    with pytest.warns(UserWarning) as said:
        result = ss.denoise(picture, 9, lam=2, coder="fista", colour_strength=2, strength=1.5)
    assert sorted(str(each.message) for each in said) == [
        "coder does nothing in denoise with the model cascade.",
        "colour_strength does nothing on this picture.",
        "lam does nothing in denoise with the model cascade.",
    ]
    assert result.metadata.history == "SparseStudio: denoise sigma=9.0 strength=1.5 model=cascade"
    assert run("deblur a.png -o b.png --disc 2 --angle 30 --model tv --lam 2") == 0
    assert (
        capsys.readouterr().err
        == "sparsestudio: angle does nothing in deblur with these settings.\n"
    )
    assert ss.read("b.png").metadata.history == "SparseStudio: deblur disc=2.0 lam=2.0 model=tv"


@pytest.mark.parametrize("model", ["goal", "odct", "transform"])
def test_the_settings_that_a_model_declares_all_act(model):
    stack = noisy(np.stack([photo(40, 40)[..., 1]] * 3), 20)
    usual = ss.denoise(stack, 20, model, axes="ZYX")
    changes = {"lam": 0.3, "p": 0.7, "nu": 1, "solver": "cg", "coder": "fista"}
    assert changes.keys() == Tuning.specs().keys()
    declared = library.load(model).defaults("denoise")
    assert "lam" in declared
    for name in declared:
        assert not np.allclose(
            ss.denoise(stack, 20, model, axes="ZYX", **{name: changes[name]}), usual
        )


def test_restoring_can_be_watched_and_stopped():
    shares, large = [], np.tile(noisy(photo()[..., 0], 9), (6, 6))
    ss.denoise(large, 9, "tv", watch=lambda run: shares.append(run.share))
    assert shares == sorted(shares) and len(set(shares)) > 3 and shares[-1] == 1
    with pytest.raises(ss.Stopped):
        ss.denoise(large, 9, "tv", watch=ss.Progress.stop)
    with pytest.raises(ss.InputError, match="Only a training run"):
        ss.denoise(large, 9, "tv", watch=lambda run: run.change(sigma=3))


def test_steering_a_run_bends_the_model(grey):
    coherences = {}

    def watch(run):
        coherences[run.iteration] = run.model.inspect()["coherence"]
        if run.iteration == 40:
            run.change(mu=1e5, kappa=1e5)

    settings = {"patch_size": 4, "patches": 2000, "iterations": 40, "mu": 0, "kappa": 10}
    model = ss.train("goal", [grey], watch=watch, **settings)
    assert model.record["iterations"] > 40 and coherences[40] > 0.95 > model.inspect()["coherence"]
    with pytest.raises(ss.InputError, match="atoms cannot change"):
        ss.train("goal", [grey], watch=lambda run: run.change(atoms=40), **settings)


def test_a_picture_can_be_pickled_and_serves_as_a_mask_as_its_file_does(folder, grey):
    mask = np.zeros_like(grey)
    mask[30:50, 21:43] = 255
    picture = pickle.loads(pickle.dumps(ss.read(save(grey, "a.png"))))
    assert isinstance(picture, ss.Picture) and np.array_equal(picture, grey)
    result = ss.inpaint(picture, ss.read(save(mask, "mask.jpg")), "tv")
    assert np.array_equal(result, ss.inpaint(grey, mask, "tv"))


@pytest.mark.parametrize(
    "restore",
    [
        lambda picture, k: ss.deblur(picture, gaussian=1, model="tv", lam=k),
        lambda picture, k: ss.inpaint(picture, np.eye(96, 112), "tv", sigma=9, lam=k),
        lambda picture, k: ss.upsample_depth(
            picture, photo(), "tv", guide_sigma=0, max_hole=3, lam=k
        ),
    ],
)
def test_what_was_measured_is_not_measured_again_for_another_setting(
    restore, folder, grey, monkeypatch
):
    picture, measured = ss.read(save(grey, "a.png")), []
    restore(picture, 1)
    remember = Plane.measured

    def watched(plane, measure, *given):
        before = plane._measured.get(measure)
        found = remember(plane, measure, *given)
        measured.append(plane._measured[measure] is not before)
        return found

    monkeypatch.setattr(Plane, "measured", watched)
    restore(picture, 2)
    assert measured and not any(measured)


def test_using_it_changes_nothing_in_the_host(folder):
    program = """
import logging, random, sys, warnings, numpy as np, PIL.Image
def state():
    return (PIL.Image.MAX_IMAGE_PIXELS, random.getstate(), np.random.get_state()[1].tolist(),
            np.geterr(), logging.root.level, logging.root.handlers[:], sys.getrecursionlimit())
before = state()
import sparsestudio as ss
ss.write(ss.denoise(np.eye(20, dtype="u1"), 1, "tv"), "a.png")
ss.read("a.png")
sys.exit(state() != before)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
