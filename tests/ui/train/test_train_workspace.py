from dataclasses import dataclass

import numpy as np
import PIL.Image
import pytest
from helpers import as_bytes, load, noisy, photo, save
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.core.settings import setting
from sparsestudio.engine.models.analysis.model import AnalysisOperator
from sparsestudio.engine.models.descent import PatchSettings, alternate, namer
from sparsestudio.engine.models.methods import METHODS, Method


def test_train_bend_scrub_save_and_use_a_model(studio):
    shot = as_bytes(noisy(photo(), 15))
    studio.drop(save(shot, "noisy.png"))
    train = studio.enter("train")
    studio.drop(save(photo(250, 250), "clean.png"))
    studio.click("Size and seed")
    form = train.panel.form
    studio.type(form.fixed.controls["patch_size"], 5)
    studio.type(form.fixed.controls["patches"], 4000)
    studio.type(form.live.controls["iterations"], 150)
    studio.click("One step")
    studio.until(lambda: train.latest and train.latest.iteration == 1)
    studio.click("Continue")
    studio.until(lambda: train.latest.progress >= 1)
    usual = train.latest
    assert usual.model.summary()["condition_number"] < 2 and not form.fixed.isEnabled()

    studio.type(form.live.controls["kappa"], 100)
    studio.until(lambda: train.latest.iteration > usual.iteration and train.latest.progress >= 1)
    condition = train.latest.model.summary()["condition_number"]
    assert condition > 4 and [mark.label.format for mark in train.progress.cost.marks] == ["κ"]
    studio.until(lambda: np.array_equal(train.views.grids[""].atoms, train.latest.model.atoms))
    studio.until(lambda: train.crop.score.text().endswith("dB"))

    QTest.keyClick(train.scrubber, Qt.Key.Key_Home)
    studio.until(
        lambda: np.array_equal(train.views.grids[""].atoms, train.history.kept[0].model.atoms)
    )
    QTest.keyClick(train.scrubber, Qt.Key.Key_End)
    studio.click("Export the run as an animation…", "run.gif")
    studio.click("Save model…", "mine")
    studio.settle()
    with PIL.Image.open("run.gif") as film:
        assert film.n_frames > 20
    assert np.array_equal(ss.load_model("mine").atoms, train.latest.model.atoms)
    studio.click("Restore")
    assert np.array_equal(load(studio.export("out.png")), ss.denoise(shot, model="mine"))

    studio.click("Train")
    studio.click("Reset: back to the start")
    studio.choose(train.panel.start.box, "mine")
    studio.until(
        lambda: (
            train.latest
            and np.allclose(train.latest.model.atoms, ss.load_model("mine").atoms, atol=0.05)
        )
    )
    assert not studio.failures


@pytest.mark.parametrize("name", METHODS)
def test_every_method_trains_live_and_pauses(name, studio):
    if "cascade" in name:
        pytest.importorskip("torch")
    train = studio.enter("train")
    studio.choose(train.panel.methods, name)
    studio.until(lambda: train.latest and train.latest.model.family == METHODS[name].family.family)
    studio.click("Start")
    studio.until(lambda: train.latest.iteration >= 2 and train.crop.score.text().endswith("dB"))
    if train.is_running:
        studio.click("Pause")
    assert not train.is_running and not studio.failures
    assert list(train.views.grids) == list(train.latest.model.parts())


def test_a_new_run_does_not_show_the_last_ones_score(studio):
    train = studio.enter("train")
    studio.until(lambda: train.crop.score.text())
    train.panel.choose_method("online")
    train.prepare()
    assert not train.crop.score.text()
    studio.until(lambda: train.crop.score.text())
    assert train.crop.form.controls["lam"].fallback == 1.08  # a dictionary's


def test_train_advises_to_denoise_noisy_images_first(studio):
    train = studio.enter("train")
    studio.drop(save(as_bytes(noisy(photo(), 20)), "noisy.png"))
    studio.until(train.panel.advice.isVisible)
    studio.drop(save(photo(), "clean.png"))
    studio.until(train.panel.advice.isHidden)


def test_one_registration_gives_a_method_its_sliders_command_and_call(studio, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Drifting(PatchSettings):
        pace: float = setting(0.5, "Pace", "How far each round moves.")

    def learn(images, settings, start):
        def advance(point, now):
            return point + now.pace, {"cost": 1.0}

        return alternate(advance, np.eye(4), settings, namer(AnalysisOperator, "drift", (2, 2)))

    monkeypatch.setitem(
        METHODS, "drift", Method("drift", "Drift", Drifting, learn, AnalysisOperator)
    )
    train = studio.enter("train")
    studio.choose(train.panel.methods, "drift")
    studio.type(train.panel.form.live.controls["pace"], 0.25)
    studio.type(train.panel.form.live.controls["iterations"], 4)
    studio.click("Start")
    studio.until(lambda: train.latest and train.latest.progress >= 1)
    source = str(save(photo(), "in.png"))
    assert main(["train", "drift", source, "-o", "m.npz", "--pace=.25", "--iterations=4"]) == 0
    called = ss.train("drift", [source], pace=0.25, iterations=4)
    for model in (train.latest.model, ss.load_model("m.npz"), called):
        assert np.array_equal(model.atoms.reshape(4, 4), np.eye(4) + 1)
