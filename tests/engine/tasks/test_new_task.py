"""A task that is one module and one registration works through every interface."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from demosaic import Demosaic, filters
from helpers import load, photo, psnr, run, save

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.tasks.register import TASKS
from sparsestudio.workflows import snippets
from sparsestudio.workflows.recipes import read_recipe

CLEAN = photo(176, 96)  # tall enough for two tiles
RAW = (CLEAN * np.moveaxis(filters("gbrg", CLEAN.shape[:2]), 0, -1)).sum(axis=2, dtype=np.uint8)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(TASKS, Demosaic.name, Demosaic)


@pytest.mark.parametrize("model", ["goal", "cascade"])
def test_models_solve_it(model):
    plain = Demosaic(pattern="gbrg").plain(Image(RAW).planes[0])
    result = ss.apply(RAW, "demosaic", model, pattern="gbrg")
    assert psnr(CLEAN, result) > psnr(CLEAN, plain) + 2


def test_commands_recipes_and_copied_text_give_the_same_pixels(folder):
    save(RAW, "raw.png")
    recipe = Path("recipe.toml")
    recipe.write_text("version = 1\n[[step]]\ntask = 'demosaic'\nmodel = 'goal'\npattern = 'gbrg'")
    assert run("demosaic raw.png -o a.png --model goal --pattern gbrg") == 0
    assert run("run recipe.toml raw.png -o b.png") == 0
    assert main(shlex.split(snippets.as_command(read_recipe(recipe), "raw.png", "c.png"))[1:]) == 0
    exec(snippets.as_python(read_recipe(recipe), "raw.png", "d.png"), {})
    expected = ss.apply(RAW, "demosaic", "goal", pattern="gbrg")
    assert all(np.array_equal(load(f"{name}.png"), expected) for name in "abcd")
