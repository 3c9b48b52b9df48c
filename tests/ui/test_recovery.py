"""Unfinished work outlives kills, crashes and failures."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from driver import Driver, full
from helpers import SAMPLES, as_bytes, noisy, photo, save
from PySide6.QtCore import QPointF

import sparsestudio as ss
from sparsestudio.files.places import user_folder
from sparsestudio.ui.status import Offer
from sparsestudio.workflows.projects import read_index

LOCK_AND_DIE = """
import os, sys
from PySide6.QtCore import QLockFile
(lock := QLockFile(sys.argv[1])).lock()
os._exit(0)
"""
SHOT = as_bytes(noisy(photo(), 15))
WORK_AND_DIE = """
import os
from pathlib import Path
from PySide6.QtTest import QTest
from sparsestudio.ui import launch

application, window = launch.prepare()
window.show()
def until(condition):
    while not condition():
        application.processEvents(); QTest.qSleep(2)
window.open([Path("in.png")])
until(lambda: window.restore.preview.is_complete)
window.restore.apply()
window.tabs.choose("train")
(train := window.workspace("train")).toggle()
until(lambda: train.latest and train.latest.iteration > 5)
window.recovery.keep()
until(lambda: not window.recovery.is_writing)
window.recovery.kept[1].model.atoms.tofile("atoms")
os._exit(9)
"""


def test_after_a_kill_the_chain_and_the_training_run_are_offered(qtbot, monkeypatch, folder):
    save(SHOT, "in.png")
    assert subprocess.run([sys.executable, "-c", WORK_AND_DIE], timeout=200).returncode == 9
    studio = Driver(qtbot, monkeypatch)
    studio.click("Recover")
    studio.until(
        lambda: studio.window.tabs.current == "train" and studio.window.workspace("train").latest
    )
    atoms = studio.window.workspace("train").latest.model.atoms
    studio.until(lambda: not studio.session.current.is_behind)
    assert np.array_equal(studio.session.current.image.pixels, ss.denoise(SHOT))
    assert np.allclose(atoms.ravel(), np.fromfile("atoms", np.float32), atol=1e-5)
    assert studio.window.close()
    (folder,) = user_folder().glob("unfinished/*")
    assert read_index(folder)[1] == ["in.png"]


def as_killed(folder):
    """Leaves the lock of a process that has gone."""
    subprocess.run([sys.executable, "-c", LOCK_AND_DIE, folder / "lock"], check=True)
    return folder


def abandoned(studio):
    """Leaves a copy of what the window has kept, as a kill would."""
    recovery = studio.window.recovery
    studio.until(lambda: not recovery.is_writing)
    recovery.keep()
    studio.until(lambda: not recovery.is_writing)
    shutil.copytree(recovery.keeper.folder, "kept", ignore=shutil.ignore_patterns("lock"))
    studio.window.close()
    shutil.rmtree(recovery.keeper.folder, ignore_errors=True)
    as_killed(Path(shutil.move("kept", recovery.keeper.folder)))


def left_behind(name="old"):
    save(SHOT, "in.png")
    folder = shutil.copytree(SAMPLES / "unfinished-v1", user_folder() / "unfinished" / name)
    return as_killed(folder)


def is_offering(studio):
    return studio.window.findChild(Offer).isVisible()


def restarted(studio, qtbot, monkeypatch):
    assert studio.window.close() and not studio.questions
    (studio := Driver(qtbot, monkeypatch)).settle()
    return studio


def test_only_one_window_offers_work_and_it_outlives_a_second_crash(qtbot, monkeypatch, folder):
    left_behind()
    first, second = Driver(qtbot, monkeypatch), Driver(qtbot, monkeypatch)
    assert is_offering(first) and not is_offering(second)
    first.click("Recover")
    first.settle()
    assert second.window.close()
    abandoned(first)

    studio = Driver(qtbot, monkeypatch)
    studio.click("Recover")
    studio.settle()
    assert np.array_equal(studio.session.current.image.pixels, ss.denoise(SHOT, 15, "goal"))
    assert not is_offering(studio) and studio.window.close()


def test_every_crash_is_offered_and_what_cannot_be_read_is_left(qtbot, monkeypatch, folder):
    left_behind("one"), left_behind("two")
    (left_behind("newer") / "work.json").write_text('{"version": 9, "documents": []}')
    studio = Driver(qtbot, monkeypatch)
    studio.click("Discard"), studio.click("Discard")
    assert not is_offering(studio) and studio.window.close()
    assert [path.name for path in user_folder().glob("unfinished/*")] == ["newer"]


def test_quitting_asks_nothing_and_the_next_start_has_the_pictures_with_their_steps(
    qtbot, monkeypatch, folder
):
    studio = Driver(qtbot, monkeypatch)
    studio.choices.choose_model("tv")
    studio.drop(save(SHOT, "a.png"), save(SHOT, "b.png"))
    studio.session.show(studio.session.documents[1])
    for task in ("Upscale", "Denoise"):
        studio.click(task), studio.click("Apply")
    studio.restore.switch_step(0)
    studio = restarted(studio, qtbot, monkeypatch)
    history = studio.session.current.history
    assert [each.name for each in studio.session.documents] == ["a.png", "b.png"]
    assert [history.is_on(index) for index in range(len(history.steps))] == [False, True]
    assert np.array_equal(history.current, ss.denoise(SHOT, model="tv"))
    studio.drop("b.png")
    assert studio.session.current.history is history and not is_offering(studio)
    studio.press("Ctrl+Shift+W")
    assert "b.png" in studio.questions.pop()
    assert studio.window.close() and not list(user_folder().glob("unfinished/*"))


def begun_training(studio):
    """A paused run of a few steps on in.png."""
    studio.window.tabs.choose("train")
    train = studio.window.workspace("train")
    train.panel.set_sources([save(SHOT, "in.png")])
    train.panel.form.set_values({"patch_size": 3, "patches": 1000, "iterations": 10})
    studio.click("Start")
    studio.until(lambda: train.latest and train.latest.progress >= 1)
    return train


def test_reset_asks_about_a_run_that_cannot_be_kept_and_a_failure_does_not_drop_it(studio):
    (user_folder() / "runs").write_text("not a folder")
    train = begun_training(studio)
    model, cost, studio.agrees = train.latest.model, train.curves["cost"][-1], False
    studio.click("Reset: back to the start")
    assert len(studio.questions) == 1 and train.latest.model is model

    train.job.send("no settings")  # any error ends the run in the same way
    studio.until(lambda: studio.failures)
    studio.failures.clear()
    studio.click("Continue")
    studio.until(lambda: train.latest.iteration)
    assert np.array_equal(train.history.kept[0].model.atoms, model.atoms)
    assert train.curves["cost"][0] == pytest.approx(cost, rel=1e-4)


def test_a_recovered_run_is_unsaved_work_even_if_its_images_have_gone(qtbot, monkeypatch, folder):
    studio = Driver(qtbot, monkeypatch)
    atoms = begun_training(studio).latest.model.atoms
    Path("in.png").unlink()
    for _ in range(2):
        abandoned(studio)
        studio = Driver(qtbot, monkeypatch)
        studio.click("Recover")
        qtbot.waitUntil(lambda studio=studio: bool(studio.failures))
    studio.agrees = False
    assert not studio.window.close() and "the model in Train" in studio.questions[0]
    studio.click("Save model…", "mine")
    studio.settle()
    assert np.array_equal(ss.load_model("mine").atoms, atoms) and studio.window.close()


def test_a_copy_that_failed_is_tried_again(studio, monkeypatch):
    recovery = studio.window.recovery
    begun_training(studio)
    with monkeypatch.context() as failing:
        failing.setattr(os, "fsync", full)
        recovery.keep()
        studio.until(lambda: studio.failures)
    recovery.keep()
    studio.until(lambda: not recovery.is_writing)
    assert read_index(recovery.keeper.folder)[1] == ["a training run"]


def test_a_painted_mask_is_recovered_even_if_the_source_was_exported_over(
    qtbot, monkeypatch, folder
):
    studio = Driver(qtbot, monkeypatch)
    studio.drop(save(SHOT, "in.png"))
    studio.click("Apply")
    studio.settle()
    studio.export("in.png")
    studio.click("Inpaint")
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(10, 10)), canvas.point(QPointF(30, 20)))
    painted = studio.session.current.mask.pixels.copy()
    abandoned(studio)

    studio = Driver(qtbot, monkeypatch)
    studio.click("Recover")
    studio.settle()
    document = studio.session.current
    assert document.name == "in.png" and np.array_equal(document.image.pixels, ss.denoise(SHOT))
    assert painted.any() and np.array_equal(document.mask.pixels, painted)
    assert studio.choices.task == "inpaint" and studio.window.close()


def test_a_missing_original_keeps_its_steps_and_a_changed_one_is_reported(
    qtbot, monkeypatch, folder
):
    studio = Driver(qtbot, monkeypatch)
    studio.drop(save(SHOT, "in.png"))
    studio.click("Denoise"), studio.click("Apply")
    studio.window.close()
    Path("in.png").unlink()
    for _ in range(2):
        studio = restarted(studio, qtbot, monkeypatch)
        assert "in.png is missing" in studio.window.findChild(Offer).text.text()
    save(SHOT[:50], "in.png")
    studio.click("Try again")
    studio.settle()
    assert "in.png has changed" in studio.failures[0]
    assert np.array_equal(studio.session.current.image.pixels, ss.denoise(SHOT[:50]))
    assert studio.window.close() and len(list(user_folder().glob("unfinished/*"))) == 1
