import numpy as np
import pytest
from helpers import averaged, load, noisy, photo, save, step_scene
from skimage import data

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.measuring.depth import nearest_known

guided = pytest.mark.parametrize("model", ["cascade", "jid"])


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
