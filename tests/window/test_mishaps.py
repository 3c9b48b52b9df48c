"""Kills, damaged files, full disks, and a user who presses everything."""

import os
import random
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from driver import LEFT, Driver
from helpers import SAMPLES, as_bytes, noisy, photo, save, step_scene
from PySide6.QtCore import QEvent, QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QListWidget, QSlider

import sparsestudio as ss
from sparsestudio.engine.restoration import Restoration
from sparsestudio.files.places import user_folder
from sparsestudio.ui import theme
from sparsestudio.ui.status import Offer
from sparsestudio.ui.widgets.canvas import Canvas
from sparsestudio.ui.widgets.gram import GramMatrix
from sparsestudio.ui.widgets.mosaics import AtomGrid
from sparsestudio.workflows.unfinished import read_index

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
window.restore.output.apply()
until(lambda: window.session.current.history.position)
window.tabs.choose("train")
(train := window.workspace("train")).toggle()
until(lambda: train.latest and train.latest.iteration > 5)
window.recovery.keep()
until(lambda: not window.recovery.is_writing)
window.recovery.kept[1].model.atoms.tofile("atoms")
os._exit(9)
"""
QUIT_IN_MID_RUN = """
import sys
from pathlib import Path
from sparsestudio.ui import dialogs, launch

dialogs.confirm = lambda *_: True
application, window = launch.prepare()
window.show()
window.tabs.choose(sys.argv[1])
if sys.argv[1] == "train":
    window.workspace("train").toggle()
else:
    window.open([Path("in.png")])
window.session.busy.connect(lambda who, what, done, stop: 0.02 < done < 1 and window.close())
sys.exit(application.exec())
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
    assert np.array_equal(studio.session.current.image.pixels, ss.denoise(SHOT))
    assert np.allclose(atoms.ravel(), np.fromfile("atoms", np.float32), atol=1e-5)
    assert studio.window.close() and not list(user_folder().glob("unfinished/*"))


def full(_):
    raise OSError(28, "No space left on device")


def abandoned(studio):
    """Leaves a copy of what the window has kept, as a kill would."""
    recovery = studio.window.recovery
    recovery.keep()
    studio.until(lambda: not recovery.is_writing)
    ignore = shutil.ignore_patterns("lock")
    shutil.copytree(recovery.keeper.folder, "kept", ignore=ignore)
    studio.window.close()
    shutil.move("kept", recovery.keeper.folder)


def left_behind(name="old"):
    save(SHOT, "in.png")
    return shutil.copytree(SAMPLES / "unfinished-v1", user_folder() / "unfinished" / name)


def is_offering(studio):
    return studio.window.findChild(Offer).isVisible()


def test_only_one_window_offers_work_and_it_outlives_a_second_crash(qtbot, monkeypatch, folder):
    left_behind()
    unanswered = Driver(qtbot, monkeypatch)
    assert is_offering(unanswered) and unanswered.window.close()
    first, second = Driver(qtbot, monkeypatch), Driver(qtbot, monkeypatch)
    assert is_offering(first) and not is_offering(second)
    first.click("Recover")
    first.until(lambda: first.session.current and not first.window.recovery.is_writing)
    assert second.window.close()
    abandoned(first)

    studio = Driver(qtbot, monkeypatch)
    studio.click("Recover")
    studio.until(lambda: studio.session.current)
    assert np.array_equal(studio.session.current.image.pixels, ss.denoise(SHOT, 15, "goal"))
    assert not is_offering(studio) and studio.window.close()


def test_every_crash_is_offered_and_what_cannot_be_read_is_left(qtbot, monkeypatch, folder):
    left_behind("one"), left_behind("two")
    (left_behind("newer") / "work.json").write_text('{"version": 9, "documents": []}')
    studio = Driver(qtbot, monkeypatch)
    studio.click("Discard"), studio.click("Discard")
    assert not is_offering(studio) and studio.window.close()
    assert [path.name for path in user_folder().glob("unfinished/*")] == ["newer"]


