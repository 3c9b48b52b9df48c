import numpy as np
import pytest
from helpers import FAMILIES, as_bytes, load, noisy, photo, psnr, save
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import center_of_mass, convolve, distance_transform_edt, gaussian_filter
from scipy.signal import fftconvolve
from skimage.data import camera

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.restoring.blur_kernels import along, disc, gaussian, motion
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.files.pictures.metadata import Metadata


@pytest.mark.parametrize("model", FAMILIES)
def test_deblurring_gains_up_to_the_border(model):
    whole, psf = photo(136, 136)[..., 0].astype(float), motion(11, 30)
    clean = whole[20:-20, 20:-20]
    blurred = noisy(fftconvolve(whole, psf, "same")[20:-20, 20:-20], 2)
    result = ss.deblur(blurred, psf, model)
    border = np.pad(np.zeros((84, 84), bool), 6, constant_values=True)
    assert psnr(clean, result) > psnr(clean, blurred) + 2.5
    assert psnr(clean[border], result[border]) > psnr(clean[border], blurred[border])


@pytest.mark.parametrize("model", ["cascade", "goal"])
@pytest.mark.parametrize("blur", [{"disc": 4}, {"motion": 15, "angle": 30}, {"gaussian": 1}])
def test_deblurring_a_jpeg_does_not_amplify_its_errors(blur, model, folder):
    whole = photo(200, 200).astype(float)
    blurred = fftconvolve(whole, Deblur(**blur).kernel[..., None], "same")[20:-20, 20:-20]
    clean, shot = whole[20:-20, 20:-20], load(save(as_bytes(blurred), "shot.jpg", quality=85))
    assert psnr(clean, ss.deblur(shot, model=model, **blur)) > psnr(clean, shot) + 1.5


def shaken(psf, sigma=1.5):
    whole = photo(190, 200).astype(float)
    frame = tuple(slice(side // 2, -(side // 2)) for side in psf.shape)
    return whole[frame], noisy(fftconvolve(whole, psf[..., None], "valid", (0, 1)), sigma)


def test_a_shake_is_found_and_the_picture_does_not_move():
    turn = np.linspace(0, 3.5, 300)
    rows, columns = 4 * np.sin(turn), 3 * turn
    clean, shot = shaken(along(rows - rows.mean(), columns - columns.mean()))
    picture = ss.Picture.of("shot", [(Image(shot), Metadata())])
    kernel = ss.estimate_blur(picture)
    assert kernel.sum() == pytest.approx(1) and kernel.min() >= 0
    assert center_of_mass(kernel) == pytest.approx(np.array(kernel.shape) // 2, abs=0.1)
    assert psnr(clean, ss.deblur(picture).image.pixels) > psnr(clean, shot) + 3
    (blur,) = [each for each in ss.diagnose(picture) if each.kind == "blur"]
    assert blur.label.startswith("Shaken") and 8 <= blur.amount <= 14


def test_the_blur_is_found_where_the_user_points():
    clean = camera()[60:220, 150:350].astype(float)
    both = noisy(np.hstack([convolve(np.tile(clean, 3), disc(4)), clean]), 1)
    assert ss.estimate_blur(both).shape == (1, 1)
    kernel = ss.estimate_blur(both, subject_x=0.1)
    assert np.sum(kernel**2) == pytest.approx(np.sum(disc(4) ** 2), rel=0.35)


@pytest.mark.parametrize(
    "image",
    [camera()[60:220, 150:350], photo(9, 200), np.ones((64, 64)), noisy(np.ones((64, 64)), 1)],
)
def test_a_picture_with_no_blur_to_find_is_left_alone_with_a_sentence(image):
    with pytest.warns(UserWarning, match="The picture is unchanged"):
        assert np.array_equal(ss.deblur(image), image)


def test_a_guess_that_is_too_wide_does_no_harm_and_the_amount_fades_to_nothing():
    clean, shot = shaken(gaussian(1.6))
    assert psnr(clean, ss.deblur(shot, gaussian=2.1)) > psnr(clean, shot) + 1
    assert np.allclose(ss.deblur(shot, gaussian=1.6, amount=0), shot, atol=1e-3)


def test_a_clipped_lamp_does_not_ring():
    scene, psf = 0.4 * photo(128, 128)[..., 1], motion(13, 0)
    lamp = np.zeros_like(scene)
    lamp[60:65, 60:65] = 5000
    shot = as_bytes(noisy(convolve(scene + lamp, psf), 1))
    distance = distance_transform_edt(convolve(lamp, psf) < 1)
    near = (distance > 2) & (distance < 20)
    assert psnr(scene[near], ss.deblur(shot, psf)[near]) > psnr(scene[near], shot[near]) + 2


def test_beads_far_above_the_range_are_sharpened_and_keep_their_light():
    beads = np.zeros((200, 200))
    beads[60, 70] = 2e5
    clean = 100 + gaussian_filter(beads, 1)
    shot = noisy(gaussian_filter(clean, 1.5), 3)
    result = ss.deblur(shot, gaussian=1.5)
    assert psnr(clean, result) > psnr(clean, shot) + 10
    assert (result - 100)[45:75, 55:85].sum() == pytest.approx(2e5, rel=0.02)


@given(st.floats(1, 2.5), st.integers(20, 41), st.floats(-2, 2), st.integers(0, 500))
def test_a_kernel_is_the_same_however_it_was_stored(width, side, aside, offset):
    def bell(centre):
        return np.outer(*[np.exp(-0.5 * ((np.arange(side) - centre) / width) ** 2)] * 2)

    bead = np.random.default_rng(0).poisson(5000 * bell(side // 2 + aside) + 20 + offset)
    for stored in (np.fft.ifftshift(bell(side // 2)), bell((side - 1) / 2), bead):
        kernel = Deblur(psf=stored).kernel
        rows = np.arange(len(kernel)) - len(kernel) // 2
        assert rows @ kernel.sum(axis=1) == pytest.approx(0, abs=0.03)
        assert np.sqrt(rows**2 @ kernel.sum(axis=1)) == pytest.approx(width, rel=0.08)


@pytest.mark.parametrize("psf", [np.ones((9, 9)), disc(6), gaussian(3)[6:-6, 6:-6], np.eye(11)])
def test_a_clean_kernel_is_taken_as_it_is(psf):
    assert np.allclose(Deblur(psf=psf).kernel, psf / psf.sum())
