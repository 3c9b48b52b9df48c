from itertools import product

import numpy as np
import PIL.Image
import pytest
from helpers import averaged, noisy, offered, psnr, scattered, step_scene
from scipy.ndimage import gaussian_filter

import sparsestudio as ss
from sparsestudio.files import library


def denoises(model, grey):
    assert psnr(grey, ss.denoise(noisy(grey, 25), 25, model)) > (27 if model == "tv" else 28)


def inpaints(model, grey):
    mask = scattered(grey.shape, 0.6)
    filled = ss.inpaint(grey * ~mask, mask, model)
    assert np.array_equal(filled[~mask], grey[~mask])
    assert psnr(grey, filled) > 28


def upscales(model, grey):
    small = bicubic(grey, (56, 48))
    assert psnr(grey, ss.upscale(small, 2, model)) > psnr(grey, bicubic(small, (112, 96))) + 0.3


def deblurs(model, grey):
    blurred = noisy(gaussian_filter(grey.astype(float), 1.5), 2)
    assert psnr(grey, ss.deblur(blurred, gaussian=1.5, model=model)) > psnr(grey, blurred) + 3


def upsamples_depth(model, grey):
    guide, _, truth = step_scene()
    coarse = averaged(truth, 4)
    error = np.mean(abs(ss.upsample_depth(coarse, guide, model) - truth))
    assert error < 0.4 * np.mean(abs(bicubic(coarse, truth.shape) - truth))


def bicubic(pixels, size):
    return np.asarray(PIL.Image.fromarray(pixels.astype("f4")).resize(size, PIL.Image.BICUBIC))


CHECKS = {
    "denoise": denoises,
    "inpaint": inpaints,
    "upscale": upscales,
    "deblur": deblurs,
    "depth": upsamples_depth,
}


@pytest.mark.parametrize(("task", "model"), offered(library.included()))
def test_every_model_does_every_task_that_it_is_offered_for(task, model, grey):
    CHECKS[task](model, grey)


def test_which_models_are_not_offered_for_a_task():
    everything = set(product(CHECKS, library.included()))
    unguided = ("sedil", "sedil-separable", "ksvd", "odct", "transform", "faces")
    assert everything - set(offered(library.included())) == {
        *product(["denoise", "upscale", "deblur"], ["jid", "faces"]),
        ("inpaint", "jid"),
        *product(["depth"], unguided),
    }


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
