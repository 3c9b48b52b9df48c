"""Every task, on the arrays that people really have."""

import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
from helpers import as_bytes, load, noisy, photo, psnr, save
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve
from skimage import data
from threadpoolctl import threadpool_info

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.core.threads import CORES
from sparsestudio.engine.measuring.blur import unexplained_sigma
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.models.methods import Tuning
from sparsestudio.engine.restoring.blur_kernels import motion
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.files import library

PICTURE_MODELS = [name for name, each in library.included().items() if each.suits("denoise")]
FAMILIES = ["cascade", "goal", "odct", "transform"]


def scattered(shape, share=0.3):
    mask = np.random.default_rng(1).random(shape[:2]) < share
    mask.flat[0] = False
    return mask


TASKS = {
    "denoise": lambda image, **settings: ss.denoise(image, **settings),
    "inpaint": lambda image, **settings: ss.inpaint(image, scattered(image.shape), **settings),
    "upscale": lambda image, **settings: ss.upscale(image, 2, **settings),
    "deblur": lambda image, **settings: ss.deblur(image, gaussian=0.8, **settings),
}
every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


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


@pytest.mark.parametrize("sigma", [0.5, 2, 8])
@pytest.mark.parametrize("blur", [{"disc": 4}, {"motion": 15}, {"gaussian": 2}])
def test_planted_noise_is_what_a_blur_leaves_unexplained(blur, sigma):
    psf = Deblur(**blur).kernel
    plane = Image(noisy(fftconvolve(data.camera().astype(float), psf, "valid"), sigma)).planes[0]
    assert unexplained_sigma(plane, psf) * plane.levels[1] == pytest.approx(sigma, rel=0.12)


def test_the_cascade_beats_goal_in_grey_and_in_colour(grey, colour):
    for clean in (grey, colour):
        cascade, goal = (
            psnr(clean, ss.denoise(noisy(clean, 25), 25, model)) for model in (None, "goal")
        )
        assert cascade > goal + 0.5


def test_fista_denoises_and_inpaints(grey):
    assert psnr(grey, ss.denoise(noisy(grey, 25), 25, "sedil", coder="fista")) > 28.5
    assert psnr(grey, ss.inpaint(grey, scattered(grey.shape, 0.6), "sedil", coder="fista")) > 29


@pytest.mark.parametrize("model", ["cascade", "goal"])
def test_noisy_input_is_enlarged_and_filled_cleanly(model, grey):
    shot = noisy(grey, 15)
    for restore, clean in (
        (TASKS["upscale"], ss.upscale(grey.astype(float), 2)),
        (TASKS["inpaint"], grey),
    ):
        assert (
            psnr(clean, restore(shot, sigma=15, model=model))
            > psnr(clean, restore(shot, model=model)) + 3
        )


@pytest.mark.parametrize("factor", [1.5, 2.7, 5, 8])
def test_any_factor_keeps_the_picture_in_place(factor, colour):
    small = colour[:30, :41]
    result = ss.upscale(small, factor)
    assert result.shape == (round(30 * factor), round(41 * factor), 3)
    assert psnr(small, PIL.Image.fromarray(result).resize((41, 30), PIL.Image.BICUBIC)) > 45


@pytest.mark.parametrize("sigma", [3, 15, 50])
def test_white_noise_is_measured(sigma):
    for clean in (data.coffee()[:300, :300], data.camera()[:300, :300]):
        assert ss.measure_noise(noisy(clean, sigma)) == pytest.approx(sigma, rel=0.1, abs=0.7)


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


@pytest.mark.parametrize("model", ["goal", "tv", "goal-separable"])
@pytest.mark.parametrize("setting", [{"lam": 5}, {"p": 0.6}, {"nu": 1}])
def test_lambda_p_and_nu_act_on_operators(model, setting, grey):
    shot = noisy(grey, 15)
    assert 20 < psnr(ss.denoise(shot, 15, model), ss.denoise(shot, 15, model, **setting)) < 60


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
    expected = task(shot) * scale + offset
    if dtype[0] != "f":
        expected = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    assert np.abs(result - expected).max() / scale < 0.15


@every_task
@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (7, 7), (21, 3, 3)])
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
def test_a_constant_image_stays_constant(task, model, level):
    assert (task(np.full((40, 40), level, np.uint8), model=model) == level).all()


def test_flat_areas_do_not_drag_the_noise_estimate_down():
    is_disc = np.hypot(*np.indices((200, 200)) - 100) < 60
    padded = noisy(np.full((200, 200), 100), 10) * is_disc
    clipped = noisy(data.camera()[:256, :256] * 1.6, 10).clip(0, 255)
    assert [*map(ss.measure_noise, (padded, clipped))] == pytest.approx([10, 10], rel=0.15)


