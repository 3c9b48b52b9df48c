"""Starting and quitting, damaged settings, full disks, and a user who presses everything."""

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
from driver import LEFT, Driver, full
from helpers import SAMPLES, as_bytes, noisy, photo, save, step_scene
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QListWidget, QSlider

import sparsestudio as ss
from sparsestudio.engine.restoration import Restoration
from sparsestudio.files.places import user_folder
from sparsestudio.ui import theme
from sparsestudio.ui.widgets.canvas import Canvas
from sparsestudio.ui.widgets.gram import GramMatrix
from sparsestudio.ui.widgets.mosaics import AtomGrid
from sparsestudio.ui.window import Window

SHOT = as_bytes(noisy(photo(), 15))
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
    hyperstack = np.resize(SHOT[:24, :32, 0], (2, 3, 2, 24, 32))
    tifffile.imwrite(
        "cells.tif",
        hyperstack,
        imagej=True,
        resolution=(4, 4),
        metadata={"unit": "um", "spacing": 1},
    )
    files = [
        ["cells.tif"],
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


def test_a_first_window_fits_the_screen(qtbot):
    window = Window()
    window.show()
    qtbot.waitExposed(window)
    assert window.height() <= window.screen().availableSize().height() < 860
    window.close()
