"""Plots in the window: the numbers on their axes, filling the window, and what they print."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyqtgraph as pg
import pytest
from printed import clashes, texts
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sparsestudio.engine.core.image import Plane
from sparsestudio.files.figures.paper import Paper
from sparsestudio.files.figures.writing import set_figure
from sparsestudio.ui.widgets.cards import Card, Cover
from sparsestudio.ui.widgets.drawing import from_qimage
from sparsestudio.ui.widgets.gram import GramMatrix
from sparsestudio.ui.widgets.layers import Layer
from sparsestudio.ui.widgets.plots import Chart, PointMap
from sparsestudio.ui.widgets.printed_scenes import printed_scene
from sparsestudio.ui.widgets.viewport import Scene
from sparsestudio.workflows.display import Display

EXPORT = "Export as PNG, SVG, PDF or numbers…"


@pytest.fixture(autouse=True)
def axes_remember_what_they_paint(monkeypatch):
    draw = pg.AxisItem.drawPicture

    def noted(axis, painter, line, ticks, texts):
        axis.painted = texts
        draw(axis, painter, line, ticks, texts)

    monkeypatch.setattr(pg.AxisItem, "drawPicture", noted)


def painted_numbers(axis):
    """The numbers that an axis paints, each with the values at the two ends of its text."""
    axis.scene().views()[0].grab()
    for box, _, text in axis.painted:
        if not axis.linkedView():  # that of a colour bar
            yield float(text), *axis.range
            continue
        box = axis.linkedView().mapSceneToView(axis.mapRectToScene(box)).boundingRect()
        ends = (
            (box.left(), box.right()) if axis.orientation == "bottom" else (box.top(), box.bottom())
        )
        yield float(text), *(10 ** np.array(ends) if axis.logMode else ends)


def check_axes(widget):
    """Each painted number is the value that is plotted at its place."""
    plots = [each for each in widget.findChildren(pg.PlotWidget) if each.isVisible()]
    for plot in plots:
        for axis in plot.scene().items():
            if isinstance(axis, pg.AxisItem) and axis.isVisible():
                for number, least, most in painted_numbers(axis):
                    assert least <= number <= most, axis.labelText
    return len(plots)


@pytest.mark.parametrize("size", [0.6, 3e9])
def test_an_axis_keeps_its_numbers_through_new_type_titles_and_values(qtbot, size):
    values = size * np.array([0.01, 0.5, 1])
    line, log, stems, dots = (
        Chart("x", "y"),
        Chart("x", "y", True),
        Chart("x", "y"),
        PointMap("x", "y"),
    )
    dots.show_points({"x": values / size, "y": 1 + values, "z": values}, "x", "y", "z")
    for factor, points in ((1, 15), (170, 9)):
        line.show_curves({"": factor * values}, values)
        log.show_curves({"": factor * values}, values)
        stems.show_stems(factor * values, values < 0)
        for chart in (line, log, stems, dots):
            chart.setStyleSheet(f"* {{ font-size: {points}pt; }}")
            chart.resize(500, 400)
            chart.show()
            assert check_axes(chart) and len([*painted_numbers(chart.plot.getAxis("bottom"))]) > 1
        line.set_titles("Time", "Mean")
    for chart in (line, log, stems, dots):
        qtbot.addWidget(chart)


def test_weak_cosines_show_and_many_atoms_keep_their_strong_ones(qtbot):
    qtbot.addWidget(gram := GramMatrix())
    gram.resize(260, 220)

    def colours_of(cosines):
        gram.show_cosines(cosines)
        return from_qimage(gram.grab(gram.square()).toImage()).astype(int)

    none, weak, full = (colours_of(np.full((8, 8), cosine))[9, 9] for cosine in (0.0, 0.1, 1.0))
    assert np.abs(weak - none).max() > 70
    assert (full == np.diagonal(colours_of(np.eye(1024))).T).all()


def test_a_scene_prints_the_pixels_in_view_before_and_after():
    before, after = (
        np.random.default_rng(0).integers(0, 256, (6 * n, 8 * n, 1), np.uint8) for n in (1, 2)
    )
    scene = Scene(*(Layer.of(Plane(each), Display(0, 255)) for each in (before, after)))
    scene.boxes = [((3, 2, 2, 1), "red", 1)]
    left, right = printed_scene(scene, QRectF(QPointF(2, 1), QPointF(20, 4)), "wipe").parts
    assert (left.note, right.note) == ("Before", "After")
    assert (left.part.pixels[..., :1] == before[1:4, 2:]).all()
    assert (right.part.pixels[..., :1] == after[2:8, 4:]).all()
    assert right.part.lines[0][0][[0, 2]].tolist() == [[2, 2], [6, 4]]


def check_prints(page):
    """Each card on show is set without a clash, under its title; returns all their words."""
    words = set()
    for card in (each for each in page.findChildren(Card) if each.isVisible()):
        figure = set_figure(card.printed(), Paper(width=85))
        words |= dict(texts(figure)).keys()
        assert card.heading.text() in words and not clashes(figure)
    return words


def test_every_card_of_a_model_prints_and_has_true_axes(studio):
    explore = studio.window.workspace("explore")
    explore.picker.choose("tv")
    inspector = studio.enter("explore").inspector
    studio.until(lambda: inspector.responses is not None and inspector.code.table)
    words = check_prints(inspector)
    assert check_axes(inspector) >= 4 and "Welch bound 0.00" in words
    assert not any("Click" in each for each in words)


def test_a_plot_fills_the_window_is_exported_at_a_size_and_comes_back(studio):
    train = studio.enter("train")
    studio.until(lambda: train.views.matrices and train.crop.canvas.scene)
    card, gram = train.views.cards[1], train.views.matrices[""]
    studio.qtbot.wait(20)
    assert gram.square().width() >= 256 and check_axes(train) >= 2
    assert not {"History", "Sparsity λ"} & check_prints(train)
    size = gram.size()
    studio.click("Fill the window", within=card)
    studio.until(lambda: gram.width() > 1300 and gram.height() > 550)

    def size_figure(dialog):
        studio.type(height := dialog.form.controls["height"], 10)
        studio.until(lambda: "no room" in dialog.preview.text() and not dialog.save.isEnabled())
        studio.type(dialog.form.controls["width"], 50.8)
        studio.type(height, 38.1)
        studio.until(dialog.save.isEnabled)
        return True

    studio.size_figure = size_figure
    studio.click(EXPORT, "a.svg", card.face)
    studio.until(Path("a.svg").exists)
    drawing = ElementTree.parse("a.svg").getroot()
    assert drawing.get("viewBox") == "0 0 144 108" and "Gram matrix" in [*drawing.itertext()]
    widths = []
    studio.size_figure = lambda dialog: widths.append(dialog.paper.width)  # and cancels
    studio.click(EXPORT, "b.svg", card.face)
    assert widths == [50.8] and not Path("b.svg").exists()

    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    studio.until(lambda: gram.size() == size)
    studio.click("Fill the window", within=card)
    studio.click("Restore")
    assert card.isAncestorOf(gram)


def test_a_presented_lesson_has_true_axes_and_its_plots_can_fill_the_screen(studio):
    lessons = studio.enter("lessons")
    lessons.show_step(2, 0)
    studio.until(lambda: lessons.frame)
    lessons.toggle_presenting()
    studio.qtbot.wait(20)
    assert check_axes(lessons.panels)
    card = lessons.panels.findChildren(Card)[-1]
    card.toggle()
    QTest.keyClick(card.cover, Qt.Key.Key_Escape)
    assert not card.cover and lessons.screen_.isWindow()
    card.toggle()
    lessons.advance(1)  # which replaces the card
    studio.until(lambda: lessons.frame and not lessons.screen_.findChildren(Cover))
    assert check_axes(lessons.panels)
