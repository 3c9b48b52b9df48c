import tracemalloc

import numpy as np
import pytest
from helpers import as_bytes, load, noisy, photo, psnr, save
from scipy import ndimage
from skimage import data

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.restoration import Restoration
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.files import library

SCENE = photo(64, 72)[..., 1].astype(float)
STILL = np.stack([SCENE] * 9)
OTHERS = np.stack([data.camera()[50 * n :][:64, 40 * n :][:, :72] for n in range(9)]).astype(float)


def one_plane(stack, index=4, axes="TYX", model="cascade", **settings):
    restoration = Restoration(Image(stack, axes), Denoise(**settings), library.load(model))
    result = restoration.task.blank(restoration.image)
    for tile in restoration.tiles:
        if tile.plane == index:
            list(restoration.pieces(tile))[-1].paste_into(result)
    return result.planes[index].samples.squeeze()


def gain(clean, stack, index=4, **settings):
    together, alone = (one_plane(stack, index, **settings, slices=count) for count in (None, 1))
    return psnr(clean[index], together) - psnr(clean[index], alone)


def panned(scene, down, across):
    return np.stack([scene[down * time :][:64, across * time :][:, :72] for time in range(9)]) * 1.0


def spot(row, column, width=1.5):
    rows, columns = np.indices(SCENE.shape)
    return np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * width**2))


@pytest.mark.parametrize("sigma", [20, None])
@pytest.mark.parametrize("index", [0, 4])
def test_a_still_scene_gains_much_also_at_its_end(index, sigma):
    assert gain(STILL, noisy(STILL, 20), index, sigma=sigma) > 3.5


def test_a_moving_colour_scene_gains():
    clean = panned(photo(128, 160), 2, 5)
    assert gain(clean, noisy(clean, 20), axes="ZYXS", sigma=20) > 2


@pytest.mark.parametrize("model", ["tv", "odct"])
def test_other_models_gain_and_leave_no_noise_where_one_frame_differs(model):
    clean, patch = STILL.copy(), np.s_[:18, :18]
    clean[4, :24, :24] = OTHERS[3, :24, :24]
    together, alone = (
        one_plane(noisy(clean, 20), model=model, sigma=20, slices=count) for count in (None, 1)
    )
    assert psnr(clean[4, :, 56:], together[:, 56:]) > psnr(clean[4, :, 56:], alone[:, 56:]) + 1
    assert psnr(clean[4][patch], together[patch]) > psnr(clean[4][patch], alone[patch]) - 0.5


def awkward_stacks():
    rng = np.random.default_rng(0)
    smooth = ndimage.gaussian_filter(rng.standard_normal(STILL.shape), (1.5, 4, 4))
    blinking = [sum(50 * spot(*rng.uniform(0, 64, 2), 2) for _ in range(8)) for _ in STILL]
    cleans = {
        "unlike": OTHERS,
        "cut": np.concatenate([STILL[:5], [OTHERS[3]] * 4]),
        "smooth": 128 + 30 * smooth / smooth.std(),
        "blinking": np.array(blinking),
        "flicker": STILL * rng.uniform(0.6, 1.2, (9, 1, 1)),
    }
    stacks = {name: (clean, noisy(clean, 20)) for name, clean in cleans.items()}
    return stacks | {
        "copies": (STILL, np.stack([noisy(SCENE, 20)] * 9)),
        "doubled": (STILL, noisy(STILL, 20).repeat(2, axis=0)[:9]),
        "fixed pattern": (STILL, noisy(STILL, 14) + noisy(0 * SCENE, 14, seed=1)),
    }


@pytest.mark.parametrize(("name", "stacks"), awkward_stacks().items())
def test_no_stack_is_worse_than_its_single_frames(name, stacks):
    assert gain(*stacks, sigma=20) > -0.1


def test_a_flash_stays_in_its_frame():
    flash, stack = 120 * spot(30, 41), noisy(STILL, 20)
    lit = stack.copy()
    lit[4] += flash
    own, next_one = (
        np.vdot(one_plane(lit, index, sigma=20) - one_plane(stack, index, sigma=20), flash)
        for index in (4, 5)
    )
    assert own > 0.8 * np.vdot(flash, flash) and abs(next_one) < 0.05 * np.vdot(flash, flash)


