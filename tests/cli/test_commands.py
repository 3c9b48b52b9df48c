"""The command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import as_bytes, load, many, noisy, photo, run, save

import sparsestudio as ss
from sparsestudio.cli import main

pytestmark = pytest.mark.usefixtures("folder")
SHOT = as_bytes(noisy(photo(40, 48), 12))
MASK = np.eye(40, 48, dtype=bool)


@pytest.mark.parametrize(
    ("command", "in_python"),
    [
        ("denoise", lambda: ss.denoise(SHOT)),
        (
            "denoise --sigma 12 --model GOAL --lam 2 --nu 0.1",
            lambda: ss.denoise(SHOT, 12, "goal", lam=2, nu=0.1),
        ),
        ("inpaint --mask mask.png", lambda: ss.inpaint(SHOT, MASK)),
        ("upscale --factor 3", lambda: ss.upscale(SHOT, 3)),
        ("deblur --motion 5 --angle -30", lambda: ss.deblur(SHOT, motion=5, angle=-30)),
        ("deblur --psf psf.npy --model goal", lambda: ss.deblur(SHOT, np.eye(3), "goal")),
    ],
)
def test_commands_give_the_pixels_that_python_does(command, in_python):
    save(SHOT, "in.png"), save(MASK, "mask.png"), np.save("psf.npy", np.eye(3))
    assert run(f"{command} in.png -o out.png") == 0
    assert np.array_equal(load("out.png"), in_python())


def test_train_and_inspect(capsys):
    many(2, 64)
    assert run("train goal in -o own.npz --patch-size 4 --iterations 40 --seed 3 --kappa 1e5") == 0
    assert run("inspect own.npz --json") == 0
    found = json.loads(capsys.readouterr().out)
    rows = ss.load_model("own.npz").atoms.reshape(32, 16)
    values = np.linalg.svd(rows, compute_uv=False)
    assert found["condition_number"] == pytest.approx(values[0] / values[14], rel=1e-4)
    assert found["coherence"] == pytest.approx(np.abs(rows @ rows.T - np.eye(32)).max(), rel=1e-4)
    assert (found["settings"]["seed"], found["data"]["from"]) == (3, ["in"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("denoise nothing.png -o out.png", "nothing.png"),
        ("denoise in.png -o in.png", "exists already"),
        ("denoise in.png -o out.xyz", "out.xyz"),
        ("denoise in.png -o out.png --sigma -1", "sigma must be"),
        ("denoise in.png -o out.png --model in.png", "not a model file"),
        ("inpaint in.png -o out.png --mask small.png", "4×4"),
        ("train goal in.png -o in.png", "exists already"),
        ("inspect nothing", "no model or file"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(command, cause, capsys, folder):
    save(SHOT, "in.png"), save(np.eye(4, dtype=bool), "small.png")
    assert run(command) == 1
    said = capsys.readouterr().err
    assert cause in said and said.count("\n") == 1
    assert np.array_equal(load("in.png"), SHOT) and len(list(folder.iterdir())) == 2


def test_a_missing_system_library_is_named(monkeypatch, capsys):
    from sparsestudio.ui import launch

    monkeypatch.setattr(launch.sys, "platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(launch, "_loads", lambda library: "cursor" not in library)
    assert main([]) == 1
    assert "apt install libxcb-cursor0\n" in capsys.readouterr().err


def test_wildcards_that_the_shell_left_are_expanded():
    many(2)
    save(SHOT, "in/[x].jpg")
    assert main(["denoise", "in/0?.png", "in/[x]*", "-o", "out"]) == 0
    assert sorted(path.stem for path in Path("out").glob("*.*g")) == ["00", "01", "[x]"]


def test_help_can_be_piped_where_the_encoding_has_no_greek():
    command = [sys.executable, "-m", "sparsestudio", "denoise", "--help"]
    shown = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert shown.returncode == 0 and rb"\u21131 norm" in shown.stdout
