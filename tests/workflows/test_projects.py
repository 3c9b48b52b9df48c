"""A project moves with its pictures, and says what has become of them."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, as_bytes, noisy, photo, save

import sparsestudio as ss
from sparsestudio.engine.core.runs import finish
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.engine.tasks.inpaint import Inpaint
from sparsestudio.workflows.local import Places
from sparsestudio.workflows.opening import read_documents
from sparsestudio.workflows.projects import Keeper, Kept, opening_project, save_project
from sparsestudio.workflows.recipes import read_recipe, write_recipe
from sparsestudio.workflows.steps import Step, apply_steps

pytestmark = pytest.mark.usefixtures("folder")
SHOT = as_bytes(noisy(photo(24, 32), 15))
MASK, LEFT = np.eye(24, 32, dtype=bool), np.indices((24, 32))[1] < 16


def worked_on(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    (document,), _ = read_documents([save(SHOT, path)], None)
    ss.load_model("tv").save(own := Path("own.npz"))
    steps = [
        Step.of(Inpaint, {"mask": MASK}, "tv"),
        Step.of(Deblur, {"psf": np.ones((1, 3))}, "tv"),
        Step.of(Denoise, {"sigma": 15, "where": LEFT, "lam": 2}, own),
    ]
    own.unlink()
    document.add(steps, off=steps[1:2])
    document.mask.replace(MASK[::-1])
    document.places["upscale"] = Places.of(~MASK)
    return document


def assert_whole(document):
    history = document.history
    expected = ss.denoise(ss.inpaint(SHOT, MASK, "tv"), 15, "tv", lam=2, where=LEFT)
    assert np.array_equal(finish(apply_steps(history.original, history.applied)).picture, expected)
    assert np.array_equal(history.steps[1].task.psf, np.ones((1, 3)))
    assert np.array_equal(document.mask.pixels, MASK[::-1])
    assert np.array_equal(document.places["upscale"].where, ~MASK)


def reopened(path):
    return finish(opening_project(Path(path)))


def test_a_project_is_copied_with_its_pictures_and_then_reports_on_them():
    documents = [worked_on(Path("album", "scans", name)) for name in ("a.png", "b.png")]
    save_project([*map(Kept.of, documents)], Path("album/all.sparsestudio"))
    shutil.copytree("album", "moved", copy_function=shutil.copy)  # which gives new times
    found = reopened("moved/all.sparsestudio")
    assert found.documents[1].path == Path("moved/scans/b.png").absolute() and not found.reports
    assert_whole(found.documents[1])

    shutil.rmtree("album")
    Path("moved/scans/a.png").unlink()
    save(255 - SHOT, "moved/scans/b.png")
    found = reopened("moved/all.sparsestudio")
    assert "a.png is missing" in found.summary and "b.png has changed" in found.summary
    assert [len(each.history.steps) for each in found.documents] == [3]


def test_a_project_of_version_2_opens_whole():
    shutil.copy(SAMPLES / "project-v2.sparsestudio", ".")
    save(SHOT, "in.png")
    assert_whole(reopened("project-v2.sparsestudio").documents[0])


def test_a_folder_gets_only_what_is_new_and_loses_what_is_no_longer_needed():
    document, keeper = worked_on(Path("in.png")), Keeper(Path("kept"))
    document.mask.reset(MASK.shape), document.places.clear()
    keeper.keep([Kept.of(document)])
    first = set(Path("kept").iterdir())
    document.history.delete(0)
    keeper.keep([Kept.of(document)])
    assert len(first - set(Path("kept").iterdir())) == 1 and set(Path("kept").iterdir()) < first


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ('{"version": 3}', "newer"),
        ('{"version": 2, "chains": [7]}', "damaged"),
        ("[", "damaged"),
        (" " * 70 * 2**20, "not a project"),
    ],
    ids=["newer", "wrong", "cut", "bomb"],
)
def test_a_bad_project_is_refused_with_the_cause(index, cause):
    with zipfile.ZipFile("bad.sparsestudio", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("work.json", index)
    with pytest.raises(ss.InputError, match=cause):
        reopened("bad.sparsestudio")


@pytest.mark.parametrize("shape", [(5, 7, 3), (3, 5, 21)])
def test_a_kernel_of_three_dimensions_is_kept_by_projects_and_recipes(shape, rng):
    (document,), _ = read_documents([save(SHOT, "in.png")], None)
    document.add(steps := [Step.of(Deblur, {"psf": rng.random(shape)})])
    save_project([Kept.of(document)], Path("a.sparsestudio"))
    write_recipe(steps, recipe := Path("a.toml"))
    assert reopened("a.sparsestudio").documents[0].history.steps[0].is_like(steps[0])
    assert read_recipe(recipe)[0].is_like(steps[0])
