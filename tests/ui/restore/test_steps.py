"""Changing the steps that are applied, and painting them in or out."""

from pathlib import Path

import numpy as np
import pytest
from driver import LEFT, PLAIN
from helpers import as_bytes, load, noisy, photo, save
from PySide6.QtCore import QModelIndex, QPoint, QPointF, Qt
from PySide6.QtTest import QTest

import sparsestudio as ss

SHOT = as_bytes(noisy(photo(48, 64)[..., 1], 15))


def denoised(pixels, **settings):
    return ss.denoise(pixels, model="tv", **settings)


def filled(pixels, mask):
    return ss.inpaint(pixels, mask, model="tv")


@pytest.fixture
def studio(studio):
    studio.choices.select("denoise", {"model": "tv"})
    studio.drop(save(SHOT, "in.png"))
    return studio


def paint(studio, start, end):
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(*start)), canvas.point(QPointF(*end)))


def click_step(studio, index, on_tick=False):
    steps = studio.restore.sidebar.steps
    box = steps.visualItemRect(steps.item(index))
    place = QPoint(box.left() + 10, box.center().y()) if on_tick else box.center()
    QTest.mouseClick(steps.viewport(), LEFT, PLAIN, place)


def result(studio):
    studio.settle()
    assert not studio.session.current.is_behind and not studio.failures
    return studio.session.current.image.pixels


@pytest.fixture
def mask(studio):
    """Of the second of two steps."""
    studio.type(studio.panel.controls["sigma"], 12)
    studio.click("Apply")
    studio.click("Inpaint")
    paint(studio, (10, 10), (20, 14))
    mask = studio.session.current.mask.pixels.copy()
    studio.click("Apply")
    return mask


def test_a_step_comes_back_with_its_settings_and_mask_and_later_ones_follow(studio, mask):
    click_step(studio, 0)
    assert studio.panel.controls["sigma"].value == 12
    for sigma in (30, 20):
        studio.type(studio.panel.controls["sigma"], sigma)
    changed = filled(denoised(SHOT, sigma=20), mask)
    assert np.array_equal(load(studio.export("out.png")), changed)
    click_step(studio, 1)
    assert np.array_equal(studio.session.current.mask.pixels, mask)
    paint(studio, (50, 30), (50, 35))
    more = studio.session.current.mask.pixels.copy()
    studio.click("Done")
    assert more.sum() > mask.sum()
    assert np.array_equal(result(studio), filled(denoised(SHOT, sigma=20), more))
    studio.press("Ctrl+Z")
    assert np.array_equal(result(studio), changed)
    studio.press("Ctrl+Z")
    assert np.array_equal(result(studio), filled(denoised(SHOT, sigma=12), mask))


def test_steps_are_switched_off_moved_and_deleted_and_all_of_that_is_undone(studio, mask):
    steps, both = studio.restore.sidebar.steps, result(studio)
    click_step(studio, 0, on_tick=True)
    assert np.array_equal(result(studio), filled(SHOT, mask)) and not studio.choices.is_editing
    click_step(studio, 0, on_tick=True)
    steps.model().moveRow(QModelIndex(), 0, QModelIndex(), 2)  # as a drag does
    studio.click("Done")
    assert np.array_equal(result(studio), denoised(filled(SHOT, mask), sigma=12))
    click_step(studio, 1)
    studio.click("Do this step earlier")
    QTest.keyClick(steps, Qt.Key.Key_Delete)
    assert np.array_equal(result(studio), filled(SHOT, mask)) and steps.count() == 1
    for _ in range(5):
        studio.press("Ctrl+Z")
    assert np.array_equal(result(studio), both)


def test_what_describes_a_picture_does_not_follow_to_the_next(studio):
    studio.click("Inpaint")
    studio.type(studio.panel.controls["sigma"], 20)
    studio.drop(save(clean := photo(48, 64), "clean.png"))
    paint(studio, (30, 30), (30, 30))
    is_changed = (load(studio.export("out.png")) != clean).any(axis=2)
    assert is_changed.any() and not (is_changed & ~studio.session.current.mask.pixels).any()


def test_a_step_is_painted_out_and_in_again_and_a_recipe_repeats_that(studio):
    studio.click("Paint in or out")
    studio.type(studio.panel.places.brush_size, 20)
    studio.click("Paint out")
    paint(studio, (10, 0), (10, 48))
    studio.click("Apply")
    pixels = result(studio)
    assert np.array_equal(pixels[:, 1:19], SHOT[:, 1:19])
    assert np.array_equal(pixels[:, 26:], denoised(SHOT)[:, 26:])
    click_step(studio, 0)
    studio.click("Paint in")
    paint(studio, (10, 0), (10, 10))
    studio.click("Done")
    assert np.array_equal(result(studio)[:10, 5:15], denoised(SHOT)[:10, 5:15])
    studio.answer = "local.toml"
    studio.restore.reuse.save_recipe()
    expected = result(studio)
    studio.drop(save(SHOT, "again.png"))
    studio.drop("local.toml")
    assert np.array_equal(result(studio), expected)


def test_an_export_goes_on_while_another_picture_is_shown(studio):
    studio.type(studio.panel.controls["sigma"], 9)
    studio.press("Ctrl+S", "out.png")
    studio.session.close(studio.session.current)
    studio.until(Path("out.png").exists)
    assert np.array_equal(load("out.png"), denoised(SHOT, sigma=9))


def test_a_project_is_saved_and_opened_from_the_window(studio, mask):
    expected = result(studio)
    studio.press("Ctrl+Shift+S", "album")
    studio.settle()
    studio.press("Ctrl+W")
    studio.drop("album.sparsestudio"), studio.drop("album.sparsestudio")
    assert len(studio.session.documents) == 1 and not studio.questions
    assert np.array_equal(result(studio), expected)
