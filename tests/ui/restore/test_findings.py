"""Restore says what Denoise finds, and copes with what it gives."""

import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import as_bytes, load, noisy, photo, save
from PySide6.QtWidgets import QFileDialog, QScrollArea

import sparsestudio as ss
from sparsestudio.engine.measuring import findings

CLEAN = photo(90, 120)
RAMP = as_bytes(np.add.outer(np.arange(48), np.arange(64)) * 2)


@pytest.fixture
def studio(studio):
    studio.choices.choose_model("tv")
    return studio


def counts(rng, dtype=np.uint16):
    return rng.poisson(CLEAN[..., 1] / 100).astype(dtype)


def shown_sigma(studio):
    return float(studio.panel.controls["sigma"].entry.text())


def test_findings_are_made_once_in_the_background_and_only_where_no_sigma_is_given(
    studio, monkeypatch
):
    threads, find = [], findings._missing_share
    monkeypatch.setattr(
        findings,
        "_missing_share",
        lambda plane: threads.append(threading.current_thread()) or find(plane),
    )
    studio.drop(save(as_bytes(noisy(CLEAN, 15)), "in.jpg", quality=40))
    box = studio.panel.tools.findings
    for strength in (0, 1.5):
        studio.type(studio.panel.controls["strength"], strength)
        assert "JPEG, quality 40" in box.labels.text()
        studio.settle()
    assert len(threads) == 1 and threads[0] is not threading.main_thread()
    found = ss.diagnose(ss.read("in.jpg"))
    assert box.isVisible() and box.labels.text() == " · ".join(each.label for each in found)
    assert all(each.sentence in box.toolTip() for each in found)
    assert shown_sigma(studio) == pytest.approx(np.std(load("in.jpg") - 1.0 * CLEAN), rel=0.4)
    assert not studio.panel.findChild(QScrollArea).verticalScrollBar().maximum()

    studio.type(studio.panel.controls["sigma"], 5)
    studio.settle()
    assert not box.isVisible()
    studio.click("Upscale")
    studio.settle()
    assert "JPEG, quality 40" in studio.panel.tools.findings.labels.text()


def test_sigma_is_in_the_pictures_units_where_noise_grows_with_brightness(studio, rng):
    light = np.geomspace(5, 2000, 160) * np.ones((128, 1))
    np.save("in.npy", rng.poisson(light).astype(np.uint16))
    studio.drop("in.npy")
    assert studio.restore.preview.current.restoration.observation(0).account.growth
    assert shown_sigma(studio) == pytest.approx(np.sqrt(np.median(light)), rel=0.25)


def test_an_unchanged_picture_is_told_in_the_panel_and_after_export_apply_and_recipe(studio):
    studio.drop(save(RAMP, "in.png"))
    notice = studio.window.statusBar().notice
    assert "stays unchanged" in studio.panel.tools.findings.labels.text()
    Path("steps.toml").write_text('version = 1\n[[step]]\ntask = "denoise"\nmodel = "tv"\n')
    for act in (lambda: studio.click("Apply"), lambda: studio.drop("steps.toml")):
        notice.clear()
        act()
        studio.settle()
        assert "is unchanged" in notice.text()
    studio.click("Denoise")
    assert np.array_equal(load(studio.export("out.png")), RAMP)
    assert notice.text().startswith("Saved out.png.") and "is unchanged" in notice.text()


def test_counts_become_floats_through_preview_steps_undo_and_export(studio, rng):
    stack = np.stack([counts(rng), counts(rng)])
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "TYX"})
    denoised = ss.denoise(stack, axes="TYX", model="tv")
    studio.drop("in.tif")
    for sigma, dtype in ((0, np.uint16), (None, np.float32)):
        studio.panel.controls["sigma"].choose(sigma)
        studio.settle()
        assert studio.restore.preview.result.pixels.dtype == dtype
    studio.click("Apply")
    studio.settle()
    studio.click("Display")
    studio.click("Stretch")
    display = studio.session.current.display
    assert display.high < stack.max() and display.high % 1
    assert studio.on_screen(100, 30)[0] == display.bytes_of(denoised[0])[30, 100]
    studio.click("Removed")
    assert np.ptp([studio.on_screen(x, 30)[0] for x in range(100, 110)]) > 50
    studio.click("Upscale")
    enlarged = ss.upscale(denoised, 2, axes="TYX", model="tv")
    assert np.array_equal(tifffile.imread(studio.export("larger.tif")), enlarged)
    studio.press("Ctrl+Z")
    assert tifffile.imread(studio.export("undone.tif")).dtype == np.uint16
    studio.press("Ctrl+Shift+Z")
    assert np.array_equal(tifffile.imread(studio.export("redone.tif")), denoised)
    assert not studio.questions and not studio.failures


def test_counts_in_a_png_are_visible_and_never_rounded_or_scaled_in_silence(
    studio, rng, monkeypatch
):
    studio.drop(save(photons := counts(rng, np.uint8), "in.png"))
    assert studio.session.current.display.high <= photons.max()
    studio.agrees = False
    studio.press("Ctrl+S", "out.png")
    studio.until(lambda: studio.questions)
    studio.settle()
    assert "PNG cannot hold float32" in studio.questions[0] and not Path("out.png").exists()

    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *given: (Path(given[2]).name, given[-1])
    )
    exported = tifffile.imread(studio.export("in-restored.tif"))
    assert np.array_equal(exported, ss.denoise(photons, model="tv"))
    studio.click("Experiment")
    studio.type(studio.panel.controls["noise"], 1)
    studio.until(lambda: "PSNR" in studio.panel.scores.text())
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: ("tried.tif", given[-1]))
    assert (tifffile.imread(studio.export("tried.tif")) % 1).any()


def test_missing_pixels_stay_missing_in_every_view_and_step(studio):
    holed = noisy(CLEAN[..., 1], 15).astype(np.float32)
    holed[20:40, 90:110] = np.nan
    np.save("in.npy", holed)
    studio.drop("in.npy")
    assert "Missing pixels" in studio.panel.tools.findings.labels.text()
    assert not studio.on_screen(100, 30).any()
    studio.click("Experiment")
    studio.until(lambda: "PSNR" in studio.panel.scores.text())
    assert "nan" not in studio.panel.scores.text()
    studio.click("Experiment")
    studio.click("Apply")
    studio.settle()
    studio.click("Display")
    studio.click("Stretch")
    studio.click("Removed")
    assert np.allclose(studio.on_screen(100, 30), 128, atol=1)
    studio.click("Denoise")
    assert np.array_equal(np.isnan(np.load(studio.export("out.npy"))), np.isnan(holed))
    assert not studio.failures
