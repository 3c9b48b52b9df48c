from pathlib import Path

import numpy as np
import pytest
from helpers import load, noisy, photo, save, step_scene
from scipy.ndimage import gaussian_filter
from skimage import data

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.measuring.depth import (
    depth_plane,
    depth_sigma,
    is_point_sampled,
    nearest_known,
)
from sparsestudio.engine.models.analysis.selection import select_patches
from sparsestudio.files.pairs import find_groups

guided = pytest.mark.parametrize("model", ["cascade", "jid"])


def averaged(truth, factor):
    return truth.reshape(len(truth) // factor, factor, -1, factor).mean(axis=(1, 3))


@guided
@pytest.mark.parametrize("factor", [1, 2, 4, 8, 16])
@pytest.mark.parametrize("has_edge", [True, False])
def test_millimetres_stay_and_no_point_floats_between_the_surfaces(model, factor, has_edge):
    guide, depth, truth = step_scene(factor)
    depth[len(depth) // 2 :, len(depth) // 4][: len(depth) // 4] = 0
    result = ss.upsample_depth(depth, guide * has_edge, model)
    assert result.dtype == np.uint16 and result.shape == truth.shape
    assert result.min() >= 1000 and result.max() <= 3000
    assert np.mean((result > 1150) & (result < 2850)) < 0.002
    if factor == 1:
        assert np.array_equal(result[depth > 0], depth[depth > 0])


@guided
def test_the_guide_puts_the_edge_in_its_place(model):
    guide, _, truth = step_scene(lobes=5)
    coarse = averaged(truth, 8)
    with_guide, without = (
        np.mean(abs(ss.upsample_depth(coarse, guide, each) - truth) > 100)
        for each in (model, "goal")
    )
    assert with_guide < 0.6 * without


@guided
def test_float_metres_with_nan_give_the_same_as_millimetres_with_zeros(model):
    guide, depth, _ = step_scene()
    depth[3:6, 3:9] = 0
    metres = ss.upsample_depth(np.where(depth, depth / 1000, np.nan).astype("f4"), guide, model)
    assert metres.dtype == np.float32
    assert np.mean(abs(1000 * metres - ss.upsample_depth(depth, guide, model)) > 1) < 0.002


@guided
def test_texture_is_not_embossed_into_a_wall(model):
    wall = np.tile(np.linspace(2000, 2400, 96), (96, 1))
    guide = np.random.default_rng(0).integers(0, 2, (16, 16)).repeat(6, 0).repeat(6, 1) * 200.0
    assert np.abs(ss.upsample_depth(averaged(wall, 4), guide, model) - wall)[:, 6:-6].max() < 4
    assert np.std(ss.upsample_depth(noisy(np.full((24, 24), 2000.0), 10), guide, model)) < 6


@guided
def test_a_noisy_guide_is_restored_along_the_way(model):
    guide, _, disparity = (part[120:312, 330:522] for part in data.stereo_motorcycle())
    truth = disparity[nearest_known(np.isfinite(disparity))]
    restored, as_it_is = (
        np.mean(
            abs(
                ss.upsample_depth(averaged(truth, 8), noisy(guide, 50), model, guide_sigma=sigma)
                - truth
            )
        )
        for sigma in (None, 0)
    )
    assert restored < as_it_is


def test_a_ratio_that_is_not_whole_with_noise_and_holes(rng):
    guide, _, truth = step_scene()
    places = ((np.arange(37) + 0.5) * 96 / 37).astype(int)
    depth = noisy(truth[np.ix_(places, places)], 30) * (rng.random((37, 37)) > 0.2)
    assert np.median(abs(ss.upsample_depth(depth, guide) - truth)) < 10


def test_the_survey_tells_picking_from_averaging_and_measures_noise():
    _, depth, truth = step_scene()
    planes = [
        depth_plane(Image(each).planes[0])
        for each in (depth, averaged(gaussian_filter(truth, 0.7), 4), noisy(truth, 20))
    ]
    assert is_point_sampled(planes[0]) and not is_point_sampled(planes[1])
    assert depth_sigma(planes[2]) * planes[2].levels[1] == pytest.approx(20, rel=0.15)


def test_wide_holes_can_be_left_and_filled_pixels_exported(folder):
    guide, depth, _ = step_scene(2)
    depth[2:4, 2:4] = depth[30:44, 30:44] = 0
    save(guide, "guide.png"), save(depth, "depth.png")
    assert (
        main(
            [
                "depth",
                "depth.png",
                "--guide",
                "guide.png",
                "-o",
                "out.png",
                "--max-hole",
                "5",
                "--filled",
                "filled.png",
            ]
        )
        == 0
    )
    left, filled = np.zeros((2, 96, 96), bool)
    left[60:88, 60:88] = filled[4:8, 4:8] = True
    assert np.array_equal(load("out.png") == 0, left) and np.array_equal(
        load("filled.png") > 0, filled
    )
    assert np.array_equal(load("out.png"), ss.upsample_depth(depth, guide, max_hole=5))


@pytest.mark.parametrize("suffix", [".tif", ".pfm", ".npy"])
def test_files_keep_their_units(suffix, folder):
    guide, depth, _ = step_scene()
    ss.write(depth.astype("f4") / 1000, "depth" + suffix)
    assert (
        main(
            [
                "depth",
                "depth" + suffix,
                "--guide",
                str(save(guide, "guide.png")),
                "-o",
                "out" + suffix,
            ]
        )
        == 0
    )
    assert np.array_equal(
        ss.read("out" + suffix).image.pixels, ss.upsample_depth(depth.astype("f4") / 1000, guide)
    )


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.ones((10, 30)), r"30×10 .* 96×96"),
        (np.ones((200, 200)), r"200×200 .* 96×96"),
        (np.ones((3, 3)), "1 to 16 times"),
        (np.zeros((24, 24)), "no measured pixel"),
        (photo(24, 24), "holds no distances"),
    ],
)
def test_refusals(depth, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.upsample_depth(depth, step_scene()[0])


def test_selection_takes_depth_edges_of_every_direction(rng):
    guide, _, truth = step_scene()
    selection = select_patches([[Image(noisy(guide, 3)), Image(truth)]], 5, 90, rng)
    rows, columns = (selection.places[:, 1:] + 2 - [45, 50]).T
    assert np.abs(np.hypot(rows, columns) - 27).max() < 3
    assert np.histogram(np.arctan2(rows, columns) % np.pi, 4)[0].min() > 8
    assert np.allclose(np.linalg.norm(selection.patches, axis=2), 1, atol=1e-5)


def test_three_modalities_are_learned_together():
    guide, _, truth = step_scene()
    model = ss.train("jid", [(guide[..., 0], guide[..., 2], truth)], patches=200, iterations=5)
    assert list(model.learned.parts()) == ["Intensity", "Modality 2", "Depth"]


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (["s/a/colour.png", "s/a/depth.png", "s/b/colour.png", "s/b/depth.png"], ["s"]),
        (["s/a/colour.png", "s/a/depth.png", "s/b/colour.png", "s/b/depth.png"], ["s/a", "s/b"]),
        (["rgb/a.jpg", "depth/a.png", "rgb/b.jpg", "depth/b.png"], ["depth", "rgb"]),
        (["s/rgb/a.jpg", "s/depth/a.png", "s/rgb/b.jpg", "s/depth/b.png"], ["s"]),
        (["one/a.jpg", "two/a.png", "one/b.jpg", "two/b.png"], ["one", "two"]),
        (["s/a_RGB.png", "s/a_Disp.png", "s/b_RGB.png", "s/b_Disp.png"], ["s"]),
        (["x.png", "x-depth.png", "y.png", "z.png"], ["x-depth.png", "x.png", "y.png", "z.png"]),
    ],
)
def test_pairs_are_matched(files, given, folder):
    paths = [*map(Path, files)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert find_groups([*map(Path, given)]) == [paths[:2], paths[2:]]
