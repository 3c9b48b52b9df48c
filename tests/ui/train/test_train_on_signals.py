import numpy as np
import scipy.io

import sparsestudio as ss
from sparsestudio.engine.evaluation.planted import Planted
from sparsestudio.ui.train.history import write_animation


def finished(studio, train):
    studio.click("Start")
    studio.until(lambda: train.latest and train.latest.progress >= 1)
    return train.latest.model


def test_train_finds_planted_atoms_and_explore_shows_them(studio, folder):
    train = studio.enter("train")
    studio.choose(train.panel.methods, "ksvd")
    (planted,) = [a for a in train.panel.source_button.menu().actions() if "Planted" in a.text()]
    planted.trigger()
    train.panel.options.planted.controls["atoms"].choose(12)
    train.panel.options.planted.controls["count"].choose(500)
    model = finished(studio, train)
    signals = ss.planted(atoms=12, count=500)[0]
    assert np.array_equal(
        model.atoms, ss.train("ksvd", signals=signals, atoms=12, sparsity=3).atoms
    )
    studio.until(lambda: train.crop.score.text() == "12 of 12 atoms found")
    assert train.views.size.text() == "12 of length 20" and train.crop.chart.isVisible()
    write_animation(train.history.kept[:2], 0, folder / "run.gif")

    assert train.resume_training(train.unsaved_training())
    assert train.panel.sources == [Planted(atoms=12, count=500)]
    ss.Model(model, "").save("m.npz")
    explore = studio.enter("explore")
    studio.drop("m.npz")
    studio.until(lambda: explore.inspector.curve.isVisible())
    explore.inspector.grid.chosen.emit(5)
    assert np.array_equal(explore.inspector.curve.numbers()["this atom"], model.atoms[5])
    assert not explore.inspector.canvas.isVisible() and not studio.window.grab().isNull()
    assert not studio.failures


def test_a_dropped_matrix_is_read_as_signals_in_a_way_that_can_be_changed(studio):
    signals = ss.planted(count=300)[0]
    scipy.io.savemat("x.mat", {"few": signals[:30, :6], "Y": signals.T})
    train = studio.enter("train")
    studio.choose(train.panel.methods, "online")
    studio.drop("x.mat")
    said = train.panel.remark.text
    studio.until(lambda: said() == "The columns of Y in x.mat are 300 signals of length 20.")
    controls = train.panel.form.fixed.controls
    assert controls["patch_size"].isHidden() and controls["atoms"].fallback == 80
    train.panel.options.variable.setCurrentText("few")
    train.panel.options.reading.controls["signals_in"].choose("columns")
    studio.until(lambda: said() == "The columns of few in x.mat are 6 signals of length 30.")
    train.panel.use_samples()
    studio.until(train.crop.canvas.isVisible)
    assert not controls["patch_size"].isHidden() and not studio.failures
