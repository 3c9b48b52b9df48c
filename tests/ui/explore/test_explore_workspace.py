import csv
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import scipy.io
from driver import LEFT, PLAIN
from helpers import coupled_cascade, load, photo, save
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import sparsestudio as ss
from sparsestudio.files import library
from sparsestudio.files.models import save_model


def test_explore_links_its_views(studio):
    explore = studio.enter("explore")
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
    studio.drop(save(photo(64, 64)[..., 0], "small.png"))
    studio.until(lambda: studio.session.current)
    explore = studio.enter("explore")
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
    studio.until(lambda: explore.view.maximum() == len(ss.load_model("cascade").stages) - 1)
    QTest.keyClick(explore.view, Qt.Key.Key_End)
    studio.until(
        lambda: np.array_equal(explore.inspector.grid.atoms, ss.load_model("cascade").stages[-1])
    )
    studio.click("Compare")
    studio.until(lambda: explore.comparison.tried and explore.comparison.tried.progress == 1)
    first, second = explore.comparison.tried.outcomes.values()
    assert first.psnr > second.psnr and not studio.failures


def test_a_foreign_matrix_states_its_assumptions_and_plots_export(studio):
    atoms = ss.load_model("goal").atoms
    scipy.io.savemat("omega.mat", {"Omega": atoms.reshape(128, 64)})
    explore = studio.enter("explore")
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
    assert load("plot.png").shape[1] == int(170 / 25.4 * 600)
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")
    assert "Singular values" in "".join(ElementTree.parse("plot.svg").getroot().itertext())
    with Path("plot.csv").open(encoding="utf-8-sig") as table:
        values = [float(row["value"]) for row in csv.DictReader(table)]
    assert np.allclose(
        values, np.linalg.svd(atoms.reshape(128, 64), compute_uv=False)[:63], atol=1e-4
    )


def test_a_sweep_fills_its_map_and_a_point_opens(studio):
    explore = studio.enter("explore")
    studio.click("Sweep")
    panel = explore.sweep.panel
    studio.choose(panel.methods, "ksvd")
    studio.choose(panel.axes[1].box, "atoms")
    for control, value in zip(
        (*panel.axes[1].ends, panel.fineness.controls["size"]), (20, 40, 2), strict=True
    ):
        studio.type(control, value)
    studio.click("Other settings")
    for name, value in {"patch_size": 4, "patches": 1000, "iterations": 3}.items():
        studio.type(panel.others.controls[name], value)
    studio.click("Start")
    studio.until(lambda: len(explore.sweep.points) == 4 and not explore.sweep.stop)
    plot, point = explore.sweep.map.plot, explore.sweep.points[1]
    place = plot.getViewBox().mapViewToScene(
        QPointF(point.coherence, np.log10(point.condition_number))
    )
    QTest.mouseClick(plot.viewport(), LEFT, PLAIN, plot.mapFromScene(place))
    studio.until(lambda: explore.subject.model.record.get("psnr") == point.psnr)
    assert explore.pages.current == "inspect" and len(explore.subject.atoms) == 40

    studio.click("Sweep")
    scores = explore.sweep.scores
    QTest.mouseClick(scores, LEFT, PLAIN, scores.cell(1, 0).center().toPoint())
    studio.until(lambda: len(explore.subject.atoms) == 20)
    assert explore.subject.model.record["settings"]["sparsity"] == 10
    assert scores.numbers()["Atoms = 20"][1] == explore.subject.model.record["psnr"]


def test_an_own_model_is_compared_with_the_included_one_atom_beside_atom(studio):
    ss.train("goal", [photo()], atoms=70, patches=1000, iterations=5).save("own.npz")
    explore = studio.enter("explore")
    studio.drop("own.npz")
    studio.until(lambda: explore.subject and len(explore.subject.atoms) == 70)
    studio.click("Compare")
    studio.until(lambda: explore.comparison.measured)
    studio.click("Atoms")
    studio.qtbot.wait(20)  # for the grids to take their place
    columns = explore.comparison.columns[:2]
    assert [each.title.text() for each in columns] == ["own.npz", "GOAL"]
    own, included = (each.grid.cells() for each in columns)
    assert own[69].y() == included[69].y() and abs(own[69].x() - included[69].x()) <= 1


def test_exported_figures_are_lossless_and_hold_no_instructions(studio):
    explore = studio.enter("explore")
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


def test_a_click_shows_the_patches_that_were_matched(studio):
    save_model(coupled_cascade(), Path("coupled.npz"), True)
    studio.choices.choose_model("tv")
    studio.drop(save(photo(48, 64), "in.png"))
    inspector = studio.enter("explore").inspector
    studio.drop("coupled.npz")
    matches, canvas = inspector.matches, inspector.canvas
    studio.until(matches.isVisible)
    studio.qtbot.wait(20)  # for the rows to take their place
    QTest.mouseClick(canvas, LEFT, PLAIN, canvas.point(QPointF(12.5, 23.5)).toPoint())
    boxes = [box for box, *_ in canvas.scene.boxes]
    assert len(boxes) == 18 and boxes[-1] == (8, 20, 8, 8) and len(matches.grids[0].atoms) == 17
    studio.hover(matches.grids[1], matches.grids[1].cells()[3].center())
    assert [box for box, *_ in canvas.scene.boxes] == [boxes[0], boxes[3], boxes[-1]]
