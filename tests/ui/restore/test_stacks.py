"""A hyperstack in the window: its composite, projections, side view, playing and figures."""

import csv
from pathlib import Path

import numpy as np
import pytest
from helpers import hyperstack
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

import sparsestudio as ss


@pytest.fixture
def stacks(studio):
    """Before and after."""
    studio.choices.select("denoise", {"model": "tv", "strength": 0})
    before = hyperstack()
    studio.drop("cells.tif")
    studio.choices.select("denoise", {"sigma": 30, "strength": 1})
    studio.restore.refresh()
    studio.settle()
    return before, ss.denoise(before, 30, axes="TZCYX", model="tv")


def colour_of(channels):
    actin, dapi = channels.astype(float)
    return pytest.approx([actin - 100, 0.4 * (actin - 100), dapi / 2], abs=1.01)


def test_composite_projection_and_side_view_before_and_after(studio, stacks):
    (before, after), stage = stacks, studio.restore.stage
    assert studio.on_screen(5, 9) == colour_of(before[0, 2, :, 9, 5])
    assert studio.on_screen(40, 9) == colour_of(after[0, 2, :, 9, 40])
    studio.click("Max", within=stage.planes.rows["Z"])
    studio.click("Side view", within=stage.planes.rows["T"])
    studio.settle()
    studio.until(lambda: stage.side.scene and studio.restore.viewer.main.fresh)
    spot = stage.canvas.point(QPointF(5.5, 30.5))
    studio.drag(stage.canvas, spot, spot)
    studio.settle()
    assert studio.on_screen(5, 9) == colour_of(before[0, :, :, 9, 5].max(0))
    assert studio.on_screen(40, 9) == colour_of(after[0, :, :, 9, 40].max(0))
    below = QPointF(stage.canvas.point(QPointF(40.5, 0)).x(), 0.8 * stage.side.height())
    shown = stage.side.grab().toImage().pixelColor(below.toPoint()).getRgb()[:3]
    assert shown == colour_of(after[2, 2, :, 30, 40])
    studio.drag(stage.side, below, below)
    assert studio.session.current.place["T"] == 2

    studio.click("Apply")
    studio.settle()
    studio.restore.sidebar.composite.item(0).setCheckState(Qt.CheckState.Unchecked)
    studio.settle()
    assert studio.on_screen(40, 9) == pytest.approx([0, 0, after[2, :, 1, 9, 40].max() / 2], abs=1)
    for name in ("Region", "Denoise", "Advanced"):
        studio.click(name)
    stage.show_curves({"cost": np.ones(3)})
    studio.qtbot.wait(20)
    assert studio.window.height() == 740


def test_playing_shows_only_finished_frames_and_keeps_the_preview(studio, stacks):
    stage, job, seen = studio.restore.stage, studio.restore.preview.job, []

    def may_go_on(ask=stage.planes.may_go_on):
        if answer := ask():
            seen.append(studio.restore.viewer.main.after[1].samples[..., 0].copy())
        return answer

    stage.planes.may_go_on = may_go_on
    studio.click("Play", within=stage.planes.rows["T"])
    studio.until(lambda: len(seen) >= 4)
    studio.click("Pause")
    assert np.array_equal(seen[:4], stacks[1][[0, 1, 2, 0], 2, 1])
    assert studio.restore.preview.job is job and not studio.session.current.outlook.playing


def test_a_regions_figures_are_shown_copied_and_saved(studio, stacks):
    stage, canvas = studio.restore.stage, studio.restore.stage.canvas
    studio.click("Region")
    studio.qtbot.wait(20)  # for the card to take its place
    studio.drag(canvas, canvas.point(QPointF(4, 5)), canvas.point(QPointF(14, 12)))
    studio.settle()
    before, after = (stack[:, 2, 0, 5:12, 4:14].mean((1, 2)) for stack in stacks)
    studio.until(lambda: stage.readings.table.columns[1][1].text() == f"{after[0]:.5g}")
    studio.click("Export as PNG, SVG, PDF or numbers…", "region.csv")
    studio.settle()
    rows = [*csv.reader(Path("region.csv").read_text("utf-8-sig").splitlines())]
    assert rows[0] == ["Measure", "Before", "After"] and rows[4] == ["Pixels", "70.0", "70.0"]
    assert rows[6][:3] == ["Time, ms", "Mean, before", "Mean, after"]
    assert np.allclose(np.array(rows[7:], float)[:, 1:3].T, [before, after])
    studio.click("Copy the numbers")
    assert QApplication.clipboard().text().splitlines() == [*map("\t".join, rows)]
    QApplication.clipboard().clear()
    studio.click("Inpaint")
    assert not stage.readings.isVisible() and canvas.scene.outline is None
