"""Wide holes get the picture's own texture, and narrow ones its grain."""

import numpy as np
import pytest
from helpers import noisy, photo, scattered
from scipy import ndimage
from skimage import data

import sparsestudio as ss
from sparsestudio.engine import restoration
from sparsestudio.engine.restoring import synthesis, wide_holes
from sparsestudio.engine.restoring.tiles import grid

GRASS = data.grass()[:160, :176]


@pytest.fixture(autouse=True)
def nothing_remembered():
    wide_holes._fills.clear()


def disc(shape, x, y, radius):
    rows, columns = np.indices(shape[:2])
    return np.hypot(columns - x, rows - y) < radius


def roughness(image, mask):
    return ndimage.laplace(image * 1.0)[ndimage.binary_erosion(mask)].std()


HOLE = disc(GRASS.shape, 90, 80, 28)


@pytest.mark.parametrize("mask", [HOLE, disc(GRASS.shape, 176, 0, 45)], ids=["middle", "corner"])
def test_a_hole_in_grass_is_as_rough_as_the_grass(mask):
    result = ss.inpaint(GRASS * ~mask, mask)
    assert np.array_equal(result[~mask], GRASS[~mask])
    assert 0.6 < roughness(result, mask) / roughness(GRASS, mask) < 1.3
    assert roughness(ss.inpaint(GRASS, mask, fill="smooth"), mask) < 0.3 * roughness(GRASS, mask)


def test_a_regular_pattern_is_continued():
    rows, columns = np.indices(GRASS.shape)
    tiles = np.dstack([rows % 12 < 4, columns % 20 < 6, rows % 12 < 0]) * np.uint8(200)
    assert np.abs(ss.inpaint(tiles, HOLE) * 1.0 - tiles)[HOLE].mean() < 5


def test_a_horizon_runs_on_through_a_hole():
    scene = np.where(np.arange(160)[:, None] < 92, 230.0, GRASS / 2)
    is_sky = ss.inpaint(scene, disc(scene.shape, 90, 80, 40)) > 170
    assert np.abs(is_sky.sum(axis=0) - 92).max() <= 3


def test_a_fill_depends_neither_on_tiles_nor_on_what_it_covers(monkeypatch):
    whole = ss.inpaint(GRASS, HOLE)
    wide_holes._fills.clear()
    monkeypatch.setattr(restoration, "grid", lambda shape, *_: grid(shape, 1, 48))
    assert np.array_equal(ss.inpaint(np.where(HOLE, np.uint8(255), GRASS), HOLE), whole)


def test_painting_elsewhere_neither_changes_a_fill_nor_repeats_it(monkeypatch):
    strip, mask = data.grass()[:120], disc((120, 512), 60, 60, 20)
    first = ss.inpaint(strip, mask)
    monkeypatch.setattr(synthesis, "synthesised", None)
    assert np.array_equal(ss.inpaint(strip, mask | disc(mask.shape, 480, 9, 4))[mask], first[mask])


def test_remembered_fills_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(wide_holes, "REMEMBERED_BYTES", 1)
    ss.inpaint(np.stack([GRASS, GRASS[::-1]]), HOLE, "tv", axes="TYX")
    assert len(wide_holes._fills) == 1


@pytest.mark.parametrize(("dtype", "scale", "offset"), [(">u2", 256, 0), ("f4", 2**-30, -(2**-24))])
def test_units_do_not_change_a_fill(dtype, scale, offset):
    result = ss.inpaint((GRASS * 1.0 * scale + offset).astype(dtype), HOLE)
    assert result.dtype == dtype
    assert np.abs((result - offset) / scale - ss.inpaint(GRASS, HOLE))[HOLE].mean() < 0.5


def test_missing_and_transparent_pixels_are_never_copied():
    picture = np.dstack([GRASS * 1.0, np.ones(GRASS.shape)])
    picture[:, :50], picture[::40, ::30, 0] = (1e4, 0), np.nan
    assert 0 <= ss.inpaint(picture, HOLE, axes="YXS")[HOLE, 0].max() < 280


def test_the_parts_of_a_long_hole_share_each_of_its_pixels(monkeypatch):
    monkeypatch.setattr(wide_holes, "LONGEST", 60)
    band = np.abs(np.subtract(*np.indices(GRASS.shape))) < 18
    (hole,) = wide_holes.wide_holes(band)
    shares, parts = np.zeros(band.shape), list(hole.parts())
    for part in parts:
        shares[part.box] += part.weights(part.box)
    assert len(parts) > 4 and np.allclose(shares[hole.box], hole.pixels(hole.box))
    assert 0.6 < roughness(ss.inpaint(GRASS, band), band) / roughness(GRASS, band) < 1.3


@pytest.mark.parametrize("blur", [0, 0.8])
def test_a_scratch_gets_the_grain_of_its_own_surroundings(blur):
    grain = ndimage.gaussian_filter(noisy(np.zeros((128, 192)), 1), blur)
    film = np.linspace(50, 200, 192) + grain * np.where(np.arange(192) < 96, 3, 12)
    mask = np.zeros(film.shape, bool)
    mask[:, 30:38] = mask[:, 150:158] = True
    result = ss.inpaint(film, mask)
    for side in (np.s_[:, :96], np.s_[:, 96:]):
        assert 0.7 < roughness(result[side], mask[side]) / roughness(film[side], mask[side]) < 1.3


@pytest.mark.parametrize("share", [0.2, 0.5, 0.98])
def test_scattered_pixels_are_the_models_estimate(share):
    mask = scattered(GRASS.shape, share)
    assert np.array_equal(*(ss.inpaint(GRASS, mask, "tv", fill=f) for f in ("texture", "smooth")))


def test_a_tiny_picture_is_left_to_the_model():
    face, mask = photo(64, 64)[..., 1], np.pad(np.ones((32, 32), bool), [(0, 32), (16, 16)])
    assert np.array_equal(
        ss.inpaint(face, mask, "faces"), ss.inpaint(face, mask, "faces", fill="smooth")
    )
