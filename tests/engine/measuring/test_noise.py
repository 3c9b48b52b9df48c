import numpy as np
import pytest
from helpers import noisy
from scipy.signal import fftconvolve
from skimage import data

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.measuring.blur import unexplained_sigma
from sparsestudio.engine.tasks.deblur import Deblur


@pytest.mark.parametrize("sigma", [0.5, 2, 8])
@pytest.mark.parametrize("blur", [{"disc": 4}, {"motion": 15}, {"gaussian": 2}])
def test_planted_noise_is_what_a_blur_leaves_unexplained(blur, sigma):
    psf = Deblur(**blur).kernel
    plane = Image(noisy(fftconvolve(data.camera().astype(float), psf, "valid"), sigma)).planes[0]
    assert unexplained_sigma(plane, psf) * plane.levels[1] == pytest.approx(sigma, rel=0.12)


@pytest.mark.parametrize("sigma", [3, 15, 50])
def test_white_noise_is_measured(sigma):
    for clean in (data.coffee()[:300, :300], data.camera()[:300, :300]):
        assert ss.measure_noise(noisy(clean, sigma)) == pytest.approx(sigma, rel=0.1, abs=0.7)


def test_flat_areas_do_not_drag_the_noise_estimate_down():
    is_disc = np.hypot(*np.indices((200, 200)) - 100) < 60
    padded = noisy(np.full((200, 200), 100), 10) * is_disc
    clipped = noisy(data.camera()[:256, :256] * 1.6, 10).clip(0, 255)
    assert [*map(ss.measure_noise, (padded, clipped))] == pytest.approx([10, 10], rel=0.15)
