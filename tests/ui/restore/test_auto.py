"""Auto says what it finds, previews the steps for that, and decides anew for each picture."""

import shlex
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import as_bytes, load, noisy, photo, psnr, run, save
from PySide6.QtWidgets import QApplication, QScrollArea

import sparsestudio as ss
from sparsestudio.engine.measuring.findings import Finding
from sparsestudio.engine.tasks.automatic import Remedy, remedies
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.workflows import auto
from sparsestudio.workflows.choices import Choices

CLEAN = photo(40, 44)
SHOT = as_bytes(noisy(CLEAN, 20))
RAMP = as_bytes(np.add.outer(np.arange(40), np.arange(44)) * 2)
SOFT = Remedy([Finding("blur", 1, "Soft, 1 px", "It is soft.")], Deblur(gaussian=1))


@pytest.fixture
def studio(studio):
    studio.choices.select(Choices().first_task, {"model": "tv"})
    return studio


@pytest.fixture
def blur_is_found(monkeypatch):
    """Has every picture turn out soft, once this is set."""

    def with_soft(image, with_blur=True):
        assert not with_blur or event.wait(30)
        return remedies(image, with_blur=False) + [SOFT] * with_blur

    monkeypatch.setattr(auto, "remedies", with_soft)
    yield (event := threading.Event())
    event.set()


def both(pixels, **settings):
    return ss.deblur(ss.denoise(pixels, model="tv", **settings), gaussian=1, model="tv")


def test_window_command_and_python_agree_and_a_batch_decides_for_each_picture(studio, capsys):
    Path("in").mkdir()
    studio.drop(save(SHOT, "in/a.png"), save(RAMP, "in/b.png"))
    expected = ss.restore(SHOT, "tv")
    assert studio.panel.tools.found.text().startswith("Noise,") and psnr(CLEAN, expected) > 26
    assert not studio.panel.findChild(QScrollArea).verticalScrollBar().maximum()
    assert np.array_equal(load(studio.export("out.png")), expected)
    studio.restore.reuse.copy_command()
    assert shlex.split(QApplication.clipboard().text())[1] == "restore"
    QApplication.clipboard().clear()
    studio.click("Apply")
    studio.click("Batch…")
    assert [step.task.name for step in studio.restore.reuse.batch.steps] == ["restore"]
    studio.restore.reuse.batch.close()

    assert run("restore in -o done --model tv") == 0
    assert np.array_equal(load("done/a.png"), expected) and np.array_equal(load("done/b.png"), RAMP)
    said = capsys.readouterr().err
    assert "a.png: Noise, " in said and "b.png: No noise" in said
    with pytest.warns(UserWarning, match="unchanged"):
        assert not np.shares_memory(ss.restore(RAMP), RAMP)
    studio.session.show(studio.session.documents[1])
    studio.settle()
    assert "unchanged" in studio.panel.tools.found.text() and not studio.panel.apply.isEnabled()


def test_the_blur_follows_and_each_step_can_be_switched_off_or_adjusted(studio, blur_is_found):
    studio.window.open([save(SHOT, "in.png")])
    studio.until(lambda: studio.restore.preview.is_complete)
    tools = studio.panel.tools
    assert [*tools.ticks] == ["denoise"] and tools.looking.isVisible()
    blur_is_found.set()
    studio.settle()
    assert tools.found.text().split()[-4:] == ["·", "Soft,", "1", "px"]
    assert np.array_equal(studio.on_screen(40, 30), both(SHOT)[30, 40])
    tools.ticks["deblur"].click()
    assert np.array_equal(load(studio.export("out.png")), ss.denoise(SHOT, model="tv"))
    assert [step.task.skip for step in studio.choices.reusable()] == ["deblur"]
    studio.click("Adjust…", within=tools.ticks["denoise"].parent())
    studio.type(studio.panel.controls["grain"], 0.5)
    studio.restore.switch_step(1)
    studio.settle()
    assert np.array_equal(studio.session.current.image.pixels, both(SHOT, grain=0.5))


def test_export_and_apply_need_not_wait_for_the_blur_and_still_include_it(studio, blur_is_found):
    studio.window.open([save(SHOT, "in.png")])
    studio.until(lambda: studio.choices.survey)
    studio.press("Ctrl+S", "out.png")
    studio.click("Apply")
    blur_is_found.set()
    studio.until(Path("out.png").exists)
    studio.settle()
    history = studio.session.current.history
    assert [step.task.name for step in history.steps] == ["denoise", "deblur"]
    assert np.array_equal(history.current, both(SHOT)) and np.array_equal(
        load("out.png"), both(SHOT)
    )
    studio.press("Ctrl+Z")
    assert not history.steps


def test_export_all_gives_each_picture_its_own_steps_or_else_autos_and_replaces_nothing(studio):
    studio.drop(*(save(SHOT, f"{name}.png") for name in "abc"))
    studio.press("PgDown")
    studio.click("Upscale"), studio.click("Apply")
    studio.press("PgUp")
    studio.click("Auto")
    studio.settle()
    studio.press("PgUp"), studio.press("PgDown")
    assert studio.choices.request().known
    earlier = save(RAMP, "c-restored.png")
    studio.press("Ctrl+Shift+E", ".")
    studio.until(lambda: "Saved 3 of 3" in studio.window.statusBar().notice.text())
    assert np.array_equal(load("b-restored.png"), ss.upscale(SHOT, 2, "tv"))
    for name in ("a-restored.png", "c-restored (2).png"):
        assert np.array_equal(load(name), ss.restore(SHOT, "tv"))
    assert np.array_equal(load(earlier), RAMP)
    assert studio.restore.sidebar.images.item(1).text() == "b.png\nsaved"


def test_dust_is_only_offered_and_auto_goes_on_after_it_is_filled(studio):
    dusty = as_bytes(noisy(np.tile(np.linspace(30, 220, 120), (90, 1)), 4))
    dusty[20:23, 30:34] = dusty[60:62, 10:70] = 250
    studio.drop(save(dusty, "in.png"))
    assert load(studio.export("untouched.png"))[21, 31] > 200
    studio.click("Find dust and scratches…")
    studio.settle()
    assert studio.session.current.mask.pixels[21, 31]
    studio.click("Apply")
    studio.settle()
    assert [step.task.name for step in studio.choices.chain()] == ["inpaint", "denoise"]
    assert load(studio.export("out.png"))[21, 31] < 120
