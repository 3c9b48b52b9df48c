"""The reference's examples run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import as_bytes, load, noisy, photo, save, step_scene

from sparsestudio.cli import main
from sparsestudio.lessons.texts import read_lesson

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text(encoding="utf-8")


def blocks(language, page=REFERENCE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_examples_run(folder):
    Path("photos").mkdir()
    shot = as_bytes(noisy(photo(96, 96), 10))
    (
        save(shot, "photo.png"),
        save(shot, "photos/a.png"),
        save(shot[..., 0] > 240, "mask.png"),
        save(step_scene()[1], "depth.png"),
    )
    recipe, lesson = blocks("toml")
    Path("recipe.toml").write_text(recipe, encoding="utf-8")
    Path("lesson.toml").write_text(lesson, encoding="utf-8")
    for line in blocks("sh")[0].splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    exec(blocks("python")[0], {})
    assert load("better.tif").shape == load("done/a.png").shape == (192, 192, 3)
    assert read_lesson(Path("lesson.toml")).title == "My lesson"


def test_the_worked_example_leads_from_signals_to_a_figure(folder, capsys):
    pytest.importorskip("sklearn")
    page, names = (DOCS / "signals.md").read_text(encoding="utf-8"), {}
    for block in blocks("python", page):
        exec(block, names)
    assert names["found"] >= 0.9 and names["error"] < 0.2 and names["features"].shape == (5000, 40)
    assert abs(names["recovered"] - names["signals"][0]).max() < 0.3
    assert Path("atoms.pdf").read_bytes().startswith(b"%PDF")
    for line in blocks("sh", page)[0].splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert capsys.readouterr().out.endswith("of 30 atoms found.\n")