def begun_training(studio):
    """A paused run of a few steps on in.png."""
    studio.window.tabs.choose("train")
    train = studio.window.workspace("train")
    train.panel.set_sources([save(SHOT, "in.png")])
    train.panel.form.set_values({"patch_size": 3, "patches": 1000, "iterations": 10})
    studio.click("Start")
    studio.until(lambda: train.latest and train.latest.progress >= 1)
    return train


def test_reset_asks_about_any_unsaved_run_and_a_failure_does_not_drop_it(studio):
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
    studio.until(lambda: studio.session.current)
    document = studio.session.current
    assert document.name == "in.png" and np.array_equal(document.image.pixels, ss.denoise(SHOT))
    assert painted.any() and np.array_equal(document.mask.pixels, painted)
    assert studio.panel.task == "inpaint" and studio.window.close()


def test_steps_are_not_redone_on_a_file_that_has_changed(qtbot, monkeypatch, folder):
    studio = Driver(qtbot, monkeypatch)
    studio.drop(save(SHOT, "in.png"))
    studio.click("Apply")
    studio.settle()
    abandoned(studio)
    save(SHOT[:50], "in.png")
    studio = Driver(qtbot, monkeypatch)
    studio.click("Recover")
    studio.until(lambda: studio.failures)
    assert "in.png has changed" in studio.failures[0] and not studio.session.documents
    assert studio.window.close() and list(user_folder().glob("unfinished/*/*.toml"))


def test_unfinished_work_of_version_1_is_recovered(qtbot, monkeypatch, folder):
    left_behind()
    studio = Driver(qtbot, monkeypatch)
    studio.click("Recover")
    studio.until(lambda: studio.session.current)
    assert np.array_equal(studio.session.current.image.pixels, ss.denoise(SHOT, 15, "goal"))
    studio.window.close()


@pytest.mark.parametrize("workspace", ["restore", "train"])
def test_quitting_in_mid_run_exits_with_status_0(workspace, folder):
    save(np.tile(SHOT, (12, 12, 1)), "in.png")
    environment = os.environ | {"NUMBA_THREADING_LAYER": "workqueue"}
    command = [sys.executable, "-c", QUIT_IN_MID_RUN, workspace]
    assert subprocess.run(command, env=environment, timeout=200).returncode == 0


def test_settings_of_version_1_are_read(qtbot, monkeypatch):
    shutil.copy(SAMPLES / "settings-v1.ini", user_folder() / "settings.ini")
    studio = Driver(qtbot, monkeypatch)
    assert theme.colours() == theme.THEMES["light"]
    assert studio.session.recent() == [Path("pictures/a.png"), Path("pictures/b.tif")]
    studio.window.close()


def test_damaged_settings_and_library_entries_are_named(qtbot, monkeypatch, folder):
    (user_folder() / "settings.ini").write_bytes(
        b"[General\ngeometry=7\n\xff\0 recent\n[restore]\npanes=x"
    )
    (user_folder() / "models").mkdir()
    (user_folder() / "models" / "broken.npz").write_bytes(b"PK\x03\x04 cut short")
    studio = Driver(qtbot, monkeypatch)
    assert "settings file was damaged" in studio.window.banner.text.text()
    studio.drop(save(SHOT, "in.png"))
    studio.choose(studio.panel.picker.box, "broken")
    studio.until(lambda: studio.failures)
    assert studio.failures == ["broken.npz is truncated or damaged."]
    studio.window.close()


