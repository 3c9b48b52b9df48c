import numpy as np
import pytest
from helpers import FAMILIES, as_bytes, load, noisy, photo, psnr, save
from scipy.signal import fftconvolve

import sparsestudio as ss
from sparsestudio.engine.restoring.blur_kernels import motion
from sparsestudio.engine.tasks.deblur import Deblur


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
