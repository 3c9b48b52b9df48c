import csv
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
import scipy.io
from driver import LEFT, PLAIN
from helpers import as_bytes, load, noisy, photo, save
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.core.settings import setting
from sparsestudio.engine.models.analysis.model import AnalysisOperator
from sparsestudio.engine.models.descent import PatchSettings, alternate, namer
from sparsestudio.engine.models.methods import METHODS, Method
from sparsestudio.files import library


def opened(studio, name):
    studio.click(name.capitalize())
    return studio.window.workspace(name)


def test_train_bend_scrub_save_and_use_a_model(studio):
    shot = as_bytes(noisy(photo(), 15))
    studio.drop(save(shot, "noisy.png"))
    train = opened(studio, "train")
    studio.drop(save(photo(250, 250), "clean.png"))
    studio.click("Size and seed")
    form = train.panel.form
    studio.type(form.fixed.controls["patch_size"], 5)
    studio.type(form.fixed.controls["patches"], 4000)
    studio.type(form.live.controls["iterations"], 150)
    studio.click("One step")
    studio.until(lambda: train.latest and train.latest.iteration == 1)
    studio.click("Continue")
    studio.until(lambda: train.latest.progress >= 1)
    usual = train.latest
    assert usual.model.summary()["condition_number"] < 2 and not form.fixed.isEnabled()

    studio.type(form.live.controls["kappa"], 100)
    studio.until(lambda: train.latest.iteration > usual.iteration and train.latest.progress >= 1)
    condition = train.latest.model.summary()["condition_number"]
    assert condition > 4 and [mark.label.format for mark in train.progress.cost.marks] == ["κ"]
    studio.until(lambda: np.array_equal(train.views.grids[""].atoms, train.latest.model.atoms))
    studio.until(lambda: train.crop.score.text().endswith("dB"))

    QTest.keyClick(train.scrubber, Qt.Key.Key_Home)
    studio.until(
        lambda: np.array_equal(train.views.grids[""].atoms, train.history.kept[0].model.atoms)
    )
    QTest.keyClick(train.scrubber, Qt.Key.Key_End)
    studio.click("Export the run as an animation…", "run.gif")
    studio.click("Save model…", "mine")
    studio.settle()
    with PIL.Image.open("run.gif") as film:
        assert film.n_frames > 20
    assert np.array_equal(ss.load_model("mine").atoms, train.latest.model.atoms)
    studio.click("Restore")
    assert np.array_equal(load(studio.export("out.png")), ss.denoise(shot, model="mine"))

    studio.click("Train")
    studio.click("Reset: back to the start")
    studio.choose(train.panel.start.box, "mine")
    studio.until(
        lambda: (
            train.latest
            and np.allclose(train.latest.model.atoms, ss.load_model("mine").atoms, atol=0.05)
        )
    )
    assert not studio.failures


@pytest.mark.parametrize("name", METHODS)
def test_every_method_trains_live_and_pauses(name, studio):
    if "cascade" in name:
        pytest.importorskip("torch")
    train = opened(studio, "train")
    studio.choose(train.panel.methods, name)
    studio.until(lambda: train.latest and train.latest.model.family == METHODS[name].family.family)
    studio.click("Start")
    studio.until(lambda: train.latest.iteration >= 2 and train.crop.score.text().endswith("dB"))
    if train.is_running:
        studio.click("Pause")
    assert not train.is_running and not studio.failures
    assert list(train.views.grids) == list(train.latest.model.parts())


