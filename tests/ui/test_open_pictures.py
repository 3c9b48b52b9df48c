"""The list of open pictures, and what stays in sight when another is opened."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from driver import LEFT, PLAIN, full
from helpers import photo, save
from PySide6.QtTest import QTest

SMALL = photo(16, 16)


@pytest.fixture
def studio(studio):
    studio.choices.choose_model("tv")
    return studio


def listed(studio):
    images = studio.restore.sidebar.images
    return [images.item(row).text() for row in range(images.count())]


def test_a_click_far_down_a_long_list_shows_that_picture_and_scrolls_nothing(studio):
    studio.drop(*(save(SMALL, f"{number:02}.png") for number in range(20)))
    images = studio.restore.sidebar.images
    images.scrollToBottom()
    scrolled = images.verticalScrollBar().value()
    place = images.visualItemRect(images.item(17)).center()
    QTest.mouseClick(images.viewport(), LEFT, PLAIN, place)
    assert studio.session.current.name == "17.png"
    assert [item.text() for item in images.selectedItems()] == ["17.png"]
    assert images.verticalScrollBar().value() == scrolled > 0


def test_a_file_is_open_once_and_equal_names_are_told_apart(studio):
    for year in ("1968", "1974"):
        Path(year, "scans").mkdir(parents=True)
        studio.drop(save(SMALL, f"{year}/scans/a.png"))
    studio.drop("1974/../1968/scans/a.png")
    assert listed(studio) == ["a.png\nin 1968", "a.png\nin 1974"]
    assert studio.session.current is studio.session.documents[0]
    studio.drop(save(SMALL[1:], "1974/scans/a.png"))
    assert listed(studio)[2] == "a.png\nin 1974 (2)"


def test_a_failed_export_stays_in_sight_until_that_file_is_saved(studio, monkeypatch):
    studio.drop(save(SMALL, "a.png"))
    with monkeypatch.context() as failing:
        failing.setattr(os, "fsync", full)
        studio.press("Ctrl+S", "first.png")
        studio.until(lambda: studio.failures)
    studio.drop(save(SMALL, "b.png"))
    studio.export("second.png")
    banner = studio.window.banner
    assert banner.isVisible() and "first.png was not saved" in banner.text.text()
    studio.export("first.png")
    assert not banner.isVisible()


def test_a_colour_map_imports_nothing_that_another_thread_might_be_importing():
    program = (
        "import sys; from sparsestudio.ui.widgets.drawing import colour_table;"
        "assert colour_table('viridis')[[0, -1]].tolist() == [[68, 1, 84], [253, 231, 37]];"
        "assert 'pyqtgraph' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=100)
