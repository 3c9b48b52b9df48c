"""Dust and scratches are found, and what only looks like them is left."""

import numpy as np
import pytest
from helpers import as_bytes, load, noisy, psnr, run, save
from scipy import ndimage
from skimage import data

import sparsestudio as ss
from sparsestudio.engine.core.image import Plane
from sparsestudio.engine.finding import specks

GRAINY = as_bytes(noisy(data.camera()[40:200, 150:342], 5))


def dusty(size=1):
    """The picture with white and black specks and a scratch, and where those are."""
    picture, rng = GRAINY.repeat(size, 0).repeat(size, 1), np.random.default_rng(3)
    y, x = np.indices(picture.shape) / size
    marks = np.abs(y - 0.1 * x - 130) < 0.8
    for top, left in rng.uniform(6, 154, (12, 2)):
        marks |= np.hypot(y - top, x - left) < rng.uniform(1.2, 2.5)
    ink = np.where(ndimage.median_filter(picture, 5) > 150, 20, 245)
    return as_bytes(np.where(marks, ink, picture)), marks


DUSTY, MARKS = dusty()


def test_marks_are_found_and_little_else():
    found = ss.find_specks(DUSTY)
    assert found.dtype == bool and found[MARKS].mean() > 0.9
    assert found[~ndimage.binary_dilation(MARKS, iterations=3)].mean() < 0.015  # the camera glints
    assert psnr(GRAINY, ss.inpaint(DUSTY, found)) > psnr(GRAINY, DUSTY) + 6


def test_a_higher_sensitivity_only_adds():
    low, usual, high = (ss.find_specks(DUSTY, sensitivity) for sensitivity in (1, 50, 100))
    assert (low <= usual).all() and (usual <= high).all() and low.sum() < high.sum()
    with pytest.raises(ss.InputError, match="sensitivity must be"):
        ss.find_specks(DUSTY, 0)


def test_eyes_stars_and_text_are_not_dust(rng):
    assert not ss.find_specks(data.astronaut()[:200, 130:330])[95:110, 65:125].any()
    assert ss.find_specks(data.page()).mean() < 0.001
    stars = (rng.random((128, 128)) < 0.01) * 150 / rng.uniform(0.02, 1, (128, 128)) ** 0.7
    sky = as_bytes(noisy(20 + ndimage.gaussian_filter(stars, 0.9), 3))
    assert ss.find_specks(sky)[stars > 0].mean() < 0.05


def test_units_and_tiles_hardly_matter(monkeypatch):
    found = ss.find_specks(DUSTY)
    monkeypatch.setattr(specks, "SIDE", 100)
    other = ss.find_specks(np.dstack([DUSTY * 1e-3 - 7] * 3))
    assert np.sum(found != other) < 0.05 * found.sum()


def test_large_dust_is_found_at_a_smaller_size(monkeypatch):
    monkeypatch.setattr(specks, "SMALLEST", 120)
    picture, marks = (each[:479, :301] for each in dusty(3))
    assert ss.find_specks(picture)[marks].mean() > 0.85


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (7, 7, 3)])
def test_a_tiny_or_blank_picture_has_none(shape):
    assert np.array_equal(ss.find_specks(np.full(shape, 9.0)), np.zeros(shape[:2], bool))


def test_missing_pixels_are_not_marked():
    assert not ss.find_specks(np.where(MARKS, np.nan, GRAINY))[MARKS].any()


def test_a_stopped_search_goes_on_where_it_was(monkeypatch):
    monkeypatch.setattr(specks, "SIDE", 64)
    stopped, whole = (specks.SpeckSearch(Plane(DUSTY[..., None])) for _ in range(2))
    assert next(stopped.run()).progress < 1 and not stopped.has_ended
    assert np.array_equal(stopped.mask(50), whole.mask(50))


@pytest.mark.usefixtures("folder")
def test_a_batch_searches_each_picture_anew(capsys):
    pictures = {"a.png": DUSTY, "b.png": DUSTY[::-1], "c.png": np.full((20, 20), 9, np.uint8)}
    for name, picture in pictures.items():
        save(picture, name)
    assert run("inpaint a.png b.png c.png -o out --specks 60") == 0
    assert "c.png: No dust" in capsys.readouterr().err
    for name, picture in pictures.items():
        assert np.array_equal(load(f"out/{name}"), ss.inpaint(picture, ss.find_specks(picture, 60)))
    for command, needed in (("inpaint", "mask"), ("depth", "guide")):
        assert run(f"{command} a.png -o none.png") == 1 and needed in capsys.readouterr().err
