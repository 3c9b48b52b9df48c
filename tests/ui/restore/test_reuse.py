import shlex
from pathlib import Path

import numpy as np
from helpers import as_bytes, load, noisy, photo, save
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QLabel

import sparsestudio as ss
from sparsestudio.cli import main

CLEAN = photo(90, 120)
SHOT = as_bytes(noisy(CLEAN, 20))


def test_a_batch_leaves_out_a_painted_mask_until_it_is_ticked(studio):
    studio.drop(save(SHOT, "in.png"))
    studio.click("Apply")
    studio.settle()
    studio.click("Inpaint")
    canvas = studio.restore.stage.canvas
    studio.drag(canvas, canvas.point(QPointF(10, 10)), canvas.point(QPointF(30, 20)))
    studio.settle()
    studio.click("Batch…")
    dialog = studio.restore.reuse.batch
    assert [step.task.name for step in dialog.steps] == ["denoise"]
    dialog.offered[1][1].click()
    assert [step.task.name for step in dialog.steps] == ["denoise", "inpaint"]
    dialog.close()


def test_batch_recipe_and_copied_command_repeat_the_chain(studio):
    Path("in").mkdir()
    sources = [save(as_bytes(noisy(CLEAN, 10, seed)), f"in/{seed}.png") for seed in range(3)]
    studio.drop(sources[0])
    studio.click("Apply")
    studio.settle()
    studio.click("Upscale")
    studio.click("Batch…")
    dialog = studio.restore.reuse.batch
    studio.click("Folder…", "in", dialog)
    studio.click("Start", within=dialog)
    studio.until(lambda: dialog.summary.text() == "3 done.")
    expected = [ss.upscale(ss.denoise(load(path)), 2) for path in sources]
    assert all(
        np.array_equal(load(Path("in/restored", path.name)), each)
        for path, each in zip(sources, expected, strict=True)
    )
    dialog.close()

    studio.restore.reuse.copy_command()
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    assert np.array_equal(load("0-restored.png"), expected[0])
    QApplication.clipboard().clear()
    studio.answer = "chain.toml"
    studio.restore.reuse.save_recipe()
    studio.settle()
    studio.drop(sources[1])
    studio.drop("chain.toml")
    assert len(studio.session.current.history.steps) == 2
    assert np.array_equal(studio.session.current.image.pixels, expected[1])


def test_a_recipes_idle_settings_are_told_when_it_is_applied_or_batched(studio):
    Path("r.toml").write_text(
        "version = 1\n[[step]]\ntask = 'denoise'\nmodel = 'tv'\ncoder = 'omp'"
    )
    remark = "coder does nothing in denoise with the model tv."
    studio.drop(save(CLEAN, "in.png"))
    studio.drop("r.toml")
    assert studio.window.statusBar().notice.text() == remark
    studio.drop(save(CLEAN, "other.png"))
    studio.click("Batch…")
    dialog = studio.restore.reuse.batch
    studio.click("Load a recipe…", "r.toml", dialog)
    studio.until(lambda: remark in [each.text() for each in dialog.findChildren(QLabel)])
    dialog.close()
