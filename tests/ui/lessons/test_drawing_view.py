import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from sparsestudio.files.figures.paper import Paper
from sparsestudio.files.figures.writing import write_figure
from sparsestudio.lessons import coherence
from sparsestudio.lessons.drawings import Drawing
from sparsestudio.lessons.texts import DEMOS
from sparsestudio.ui.lessons.drawing_view import DrawingView


def shown(qtbot, drawing):
    qtbot.addWidget(view := DrawingView(drawing))
    view.resize(600, 450)
    view.show_panel(drawing)
    view.show()
    qtbot.waitExposed(view)
    return view


def test_a_drag_takes_the_nearest_handle_and_keeps_it(qtbot):
    view, moves = shown(qtbot, coherence.spread(coherence.Spread()).panels[0]), []
    view.moved.connect(moves.append)
    viewport, left = view.plot.viewport(), Qt.MouseButton.LeftButton
    origin, across, up = map(view.place_of, [(0, 0), (1, 0), (0, 1)])
    assert (across - origin).x() == pytest.approx((origin - up).y(), abs=2)
    QTest.mousePress(viewport, left, pos=up.toPoint())
    QTest.mouseMove(viewport, end := view.place_of((0.9, 0.52)).toPoint())
    QTest.mouseRelease(viewport, left, pos=end)
    QTest.mouseClick(viewport, left, pos=end)
    near = [pytest.approx({name: n}, abs=1) for name, n in (("third", 90), ("third", 30))]
    assert moves == [*near, pytest.approx({"second": 30}, abs=1)]


@pytest.mark.parametrize(
    "name", ["slide", "touch", "spread", "phases", "turns", "threshold", "guess"]
)
def test_a_handle_stands_for_its_own_settings_and_no_place_for_invalid_ones(name):
    start = (demo := DEMOS[name]).settings()
    panels = next(demo.run(start)).panels
    handles = [each for panel in panels if isinstance(panel, Drawing) for each in panel.handles]
    assert handles
    for handle in handles:
        own = handle.settings_at(*handle.point)
        assert own == pytest.approx({name: getattr(start, name) for name in own})
        for x, y in np.random.default_rng(0).normal(0, 50, (20, 2)).tolist():
            demo.settings(**handle.settings_at(x, y))


def test_a_half_filled_heat_map_exports_its_figure_and_its_numbers(qtbot, tmp_path):
    view = shown(qtbot, next(coherence.phases(coherence.Pursuit())).panels[0])
    table = view.numbers()
    cells = np.column_stack([table[n] for n in ("Coherence", "Non-zeros n", "Codes recovered, %")])
    assert cells[[0, 18]] == pytest.approx(np.array([[0.05, 1, 100], [0.95, 1, 100]]))
    assert np.isnan(cells[19:, 2]).all()
    write_figure(view.printed(), path := tmp_path / "phases.svg", Paper())
    assert all(word in path.read_text(encoding="utf-8") for word in ("guarantee", "Non-zeros n"))
