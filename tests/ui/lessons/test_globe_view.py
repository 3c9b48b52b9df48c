import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from sparsestudio.engine.evaluation.planted import Planted
from sparsestudio.lessons.demos import DEMOS
from sparsestudio.lessons.globe import Globe
from sparsestudio.ui.lessons.globe_view import GlobeView


def test_the_globe_follows_a_drag_and_the_keys_and_hides_its_back(qtbot):
    globe = Globe("", lambda points: points[..., 0], {}, dots={"front": np.array([[0, 0, 1.0]])})
    qtbot.addWidget(view := GlobeView(globe))
    view.resize(300, 300)
    view.show()
    before, left = view.grab().toImage(), Qt.MouseButton.LeftButton
    QTest.mousePress(view, left, pos=QPoint(150, 150))
    QTest.mouseMove(view, QPoint(190, 150))
    QTest.mouseRelease(view, left, pos=QPoint(190, 150))
    view.show_panel(globe)
    assert view.shown.seen("front", 300)[0][0] == pytest.approx([190, 150], abs=4)
    assert view.grab().toImage() != before
    for _ in range(15):
        QTest.keyClick(view, Qt.Key.Key_Down)
    assert not view.shown.seen("front", 300)[1][0] and not view.printed().lines
    QTest.mouseDClick(view, left)
    assert view.grab().toImage() == before


def test_a_lesson_opens_its_own_experiment_in_train_whatever_was_there(studio):
    panel = studio.enter("train").panel
    for name in ("hidden", "barriers", "factors"):
        studio.window.present(opening := DEMOS[name].opening(DEMOS[name].settings()))
        assert panel.sources == list(opening.sources)
        assert isinstance(panel.sources[0], Planted) == (name == "hidden")
        shown = panel.form.values()
        assert {key: shown[key] for key in opening.values} == pytest.approx(opening.values)
