"""Denoising with nothing set, on what differs from a benchmark; and what is said of it."""

import json

import numpy as np
import pytest
import tifffile
from helpers import as_bytes, load, noisy, photo, psnr, run, save
from scipy.ndimage import gaussian_filter
from skimage import data

import sparsestudio as ss
from sparsestudio.engine.measuring.channels import likely_axes


def stains(rng, count, side=96):
    spots = 3e4 * gaussian_filter(1.0 * (rng.random((side, side)) < 0.003), 1.5)
    grey = photo(side, side)[..., 1]
    return rng.poisson(
        np.dstack([100 + spots, 0 * grey + 50, grey + 20.0, grey.T / 2])[..., :count]
    ).astype("u2")


@pytest.mark.parametrize("marker", [np.nan, np.inf, np.finfo("f4").min])
def test_missing_pixels_stay_missing_and_cost_the_others_nothing(marker, grey):
    shot = noisy(grey, 10).astype("f4")
    holed = shot.copy()
    holed[:, :20] = marker
    result = ss.denoise(holed)
    assert np.array_equal(result[:, :20], holed[:, :20], equal_nan=True)
    assert psnr(grey[:, 20:], result[:, 20:]) > psnr(grey[:, 20:], ss.denoise(shot)[:, 20:]) - 0.3
    large = ss.upscale(holed, 2, "tv")
    assert np.array_equal(large[:, :40], np.full((192, 40), marker, "f4"), equal_nan=True)
    assert np.abs(large[:, 40:]).max() < 400


@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_a_masked_array_comes_back_masked(dtype, grey):
    is_missing = np.tri(*grey.shape, -60, dtype=bool)
    given = np.ma.masked_array(
        np.where(is_missing, -9999, noisy(grey, 10)).astype(dtype), is_missing
    )
    result = ss.denoise(given)
    assert result.dtype == dtype and np.array_equal(result.mask, is_missing)
    assert psnr(grey[~is_missing], result.compressed()) > 32


@pytest.mark.parametrize("peak", [0.4, 3])
def test_photon_counts_come_back_as_floats_with_all_their_light(peak, rng):
    clean = peak * (0.05 + gaussian_filter(1.0 * (np.hypot(*np.indices((128, 128)) - 60) < 35), 2))
    counts = rng.poisson(clean).astype(np.uint8)
    result = ss.denoise(counts)
    assert result.dtype == np.float32 and result.min() >= 0
    assert result.sum() == pytest.approx(counts.sum(), rel=0.01)
    assert psnr(clean, result) > psnr(clean, gaussian_filter(counts * 1.0, 2))
    assert ss.denoise(counts * np.uint8(20)).dtype == np.uint8


def test_photon_noise_is_removed_however_faint_it_is_against_the_range(rng):
    clean = np.geomspace(10, 40000, 160) * np.ones((128, 1))
    errors = (ss.denoise(rng.poisson(clean).astype("u2")) - clean) / np.sqrt(clean)
    assert errors.std() < 0.4


def test_a_sun_spoils_nothing_around_it(colour):
    scene = (0.02 + 0.8 * (colour / 255) ** 2.2).astype("f4")
    distance = np.hypot(*np.indices(scene.shape[:2]) - 20)
    sun, shot = np.float32(5e3) * (distance < 9)[..., None], noisy(scene, 0.03).astype("f4")
    usual, now = (
        psnr(scene[distance > 25], ss.denoise(y)[distance > 25]) for y in (shot, shot + sun)
    )
    assert now > usual - 0.5
    large, is_near = (
        ss.upscale(scene + sun, sigma=0),
        np.kron((distance > 12) & (distance < 25), np.ones((2, 2), bool)),
    )
    assert large.min() >= 0 and np.abs(large - ss.upscale(scene, sigma=0))[is_near].max() < 0.15


@pytest.mark.parametrize("count", [3, 4])
def test_stains_are_not_mixed_through_any_interface(count, rng, folder):
    counts = stains(rng, count)
    apart = np.dstack([ss.denoise(counts[..., channel], model="tv") for channel in range(count)])
    assert np.array_equal(ss.denoise(counts, model="tv"), apart)
    tifffile.imwrite("in.tif", counts, photometric="rgb")
    assert run("denoise in.tif -o out.tif --model tv") == 0
    assert (
        np.array_equal(tifffile.imread("out.tif"), apart) and "C" in ss.read("out.tif").image.axes
    )


@pytest.mark.parametrize("sigma", [0, 10, 50])
@pytest.mark.parametrize("name", ["astronaut", "coffee", "colorwheel", "immunohistochemistry"])
def test_photographs_are_colour_and_their_alpha_is_alpha(name, sigma):
    shot = noisy(getattr(data, name)()[:256, :256], sigma)
    ramp, cut = np.indices((256, 256))[0], 255 * np.tri(256)
    for pixels in (shot, *(as_bytes(np.dstack([shot, alpha])) for alpha in (ramp, cut, ramp / 2))):
        assert likely_axes(pixels) == "YXS"


def test_axes_overrule_a_file_and_the_result_keeps_its_form(folder):
    shot = as_bytes(noisy(photo(40, 40), 10))
    save(shot, "in.png")
    assert run("denoise in.png -o out.png --model tv --axes yxc") == 0
    assert np.array_equal(load("out.png"), ss.denoise(shot, model="tv", axes="YXC"))
    assert not np.array_equal(load("out.png"), ss.denoise(shot, model="tv"))
    assert "axes=YXC" in ss.read("out.png").metadata.history


def test_every_interface_says_when_nothing_was_found(folder, capsys):
    ramp = as_bytes(np.add.outer(np.arange(64), 2 * np.arange(64)))
    with pytest.warns(UserWarning, match="No noise.* unchanged"):
        assert np.array_equal(ss.denoise(ramp), ramp)
    assert ss.diagnose(ramp) == []
    save(ramp, "a.png")
    assert run("denoise a.png -o b.png") == run("diagnose a.png") == 0
    said = capsys.readouterr()
    assert "unchanged" in said.err and said.out.startswith("a.png: No noise")


def test_diagnose_prints_what_python_finds_and_goes_on_past_a_bad_file(folder, capsys):
    path = save(as_bytes(noisy(photo(128, 128), 15)), "shot.jpg", quality=70)
    (folder / "bad.png").write_bytes(b"no")
    assert run("diagnose bad.png shot.jpg --json") == 1
    (entry,) = json.loads(capsys.readouterr().out)
    assert entry["findings"] == [vars(each) for each in ss.diagnose(ss.read(path))]
    assert [each["label"] for each in entry["findings"]] == ["Noise, strong", "JPEG, quality 70"]
