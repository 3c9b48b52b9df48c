import numpy as np
import pytest
from demosaic import Demosaic, filters
from helpers import load, photo, save, step_scene
from PySide6.QtCore import QPointF

import sparsestudio as ss
from sparsestudio.engine.tasks.register import TASKS

CLEAN = photo(90, 120)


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


def test_a_dropped_pair_is_restored_profiled_and_saved_as_distances(studio):
    guide, depth, _ = step_scene()
    studio.drop(save(guide, "colour.png"), save(depth, "depth.png"))
    assert studio.choices.task == "depth"
    tools = studio.panel.tools
    studio.choose(tools.methods, "bicubic")
    for box in (tools.relief, tools.edges, studio.restore.stage.tools["line"]):
        box.click()
    studio.until(lambda: studio.restore.viewer.main.before[0].samples.dtype == np.float32)
    studio.qtbot.wait(20)  # for the chart to take its place
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(5, 35.5)), canvas.point(QPointF(90, 35.5)))
    expected = ss.upsample_depth(depth, guide)
    ends = 96 * studio.session.current.outlook.mark.outline
    assert ends.ravel() == pytest.approx([5, 35.5, 90, 35.5], abs=0.4)
    studio.settle()
    studio.until(lambda: "After" in studio.restore.stage.readings.chart.numbers())
    profiles = studio.restore.stage.readings.chart.numbers()
    columns = np.linspace(*ends[:, 0], len(profiles["After"])).astype(int)
    assert len(columns) >= 85 and np.array_equal(profiles["After"], expected[35, columns])
    assert np.ptp(profiles["After"]) > 0.5 * np.ptp(depth[depth > 0])  # it crosses the step
    assert len(profiles["Bicubic"]) == len(columns) and canvas.scene.overlay
    assert np.array_equal(load(studio.export("out.png")), expected)
    studio.click("Experiment")
    studio.until(lambda: "Bad pixels" in studio.panel.scores.text())


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(TASKS, "demosaic", Demosaic)


def test_one_registration_gives_a_task_its_tile_controls_preview_and_export(registered, studio):
    raw = (CLEAN * np.moveaxis(filters("gbrg", CLEAN.shape[:2]), 0, -1)).sum(2, dtype=np.uint8)
    expected = ss.apply(raw, "demosaic", "goal", pattern="gbrg")
    studio.drop(save(raw, "raw.png"))
    studio.click("Demosaic")
    tiles = studio.panel.tasks.buttons.values()
    assert len(tiles) == 7 and all(tile.width() >= tile.sizeHint().width() for tile in tiles)
    studio.choose(studio.panel.picker.box, "goal")
    assert studio.panel.controls["pattern"].isVisible()
    studio.choose(studio.panel.controls["pattern"].box, "gbrg")
    studio.settle()
    assert np.array_equal(studio.on_screen(100, 30), expected[30, 100])
    assert np.array_equal(load(studio.export("previewed.png")), expected)
    studio.click("Apply")
    studio.settle()
    assert np.array_equal(studio.session.current.image.pixels, expected)
    assert np.array_equal(load(studio.export("applied.png")), expected) and not studio.failures


@pytest.mark.parametrize("clean", [CLEAN, CLEAN[..., 0]], ids=["colour", "grey"])
def test_a_registered_task_can_be_experimented_with(clean, registered, studio):
    studio.drop(save(clean, "clean.png"))
    studio.click("Demosaic")
    studio.choose(studio.panel.picker.box, "tv")
    studio.click("Experiment")
    studio.until(lambda: "PSNR" in studio.panel.scores.text() or studio.failures)
    assert not studio.failures


def test_deblur_shows_one_shape_remembers_each_size_and_loads_a_kernel(studio):
    def on_show():
        return {name for name, each in studio.panel.controls.items() if each.isVisible()}

    studio.drop(save(CLEAN[..., 0], "in.png"))
    studio.click("Deblur")
    studio.choose(studio.panel.picker.box, "tv")
    studio.click("Soft")
    studio.type(studio.panel.controls["gaussian"], 0.8)
    studio.click("Motion")
    assert on_show() == {"motion", "angle", "amount", "sigma", "strength"}
    studio.click("File")
    assert studio.panel.hint.isVisible() and not studio.panel.apply.isEnabled()
    np.save("psf.npy", psf := np.ones((1, 3)))
    studio.click("Load a kernel…", "psf.npy")
    studio.settle()
    expected = ss.deblur(CLEAN[..., 0], psf, model="tv")
    assert np.array_equal(load(studio.export("out.png")), expected)
    studio.click("Soft")
    assert on_show() == {"gaussian", "amount", "sigma", "strength"}
    assert studio.panel.controls["gaussian"].entry.text() == "0.8"