def test_explore_links_its_views(studio):
    explore = opened(studio, "explore")
    inspector, atoms = explore.inspector, ss.load_model("goal").atoms
    studio.until(lambda: inspector.outcome)
    cell = inspector.grid.cells()[17].center().toPoint()
    QTest.mouseClick(inspector.grid, LEFT, PLAIN, cell)
    cosines = np.abs(np.einsum("arc,rc->a", atoms, atoms[17]))
    assert np.array_equal(inspector.enlarged.atoms[0], atoms[17])
    assert np.array_equal(inspector.partners.atoms[0], atoms[np.argsort(cosines)[-2]])

    studio.hover(inspector.gram, inspector.gram.square().center())
    assert inspector.gram.pair and all(
        inspector.grid.marks[index] == 2 for index in inspector.gram.pair
    )

    QTest.mouseClick(
        inspector.canvas, LEFT, PLAIN, inspector.canvas.point(QPointF(40.5, 60.5)).toPoint()
    )
    patch = explore.subject.picture[56:64, 36:44]
    studio.until(
        lambda: np.allclose(
            inspector.code.numbers().get("Coefficient", 9),
            np.einsum("arc,rc->a", atoms, patch),
            atol=1e-4,
        )
    )

    whole = inspector.outcome.result.pixels
    QTest.mouseClick(inspector.grid, Qt.MouseButton.RightButton, PLAIN, cell)
    studio.until(lambda: "(" in inspector.figures["score"].text())
    assert not np.array_equal(inspector.outcome.result.pixels, whole)

    studio.choose(explore.order, "frequency")
    studio.until(lambda: (np.diff(explore.subject.frequencies) >= 0).all())
    assert np.array_equal(inspector.enlarged.atoms[0], atoms[17]) and inspector.grid.crossed == {
        inspector.selected
    }


def test_every_included_model_opens_and_two_can_be_compared(studio):
    explore = opened(studio, "explore")
    for name in library.INCLUDED:
        studio.choose(explore.picker.box, name)
        studio.until(
            lambda name=name: (
                explore.subject
                and explore.subject.model is library.load(name)
                and explore.inspector.outcome
            )
        )
    studio.choose(explore.picker.box, "cascade")
    studio.until(lambda: explore.view.maximum() == 14)
    QTest.keyClick(explore.view, Qt.Key.Key_End)
    studio.until(
        lambda: np.array_equal(explore.inspector.grid.atoms, ss.load_model("cascade").stages[-1])
    )
    studio.click("Compare")
    studio.until(lambda: explore.comparison.found)
    first, second = explore.comparison.found.outcomes
    assert first.psnr > second.psnr and not studio.failures


def test_a_new_run_does_not_show_the_last_ones_score(studio):
    train = opened(studio, "train")
    studio.until(lambda: train.crop.score.text())
    train.panel.choose_method("online")
    train.prepare()
    assert not train.crop.score.text()
    studio.until(lambda: train.crop.score.text())
    assert train.crop.form.controls["lam"].fallback == 1.08  # a dictionary's


def test_a_foreign_matrix_states_its_assumptions_and_plots_export(studio):
    atoms = ss.load_model("goal").atoms
    scipy.io.savemat("omega.mat", {"Omega": atoms.reshape(128, 64)})
    explore = opened(studio, "explore")
    studio.drop("omega.mat")
    studio.until(
        lambda: explore.subject and np.allclose(explore.subject.atoms, atoms.mT, atol=1e-6)
    )
    order = explore.assumptions.form.controls["pixel_order"]
    assert order.box.currentText() == "columns"
    studio.choose(order.box, "rows")
    studio.until(lambda: np.allclose(explore.subject.atoms, atoms, atol=1e-6))

    card = explore.inspector.values.parentWidget()
    for name in ("plot.png", "plot.svg", "plot.pdf", "plot.csv"):
        studio.click("Export as PNG, SVG, PDF or numbers…", name, card)
        studio.until(Path(name).exists)
    assert load("plot.png").shape[1] == 3 * card.width()
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")
    assert "Singular values" in "".join(ElementTree.parse("plot.svg").getroot().itertext())
    with Path("plot.csv").open(encoding="utf-8-sig") as table:
        values = [float(row["value"]) for row in csv.DictReader(table)]
    assert np.allclose(
        values, np.linalg.svd(atoms.reshape(128, 64), compute_uv=False)[:63], atol=1e-4
    )


def test_a_sweep_fills_its_map_and_a_point_opens(studio):
    explore = opened(studio, "explore")
    studio.click("Sweep")
    for name, value in {"size": 2, "patches": 1000, "iterations": 20}.items():
        studio.type(explore.sweep.form.controls[name], value)
    studio.click("Start")
    studio.until(lambda: len(explore.sweep.points) == 4 and not explore.sweep.stop)
    plot, point = explore.sweep.map.plot, explore.sweep.points[1]
    place = plot.getViewBox().mapViewToScene(
        QPointF(point.coherence, np.log10(point.condition_number))
    )
    QTest.mouseClick(plot.viewport(), LEFT, PLAIN, plot.mapFromScene(place))
    studio.until(lambda: explore.subject.model.record.get("psnr") == point.psnr)
    assert explore.pages.current == "inspect"


