"""Three or four channels are colours or separate, as with `--axes`."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from helpers import as_bytes, load, noisy, photo, save
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from scipy.ndimage import gaussian_filter

import sparsestudio as ss
from sparsestudio.cli import main

SHOT = as_bytes(noisy(photo(48, 64), 15))


@pytest.fixture
def studio(studio):
    studio.choices.choose_model("tv")
    return studio


def test_a_photo_is_taken_apart_and_the_choice_goes_with_its_steps(studio):
    sidebar, reuse = studio.restore.sidebar, studio.restore.reuse
    studio.drop(save(SHOT[..., 0], "grey.png"))
    assert not sidebar.channels.isVisible()
    studio.drop(save(SHOT, "in.png"))
    assert not sidebar.meaning.isVisible()
    studio.click("Channels")
    studio.choose(sidebar.meaning, "apart")
    for index in (0, 1):
        sidebar.composite.item(index).setCheckState(Qt.CheckState.Unchecked)
    studio.settle()
    apart = ss.denoise(SHOT, axes="YXC", model="tv")
    assert not np.array_equal(apart, ss.denoise(SHOT, model="tv"))
    assert studio.on_screen(50, 30).tolist() == [0, 0, apart[30, 50, 2]]
    assert np.array_equal(load(studio.export("out.png")), apart)

    studio.click("Apply")
    studio.settle()
    assert studio.on_screen(10, 30).tolist() == [0, 0, SHOT[30, 10, 2]]
    studio.choose(sidebar.meaning, "colours")
    assert np.array_equal(studio.on_screen(50, 30), apart[30, 50])
    reuse.copy_command()
    main(shlex.split(QApplication.clipboard().text().replace("\\", "/"))[1:])
    assert np.array_equal(load("in-restored.png"), apart)
    studio.answer = "steps.toml"
    reuse.save_recipe()
    studio.settle()
    assert 'axes = "YXC"' in Path("steps.toml").read_text()
    reuse.open_batch()
    reuse.batch.set_inputs([Path("in.png").absolute()])
    reuse.batch.start()
    studio.settle()
    assert np.array_equal(load("restored/in.png"), apart) and not studio.failures
    QApplication.clipboard().clear()


@pytest.mark.parametrize("name", ["in.tif", "in.npy"])
def test_unrelated_channels_open_apart_and_can_be_made_colours(name, studio, rng):
    spots = gaussian_filter(1.0 * (rng.random((96, 96, 3)) < 0.002), (1.5, 1.5, 0))
    stains = as_bytes(noisy(20 + 2500 * spots, 3))
    ss.write(stains, name)
    studio.drop(name)
    meaning = studio.restore.sidebar.meaning
    assert meaning.isVisible() and meaning.currentText() == "Separate channels"
    studio.choose(meaning, "colours")
    assert not studio.restore.sidebar.composite.isVisible()
    joined = ss.denoise(stains, axes="YXS", model="tv")
    assert np.array_equal(load(studio.export("out.png")), joined)
    assert np.array_equal(np.load(studio.export("out.npy")), joined)