def test_a_full_disk_and_a_lack_of_memory_lose_nothing(studio, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    studio.drop(save(SHOT, "in.png"))
    studio.click("Apply")
    studio.settle()
    with monkeypatch.context() as failing:
        failing.setattr(os, "fsync", full)
        studio.press("Ctrl+S", "out.png")
        studio.until(lambda: studio.failures)
        failing.setattr(Restoration, "pieces", exhausted)
        studio.click("Upscale")
        studio.until(lambda: any("not enough memory" in each for each in studio.failures))
    assert "No space left" in studio.failures[0] and not Path("out.png").exists()
    assert studio.session.current.is_unsaved and np.array_equal(
        studio.session.current.image.pixels, ss.denoise(SHOT)
    )


@pytest.mark.parametrize("seed", [int(os.environ.get("STRESS_SEED", 0))])
def test_random_actions_raise_nothing(seed, studio, capsys):
    """STRESS_ACTIONS=10000 makes a long run of it, which reports its memory."""
    guide, depth, _ = step_scene()
    tifffile.imwrite("stack.tif", np.array([SHOT[..., 0]] * 3, np.uint16), imagej=True)
    files = [
        [save(SHOT, "a.png")],
        [save(SHOT[:1, :9, 0], "b.png")],
        ["stack.tif"],
        [save(guide, "c.png"), save(depth, "depth.png")],
    ]
    dice = random.Random(seed)
    window = studio.window
    count = int(os.environ.get("STRESS_ACTIONS", 400))

    def any_of(kind):
        found = [
            each for each in window.findChildren(kind) if each.isVisible() and each.isEnabled()
        ]
        return dice.choice(found) if found else None

    def spot(widget):
        return QPoint(
            dice.randrange(max(widget.width(), 1)), dice.randrange(max(widget.height(), 1))
        )

    for done in range(count):
        studio.answer = dice.choice(["", "out.png", "a.png", "nothing.npz"])
        studio.agrees = dice.random() < 0.7
        documents, roll = studio.session.documents, dice.random()
        if roll < 0.04 and len(documents) < 5:
            window.open([Path(name) for name in dice.choice(files)])
        elif roll < 0.14 or any(max(each.image.shape) > 400 for each in documents):
            large = next((each for each in documents if max(each.image.shape) > 400), None)
            studio.session.close(large) if large else studio.press(
                dice.choice(["Ctrl+Z", "Ctrl+Y", "Ctrl+W", "Ctrl+Return", "Ctrl+S", "Ctrl+1"])
            )
        elif roll < 0.55 and (button := any_of(QAbstractButton)):
            if not (getattr(button, "menu", None) and button.menu()) and button.text() != "Present":
                QTest.mouseClick(button, LEFT)
        elif roll < 0.75 and (slider := any_of(QSlider)):
            # Not the sizes that would take minutes.
            is_size = slider.accessibleName() in (
                "Patches",
                "Atoms",
                "Patch size",
                "Crops",
                "Crop size",
            )
            slider.setValue(
                slider.minimum()
                + round(
                    dice.random() * (0.3 if is_size else 1) * (slider.maximum() - slider.minimum())
                )
            )
        elif roll < 0.87 and (box := any_of(QComboBox)) and box.count():
            box.setCurrentIndex(index := dice.randrange(box.count()))
            box.activated.emit(index)
        elif view := any_of(dice.choice([Canvas, Canvas, AtomGrid, GramMatrix, QListWidget])):
            view = view.viewport() if isinstance(view, QListWidget) else view
            studio.drag(view, spot(view).toTuple(), spot(view).toTuple())
        studio.qtbot.wait(dice.choice([0, 1, 5, 30]) + 1)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if done % 1000 == 999 and sys.platform == "linux":
            with capsys.disabled():
                print(
                    done + 1,
                    "actions:",
                    int(Path("/proc/self/statm").read_text().split()[1]) // 256,
                    "MB",
                )
    assert not [message for message in studio.failures if "Unexpected" in message]


def test_changes_just_before_closing_start_no_work_after_it(studio):
    studio.drop(save(SHOT, "a.png"))
    studio.window.tabs.choose("train")
    studio.window.workspace("train").panel.set_sources([Path("a.png")])
    for _ in range(2):
        studio.restore.refresh()
    assert studio.window.close()
    studio.qtbot.wait(250)
    assert "sparsestudio-job" not in [thread.name for thread in threading.enumerate()]
