import re
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, save
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from sparsestudio.lessons.frames import Frame
from sparsestudio.lessons.progress import Progress
from sparsestudio.lessons.texts import Challenge, Goal, LessonStep
from sparsestudio.ui.lessons.asides import ChallengeBox, Choice
from sparsestudio.ui.lessons.prose import Prose
from sparsestudio.ui.theme import SERIES
from sparsestudio.ui.widgets.drawing import from_qimage


@pytest.fixture
def lessons(studio):
    """The workspace, on the first step of the sample of version 2."""
    lessons = studio.enter("lessons")
    studio.drop(SAMPLES / "lesson-v2.toml")
    studio.until(lambda: lessons.frame and lessons.lesson.title == "How few are enough?")
    return lessons


def said(lessons):
    return " ".join(each.text for each in lessons.findChildren(Prose) if each.isVisible())


def test_a_student_predicts_solves_and_is_remembered(studio, lessons):
    assert not lessons.form.isEnabled() and "go *first*" not in said(lessons)
    assert "list of numbers" in said(lessons) and "Its coefficients." in said(lessons)
    QTest.mouseClick(lessons.strip.findChildren(Choice)[0], Qt.MouseButton.LeftButton)
    studio.until(lambda: "go *first*" in said(lessons))
    assert lessons.form.isEnabled() and "The edges. Edges need" in said(lessons)

    studio.click("Next")
    assert not lessons.panels.cards  # of the last step
    studio.until(lambda: lessons.frame)
    studio.click("Hint")
    studio.click("Show a solution")
    studio.until(lambda: lessons.box.check.text().startswith("✓"))
    assert lessons.settings.share == 15
    assert lessons.progress.count(lessons.lesson) == 1  # being shown is not solving

    lessons.show_step(*lessons.place)
    studio.type(lessons.form.controls["share"], 14)
    studio.until(lambda: lessons.progress.count(lessons.lesson) == 2)
    studio.click("Next")
    assert "carry a picture" in said(lessons) and "week 3" in said(lessons)
    assert lessons.menu.currentData(Qt.ItemDataRole.ToolTipRole) == "Steps done: 2 of 2"
    (later := Progress()).load()
    assert later.count(lessons.lesson) == 2 and not studio.failures


def test_terms_have_their_curves_colours_and_symbols_explain_themselves(studio, lessons):
    text = lessons.page.text
    pixels = from_qimage(text.grab().toImage())[..., :3].astype(int)
    kept, dropped = (
        np.nonzero(abs(pixels - list(bytes.fromhex(colour[1:]))).max(axis=2) < 40)[1]
        for colour in (lessons.frame.colours()["kept"], lessons.frame.colours()["dropped"])
    )
    assert lessons.frame.colours()["dropped"] == SERIES[0] and kept.mean() < dropped.mean()
    words = text.document.toPlainText()
    for position, meaning in ((words.index("share"), "is kept"), (len(words) - 1, "coefficients")):
        studio.hover(text, text.origin(position) + QPointF(9, -4))
        assert text.tip.isVisible() and meaning in text.tip.accessibleName()
    studio.hover(text, text.origin(0) + QPointF(9, -4))
    assert not text.tip


def test_a_lecturer_presents_on_an_own_picture_and_saves_a_handout(studio, lessons):
    stripes = np.uint16(np.add.outer(np.zeros(90), np.arange(300) // 30 % 2) * 900 + 100)
    lessons.advance(1)
    studio.click("Use your own picture…", Path(save(stripes, "stripes.tif")).absolute())
    studio.until(lambda: lessons.own and lessons.frame)
    shown = lessons.frame.panels[0].pixels
    assert np.ptp(shown, axis=0).max() == 0 and np.ptp(shown) == 255
    assert "only on the included" in lessons.box.check.text()

    studio.click("Save this lesson as a handout…", "handout.pdf")
    studio.until(Path("handout.pdf").exists)
    assert re.search(rb"/Subtype /Image", Path("handout.pdf").read_bytes())

    usual = lessons.page.text.fontMetrics().height()
    studio.click("Present")
    assert lessons.screen_.isFullScreen()
    studio.click("Use the included pictures", within=lessons.screen_)
    studio.until(lambda: lessons.frame)
    assert np.ptp(lessons.frame.panels[0].pixels, axis=0).max() > 100
    studio.click("Leave (Esc)", within=lessons.screen_)
    assert not lessons.screen_.isWindow() and lessons.page.text.fontMetrics().height() == usual


def test_a_goal_that_names_no_figure_says_which_there_are(qtbot):
    qtbot.addWidget(box := ChallengeBox(Challenge("Try.", "", [Goal("PSNR", 30)], {}), False))
    box.show_check(Frame([], {"Error": 1}))
    assert box.check.text() == "There is no figure 'PSNR', only Error."


def test_a_wide_formula_shrinks_to_fit_and_markup_stays_text(qtbot):
    qtbot.addWidget(prose := Prose("$" + "x_1 + " * 9 + "y$\n\n<b>a</b> <img src=x> $漢$"))
    for width in (900, 150, 900):
        prose.heightForWidth(width)
        assert min(width, 200) - 5 < prose.document.idealWidth() <= width
    assert prose.document.toPlainText().endswith("<b>a</b> <img src=x> 漢")


@pytest.mark.parametrize("workspace", ["restore", "explore"])
def test_a_step_opens_in_its_workspace(studio, workspace):
    lessons = studio.enter("lessons")
    place, opening = next(
        ((index, number), opening)
        for index, lesson in enumerate(lessons.lessons)
        for number, step in enumerate(lesson.steps)
        if (opening := step.demo.opening(step.start)).workspace == workspace
    )
    lessons.show_step(*place)
    studio.click(f"Open in {workspace.title()}")
    assert studio.window.tabs.current == workspace
    if workspace == "restore":  # its preview has tests of its own
        studio.until(lambda: studio.session.current)
        assert (studio.choices.task, studio.panel.picker.name) == (opening.task, opening.model)
    assert not studio.failures


def test_no_page_of_the_course_scrolls_on_a_small_screen(studio, monkeypatch):
    monkeypatch.setattr(LessonStep, "run", lambda *_, **__: (Frame([], {}) for _ in count()))
    lessons, last = studio.enter("lessons"), None
    while last != (last := lessons.place):
        studio.qtbot.wait(1)
        assert lessons.page.content.height() <= lessons.page.height(), lessons.place
        assert lessons.review.height() <= lessons.ending.height() or lessons.job, lessons.place
        lessons.advance(1)
    assert last[0] == len(lessons.lessons) - 1
