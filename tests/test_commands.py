"""The command line, recipes and batches."""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, as_bytes, load, many, noisy, photo, run, save, step_scene

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.engine.tasks.depth.task import Depth
from sparsestudio.engine.tasks.inpaint import Inpaint
from sparsestudio.engine.tasks.upscale import Upscale
from sparsestudio.files import library
from sparsestudio.workflows import batch, journal, planning, recipes, reports, snippets
from sparsestudio.workflows.steps import Step, apply_steps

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


def test_a_folder_is_done_despite_clutter_and_a_damaged_file(capsys):
    many(2)
    Path("in/tëst 图").mkdir()
    save(SHOT, "in/tëst 图/ü.PNG", format="PNG"), save(SHOT, "in/=1+1.png")
    Path("in/desktop.ini").write_text("[.ShellClassInfo]")
    Path("in/cut.jpg").write_bytes(save(SHOT, "whole.jpg").read_bytes()[:700])
    assert run("denoise in -o out --report report.csv") == 1
    assert "cut.jpg is truncated" in capsys.readouterr().err
    assert np.array_equal(load("out/tëst 图/ü.PNG"), ss.denoise(SHOT))
    with Path("report.csv").open(encoding="utf-8-sig") as report:
        assert sorted(row["status"] for row in csv.DictReader(report)) == ["done"] * 4 + ["failed"]
    reports.write_report([batch.FileJob(Path("=1+1.png"), Path("@x"))], [], Path("text.csv"))
    assert "'=1+1.png,'@x" in Path("text.csv").read_text(encoding="utf-8-sig")


def test_names_that_collide_are_kept_apart_and_nothing_is_overwritten():
    save(SHOT, "a.png"), save(SHOT // 2, "a.jpg")
    assert run("denoise a.jpg a.png -o out --format png --sigma 0") == 0
    assert np.array_equal(load("out/a.png"), SHOT) and np.array_equal(
        load("out/a (2).png"), load("a.jpg")
    )
    assert run("denoise a.png -o out --sigma 9") == 1 and np.array_equal(load("out/a.png"), SHOT)
    assert run("denoise a.png -o out --sigma 9 --overwrite") == 0 and not np.array_equal(
        load("out/a.png"), SHOT
    )


def test_a_stopped_batch_leaves_whole_files_and_resumes(capsys):
    sources, steps = many(20), [Step.of(Denoise, {})]
    jobs = planning.plan([Path("in")], Path("out"), steps)
    with closing(batch.run_batch(jobs, steps, folder=Path("out"))) as running:
        next(snapshot for snapshot in running if snapshot.outcomes)
    assert len([path for path in Path("out").iterdir() if path.name != journal.JOURNAL]) == 1
    assert run("denoise in -o out") == 0
    assert "19 done, 1 skipped" in capsys.readouterr().err
    assert all(
        np.array_equal(load(Path("out", path.name)), ss.denoise(load(path))) for path in sources
    )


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
        (b"version = 2", "newer"),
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


def test_wildcards_that_the_shell_left_are_expanded():
    many(2)
    save(SHOT, "in/[x].jpg")
    assert main(["denoise", "in/0?.png", "in/[x]*", "-o", "out"]) == 0
    assert sorted(path.stem for path in Path("out").glob("*.*g")) == ["00", "01", "[x]"]


def test_help_can_be_piped_where_the_encoding_has_no_greek():
    command = [sys.executable, "-m", "sparsestudio", "--help"]
    shown = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert shown.returncode == 0 and b"train GOAL over a grid" in shown.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it takes on another user's rights")
def test_a_read_only_folder_is_named_and_its_files_stay():
    with tempfile.TemporaryDirectory() as name:
        folder, owner = Path(name), os.getuid()
        ss.write(SHOT, folder / "old.png")
        folder.chmod(0o555)
        os.setresuid(owner or 65534, owner or 65534, owner)  # root may write anywhere
        try:
            for target in ("old.png", "new.png"):
                with pytest.raises(ss.InputError, match=f"{target} .* read-only"):
                    ss.write(SHOT[::-1], folder / target, overwrite=True)
        finally:
            os.setresuid(owner, owner, owner)
        assert np.array_equal(load(folder / "old.png"), SHOT) and len([*folder.iterdir()]) == 1
