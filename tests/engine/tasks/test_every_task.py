"""Every task, on the arrays that people really have."""

import os

import numpy as np
import pytest
from helpers import FAMILIES, TASKS, as_bytes, noisy, photo, psnr

import sparsestudio as ss
from sparsestudio.engine.models.methods import Tuning
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.files import library

every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


@pytest.mark.parametrize("model", ["cascade", "goal"])
def test_noisy_input_is_enlarged_and_filled_cleanly(model, grey):
    shot = noisy(grey, 15)
    for restore, clean in (
        (TASKS["upscale"], ss.upscale(grey.astype(float), 2, sigma=0)),
        (TASKS["inpaint"], grey),
    ):
        assert (
            psnr(clean, restore(shot, sigma=15, model=model))
            > psnr(clean, restore(shot, sigma=0, model=model)) + 3
        )


@every_task
@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u2", 257, 0),
        ("u2", 16, 0),
        ("i2", 100, -12000),
        ("f4", 1 / 255, 0),
        ("f8", 40, 5000),
        ("f4", 1e-9, -1e-7),
    ],
)
def test_units_do_not_matter(task, dtype, scale, offset):
    shot = as_bytes(noisy(photo(48, 48), 10) * 0.7 + 40).astype(float)
    result = task((shot * scale + offset).astype(dtype))
    assert result.dtype == dtype
    expected = (task(shot - 100) + 100) * scale + offset
    if (shot * scale + offset).min() >= 0:  # such data stays above zero
        expected = expected.clip(0)
    if dtype[0] != "f":
        expected = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    assert np.abs(result - expected).max() / scale < 0.15


@every_task
@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (7, 7), (21, 3, 3)])
@pytest.mark.filterwarnings("ignore:No noise")
def test_tiny_pictures(task, model, shape, rng):
    result = task(rng.random(shape), model=model)
    assert np.isfinite(result).all() and result.shape[0] in (shape[0], 2 * shape[0])


@every_task
def test_memory_layout_does_not_matter_and_the_input_stays(task):
    shot = noisy(photo(51, 53), 10)
    expected, untouched = task(shot), shot.copy()
    locked = shot.copy()
    locked.flags.writeable = False
    for same in (
        np.asfortranarray(shot),
        shot[::-1, ::-1].copy()[::-1, ::-1],
        locked,
        shot.astype(">f8"),
    ):
        assert np.array_equal(task(same), expected)
    assert np.array_equal(shot, untouched)


@every_task
@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("level", [0, 77])
@pytest.mark.filterwarnings("ignore:No noise")
def test_a_constant_image_stays_constant(task, model, level):
    assert (task(np.full((40, 40), level, np.uint8), model=model) == level).all()


@every_task
def test_nan_and_infinity_are_missing_pixels(task, grey):
    shot = noisy(grey, 5)
    holed = shot.copy()
    holed[[5, 40, 41], [7, 60, 60]] = np.nan, np.inf, -np.inf
    result = task(holed)
    is_known = np.isfinite(result)
    assert psnr(task(shot)[is_known], result[is_known]) > 42
    assert np.sum(~is_known) == (0 if task is TASKS["inpaint"] else 3 * result.size // shot.size)


@every_task
def test_alpha_is_kept_and_hidden_green_does_not_leak(task):
    alpha = (np.hypot(*np.indices((48, 48)) - 24) < 15) * np.uint8(255)
    picture = np.dstack(
        [
            np.where(
                alpha[..., None],
                as_bytes(noisy(np.full((48, 48, 3), [200, 40, 40]), 3)),
                [0, 255, 0],
            ),
            alpha,
        ]
    )
    result = task(picture.astype(np.uint8))
    assert result[..., 1][result[..., 3] > 0].max() < 70
    if result.shape == picture.shape:
        assert np.array_equal(result[..., 3], alpha)
    else:
        assert (
            len(np.unique(result[..., 3])) > 2 and result[48, 48, 3] == 255 and result[0, 0, 3] == 0
        )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ss.denoise(np.zeros((3, 30, 30))), "name its axes"),
        (lambda: ss.denoise(np.zeros((0, 5))), "empty"),
        (lambda: ss.denoise(np.zeros((5, 5), complex)), "real numbers"),
        (lambda: ss.denoise(np.eye(5), -1), "sigma must be"),
        (lambda: ss.denoise(np.eye(5), model="nothing"), "no model or file called nothing"),
        (lambda: ss.denoise(np.eye(5), model="jid"), "for another task"),
        (lambda: ss.upscale(np.eye(5), 20), "factor must be"),
        (
            lambda: ss.upscale(np.broadcast_to(np.uint8(1), (9000, 9000)), 8),
            "limit is 500 megapixels",
        ),
        (lambda: ss.deblur(np.eye(5), disc=2, motion=3), "only one"),
        (lambda: ss.deblur(np.eye(5), np.zeros((3, 3))), "more than zero"),
    ],
)
def test_refusals_name_the_cause(call, cause):
    with pytest.raises(ss.InputError, match=cause):
        call()


@pytest.mark.filterwarnings("ignore:.* does nothing")
@pytest.mark.parametrize("seed", range(int(os.environ.get("SETTINGS_SEEDS", 60))))
def test_any_settings_give_finite_pixels(seed):
    dice = np.random.default_rng(seed)
    model = dice.choice([name for name in library.included() if name != "faces"])
    name = dice.choice(
        [name for name in [*TASKS, "depth"] if library.included()[model].suits(name)]
    )
    image = noisy(photo(*dice.choice([1, 9, 40], 2)), 15)[..., : dice.choice([1, 3])]
    chosen = {"sigma": dice.choice([None, 0, 1e-3, 20, 300])}
    for key in ("strength", "colour_strength", "lam", "p", "nu"):
        chosen |= (
            {key: dice.choice((Denoise.specs() | Tuning.specs())[key].span)}
            if dice.random() < 0.5
            else {}
        )
    if name == "depth":
        result = ss.upsample_depth(image[..., 0], image.repeat(3, 0).repeat(3, 1), model, **chosen)
    elif name == "deblur":
        result = ss.deblur(
            image,
            model=model,
            **chosen,
            **dice.choice([{"gaussian": 10}, {"motion": 1}, {"disc": 9}]),
        )
    else:
        result = TASKS[name](image, model=model, **chosen)
    assert np.isfinite(result).all() and np.abs(result).max() < 1e5, (model, name, chosen)
