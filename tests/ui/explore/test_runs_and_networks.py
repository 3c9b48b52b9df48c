import numpy as np
from driver import LEFT, PLAIN
from helpers import photo, psnr, save
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import sparsestudio as ss
from sparsestudio.engine.models.cascade.inference import pixel_atoms
from sparsestudio.files import library
from sparsestudio.ui.explore.compared import Lineup, measure
from sparsestudio.workflows.kept_runs import keep_run, kept_runs


def exploring(studio, height=32, width=40):
    """Explore, on a small picture."""
    studio.choices.choose_model("tv")
    studio.drop(save(photo(height, width), "in.png"))
    explore = studio.enter("explore")
    studio.until(lambda: explore.subject)
    return explore


def test_kept_runs_are_overlaid_and_tried_on_the_chosen_task(studio):
    small = {"patch_size": 3, "patches": 300, "iterations": 4}

    def bent(kappa):
        return ss.train(
            "goal",
            [photo()],
            watch=lambda run: run.iteration == 2 and run.change(kappa=kappa),
            **small,
        )

    runs = [*map(bent, (100, 6e4, 1e6))]
    paths = [keep_run(each.learned, "goal") for each in runs]
    explore = exploring(studio, 16, 16)
    page, listed = explore.comparison, explore.comparison.runs.list
    studio.drop(paths[2])
    studio.click("Compare")
    studio.until(lambda: list(page.measured) == ["goal 3", "goal 2", "goal 1"])
    assert listed.item(2).text().startswith("goal 1\nκ 6e4 → 100, ")
    for title, run in zip(("goal 1", "goal 2", "goal 3"), runs, strict=True):
        rows = run.atoms.reshape(18, 9)
        assert np.array_equal(page.costs.numbers()[title], run.costs)
        assert np.allclose(page.values.numbers()[title], np.linalg.svd(rows)[1][:8], atol=1e-5)
        pairs = np.abs(rows @ rows.T)[np.triu_indices(18, 1)]
        assert np.isclose(page.coherences.numbers()[title][25], np.mean(pairs >= 0.25))
    assert [each.gram.isVisible() for each in page.columns] == [True] * 3 + [False] * 2

    studio.choose(page.tasks, "upscale")
    studio.type(page.noise, 10)
    studio.until(
        lambda: page.tried and page.tried.trial.task.sigma == 10 and page.tried.progress == 1
    )
    trial = page.tried.trial
    alone = ss.upscale(trial.damaged.pixels, 2, sigma=10, model=runs[0])
    assert f"{psnr(trial.clean.pixels, alone.clip(0, 255)):.2f} dB" in page.columns[2].score.text()

    listed.item(1).setCheckState(Qt.CheckState.Unchecked)
    studio.until(lambda: list(page.measured) == ["goal 3", "goal 1"])
    listed.setCurrentRow(2)
    studio.click("Delete this run")
    studio.until(lambda: list(page.measured) == ["goal 3"])
    assert kept_runs() == paths[:0:-1]

    listed.setCurrentRow(1)
    studio.click("Open this run in Train, to replay or continue it")
    studio.until(studio.window.workspace("train").replay.isVisible)


def test_shuffled_atoms_are_put_back_beside_their_matches(folder, rng):
    goal = library.load("goal")
    for name, count in (("all.npy", 128), ("few.npy", 70)):
        atoms = goal.atoms[rng.permutation(128)[:count]] * rng.choice([-1, 1], (count, 1, 1))
        np.save(name, atoms.reshape(count, 64))
    others = {"few.npy": "few", "all.npy": "all", "jid": "all"}
    first, few, whole, _ = measure((Lineup(goal, "goal", others), 0)).values()
    assert np.allclose(few.atoms, first.atoms[:70], atol=1e-5)
    assert np.allclose(whole.cosines, first.cosines, atol=1e-5)


def test_a_cascade_is_shown_stage_by_stage_and_the_transform_as_it_adapts(studio):
    explore, cascade = exploring(studio), library.load("cascade")
    inside = explore.inside
    studio.click("Inside")
    studio.until(lambda: inside.opened)
    assert {explore.network.itemData(at) for at in range(6)} == cascade.networks.keys()
    assert inside.opened.unfolding.pictures[0].shape == (32, 40, 1)  # for the grey network
    network = cascade.networks["grey"]
    u = pixel_atoms(network.layout, network.weights["synthesis"])
    assert np.allclose(inside.synthesis.atoms, u[0, :, 0])

    studio.choose(explore.network, "colour")
    studio.until(lambda: inside.opened.model.shown == "colour")
    found = inside.opened.unfolding
    QTest.keyClick(explore.view, Qt.Key.Key_End)
    studio.until(lambda: inside.opened.stage == len(found.pictures) - 1)
    assert inside.opened.unfolding is found  # it was not run again
    assert np.array_equal(inside.picture.numbers(), found.pictures[-1])

    QTest.mouseClick(inside.synthesis, LEFT, PLAIN, inside.synthesis.cells()[9].center().toPoint())
    stage, stride = inside.opened.stage, found.network.layout.stride
    gates = inside.gates.numbers()[::stride, ::stride]
    assert np.allclose(gates, found.network.gates(stage)[..., 9], atol=1e-6)
    row = np.where(
        np.arange(len(inside.analysis.atoms)) == 9, -np.inf, found.network.coupling(stage)[9]
    )
    assert np.array_equal(inside.partners.atoms[0], inside.analysis.atoms[row.argmax()])

    stored = library.load("transform").atoms
    studio.choose(explore.picker.box, "transform")
    studio.until(lambda: explore.pages.current == "inspect" and not explore.network.isVisible())
    studio.until(lambda: explore.view_name.text() == "Adapted" and explore.inspector.outcome)
    atoms, outcome = explore.inspector.grid.atoms, explore.inspector.outcome
    assert not np.allclose(atoms, stored, atol=0.01)
    restored = ss.denoise(outcome.trial.damaged.pixels, sigma=20, model="transform")
    assert np.array_equal(outcome.result.pixels, restored)  # so these atoms are those of Restore
    rows = atoms.reshape(80, 64) / np.linalg.norm(atoms.reshape(80, 64), axis=1, keepdims=True)
    squared = (np.sum((rows @ rows.T) ** 2) - 80) / (80 * 79)
    assert explore.inspector.figures["mean"].text() == f"μ² {squared:.4f}"
    QTest.keyClick(explore.view, Qt.Key.Key_End)
    studio.until(lambda: np.array_equal(explore.inspector.grid.atoms, stored))
