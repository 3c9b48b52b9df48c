from pathlib import Path

import pytest
from driver import LEFT, PLAIN
from helpers import photo, psnr, run, save
from PySide6.QtTest import QTest


@pytest.fixture
def page(studio):
    explore = studio.enter("explore")
    studio.click("Evaluate")
    Path("in").mkdir()
    save(photo(40, 40)[..., 0], "in/lena.png"), save(photo(32, 48), "in/other.png")
    studio.drop("in")
    return explore.evaluation


def finished(studio, page):
    studio.click("Start")
    studio.until(lambda: not page.stop)
    scores = page.grid.scores
    rows, columns = range(scores.rowCount()), range(scores.columnCount())
    return [[scores.index(row, column).data() for column in columns] for row in rows]


def test_a_table_is_that_of_the_command_and_a_click_shows_a_cells_pictures(studio, page):
    page.panel.list_models(["tv", "none"])
    page.panel.levels.setText("10, 30")
    shown = finished(studio, page)
    assert [line[:2] for line in shown[::2]] == [
        ["sigma 10", "tv"],
        ["sigma 30", "tv"],
        ["All", "tv"],
    ]

    assert page.grid.printed().rows == [
        ["Damage", "Model", "Mean PSNR", "lena.png", "other.png"], *shown
    ]  # fmt: skip
    assert [f"{each:.2f}" for each in page.grid.numbers()["lena.png"]] == [row[3] for row in shown]

    place = page.grid.visualRect(page.grid.scores.index(2, 4)).center()
    QTest.mouseClick(page.grid.viewport(), LEFT, PLAIN, place)
    studio.until(lambda: page.canvas.scene)
    assert page.shown.text() == "other.png · tv · sigma 30"
    assert f"{psnr(photo(32, 48), page.canvas.scene.after.values.clip(0, 255)):.2f}" == shown[2][4]

    assert run("evaluate in --sigma 10 30 --model tv --model none -o command.csv") == 0
    files = studio.export("window.csv"), Path("command.csv")
    ours, theirs = ([line.split(",")[:-1] for line in f.read_text().splitlines()] for f in files)
    assert ours == theirs


def test_a_published_table_stands_beside_ours_and_a_mistake_is_explained(studio, page):
    studio.choose(page.panel.what, "5.3")
    assert page.panel.chosen_models() == ["goal"] and page.panel.levels.text() == "90 80 50 20"
    page.panel.levels.setText("half")
    studio.click("Start")
    assert "needs numbers" in studio.failures.pop()
    page.panel.levels.setText("50")
    assert [line[1] for line in finished(studio, page)][:2] == ["goal", "goal (published)"]
    assert "No copy of barbara" in page.notes.text()
