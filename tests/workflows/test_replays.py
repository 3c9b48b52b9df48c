from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, noisy, photo, run, save, step_scene

import sparsestudio as ss
from sparsestudio.engine.models.methods import METHODS
from sparsestudio.files import library

pytestmark = pytest.mark.usefixtures("folder")
SMALL = {"patch_size": 3, "patches": 300, "iterations": 3}


def steering(changes):
    return lambda run: run.iteration in changes and run.change(**changes[run.iteration])


def steered(images=None, **more):
    watch = steering({0: {"mu": 50}, 2: {"kappa": 100}, 5: {"kappa": 9e5, "p": 0.5}})
    return ss.train("goal", images or [photo()], watch=watch, **SMALL, **more)


def test_a_model_records_each_change_and_the_command_replays_it(capsys):
    save(photo(), "in.png")
    steered(["in.png"]).save("bent.npz")
    bent = ss.load_model("bent.npz")
    (leg,) = bent.record["course"]["legs"]
    assert leg["changes"] == [[0, {"mu": 50}], [2, {"kappa": 100}], [5, {"kappa": 9e5, "p": 0.5}]]
    assert (leg["settings"]["kappa"], leg["iterations"]) == (6e4, 8)

    assert run("train goal in.png -o again.npz --replay bent.npz") == 0
    again = ss.load_model("again.npz")
    assert np.array_equal(again.atoms, bent.atoms) and np.array_equal(again.costs, bent.costs)
    assert again.record == bent.record and not capsys.readouterr().err
    unbent = ss.train("goal", ["in.png"], **bent.record["settings"] | {"iterations": 8})
    assert not np.allclose(unbent.atoms, bent.atoms, atol=1e-2)


@pytest.mark.parametrize("name", [name for name in METHODS if "cascade" not in name])
def test_every_method_replays_to_the_same_atoms(name):
    method = METHODS[name]
    guide, _, depth = step_scene()
    images = [(noisy(guide, 9), noisy(depth, 60))] if method.paired else [photo()]
    live = [n for n, spec in method.settings.specs().items() if spec.live and n != "iterations"]
    usual = method.settings.default(live[0])
    other = type(usual)(usual / 2) if usual else method.settings.specs()[live[0]].span[0]
    bent = ss.train(name, images, watch=steering({2: {live[0]: other}}), **SMALL)
    assert bent.record["iterations"] > 2
    assert np.array_equal(ss.train(name, images, replay=bent).atoms, bent.atoms)


def test_a_run_that_went_on_from_another_replays_without_that_one():
    second = ss.train("goal", [photo()], start=steered(), watch=steering({1: {"nu": 1e-2}}))
    assert [leg["iterations"] for leg in second.record["course"]["legs"]] == [8, 4]
    assert np.array_equal(ss.train("goal", [photo()], replay=second).atoms, second.atoms)


def test_a_replay_finds_its_start_in_the_library_or_is_given_it():
    first = steered([photo(40, 40)])
    second = steered(start=first)
    with pytest.raises(ss.InputError, match="not in your library"):
        ss.train("goal", [photo()], replay=second)
    assert np.array_equal(ss.train("goal", [photo()], first, replay=second).atoms, second.atoms)
    first.save(library.path_for("first"))
    assert np.array_equal(ss.train("goal", [photo()], replay=second).atoms, second.atoms)


def test_a_replay_says_why_it_differs_or_cannot_be_made():
    bent = steered()
    with pytest.warns(UserWarning, match="other data"):
        ss.train("goal", [photo(40, 40)], replay=bent)
    for method, model, more, cause in (
        ("ksvd", bent, {}, "learned by goal"),
        ("goal", bent, {"kappa": 5}, "leave out kappa"),
        ("goal", "tv", {}, "no record of a run"),
    ):
        with pytest.raises(ss.InputError, match=cause):
            ss.train(method, [photo()], replay=model, **more)


def test_a_model_without_a_course_replays_with_its_last_settings():
    plain = ss.train("goal", [photo()], **SMALL).learned
    record = {name: value for name, value in plain.record.items() if name != "course"}
    older = ss.Model(type(plain)(plain.arrays, record), "older")
    assert np.array_equal(ss.train("goal", [photo()], replay=older).atoms, plain.atoms)


@pytest.mark.filterwarnings("ignore:The replay gave other atoms")  # on another processor
def test_a_stored_course_still_replays():
    stored = ss.load_model(Path(SAMPLES, "model-v3-steered.npz"))
    again = ss.train("goal", [photo()], replay=stored)
    assert again.record["course"]["legs"][0]["changes"][1] == (2, {"kappa": 100})
    assert np.allclose(again.atoms, stored.atoms, atol=1e-2)