def test_few_photons_gain_and_each_frame_keeps_its_light(rng):
    light = STILL / 100 * np.linspace(1, 0.8, 9)[:, None, None]
    counts = rng.poisson(light).astype(np.uint16)
    assert gain(light, counts, 0) > 1.5
    assert one_plane(counts, 0).mean() == pytest.approx(counts[0].mean(), rel=0.01)


def test_differences_measure_the_noise_under_a_texture_that_looks_like_it(rng):
    texture = rng.normal(0, 10, SCENE.shape) * (np.arange(len(SCENE)) >= 16)[:, None]
    stack = noisy(STILL / 4 + texture, 8)
    assert ss.diagnose(stack, axes="TYX")[0].amount == pytest.approx(8, rel=0.08)
    assert ss.diagnose(stack[0])[0].amount > 9.5


def test_a_pattern_that_no_part_is_free_of_counts_as_noise(rng):
    stack = noisy(STILL / 4 + rng.normal(0, 10, SCENE.shape), 10)
    assert ss.diagnose(stack, axes="TYX")[0].amount == pytest.approx(14, rel=0.1)


def test_noisy_frames_gain_although_they_were_saved_as_jpeg(folder):
    clean = np.stack([photo(96, 96)] * 5)
    frames = [load(save(each, "frame.jpg", quality=75)) for each in as_bytes(noisy(clean, 12))]
    assert gain(clean, np.stack(frames), 2, axes="TYXS") > 1.5


def test_holes_and_hot_pixels_do_not_spread_to_other_frames(rng):
    stack = noisy(STILL, 20)
    stack[rng.random(stack.shape) < 0.02] = np.nan
    stack[3, :30], stack[5, 40, 40], stack[6] = np.inf, 1e9, np.nan
    result, known = one_plane(stack, sigma=20), np.isfinite(stack[4])
    assert np.array_equal(np.isfinite(result), known)
    alone = one_plane(stack, sigma=20, slices=1)
    assert psnr(SCENE[known], result[known]) > psnr(SCENE[known], alone[known]) + 2


def test_channels_stay_apart_while_time_and_depth_both_help():
    stack = noisy(np.broadcast_to(SCENE, (3, 2, 3, *SCENE.shape)), 20)
    first = one_plane(stack, 7, "TCZYX", sigma=20)
    assert np.array_equal(first, one_plane(stack[:, 0], 4, "TZYX", sigma=20))
    for axis in (stack[1, 0], stack[:, 0, 1]):
        assert psnr(SCENE, first) > psnr(SCENE, one_plane(axis, 1, sigma=20)) + 1


def test_one_slice_is_the_single_picture_and_strength_fades_the_neighbours_too():
    stack = noisy(STILL, 20)
    assert np.array_equal(one_plane(stack, slices=1), ss.denoise(stack[4]))
    assert np.abs(one_plane(stack, strength=0.02) - stack[4]).mean() < 1


def test_an_unnamed_axis_is_used_if_its_planes_are_alike_and_that_is_told():
    alike, unlike = noisy(STILL[:3], 20), noisy(OTHERS[2:5], 20)
    with pytest.warns(UserWarning, match="with its neighbours"):
        assert np.array_equal(ss.denoise(alike, 20, axes="IYX"), ss.denoise(alike, 20, axes="TYX"))
    assert np.array_equal(ss.denoise(unlike, 20, axes="IYX")[1], ss.denoise(unlike[1], 20))
    for stack, kinds in ((alike, ["noise", "neighbours"]), (unlike, ["noise"])):
        assert [each.kind for each in Denoise().findings(Image(stack, "IYX"), 1)] == kinds


def test_a_frame_that_is_asked_for_first_is_the_exports_own():
    stack = noisy(panned(photo(128, 160)[..., 1], 1, 3)[:4], 20)
    assert np.array_equal(one_plane(stack, 2), ss.denoise(stack, axes="TYX")[2])


@pytest.mark.parametrize("shape", [(2, 1, 1), (3, 1, 50), (3, 7, 7), (2, 33, 41)])
def test_any_size_works(shape, rng):
    for sigma in (None, 1):
        assert np.isfinite(one_plane(rng.standard_normal(shape), 1, sigma=sigma)).all()


def test_memory_does_not_grow_with_the_planes_that_are_used():
    stack, peaks = noisy(np.stack([SCENE] * 33), 20).astype(np.float32), []
    for count in (5, 5, 33):
        tracemalloc.start()
        one_plane(stack, 16, model="tv", sigma=20, slices=count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + stack[:8].nbytes
