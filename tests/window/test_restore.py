import shlex
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import as_bytes, load, noisy, photo, psnr, save, step_scene
from PIL.PngImagePlugin import PngInfo
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColorSpace, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.files.samples import samples
from sparsestudio.ui.widgets.layers import to_qimage
from sparsestudio.ui.window import Window

CLEAN = photo(90, 120)
SHOT = as_bytes(noisy(CLEAN, 20))


def test_drop_adjust_apply_chain_undo_and_export(studio):
    name = "&amp;x.png" if sys.platform == "win32" else "<b>x.png"
    studio.drop(save(SHOT, name))
    assert studio.window.windowTitle() == f"{name} – SparseStudio"
    assert float(studio.panel.sigma.entry.text()) == pytest.approx(20, rel=0.15)
    denoised = ss.denoise(SHOT)
    assert np.array_equal(studio.on_screen(20, 30), SHOT[30, 20])
    assert np.array_equal(studio.on_screen(100, 30), denoised[30, 100])
    assert np.array_equal(load(studio.export("first.png")), denoised) and psnr(CLEAN, denoised) > 29

    studio.type(studio.panel.noise.controls["strength"], 1.5)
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
    studio.type(studio.panel.sigma, 15)
    studio.settle()
    assert (
        0 < len(studio.restore.preview.done) < len(studio.restore.preview.current.restoration.tiles)
    )
    assert np.array_equal(load(studio.export("out.png")), ss.denoise(large, 15))


def test_paint_erase_undo_and_round_trip_a_mask(studio):
    studio.drop(save(CLEAN, "in.png"))
    studio.click("Inpaint")
    canvas, document = studio.restore.stage.canvas, studio.session.current
    studio.drag(canvas, canvas.point(QPointF(10, 20)), canvas.point(QPointF(50, 20)))
    stroke = document.mask.pixels.copy()
    assert stroke[20, 10:50].all() and not stroke[30:].any()
    assert studio.on_screen(30, 20)[2] != CLEAN[20, 30, 2]
    studio.click("Eraser")
    studio.drag(canvas, canvas.point(QPointF(30, 5)), canvas.point(QPointF(30, 40)))
    assert not document.mask.pixels[:, 30].any()
    studio.press("Ctrl+Z")
    studio.click("Export…", "mask.png")
    studio.settle()
    studio.click("Clear the mask")
    assert not studio.panel.apply.isEnabled()
    studio.click("Import…")
    studio.settle()
    assert np.array_equal(load(studio.export("out.png")), ss.inpaint(CLEAN, stroke))


def test_advanced_shows_the_cost_and_experiment_scores(studio):
    studio.drop(save(CLEAN, "in.png"))
    studio.choose(studio.panel.picker.box, "goal")
    studio.click("Advanced")
    studio.click("Experiment")
    studio.type(studio.panel.tuning.controls["lam"], 1.2)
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
        studio.panel.task == sample.task
        and studio.restore.preview.is_complete
        and not studio.failures
    )


def test_another_image_keeps_the_settings_and_is_measured_anew(studio):
    studio.drop(save(SHOT, "a.png"))
    studio.type(studio.panel.noise.controls["grain"], 0.3)
    QApplication.clipboard().setImage(to_qimage(quiet := as_bytes(noisy(CLEAN, 7))))
    studio.press("Ctrl+V")
    studio.settle()
    assert float(studio.panel.sigma.entry.text()) == pytest.approx(7, rel=0.3)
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
    studio.click("Auto")
    studio.choose(studio.restore.sidebar.contrast.colour_map, "inferno")
    studio.settle()
    assert 2700 < studio.session.current.display.low < 2900 and np.ptp(studio.on_screen(5, 5)) > 10
    canvas = studio.restore.stage.canvas
    studio.hover(canvas, canvas.point(QPointF(7.5, 3.5)).toPoint())
    assert f"x 7, y 3:  {stack[2, 3, 7]}" in studio.window.statusBar().pointer.text()
    assert np.array_equal(tifffile.imread(studio.export("out.tif")), ss.denoise(stack, axes="ZYX"))


def test_a_wide_gamut_picture_is_shown_in_its_colours(studio):
    profile = bytes(QColorSpace(QColorSpace.NamedColorSpace.AdobeRgb).iccProfile().data())
    studio.drop(save(np.full((40, 40, 3), [160, 60, 60], np.uint8), "in.png", icc_profile=profile))
    assert studio.on_screen(5, 5) == pytest.approx([183, 57, 57], abs=3)


@pytest.mark.parametrize("colour", [128, (128, 128, 128)])
def test_a_pngs_gamma_is_shown(studio, colour):
    (info := PngInfo()).add(b"gAMA", (100_000).to_bytes(4))
    studio.drop(
        save(np.full((40, 40, *np.shape(colour)), colour, np.uint8), "in.png", pnginfo=info)
    )
    assert studio.on_screen(5, 5) == pytest.approx([188] * 3, abs=2)


def test_a_pasted_picture_keeps_its_colour_space(studio):
    pasted = to_qimage(np.full((40, 40, 3), [160, 60, 60], np.uint8))
    pasted.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.AdobeRgb))
    QApplication.clipboard().setImage(pasted)
    studio.press("Ctrl+V")
    QApplication.clipboard().clear()
    studio.settle()
    assert studio.on_screen(5, 5) == pytest.approx([183, 57, 57], abs=3)
    assert QImage(str(studio.export("out.png"))).colorSpace() == pasted.colorSpace()


