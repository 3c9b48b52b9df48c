import struct
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from helpers import as_bytes, load, noisy, photo, psnr, save
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import sparsestudio as ss
from sparsestudio.engine.restoration import Restoration
from sparsestudio.files import library
from sparsestudio.files.samples import samples
from sparsestudio.ui.model_dialogs import keep_in_library
from sparsestudio.ui.restore import preview as previews
from sparsestudio.ui.widgets.drawing import to_qimage
from sparsestudio.workflows.previewing import tiles_in

CLEAN = photo(90, 120)
SHOT = as_bytes(noisy(CLEAN, 20))


def test_drop_adjust_apply_chain_undo_and_export(studio):
    name = "&amp;x.png" if sys.platform == "win32" else "<b>x.png"
    studio.drop(save(SHOT, name))
    assert studio.window.windowTitle() == f"{name} – SparseStudio"
    assert float(studio.panel.controls["sigma"].entry.text()) == pytest.approx(20, rel=0.15)
    denoised = ss.denoise(SHOT)
    assert np.array_equal(studio.on_screen(20, 30), SHOT[30, 20])
    assert np.array_equal(studio.on_screen(100, 30), denoised[30, 100])
    assert np.array_equal(load(studio.export("first.png")), denoised) and psnr(CLEAN, denoised) > 29

    studio.type(studio.panel.controls["strength"], 1.5)
    studio.click("Apply")
    studio.settle()
    studio.click("Upscale")
    studio.click("×3")
    studio.press("Ctrl+Return")
    studio.settle()
    stronger = ss.denoise(SHOT, strength=1.5)
    assert np.array_equal(load(studio.export("second.png")), ss.upscale(stronger, 3))
    studio.press("Ctrl+Z")
    assert np.array_equal(load(studio.export("third.png")), stronger)
    studio.press("Ctrl+Shift+Z")
    assert studio.session.current.image.shape == (270, 360)


def test_export_finishes_what_the_preview_has_not_shown(studio):
    large = as_bytes(noisy(np.tile(CLEAN[..., 0], (7, 6)), 15))
    studio.drop(save(large, "large.png"))
    studio.restore.stage.canvas.zoom_by(12)
    studio.type(studio.panel.controls["sigma"], 15)
    studio.settle()
    assert (
        0 < len(studio.restore.preview.done) < len(studio.restore.preview.current.restoration.tiles)
    )
    assert np.array_equal(load(studio.export("out.png")), ss.denoise(large, 15))


def test_advanced_shows_the_cost_and_experiment_scores(studio):
    studio.drop(save(CLEAN, "in.png"))
    studio.choose(studio.panel.picker.box, "goal")
    studio.click("Advanced")
    studio.click("Experiment")
    studio.type(studio.panel.controls["lam"], 1.2)
    studio.settle()
    studio.until(lambda: "PSNR" in studio.panel.scores.text())
    trial = studio.restore.preview.current.trial
    result = ss.denoise(trial.damaged.pixels, model="goal", lam=1.2).clip(0, 255)
    assert np.std(trial.damaged.pixels - CLEAN) == pytest.approx(25, rel=0.02)
    assert f"→ {psnr(CLEAN, result):.2f} dB" in studio.panel.scores.text()
    cost = studio.restore.stage.progress.cost.numbers()["cost"]
    assert cost[-1] < cost[0]


@pytest.mark.parametrize("sample", samples(), ids=lambda sample: sample.title)
def test_each_sample_opens_with_its_task(sample, studio):
    studio.click(sample.title)
    studio.settle()
    assert (
        studio.choices.task == sample.task
        and studio.restore.preview.is_complete
        and not studio.failures
    )


def test_another_image_keeps_the_settings_and_is_measured_anew(studio):
    studio.drop(save(SHOT, "a.png"))
    studio.type(studio.panel.controls["grain"], 0.3)
    QApplication.clipboard().setImage(to_qimage(quiet := as_bytes(noisy(CLEAN, 7))))
    studio.press("Ctrl+V")
    studio.settle()
    assert float(studio.panel.controls["sigma"].entry.text()) == pytest.approx(7, rel=0.3)
    assert np.array_equal(load(studio.export("out.png")), ss.denoise(quiet, grain=0.3))
    QApplication.clipboard().clear()


def test_a_stack_has_a_plane_slider_and_display_settings_stay_out_of_the_data(studio, rng):
    photons = np.array([200, 900, 3000])[:, None, None] * np.ones((40, 50))
    stack = rng.poisson(photons).astype(np.uint16)
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    studio.drop("in.tif")
    assert studio.session.current.plane == 1
    QTest.keyClick(studio.restore.stage.planes.sliders["Z"], Qt.Key.Key_End)
    studio.click("Display")
    studio.click("Stretch")
    studio.choose(studio.restore.sidebar.contrast.colour_map, "inferno")
    studio.settle()
    assert 2700 < studio.session.current.display.low < 2900 and np.ptp(studio.on_screen(5, 5)) > 10
    canvas = studio.restore.stage.canvas
    studio.hover(canvas, canvas.point(QPointF(7.5, 3.5)).toPoint())
    assert f"x 7, y 3:  {stack[2, 3, 7]}" in studio.window.statusBar().pointer.text()
    assert np.array_equal(tifffile.imread(studio.export("out.tif")), ss.denoise(stack, axes="ZYX"))


