"""A batch destroys nothing, skips only what is finished, and says how far it got."""

import csv
import os
import shutil
import signal
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, as_bytes, load, many, needs_posix, noisy, photo, run, save, step_scene
from hypothesis import given
from hypothesis import strategies as st

import sparsestudio as ss
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.files.finding import find_pictures
from sparsestudio.workflows import batch, journal, planning, reports, workers
from sparsestudio.workflows.journal import Journal
from sparsestudio.workflows.steps import Step

pytestmark = pytest.mark.usefixtures("folder")
SHOT = as_bytes(noisy(photo(40, 48), 12))
QUICK = "--model tv --sigma 9"
STEPS = [Step.of(Denoise, {"sigma": 9}, "tv")]
A, B = (as_bytes(noisy(photo(16, 16), 20, seed)) for seed in (1, 2))


def put(pixels, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return save(pixels, name)


def is_restored(name, source):
    return np.array_equal(load(name), ss.denoise(source, 9, "tv"))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def statuses(name):
    with Path(name).open(encoding="utf-8-sig") as report:
        return [row["status"] for row in csv.DictReader(report)]


@pytest.mark.parametrize("output", ["photos", pytest.param("link", marks=needs_posix)])
def test_a_result_does_not_land_on_another_input_and_a_second_run_adds_nothing(output, capsys):
    put(A, "new/a.png"), put(B, "photos/a.png")
    if output == "link":
        Path("link").symlink_to("photos")
    assert run(f"denoise new photos -o {output} --overwrite {QUICK}") == 0
    assert is_restored("photos/a.png", B) and is_restored("photos/a (2).png", A)
    before = contents()
    assert run(f"denoise new photos -o {output} --overwrite {QUICK}") == 0
    assert contents() == before and capsys.readouterr().err == "2 done.\n2 skipped.\n"


@needs_posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_survives_a_link_to_it_among_the_results(link):
    put(A, "in/a.png"), put(B, "in/b.png"), Path("out").mkdir()
    link(Path("out/a.png"), Path("in/b.png").absolute())
    assert run(f"denoise in -o out --overwrite {QUICK}") == 0
    assert np.array_equal(load("in/b.png"), B) and is_restored("out/b.png", B)
    assert is_restored("out/a (2).png" if link is Path.symlink_to else "out/a.png", A)


PATHS = st.builds(
    Path,
    st.sampled_from(["x", "x/y", "y"]),
    st.sampled_from(["a.png", "A.png", "a.jpg", "a (2).png"]),
)


@needs_posix
@given(
    st.lists(PATHS, min_size=2, max_size=8),
    st.dictionaries(PATHS, PATHS, max_size=3),
    st.sampled_from(["x", "x/y", "y"]),
    st.sampled_from([None, ".png"]),
)
def test_in_any_plan_no_job_writes_what_another_reads_or_writes(files, links, output, suffix):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        (root / "x/y").mkdir(parents=True), (root / "y").mkdir()
        for file in files:
            (root / file).touch()
        for link, file in links.items():
            if not os.path.lexists(root / link):
                (root / link).symlink_to(root / file)
        inputs = [root / "x", root / "x/y", root / "y"]
        jobs = planning.plan(inputs, root / output, STEPS, suffix)
        assert {job.source for job in jobs} >= set(root.rglob("*.*g"))
        for job in jobs:
            others = [file for each in jobs if each != job for file in (each.source, each.target)]
            assert os.path.realpath(job.target) not in map(os.path.realpath, others)


def test_planning_equal_names_tries_each_number_once(monkeypatch):
    sources = [put(A, f"well{number}/img.png") for number in range(40)]
    asked, identity = [], planning.identity
    monkeypatch.setattr(planning, "identity", lambda path: asked.append(path) or identity(path))
    jobs = planning.plan(sources, Path("out"), STEPS)
    assert [job.target.name for job in jobs[1:]] == [f"img ({n}).png" for n in range(2, 41)]
    assert len(asked) <= 3 * len(sources)


@pytest.mark.parametrize(
    "command",
    [
        "inpaint in/a.png -o kit/a.png --mask kit/a.png",
        "inpaint in -o kit --mask kit/a.png",
        "deblur in -o kit --psf kit/a.png",
        "run kit/r.toml in -o kit",
        "run kit/r.toml in -o out --report kit/r.toml",
        "denoise in/a.png -o kit/m.npy --model kit/m.npy",
        "denoise in -o out --report in/a.png",
        "denoise in -o out --report out/a.png",
        "denoise in -o out --report out",
        "depth depth.png -o guide.png --guide guide.png",
        "depth depth.png -o out.png --guide guide.png --filled depth.png",
        "depth depth.png -o out.png --guide guide.png --filled kit/../guide.png",
        "depth depth.png -o out.png --guide guide.png --filled OUT.png",
        "train goal in -o in/a.png",
    ],
)
def test_nothing_is_saved_over_a_file_that_the_command_needs(command, capsys):
    guide, depth, _ = step_scene()
    put(A, "in/a.png"), put(np.eye(16, dtype=bool), "kit/a.png")
    save(guide, "guide.png"), save(depth, "depth.png"), np.save("kit/m.npy", np.eye(9))
    Path("kit/r.toml").write_text("version = 1\n[[step]]\ntask = 'inpaint'\nmask = 'a.png'")
    before = contents()
    assert run(f"{command} --overwrite") == 1
    assert "would replace" in capsys.readouterr().err and contents() == before


def test_a_file_of_the_same_name_size_and_time_is_not_taken_for_finished():
    for pixels, name in ((A, "one/a.bmp"), (B, "two/a.bmp")):
        os.utime(put(pixels, name), (1e9, 1e9))
    assert run(f"denoise one -o out {QUICK}") == 0
    assert run(f"denoise two -o out {QUICK}") == 1 and is_restored("out/a.bmp", A)
    assert run(f"denoise two -o out {QUICK} --overwrite") == 0 and is_restored("out/a.bmp", B)


@pytest.mark.parametrize("output", ["out", "in"])
def test_an_input_that_is_saved_again_meanwhile_is_kept_and_done_next(output, monkeypatch, capsys):
    put(A, "in/a.png")
    with monkeypatch.context() as patch:
        encode = workers.encode
        patch.setattr(workers, "encode", lambda *given: (put(B, "in/a.png"), encode(*given)))
        assert run(f"denoise in -o {output} --overwrite {QUICK}") == 1
    assert "changed meanwhile" in capsys.readouterr().err and np.array_equal(load("in/a.png"), B)
    assert run(f"denoise in -o {output} --overwrite {QUICK}") == 0
    assert is_restored(f"{output}/a.png", B)


def test_what_version_1_restored_in_place_is_not_restored_twice(capsys):
    shutil.copytree(SAMPLES / "batch-v1", "in")
    before = contents()
    assert run(f"denoise in -o in --overwrite {QUICK}") == 0
    assert capsys.readouterr().err == "1 skipped.\n" and contents() == before


@needs_posix
def test_linked_folders_are_followed_but_not_in_circles_and_broken_links_are_named(capsys):
    put(A, "in/a.png"), put(B, "elsewhere/b.png"), put(B, "beside.png")
    links = {"in/more": "elsewhere", "elsewhere/back": "in", "in/up": ".", "in/lost": "nowhere"}
    for link, target in (links | {"in/loop.png": "in/loop.png"}).items():
        Path(link).symlink_to(Path(target).absolute())
    assert [*find_pictures([Path("in")])] == [Path("in/a.png"), Path("in/more/b.png")]
    assert run(f"denoise in -o out {QUICK}") == 1 and is_restored("out/more/b.png", B)
    said = capsys.readouterr().err
    assert "in/lost" in said and "in/loop.png" in said and "2 done, 2 failed." in said


def test_results_can_go_above_the_inputs_and_those_below_are_no_inputs():
    put(A, "photos/a.png")
    assert run(f"denoise photos -o . {QUICK}") == 0 and is_restored("a.png", A)
    assert [run(f"denoise photos -o photos/out {QUICK}") for _ in range(2)] == [0, 0]
    assert [*Path("photos/out").rglob("*.png")] == [Path("photos/out/a.png")]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", pytest.param("SIGHUP", marks=needs_posix)])
def test_a_stopped_batch_writes_its_report_and_the_same_command_resumes(name, monkeypatch, capsys):
    def add_one(journal, *given):
        if journal.path.exists():
            signal.raise_signal(number)
        add(journal, *given)

    many(3)
    number, add = signal.Signals[name], Journal.add
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the tests were started with this signal ignored")
    command = f"denoise in -o out --report report.csv {QUICK}"
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", add_one)
        assert run(command) == 128 + number
    assert sorted(statuses("report.csv")) == ["done", "not started", "not started"]
    assert (
        "1 done, 2 not started." in capsys.readouterr().err and len([*Path("out").iterdir()]) == 2
    )
    assert run(command) == 0 and sorted(statuses("report.csv")) == ["done", "done", "skipped"]
    assert run(command) == 1 and "report.csv exists already" in capsys.readouterr().err


def test_a_format_must_agree_with_the_name_of_a_single_result(capsys):
    put(A, "a.png")
    assert run(f"denoise a.png -o one.png --format tif {QUICK}") == 1
    assert "different formats" in capsys.readouterr().err and not Path("one.png").exists()
    assert run(f"denoise a.png -o one.tiff --format TIF {QUICK}") == 0


def test_a_result_too_large_for_its_format_is_refused_before_the_work(monkeypatch, capsys):
    put(np.zeros((2, 9000), np.uint8), "long.png")
    monkeypatch.delattr(workers, "apply_steps")
    assert run("upscale long.png -o long.webp") == 1
    assert "at most 16383" in capsys.readouterr().err


def test_what_a_format_loses_is_printed_and_reported(capsys):
    put(np.dstack([A, B[..., 0]]), "clear.png")
    assert run("upscale clear.png -o flat.jpg --model tv --report report.csv") == 0
    assert "transparency" in capsys.readouterr().err
    assert "transparency" in Path("report.csv").read_text("utf-8-sig")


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