def test_no_data_is_shown_as_a_hole_and_exported_as_one(studio):
    heights = np.pad(
        500 + SHOT[:40, :40, 0].astype(np.uint16), [(9, 0), (0, 0)], constant_values=65535
    )
    tifffile.imwrite("in.tif", heights, extratags=[(42113, "s", 0, "65535")])
    studio.drop("in.tif")
    assert studio.session.current.display.high < 800 and not studio.on_screen(5, 3).any()
    assert np.array_equal(tifffile.imread(studio.export("out.tif")) == 65535, heights == 65535)


def test_losses_and_unsaved_work_are_asked_about_first(studio):
    studio.drop(save(SHOT[..., 0].astype(np.uint16) * 257, "deep.png"))
    studio.agrees = False
    studio.press("Ctrl+S", "out.jpg")
    studio.click("Apply")
    studio.settle()
    studio.press("Ctrl+Q")
    assert "8 bits" in studio.questions[0] and "deep.png" in studio.questions[1]
    assert studio.window.isVisible() and not Path("out.jpg").exists()


def test_failures_are_sentences_in_the_window(studio):
    Path("photo.heic").write_bytes(struct.pack(">I", 24) + b"ftypheic" + bytes(40))
    studio.drop("photo.heic")
    assert studio.window.banner.isVisible() and "HEIC" in studio.window.banner.text.text()
    studio.drop(save(SHOT, "in.png"))
    assert not studio.window.banner.isVisible()
    studio.type(studio.panel.sigma, "1,5")
    assert (
        "must be a number" in studio.window.banner.text.text() and studio.panel.sigma.value is None
    )


def test_sweeping_every_slider_ends_on_the_last_settings(studio):
    studio.drop(save(SHOT, "in.png"))
    studio.choose(studio.panel.picker.box, "goal")
    studio.click("Advanced")
    studio.settle()
    controls = {
        name: each
        for form in (studio.panel.noise, studio.panel.tuning)
        for name, each in form.controls.items()
        if each.isVisible()
    }
    for control in controls.values():
        for share in (0, 1, 0.6, 0.3):
            control.slider.setValue(round(share * control.slider.maximum()))
            studio.qtbot.wait(8)
    values = {name: control.value for name, control in controls.items()}
    assert len(values) == 7 and np.array_equal(
        load(studio.export("out.png")), ss.denoise(SHOT, model="goal", **values)
    )


def test_a_batch_leaves_out_a_painted_mask_until_it_is_ticked(studio):
    studio.drop(save(SHOT, "in.png"))
    studio.click("Apply")
    studio.settle()
    studio.click("Inpaint")
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(10, 10)), canvas.point(QPointF(30, 20)))
    studio.settle()
    studio.click("Batch…")
    dialog = studio.restore.output.batch
    assert [step.task.name for step in dialog.steps] == ["denoise"]
    dialog.offered[1][1].click()
    assert [step.task.name for step in dialog.steps] == ["denoise", "inpaint"]
    dialog.close()


def test_a_first_window_fits_the_screen(qtbot):
    window = Window()
    window.show()
    qtbot.waitExposed(window)
    assert window.height() <= window.screen().availableSize().height() < 860
    window.close()


def test_batch_recipe_and_copied_command_repeat_the_chain(studio):
    Path("in").mkdir()
    sources = [save(as_bytes(noisy(CLEAN, 10, seed)), f"in/{seed}.png") for seed in range(3)]
    studio.drop(sources[0])
    studio.click("Apply")
    studio.settle()
    studio.click("Upscale")
    studio.click("Batch…")
    dialog = studio.restore.output.batch
    studio.click("Folder…", "in", dialog)
    studio.click("Start", within=dialog)
    studio.until(lambda: dialog.summary.text() == "3 done.")
    expected = [ss.upscale(ss.denoise(load(path)), 2) for path in sources]
    assert all(
        np.array_equal(load(Path("in/restored", path.name)), each)
        for path, each in zip(sources, expected, strict=True)
    )
    dialog.close()

    studio.restore.output.copy_command()
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    assert np.array_equal(load("0-restored.png"), expected[0])
    QApplication.clipboard().clear()
    studio.answer = "chain.toml"
    studio.restore.output.save_recipe()
    studio.settle()
    studio.drop(sources[1])
    studio.drop("chain.toml")
    studio.until(lambda: studio.session.current.history.position == 2)
    assert np.array_equal(studio.session.current.image.pixels, expected[1])


def test_a_dropped_pair_is_restored_profiled_and_saved_as_distances(studio):
    guide, depth, _ = step_scene()
    studio.drop(save(guide, "colour.png"), save(depth, "depth.png"))
    assert studio.panel.task == "depth"
    studio.choose(studio.restore.depth_tools.comparison, "bicubic")
    for name in ("Shaded relief", "Guide's edges", "Profile: drag a line across the map"):
        next(
            each
            for each in studio.panel.findChildren(type(studio.restore.depth_tools.relief))
            if each.text() == name
        ).click()
    studio.until(
        lambda: (
            studio.restore.stage.shown[0]
            and studio.restore.stage.shown[0].samples.dtype == np.float32
        )
    )
    studio.qtbot.wait(20)  # for the chart to take its place
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(5, 35.5)), canvas.point(QPointF(90, 35.5)))
    expected = ss.upsample_depth(depth, guide)
    assert set(studio.restore.stage.profile.numbers()["Restored"]) <= set(expected[35])
    assert np.array_equal(load(studio.export("out.png")), expected)
    studio.click("Experiment")
    studio.until(lambda: "Bad pixels" in studio.panel.scores.text())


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
    studio.until(lambda: preview.current and preview.current.request.model == "goal")
    studio.settle()
    assert not preview.done
    studio.click("Restore")
    studio.until(lambda: preview.is_complete)
