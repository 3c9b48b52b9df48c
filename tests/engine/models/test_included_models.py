import numpy as np
import PIL.Image
import pytest
from helpers import noisy, psnr, scattered

import sparsestudio as ss
from sparsestudio.files import library

PICTURE_MODELS = [name for name, each in library.included().items() if each.suits("denoise")]


@pytest.mark.parametrize("model", PICTURE_MODELS)
def test_every_model_does_every_task(model, grey):
    assert psnr(grey, ss.denoise(noisy(grey, 25), 25, model)) > (27 if model == "tv" else 28)
    mask = scattered(grey.shape, 0.6)
    filled = ss.inpaint(grey * ~mask, mask, model)
    assert np.array_equal(filled[~mask], grey[~mask])
    assert psnr(grey, filled) > 28
    small = np.asarray(PIL.Image.fromarray(grey.astype("f4")).resize((56, 48), PIL.Image.BICUBIC))
    bicubic = PIL.Image.fromarray(small).resize((112, 96), PIL.Image.BICUBIC)
    assert psnr(grey, ss.upscale(small, 2, model)) > psnr(grey, bicubic) + 0.3


def test_the_cascade_beats_goal_in_grey_and_in_colour(grey, colour):
    for clean in (grey, colour):
        cascade, goal = (
            psnr(clean, ss.denoise(noisy(clean, 25), 25, model)) for model in (None, "goal")
        )
        assert cascade > goal + 0.5


def test_fista_denoises_and_inpaints(grey):
    assert psnr(grey, ss.denoise(noisy(grey, 25), 25, "sedil", coder="fista")) > 28.5
    assert psnr(grey, ss.inpaint(grey, scattered(grey.shape, 0.6), "sedil", coder="fista")) > 29


@pytest.mark.parametrize("model", ["goal", "tv", "goal-separable"])
@pytest.mark.parametrize("setting", [{"lam": 5}, {"p": 0.6}, {"nu": 1}])
def test_lambda_p_and_nu_act_on_operators(model, setting, grey):
    shot = noisy(grey, 15)
    assert 20 < psnr(ss.denoise(shot, 15, model), ss.denoise(shot, 15, model, **setting)) < 60