@pytest.mark.parametrize("shape", [(128, 128), (128, 128, 3)])
def test_pure_noise_becomes_flat(shape):
    assert ss.denoise(noisy(np.full(shape, 100), 20)).std() < 1.5


@every_task
def test_nan_and_infinity_are_missing_pixels(task, grey):
    shot = noisy(grey, 5)
    holed = shot.copy()
    holed[[5, 40, 41], [7, 60, 60]] = np.nan, np.inf, -np.inf
    assert psnr(task(shot), task(holed)) > 42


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
def test_a_clean_photograph_is_left_nearly_untouched(name):
    clean = getattr(data, name)()[:300, :400]
    assert psnr(clean, ss.denoise(clean)) >= 40


def test_a_hot_pixel_changes_nothing_elsewhere(grey):
    shot = noisy(grey, 10)
    hot = shot.copy()
    hot[5, 5] = 1e7
    assert np.abs(ss.denoise(hot) - ss.denoise(shot))[50:, 50:].max() < 0.5


def test_masks(grey):
    assert np.array_equal(ss.inpaint(grey, np.zeros_like(grey)), grey)
    with pytest.raises(ss.InputError, match="whole image"):
        ss.inpaint(grey, np.ones_like(grey))
    with pytest.raises(ss.InputError, match=r"5×4 .* 112×96"):
        ss.inpaint(grey, np.eye(4, 5))
    mask = scattered(grey.shape)
    in_red, in_alpha = np.dstack([mask, 0 * mask, 0 * mask]), np.dstack([0 * mask] * 3 + [mask])
    for same in (in_red, in_alpha, mask * 255):
        assert np.array_equal(ss.inpaint(grey, same.astype(np.uint8)), ss.inpaint(grey, mask))


def test_filling_most_of_a_large_picture_takes_little_more_memory_than_a_small_one():
    peaks = []
    for side in (600, 1500):
        picture = np.tile(photo(300, 300)[..., 0], (side // 300,) * 2)
        mask = scattered(picture.shape, 0.9)
        tracemalloc.start()
        ss.inpaint(picture, mask, "tv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 6 * (1500**2 - 600**2) + 4e6 * CORES


def test_what_lies_under_a_mask_has_no_influence(grey):
    mask = scattered(grey.shape)
    assert np.array_equal(
        ss.inpaint(grey * ~mask, mask), ss.inpaint(np.where(mask, 255, grey), mask)
    )


def test_tiles_leave_no_seam(monkeypatch):
    ramp = np.add.outer(np.linspace(20, 120, 400), np.linspace(0, 100, 400))
    tiled = ss.denoise(noisy(ramp, 20), 20)
    monkeypatch.setattr(Cascade, "tiling", lambda *_: (512, 88))
    whole = ss.denoise(noisy(ramp, 20), 20)
    assert psnr(ramp, tiled) == pytest.approx(psnr(ramp, whole), abs=0.02)
    assert np.abs(tiled - whole).max() < 1


@pytest.mark.parametrize("model", ["cascade", "goal"])
def test_a_hole_wider_than_the_margin_follows_the_whole_picture(model):
    ramp, mask = np.tile(np.linspace(0, 200, 520), (300, 1)), np.zeros((300, 520), bool)
    mask[60:240, 90:430] = True
    result = ss.inpaint(ramp * ~mask, mask, model)
    assert np.abs(result - ramp).max() < 25
    assert max(np.abs(np.diff(result, axis=axis)).max() for axis in (0, 1)) < 3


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


@given(st.permutations("ZYXC"))
def test_axes_name_any_layout_and_each_plane_stands_alone(order):
    stack = np.random.default_rng(0).random((2, 9, 10, 3)) * [1, 50, 1000]
    moved = stack.transpose(["ZYXC".index(axis) for axis in order])
    result = ss.denoise(moved, 0.2, "tv", axes="".join(order)).transpose(
        [order.index(axis) for axis in "ZYXC"]
    )
    assert np.array_equal(result[1, ..., 2], ss.denoise(stack[1, ..., 2], 0.2, "tv"))


def test_calls_from_several_threads_give_the_same_pixels_and_leave_blas_as_it_was(colour):
    threads = [each["num_threads"] for each in threadpool_info()]
    work = [(task, model) for task in TASKS.values() for model in ("cascade", "goal")]
    shot = noisy(colour[:50, :50], 10)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda each: each[0](shot, model=each[1]), work))
    assert all(
        np.array_equal(result, task(shot, model=model))
        for result, (task, model) in zip(together, work, strict=True)
    )
    assert [each["num_threads"] for each in threadpool_info()][: len(threads)] == threads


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
        (lambda: ss.deblur(np.eye(5)), "exactly one"),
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
