import numpy as np
import pytest
from helpers import as_bytes, load, noisy, psnr, save
from scipy.ndimage import gaussian_filter
from skimage import data

import sparsestudio as ss


def test_strength_colour_strength_and_grain_do_what_they_say(colour):
    shot = noisy(colour, 15)
    removed = [
        np.std(shot - ss.denoise(shot, 15, strength=strength)) for strength in (0, 0.5, 1, 2)
    ]
    assert removed[0] == 0 and removed == sorted(removed)
    speckles = [
        np.std(np.diff(ss.denoise(shot, 15, colour_strength=s) - colour, axis=2)) for s in (0.3, 1)
    ]
    assert speckles[0] > 2 * speckles[1]
    assert np.allclose(ss.denoise(shot, 15, grain=1).mean(axis=2), shot.mean(axis=2), atol=1e-3)


@pytest.mark.parametrize("shape", [(128, 128), (128, 128, 3)])
def test_pure_noise_becomes_flat(shape):
    assert ss.denoise(noisy(np.full(shape, 100), 20)).std() < 1.5


def test_blotchy_compressed_noise_and_photon_noise_are_cleaned(folder, rng):
    clean = data.astronaut()[:256, 100:356]
    blotches = 40 * gaussian_filter(rng.standard_normal(clean.shape), (1.2, 1.2, 0))
    shot = load(save(as_bytes(noisy(clean, 5) + blotches), "shot.jpg", quality=90))
    assert psnr(clean, ss.denoise(shot)) > psnr(clean, shot) + 3
    cells = data.cell()[250:506, 280:536] / 12
    counts = rng.poisson(cells).astype("f4")
    assert psnr(cells, ss.denoise(counts)) > psnr(cells, counts) + 10


@pytest.mark.parametrize("quality", [75, 88, 95])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_noise_is_found_in_a_jpeg_as_cameras_save_it(quality, mode, folder):
    """With its colour at half the resolution, and the finest grain partly rounded away."""
    clean = data.coffee()[:320, :400] if mode == "RGB" else data.camera()[:320, :400]
    shot = load(save(as_bytes(noisy(clean, 15)), "shot.jpg", quality=quality, subsampling="4:2:0"))
    assert psnr(clean, ss.denoise(shot)) > psnr(clean, shot) + 2.5


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "chelsea"])
@pytest.mark.filterwarnings("ignore:No noise")
def test_a_clean_photograph_is_left_nearly_untouched(name):
    clean = getattr(data, name)()[:300, :400]
    assert psnr(clean, ss.denoise(clean)) >= 40


def test_a_hot_pixel_changes_nothing_elsewhere(grey):
    shot = noisy(grey, 10)
    hot = shot.copy()
    hot[5, 5] = 1e7
    assert np.abs(ss.denoise(hot) - ss.denoise(shot))[50:, 50:].max() < 0.5
