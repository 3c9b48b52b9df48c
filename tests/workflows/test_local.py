"""A step acts only where it is painted in."""

import shlex

import numpy as np
import PIL.Image
import pytest
from helpers import SAMPLES, as_bytes, load, noisy, photo, psnr, run, save
from scipy.ndimage import distance_transform_edt

import sparsestudio as ss
from sparsestudio.workflows.recipes import read_recipe
from sparsestudio.workflows.snippets import as_command, as_python

pytestmark = pytest.mark.usefixtures("folder")
SHOT = as_bytes(noisy(photo(24, 32), 15))
LEFT = np.indices((24, 32))[1] < 16


def test_the_fade_is_the_same_across_tiles_and_all_outside_stays_bit_for_bit(rng):
    pixels = rng.normal(0, 1, (170, 40)).astype(np.float32)
    pixels[5, 5] = np.nan
    rows, columns = np.indices(pixels.shape)
    where = np.hypot(rows - 70, columns - 20) < 15
    whole, local = (ss.denoise(pixels, 1, "tv", where=each) for each in (None, where))
    share = np.minimum(distance_transform_edt(where) / 4, 1)
    assert np.allclose(local, pixels + share * (whole - pixels), atol=1e-6, equal_nan=True)
    assert local[~where].tobytes() == pixels[~where].tobytes()


def test_where_an_upscale_is_painted_out_the_picture_is_plainly_enlarged():
    local, whole = (ss.upscale(SHOT, 2, "tv", sigma=15, where=each) for each in (LEFT, None))
    bicubic = np.asarray(PIL.Image.fromarray(SHOT).resize((64, 48), PIL.Image.BICUBIC))
    assert np.array_equal(local[:, :28], whole[:, :28])
    assert psnr(bicubic[:, 32:], local[:, 32:]) > 40 > psnr(bicubic[:, 32:], whole[:, 32:])


def test_a_mask_of_another_size_is_refused_with_both_sizes():
    with pytest.raises(ss.InputError, match=r"16×24.*32×24"):
        ss.denoise(SHOT, where=LEFT[:, :16])


def test_a_recipe_of_version_2_and_its_copies_as_a_command_and_as_python_agree():
    steps, expected = (
        read_recipe(SAMPLES / "recipe-v2.toml"),
        ss.denoise(SHOT, 15, "tv", where=LEFT),
    )
    save(SHOT, "in.png")
    assert run(shlex.join(shlex.split(as_command(steps, "in.png", "a.png"))[1:])) == 0
    exec(as_python(steps, "in.png", "b.png"))
    assert np.array_equal(load("a.png"), expected) and np.array_equal(load("b.png"), expected)
