from itertools import combinations

import numpy as np
import pytest
from helpers import FAMILIES, averaged, noisy, offered, photo, psnr, scattered
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage import data

import sparsestudio as ss
from sparsestudio.engine import restoration
from sparsestudio.engine.core.image import EVERYTHING
from sparsestudio.engine.measuring.depth import nearest_known
from sparsestudio.engine.models.cascade import adapters
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.restoring import scheduling
from sparsestudio.engine.restoring.tiles import clusters, grid


@given(st.integers(1, 900), st.integers(1, 900))
def test_tiles_cover_each_pixel_once(height, width):
    counts = np.zeros((height, width))
    for tile in grid((height, width), 1, 256):
        counts[tile.window] += 1
    assert (counts == 1).all()


@given(st.integers(0, 30), st.integers(1, 20))
def test_clusters_hold_each_marked_pixel_once_and_lie_apart(count, gap):
    marked, window = np.zeros((60, 90), bool), np.s_[5:55, 10:]
    marked.flat[np.random.default_rng(gap).integers(marked.size, size=count)] = True
    boxes, counts = clusters(marked, window, gap), np.zeros(marked.shape)
    for box in boxes:
        counts[box] += 1
    assert counts.max() <= 1 and (counts * marked).sum() == marked[window].sum()
    for pair in combinations(boxes, 2):
        assert any(
            max(a.start - b.stop, b.start - a.stop) >= gap for a, b in zip(*pair, strict=True)
        )


def test_holes_that_are_filled_one_by_one_come_out_as_if_filled_together(monkeypatch):
    clean, mask = photo(120, 160)[..., 1].astype(float), np.zeros((120, 160), bool)
    mask[:6, :9] = mask[70:81, 30:37] = mask[101:, 150:155] = True
    apart = ss.inpaint(clean * ~mask, mask)
    monkeypatch.setattr(adapters, "clusters", lambda *_: [EVERYTHING])
    assert np.abs(apart - ss.inpaint(clean * ~mask, mask)).max() < 1


@pytest.mark.parametrize("channels", [1, 3])
def test_tiles_leave_no_seam_in_a_smooth_sky(channels, monkeypatch):
    ramp = np.dstack([np.add.outer(np.linspace(20, 120, 400), np.linspace(0, 100, 400))] * channels)
    tiled = ss.denoise(noisy(ramp, 20), 20)
    monkeypatch.setattr(Cascade, "tiling", lambda *_: (512, 88))
    whole = ss.denoise(noisy(ramp, 20), 20)
    assert psnr(ramp, tiled) == pytest.approx(psnr(ramp, whole), abs=0.02)
    assert np.abs(tiled - whole).max() < 1


SIDE, SEAM = 128, 64
CLEAN = photo(SIDE, SIDE)[..., 1].astype(float)


def inpainted(model):
    mask = scattered(CLEAN.shape, 0.5)
    mask[SEAM - 8 : SEAM + 8, SEAM - 8 : SEAM + 8] = True  # a hole where four tiles meet
    return ss.inpaint(CLEAN * ~mask, mask, model)


def deblurred(model):
    return ss.deblur(noisy(gaussian_filter(CLEAN, 1.2), 2), gaussian=1.2, sigma=2, model=model)


def upsampled_depth(model):
    guide, _, disparity = (part[120:, 330:][:SIDE, :SIDE] for part in data.stereo_motorcycle())
    depth = disparity[nearest_known(np.isfinite(disparity))]
    grey_levels = 20 + 235 * (depth - depth.min()) / np.ptp(depth)
    return ss.upsample_depth(averaged(grey_levels, 4), guide, model)


RESULTS = {
    "denoise": lambda model: ss.denoise(noisy(CLEAN, 20), 20, model),
    "inpaint": inpainted,
    "upscale": lambda model: ss.upscale(averaged(CLEAN, 2), 2, model),
    "deblur": deblurred,
    "depth": upsampled_depth,
}


@pytest.mark.parametrize(("task", "model"), offered([*FAMILIES, "goal-separable", "jid"]))
def test_four_tiles_meet_without_a_step_that_one_tile_would_not_have(task, model, monkeypatch):
    def in_tiles_of(side):
        tiles = grid(CLEAN.shape, 1, side)
        monkeypatch.setattr(restoration, "grid", lambda *_: used.append(len(tiles)) or tiles)
        return RESULTS[task](model)

    used = []
    difference = in_tiles_of(SEAM) - in_tiles_of(SIDE)
    steps = [each[SEAM] - each[SEAM - 1] for each in (difference, difference.T)]
    assert used == [4, 1]
    steps = np.abs(steps).clip(0, 20)  # rounding may move a pixel of depth to the other surface
    assert steps.mean() < 0.5  # grey levels; with no margins it is 2.7 or more


def test_a_planes_first_tile_starts_well_before_its_others(monkeypatch):
    monkeypatch.setattr(scheduling, "CORES", 3)
    order = scheduling.staggered(tiles := grid((16, 16), 6, 8))
    assert set(order) == set(tiles) and [tile.plane for tile in order[:7]] == [0, 1, 2, 0, 0, 0, 3]
