import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import noisy

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.models import diagnostics

pytestmark = pytest.mark.usefixtures("folder")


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
    with pytest.raises(ss.InputError, match="no patches 4 high"):
        ss.load_model("two.mat", variable="B", height=4)
    assert ss.load_model("two.mat", variable="B").atoms.shape == (12, 10)  # as signals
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


def test_sparse_matrices_and_stacks_of_atoms_are_models_too():
    atoms = ss.load_model("goal").atoms
    sparse = scipy.sparse.csc_array(atoms.mT.reshape(128, 64).astype(float))
    for stored in (sparse, atoms, np.moveaxis(atoms, 0, 2)):
        scipy.io.savemat("m.mat", {"Omega": stored})
        assert np.allclose(ss.load_model("m.mat").atoms, atoms, atol=1e-6)
