import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import noisy, photo, psnr, save

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.evaluation import exploring, planted
from sparsestudio.engine.models import diagnostics
from sparsestudio.files import library
from sparsestudio.workflows import sweeps

pytestmark = pytest.mark.usefixtures("folder")


def test_frequency_and_orientation_of_gratings():
    rows, columns = np.indices((16, 16))
    window = np.outer(np.hanning(16), np.hanning(16))
    gratings = window * np.cos(
        2 * np.pi * np.array([0.25 * columns, 0.25 * rows, 0.2 * (columns - rows)])
    )
    frequencies, orientations = exploring.frequencies_and_orientations(gratings)
    assert frequencies == pytest.approx([0.25, 0.25, 0.283], abs=0.01)
    assert orientations == pytest.approx([0, 90, 45], abs=1)


@pytest.mark.parametrize("shape", [(4, 4), (5, 3)])
@pytest.mark.parametrize("place", [(0, 0), (6, 9), (11, 13)])
def test_the_response_at_a_pixel_is_the_atom_times_its_patch(shape, place, rng):
    atom, picture = rng.standard_normal(shape), rng.random((12, 14), np.float32)
    assert exploring.response(atom, picture)[place] == pytest.approx(
        np.vdot(atom, exploring.patch_at(picture, *place, shape)), abs=1e-5
    )


def test_a_simplex_meets_the_welch_bound():
    simplex = np.eye(5) - 0.2
    assert diagnostics.welch_bound(simplex) == pytest.approx(diagnostics.coherence(simplex))


def test_matching_undoes_a_shuffle_with_signs(rng):
    atoms = rng.standard_normal((20, 9))
    order = rng.permutation(20)
    signs = rng.choice([-1, 1], (20, 1))
    own, partners, found = diagnostics.matching(atoms, other := atoms[order] * signs)
    assert np.array_equal(atoms[own], other[partners] * found[:, None])


@pytest.mark.parametrize("truth", planted.TRUTHS)
def test_planted_signals_have_their_cosparsity(truth, rng):
    operator = planted.hidden_operator(truth, rng)
    responses = planted.cosparse_signals(operator, 12, 50, rng) @ operator.T
    assert np.sum(np.abs(responses) < 1e-5, axis=1).min() >= 12
    assert planted.recovery(-operator[::-1], operator) == (100, 0)


@pytest.mark.parametrize(
    "name", ["cascade", "goal", "goal-separable", "sedil", "odct", "transform"]
)
def test_switching_atoms_off_changes_the_restoration(name, grey):
    model, shot = library.load(name), noisy(grey, 20)
    stage = len(model.stages) - 1
    fewer = ss.Model(model.without(range(len(model.stages[stage]) * 3 // 4), stage), "fewer")
    assert psnr(grey, ss.denoise(shot, 20, fewer)) < psnr(grey, ss.denoise(shot, 20, name)) - 0.1


@pytest.mark.parametrize("is_wide", [False, True])
def test_a_matlab_operator_among_other_variables_restores_like_the_original(is_wide, grey, capsys):
    atoms = ss.load_model("goal").atoms
    matrix = 3 * np.vstack([atoms.mT.reshape(128, 64), np.full((2, 64), 1e-5)])
    scipy.io.savemat(
        "omega.mat",
        {
            "Omega": matrix.T if is_wide else matrix,
            "nu": 1e-6,
            "note": "text",
            "cost": np.arange(9.0),
        },
    )
    assert np.allclose(ss.load_model("omega.mat").atoms, atoms, atol=1e-6)
    assert np.allclose(
        ss.denoise(noisy(grey, 9), 9, "omega.mat"), ss.denoise(noisy(grey, 9), 9, "goal"), atol=0.02
    )
    assert main(["inspect", "omega.mat", "--json", "-o", "kept.npz"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert (
        said["dropped"] == 2
        and said["assumed"]["variable"] == "Omega"
        and said["assumed"]["pixel_order"] == "columns"
    )
    assert said["coherence"] == pytest.approx(ss.load_model("kept.npz").inspect()["coherence"])


def test_assumptions_can_be_changed_and_ambiguity_is_refused(rng):
    first, second = rng.standard_normal((2, 10, 12))
    scipy.io.savemat("two.mat", {"A": first, "B": second})
    with pytest.raises(ss.InputError, match="matrices are A, B"):
        ss.load_model("two.mat")
    with pytest.raises(ss.InputError, match="no square patches"):
        ss.load_model("two.mat", variable="B")
    model = ss.load_model(
        "two.mat", variable="B", atoms_in="rows", pixel_order="rows", height=3, kind="dictionary"
    )
    assert (
        np.allclose(model.atoms, diagnostics.unit_rows(second).reshape(10, 3, 4))
        and model.inspect()["family"] == "dictionary"
    )
    np.save("objects.npy", np.array([{}]))
    with pytest.raises(ss.InputError, match="pickled"):
        ss.load_model("objects.npy")


@pytest.mark.parametrize("suffix", [".npy", ".mat"])
def test_a_model_goes_out_as_a_matrix_and_comes_back(suffix):
    ss.load_model("goal").save("goal" + suffix)
    assert np.allclose(ss.load_model("goal" + suffix).atoms, ss.load_model("goal").atoms, atol=1e-6)


def test_a_sweep_resumes_and_shows_what_kappa_and_mu_do(capsys):
    sources = [save(photo(200, 200), "a.png"), save(photo(90, 90), "b.png")]
    run = sweeps.sweep(
        sources, sweeps.SweepSettings(size=2, patches=2000, iterations=60), Path("grid")
    )
    (first,) = next(snapshot.points for snapshot in run if snapshot.points)
    run.close()
    stamp = first.path.stat().st_mtime_ns
    assert (
        main(
            [
                "sweep",
                "a.png",
                "b.png",
                "-o",
                "grid",
                "--size",
                "2",
                "--patches",
                "2000",
                "--iterations",
                "60",
            ]
        )
        == 0
    )
    assert first.path.stat().st_mtime_ns == stamp and len(capsys.readouterr().out.splitlines()) == 5
    table = np.loadtxt(
        next(Path("grid").glob("*.csv")), delimiter=",", skiprows=1, usecols=range(5)
    )
    assert table[2, 2] < table[0, 2] and table[1, 3] < table[0, 3]
