"""Open takes whatever can be dropped, in every workspace."""

from pathlib import Path

import numpy as np
import pytest
from helpers import photo, save
from scipy.io import savemat

import sparsestudio as ss


def test_a_matrix_is_opened_with_legible_assumptions(studio):
    atoms = np.random.default_rng(0).normal(size=(20, 16))
    atoms[0] = 1
    savemat("a.mat", {"Omega": atoms})
    np.save("b.npy", atoms[:18])
    studio.enter("lessons")
    studio.press("Ctrl+O", Path("a.mat").absolute())
    explore = studio.window.workspace("explore")
    studio.until(lambda: explore.subject and len(explore.subject.atoms) == 20)
    studio.until(explore.inspector.histogram.excuse.isVisible)
    assert not explore.inspector.figures["kurtosis"].text()
    for name in ("kind", "atoms_in", "pixel_order"):
        box = explore.assumptions.form.controls[name].box
        assert box.width() > box.fontMetrics().horizontalAdvance(box.currentText()) + 30
    studio.press("Ctrl+O", Path("b.npy").absolute())
    studio.until(lambda: len(explore.subject.atoms) == 18)
    studio.press("Ctrl+O", save(photo(32, 32), "c.png"))
    studio.until(lambda: studio.window.tabs.current == "restore")
    assert not studio.failures


@pytest.mark.parametrize("name", ["a.mat", "a.npz", "a.toml", "a.csv"])
def test_what_is_no_picture_is_not_called_a_damaged_one(folder, name):
    Path(name).write_bytes(b"something else")
    with pytest.raises(ss.InputError, match=r"is a .*, not a picture"):
        ss.read(name)