def test_lessons_answer_their_controls_present_and_open_in_a_workspace(studio):
    lessons = opened(studio, "lessons")
    studio.until(lambda: lessons.frame)
    before = lessons.frame.figures["PSNR, dB"]
    studio.type(lessons.form.controls["share"], 30)
    studio.until(lambda: lessons.frame.figures["PSNR, dB"] > before + 5)
    usual = lessons.text.fontMetrics().height()
    studio.click("Present")
    assert lessons.screen_.isFullScreen() and lessons.text.fontMetrics().height() > 1.3 * usual
    studio.click("Leave (Esc)", within=lessons.screen_)
    assert not lessons.screen_.isWindow() and lessons.screen_.isVisible()
    for number, lesson in enumerate(lessons.lessons):
        for index, step in enumerate(lesson.steps):
            studio.click("Lessons")
            lessons.show_step(number, index)
            studio.until(lambda: lessons.frame)
            opening = step.demo.opening(step.start)
            studio.click(f"Open in {opening.workspace.capitalize()}")
            assert studio.window.tabs.current == opening.workspace
            if opening.workspace == "restore":
                studio.settle()
                assert (studio.panel.task, studio.panel.picker.name) == (
                    opening.task,
                    opening.model,
                )
    assert not studio.failures


def test_an_own_model_is_compared_with_the_included_one_atom_beside_atom(studio):
    ss.train("goal", [photo()], atoms=70, patches=1000, iterations=5).save("own.npz")
    explore = opened(studio, "explore")
    studio.drop("own.npz")
    studio.until(lambda: explore.subject and len(explore.subject.atoms) == 70)
    studio.click("Compare")
    studio.until(lambda: explore.comparison.found)
    assert [title.text() for title in explore.comparison.titles] == ["own.npz", "GOAL"]
    own, included = (grid.cells() for grid in explore.comparison.grids)
    assert own[69].y() == included[69].y() and abs(own[69].x() - included[69].x()) <= 1


def test_train_advises_to_denoise_noisy_images_first(studio):
    train = opened(studio, "train")
    studio.drop(save(as_bytes(noisy(photo(), 20)), "noisy.png"))
    studio.until(train.panel.advice.isVisible)
    studio.drop(save(photo(), "clean.png"))
    studio.until(train.panel.advice.isHidden)


def test_one_registration_gives_a_method_its_sliders_command_and_call(studio, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Drifting(PatchSettings):
        pace: float = setting(0.5, "Pace", "How far each round moves.")

    def learn(images, settings, start):
        def advance(point, now):
            return point + now.pace, {"cost": 1.0}

        return alternate(advance, np.eye(4), settings, namer(AnalysisOperator, "drift", 2))

    monkeypatch.setitem(
        METHODS, "drift", Method("drift", "Drift", Drifting, learn, AnalysisOperator)
    )
    train = opened(studio, "train")
    studio.choose(train.panel.methods, "drift")
    studio.type(train.panel.form.live.controls["pace"], 0.25)
    studio.type(train.panel.form.live.controls["iterations"], 4)
    studio.click("Start")
    studio.until(lambda: train.latest and train.latest.progress >= 1)
    source = str(save(photo(), "in.png"))
    assert main(["train", "drift", source, "-o", "m.npz", "--pace=.25", "--iterations=4"]) == 0
    called = ss.train("drift", [source], pace=0.25, iterations=4)
    for model in (train.latest.model, ss.load_model("m.npz"), called):
        assert np.array_equal(model.atoms.reshape(4, 4), np.eye(4) + 1)


def test_exported_figures_are_lossless_and_hold_no_instructions(studio):
    explore = opened(studio, "explore")
    studio.until(lambda: explore.subject)
    inspector = explore.inspector
    for name, plot in (
        ("a.svg", inspector.grid),
        ("a.pdf", inspector.grid),
        ("b.pdf", inspector.gram),
    ):
        studio.click("Export as PNG, SVG, PDF or numbers…", name, plot.parentWidget())
        studio.until(Path(name).exists)
    assert b"Click" not in Path("a.svg").read_bytes() and inspector.hint.isVisible()
    for content in (Path("a.pdf").read_bytes(), Path("b.pdf").read_bytes()):
        assert b"/Image" in content and b"/DCTDecode" not in content
