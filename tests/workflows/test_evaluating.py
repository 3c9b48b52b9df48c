import csv
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from helpers import photo, psnr, run, save, step_scene

import sparsestudio as ss
from sparsestudio.workflows.evaluating import recovering
from sparsestudio.workflows.evaluating.presets import presets

COLOUR = photo(40, 44)
GREY = COLOUR[..., 1]


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_each_picture_has_its_own_noise_and_every_model_gets_the_same():
    rows = ss.evaluate([GREY, GREY], "denoise", ["tv", "none"], sigma=[10, 100])
    assert len(rows) == 8
    for row in rows:
        noise = np.random.default_rng(int(row["image"])).standard_normal(GREY.shape, np.float32)
        shot = GREY + row["sigma"] * noise
        result = shot if row["model"] == "none" else ss.denoise(shot, row["sigma"], "tv")
        assert row["psnr"] == pytest.approx(psnr(GREY, result.clip(0, 255)), abs=0.01)


@pytest.mark.parametrize(("scale", "dtype"), [(1, "f8"), (1 / 255, "f4"), (257, "u2")])
def test_scores_do_not_depend_on_the_units(scale, dtype):
    (usual,) = ss.evaluate(GREY, models="tv", sigma=20)
    (row,) = ss.evaluate((GREY * float(scale)).astype(dtype), models="tv", sigma=20 * scale)
    assert [row["psnr"], row["mssim"]] == pytest.approx([usual["psnr"], usual["mssim"]], abs=0.01)


def test_upscaling_is_scored_on_luma_without_a_border():
    def resized(pixels, side):
        planes = [PIL.Image.fromarray(pixels[..., i]).resize(side, 3) for i in range(3)]
        return np.dstack(planes)

    clean = COLOUR[:39, :42].astype("f4")
    smooth = resized(resized(clean, (14, 13)), (42, 39)).clip(0, 255)
    lumas = [each[3:-3, 3:-3] @ [65.481, 128.553, 24.966] / 255 for each in (clean, smooth)]
    (row,) = ss.evaluate(COLOUR, "upscale", "none", factor=3)
    assert row["psnr"] == pytest.approx(psnr(*lumas), abs=0.01)


@pytest.mark.parametrize(
    ("task", "given", "column"),
    [("inpaint", {}, "missing"), ("deblur", {"disc": 2}, "disc"), ("deblur", {}, "gaussian"),
     ("denoise", {"noise": 30}, "noise"), ("upscale", {"factor": 1.5}, "factor")],
)  # fmt: skip
def test_a_model_beats_none_and_the_damage_is_named(task, given, column):
    ours, none = ss.evaluate(GREY, task, ["goal-separable", "none"], **given)
    assert ours["psnr"] > none["psnr"] and ours[column] == none[column] > 0


def test_depth_is_scored_in_disparities():
    guide, depth = step_scene()[:2]
    plain, scaled = ss.evaluate([(guide, depth)], "depth", "none", coarser=4, scale=[1, 100])
    assert plain["rmse"] == pytest.approx(100 * scaled["rmse"])
    assert plain["bad_percent"] > scaled["bad_percent"] > 0


def test_the_command_writes_what_python_gives_and_passes_over_a_broken_file(folder, capsys):
    Path("in").mkdir()
    save(GREY, "in/=a.png"), save(COLOUR, "in/b.png"), Path("in/c.png").write_text("no picture")
    assert run("evaluate in --sigma 10 20 --model tv --model odct -o table.csv") == 1
    printed = capsys.readouterr()
    with pytest.warns(UserWarning, match="c.png"):
        rows = ss.evaluate("in", "denoise", ["tv", "odct"], sigma=[10, 20])
    written = rows_of("table.csv")
    assert [float(row["psnr"]) for row in written] == [row["psnr"] for row in rows]
    assert written[0]["image"] == "'=a.png" and "c.png" in printed.err
    mean = np.mean([row["psnr"] for row in rows if row["model"] == "odct"])
    assert printed.out.splitlines()[-1].split()[-3] == f"{mean:.2f}"
    assert run("evaluate in -o table.csv") == 1 and rows_of("table.csv") == written


@pytest.mark.parametrize(
    ("given", "words"),
    [({"task": "sharpen"}, "no task"), ({"models": "jid"}, "another task"), ({"sigm": 1}, "mean sigma"),
     ({"sigma": []}, "at least one"), ({"sigma": [1, -1]}, "0 or more"), ({"models": []}, "one model"),
     ({"table": "9"}, "no table"), ({"table": 5.2}, "copies of lena"), ({"images": []}, "one picture"),
     ({"table": "5.2", "task": "inpaint"}, "leave the task"), ({"images": [np.ones((5, 9, 9))]}, "planes")],
)  # fmt: skip
def test_mistakes_are_refused(given, words):
    with pytest.raises(ss.InputError, match=words):
        ss.evaluate(**{"images": GREY} | given)


def test_a_stopped_run_gives_the_rows_so_far():
    rows = ss.evaluate([GREY] * 4, models="none", watch=lambda run: run.share >= 0.5 and run.stop())
    assert len(rows) == 2


def test_a_preset_finds_the_users_copies_and_sets_the_published_figures_beside_them(folder):
    Path("Set12").mkdir()
    save(GREY, "Set12/09.png"), save(COLOUR, "Lenna_colour.png"), save(GREY, "cameraman.png")
    with pytest.warns(UserWarning) as said:
        rows = ss.evaluate(".", table="5.2", models="none", sigma=[20, 21])
    assert "No copy of man was found." in [str(each.message) for each in said]
    assert "Your lena is 44×40, not 512×512" in str(said[0].message)
    found = {(row["image"], row["model"], row["sigma"]): row["psnr"] for row in rows}
    assert {key[0] for key in found} == {"lena", "barbara"}
    assert found["lena", "none", 20] == pytest.approx(22.1, abs=0.5)
    assert ("lena", "goal (published)", 20) in found and (
        "lena",
        "goal (published)",
        5,
    ) not in found


@pytest.mark.parametrize(
    ("table", "method", "mean"),
    [("4.1", "sedil", 32.11), ("5.2", "goal", 32.31), ("5.3", "goal", 33.49), ("III", "transform", 32.44)],
)  # fmt: skip
def test_the_stored_figures_have_the_published_means(table, method, mean):
    assert np.mean(presets()[table].published[method]["psnr"]) == pytest.approx(mean, abs=0.006)


def test_the_tables_of_learning_give_what_they_are_about(folder, monkeypatch):
    save(photo(168, 32)[..., 0], "peppers.png")  # tall enough for two tiles
    monkeypatch.setattr(recovering, "SIGNALS", 1000)
    with pytest.warns(UserWarning):
        transform, ksvd, *published = ss.evaluate(".", table="ii")
        found = ss.evaluate(table="5.1", models="aol", cosparsity=12)
    assert transform["data_percent"] < 15 and ksvd["data_percent"] == 100
    assert 1 < transform["condition_number"] < 2 and published[-1]["data_percent"] == "3–15"
    assert found[1]["image"] == "tight frame" and found[1]["distance"] < found[0]["distance"]
