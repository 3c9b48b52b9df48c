import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, as_bytes, load, noisy, photo, run, save, step_scene

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.engine.tasks.depth.task import Depth
from sparsestudio.engine.tasks.inpaint import Inpaint
from sparsestudio.engine.tasks.upscale import Upscale
from sparsestudio.files import library
from sparsestudio.workflows import recipes, snippets
from sparsestudio.workflows.steps import Step, apply_steps

pytestmark = pytest.mark.usefixtures("folder")
SHOT = as_bytes(noisy(photo(40, 48), 12))
MASK = np.eye(40, 48, dtype=bool)


CHAIN = [Denoise(strength=1.2), Inpaint(mask=MASK), Deblur(psf=np.eye(3)), Upscale(factor=1.5)]


@pytest.mark.parametrize(
    "tasks",
    [CHAIN, CHAIN[1:2], CHAIN[2:3], [Depth(guide=step_scene()[0])]],
    ids=["chain", "mask", "psf", "depth"],
)
def test_a_chain_replays_as_a_recipe_a_command_and_python(tasks):
    steps, is_depth = (
        [Step(task, "goal", library.load("goal")) for task in tasks],
        isinstance(tasks[0], Depth),
    )
    name = "it's; & x.png" if os.name == "nt" else "it's; $(x).png"
    *_, last = apply_steps(ss.read(save(step_scene()[1] if is_depth else SHOT, name)), steps)
    recipes.write_recipe(steps, Path("chain.toml"))
    assert main(["run", "chain.toml", name, "-o", "a.png"]) == 0
    assert main(shlex.split(snippets.as_command(steps, name, "b.png"))[1:]) == 0
    exec(snippets.as_python(steps, name, "c.png"), {})
    assert all(np.array_equal(load(f"{each}.png"), last.picture.image.pixels) for each in "abc")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        str.upper,
    ],
    ids=["plain", "byte-order mark", "windows", "old mac", "capitals"],
)
def test_a_recipe_of_version_1_as_people_save_it(edit):
    Path("edited.toml").write_bytes(edit((SAMPLES / "recipe-v1.toml").read_text()).encode())
    save(SHOT, "in.png")
    assert run("run edited.toml in.png -o out.png") == 0
    assert np.array_equal(
        load("out.png"), ss.upscale(ss.denoise(SHOT, 12, "goal", colour_strength=1.5), 2, "tv")
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version = 3", "newer"),
        (b"version = 1", r"no \[\[step\]\]"),
        (b"version = 1\n[[step]]\ntask = 'denoise'\nsigam = 3", "step 1.*did you mean sigma"),
        (b"version = 1\n[[step]]\ntask = 'denoise'\nsigma = 1,5", "line 4"),
        (
            b"version = 1\n[[step]]\ntask = 'inpaint'\nmask = 'data:image/png;base64,iVBORw0KGgoAA'",
            "truncated",
        ),
        ("version = 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_recipes_name_the_cause(content, cause):
    Path("bad.toml").write_bytes(content)
    with pytest.raises(ss.InputError, match=cause):
        recipes.read_recipe(Path("bad.toml"))


def test_a_recipe_finds_its_files_beside_it():
    Path("kit").mkdir()
    (
        shutil.copy(SAMPLES / "model-v1.npz", "kit/own.npz"),
        save(MASK, "kit/mask.png"),
        save(SHOT, "in.png"),
    )
    Path("kit/r.toml").write_text(
        "version = 1\n[[step]]\ntask = 'inpaint'\nmask = 'mask.png'\nmodel = 'own.npz'"
    )
    assert run("run kit/r.toml in.png -o out.png") == 0
    assert np.array_equal(load("out.png"), ss.inpaint(SHOT, MASK, "kit/own.npz"))


def test_a_copied_command_carries_a_setting_that_is_a_word():
    steps = [Step.of(Denoise, {"sigma": 9, "coder": "fista"}, "odct")]
    assert main(shlex.split(snippets.as_command(steps, str(save(SHOT, "a.png")), "b.png"))[1:]) == 0
    assert np.array_equal(load("b.png"), ss.denoise(SHOT, 9, "odct", coder="fista"))


def test_a_name_stays_text_in_a_command_for_windows():
    assert snippets.windows_command(["denoise", "a&calc.png", "-o"]) == 'denoise "a&calc.png" -o'
    for name in ("%PATH%.png", "$(calc).png"):
        with pytest.raises(ss.InputError, match="as Python instead"):
            snippets.windows_command([name])