def test_losses_and_unsaved_work_are_asked_about_first(studio):
    studio.drop(save(SHOT[..., 0].astype(np.uint16) * 257, "deep.png"))
    studio.agrees = False
    studio.press("Ctrl+S", "out.jpg")
    studio.click("Apply")
    studio.settle()
    studio.press("Ctrl+W")
    assert "8 bits" in studio.questions[0] and "deep.png" in studio.questions[1]
    assert studio.session.current and not Path("out.jpg").exists()


def test_failures_are_sentences_in_the_window(studio):
    Path("photo.heic").write_bytes(struct.pack(">I", 24) + b"ftypheic" + bytes(40))
    studio.drop("photo.heic")
    assert studio.window.banner.isVisible() and "HEIC" in studio.window.banner.text.text()
    studio.drop(save(SHOT, "in.png"))
    assert not studio.window.banner.isVisible()
    studio.type(studio.panel.controls["sigma"], "1,5")
    assert "must be a number" in studio.window.banner.text.text()
    assert studio.panel.controls["sigma"].value is None


def test_sweeping_every_slider_ends_on_the_last_settings(studio):
    studio.drop(save(SHOT, "in.png"))
    studio.choose(studio.panel.picker.box, "goal")
    studio.click("Advanced")
    studio.settle()
    shown = {name: each for name, each in studio.panel.controls.items() if each.isVisible()}
    controls = {name: each for name, each in shown.items() if hasattr(each, "slider")}
    for control in controls.values():
        for share in (0, 1, 0.6, 0.3):
            control.slider.setValue(round(share * control.slider.maximum()))
            studio.qtbot.wait(8)
    values = {name: control.value for name, control in controls.items()}
    assert len(values) == 7 and np.array_equal(
        load(studio.export("out.png")), ss.denoise(SHOT, model="goal", **values)
    )


def test_the_transform_that_was_learned_on_a_picture_can_be_kept(studio):
    studio.drop(save(SHOT[..., 0], "in.png"))
    studio.choose(studio.panel.picker.box, "transform")
    studio.settle()
    studio.click("Keep what it learned here…", "own")
    studio.settle()
    assert np.array_equal(
        ss.denoise(SHOT[..., 0], model="own"), ss.denoise(SHOT[..., 0], model="transform")
    )


def test_the_preview_waits_while_another_workspace_is_shown(studio):
    studio.drop(save(SHOT, "shot.png"))
    preview = studio.restore.preview
    studio.click("Lessons")
    studio.panel.picker.choose("goal")
    studio.until(lambda: preview.current and preview.current.step.model_name == "goal")
    studio.settle()
    assert not preview.done
    studio.click("Restore")
    studio.until(lambda: preview.is_complete)


def test_a_saved_model_is_offered_and_chosen_only_where_it_suits(studio):
    box = studio.panel.picker.box
    studio.drop(save(SHOT, "in.png"))
    studio.answer = "coupled"
    keep_in_library(studio.window, studio.session, library.load("jid"))
    studio.settle()
    assert box.currentData() == "cascade" and box.findData("coupled") < 0 and not studio.failures
    assert "does not suit" in studio.window.statusBar().notice.text()
    studio.click("Depth")
    assert box.findData("coupled") >= 0


def test_the_place_looked_at_comes_first_and_older_tiles_are_hatched(studio):
    def first_holds(x, y):
        tile = tiles_in(preview.view, preview.current.restoration)[0]
        return tile.left <= x <= tile.right and tile.top <= y <= tile.bottom

    def spread():
        return np.ptp([studio.on_screen(x, 300)[0] for x in range(800, 816)])

    preview, canvas = studio.restore.preview, studio.restore.stage.canvas
    studio.choices.select("denoise", {"model": "tv", "strength": 0})
    studio.drop(save(np.full((600, 900), 100, np.uint8), "in.png"))
    studio.drag(canvas, (canvas.width() // 2, 50), canvas.point(QPointF(150, 300)))
    studio.hover(canvas, canvas.point(QPointF(850, 20)).toPoint())
    studio.until(lambda: first_holds(850, 20))
    canvas.leaveEvent(None)
    studio.until(lambda: first_holds(151, 300))
    assert not spread()
    studio.panel.controls["grain"].choose(0.5)
    preview._start()
    preview.stop()  # before any tile can arrive
    studio.until(spread)
    studio.restore.refresh()
    studio.settle()
    assert not spread()


def test_a_drag_waits_for_a_slow_first_tile_and_a_resting_slider_does_not(studio, monkeypatch):
    def held_back(restoration, tile, drafts):
        while not gate.wait(0.002):
            yield None
        yield from pieces(restoration, tile, drafts)

    preview, pieces, gate = studio.restore.preview, Restoration.pieces, threading.Event()
    monkeypatch.setattr(Restoration, "pieces", held_back)
    studio.choices.select("denoise", {"model": "tv", "strength": 0})
    studio.window.open([save(SHOT, "in.png")])
    studio.until(lambda: preview.current)
    job, now = preview.job, time.monotonic()
    monkeypatch.setattr(previews, "time", SimpleNamespace(monotonic=lambda: now))
    preview._pace.start(0)
    studio.panel.controls["grain"].choose(0.1)
    studio.until(lambda: preview._is_overdue)
    assert preview.job is job
    now += 1
    studio.until(lambda: preview.job is not job)
    job = preview.job
    preview._pace.start(0)
    studio.panel.controls["grain"].choose(0.2)
    studio.until(lambda: preview._is_overdue)
    gate.set()
    studio.until(lambda: preview.job is not job)
