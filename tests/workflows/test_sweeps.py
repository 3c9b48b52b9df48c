import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, noisy, photo, run, save, step_scene

import sparsestudio as ss
from sparsestudio.engine.models.methods import METHODS
from sparsestudio.workflows import sweeps
from sparsestudio.workflows.grids import Grid, usual_axes, values_of

pytestmark = pytest.mark.usefixtures("folder")
SMALL = "a.png b.png -o grid --patches 200 --iterations 2"


@pytest.fixture
def pictures(folder):
    return [save(photo(40, 40), "a.png"), save(photo(32, 32), "b.png")]


def table():
    (path,) = Path("grid").glob("*.csv")
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_sweep_resumes_and_shows_what_kappa_and_mu_do(capsys):
    sources = [save(photo(200, 200), "a.png"), save(photo(90, 90), "b.png")]
    axes = {"kappa": [5e3, 3e5], "mu": [100, 1e5]}
    grid = Grid(METHODS["goal"], axes, {"patches": 2000, "iterations": 60})
    sweep = sweeps.sweep(sources, grid, Path("grid"))
    (first,) = next(snapshot.points for snapshot in sweep if snapshot.points)
    sweep.close()
    stamp = first.path.stat().st_mtime_ns
    assert run("sweep a.png b.png -o grid --size 2 --patches 2000 --iterations 60") == 0
    assert first.path.stat().st_mtime_ns == stamp and len(capsys.readouterr().out.splitlines()) == 5
    rows = table()
    assert float(rows[2]["condition_number"]) < float(rows[0]["condition_number"])
    assert float(rows[1]["coherence"]) < float(rows[0]["coherence"])
    assert len([*Path("grid").glob("*.npz")]) == 4


def test_a_sweep_that_release_0_2_0_began_resumes(pictures):
    (begun,) = shutil.copytree(SAMPLES / "sweep-v1", Path("grid")).iterdir()
    content = begun.read_bytes()
    assert run(f"sweep {SMALL} --size 2") == 0
    assert table()[2]["file"] == begun.name and begun.read_bytes() == content
    assert list(table()[0]) == ["kappa", "mu", "condition_number", "coherence", "psnr", "file"]


def test_any_settings_vary_and_each_model_is_what_training_gives(pictures):
    flags = (
        "--method KSVD --vary atoms=12,20 --vary sparsity --sparsity-to 3 --size 2 --patch-size 3"
    )
    assert run(f"sweep {SMALL} {flags}") == 0
    rows = table()
    assert [(row["atoms"], row["sparsity"]) for row in rows] == [
        ("12", "2"), ("12", "3"), ("20", "2"), ("20", "3"),
    ]  # fmt: skip
    alone = ss.train(
        "ksvd", ["a.png"], atoms=20, sparsity=2, patch_size=3, patches=200, iterations=2
    )
    assert np.array_equal(ss.load_model(Path("grid", rows[2]["file"])).atoms, alone.atoms)

    assert run(f"sweep {SMALL} {flags} --seed 1") == 0  # no model of another setting is reused
    assert len([*Path("grid").glob("*.npz")]) == 8


def test_points_that_a_method_refuses_are_left_out(pictures, capsys):
    assert run(f"sweep {SMALL} --vary patch-size=3,4 --vary atoms=10,16") == 0
    assert len(table()) == 3 and "Left out 1 of 4 points" in capsys.readouterr().err


def test_pairs_are_swept_and_scored_on_depth():
    guide, _, depth = step_scene()
    save(noisy(guide, 9).clip(0, 255).astype(np.uint8), "a.png")
    save(noisy(depth, 60).astype(np.uint16), "b.png")
    assert run(f"sweep {SMALL} --method jid --vary mu=10,100 --patch-size 3") == 0
    assert [float(row["psnr"]) > 15 for row in table()] == [True, True]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary kapa", "did you mean kappa"),
        ("--method ksvd --mu-to 5", "no setting called 'mu'"),
        ("--vary mu=1,x", "mu must be a number"),
        ("--vary atoms --patch-size big", "patch_size must be a number"),
        ("--vary mu --mu 3", "both set and varied"),
        ("--vary mu=1,2 --mu-to 3", "give one"),
        ("--vary atoms=3,4", "at least 63 atoms"),
        ("--vary mu --vary kappa --vary nu --size 30", "at most 1000 points"),
    ],
)
def test_a_grid_that_cannot_be_is_refused(flags, cause, pictures, capsys):
    assert run(f"sweep {SMALL} {flags}") == 1
    assert cause in capsys.readouterr().err and not Path("grid").exists()


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_setting_of_every_method_has_a_usual_range(method):
    assert len(set(usual_axes(method))) == 2
    for name in method.settings.specs():
        assert len(Grid(method, {name: values_of(method, name, 3, {})}, {}).points) >= 2
