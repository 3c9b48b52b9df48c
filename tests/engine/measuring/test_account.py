"""Each part of a plane's account, against damage that was planted."""

import io

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from helpers import as_bytes, noisy, photo, psnr
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage import data

import sparsestudio as ss
from sparsestudio.engine.core.image import Image
from sparsestudio.engine.measuring.account import account_of
from sparsestudio.engine.measuring.blocks import lively_blocks
from sparsestudio.engine.measuring.compression import find_compression
from sparsestudio.engine.measuring.evidence import is_drawn, print_grain
from sparsestudio.engine.measuring.scale import Growth, noise_growth
from sparsestudio.engine.measuring.stripes import line_offsets
from sparsestudio.engine.measuring.tone import to_light, to_tones

CAMERA = 0.7 * data.camera()[60:252, 150:342] + 30
COFFEE = data.coffee()[100:260, 200:392]


def plane_of(pixels):
    return Image(pixels).planes[0]


def mended(pixels):
    plane = plane_of(pixels)
    values = account_of(plane).mended(plane.read())
    return plane.in_own_units(values).reshape(pixels.shape)


def jpeg(pixels, **options):
    PIL.Image.fromarray(as_bytes(pixels)).save(file := io.BytesIO(), "JPEG", **options)
    with PIL.Image.open(file) as opened:
        return np.asarray(opened), np.reshape(opened.quantization[0], (8, 8))


def stars(rng, width, shape=(128, 128)):
    peaks = np.zeros(shape)
    peaks[8::16, 8::16] = rng.uniform(300, 3000, (8, 8))
    return 400 + gaussian_filter(peaks, width) * 2 * np.pi * width**2


@pytest.mark.parametrize("share", [0.002, 0.02])
@pytest.mark.parametrize("clean", [CAMERA, 0.7 * COFFEE + 30], ids=["grey", "colour"])
def test_hot_and_dead_pixels_go_and_do_not_count_as_noise(clean, share, rng):
    shot, is_hit = noisy(clean, 4), rng.random(clean.shape) < share
    hit = as_bytes(np.where(is_hit, rng.choice([255, 255, 255, 0], clean.shape), shot))
    found = {each.kind: each.amount for each in ss.diagnose(hit)}
    assert found == {"outliers": pytest.approx(share, rel=0.4), "noise": pytest.approx(4, rel=0.2)}
    assert psnr(clean, mended(hit)) > psnr(clean, shot) - 1.3


@pytest.mark.parametrize("width", [0.8, 1.5])
def test_stars_and_thin_lines_stay_among_hot_pixels(width, rng):
    shot = noisy(stars(rng, width), 20)
    shot[:, 33] += 900
    shot[np.arange(128), np.arange(128)[::-1]] += 900
    is_hot = (rng.random(shot.shape) < 0.003) & (gaussian_filter(1.0 * (shot > 500), 1) < 0.01)
    result = mended(np.where(is_hot, 4000, shot))
    assert result[is_hot].max() < 500
    assert np.abs(result - shot)[~is_hot][1:-1].max() < 0.1


def test_the_dots_of_noisy_text_stay():
    page = np.full((128, 128), 230.0)
    page[20:60:4, 10:70:3], page[90:], page[80, 100] = 30, 30, 30
    assert np.allclose(mended(shot := noisy(page, 4)), shot, atol=1e-3)


def test_dots_in_a_drawing_and_lone_photons_are_no_outliers(rng):
    drawing = np.full((96, 96), 240, np.uint8)
    drawing[5::9, 4::7], drawing[40:43] = 20, 90
    for pixels in (drawing, rng.poisson(0.05, (96, 96)).astype(np.uint16)):
        assert np.allclose(mended(pixels), pixels, atol=1e-3)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("size", [3, 10])
def test_planted_stripes_are_found(axis, size, rng):
    offsets = rng.normal(0, size, 192)
    plane = plane_of(noisy(CAMERA, 6) + np.expand_dims(offsets, 1 - axis))
    found = line_offsets(plane, axis)[0] * plane.levels[1]
    assert np.std(np.diff(found - offsets)) < 0.4 * np.std(np.diff(offsets))
    assert np.std(found - offsets) < 0.6 * size and not line_offsets(plane, 1 - axis).any()


def test_a_real_line_stays_among_stripes(rng):
    clean = CAMERA.copy()
    clean[100] += 70
    plane = plane_of(noisy(clean, 5) + rng.normal(0, 3, (192, 1)))
    assert abs(line_offsets(plane, 0)[0, 100]) * plane.levels[1] < 8


@pytest.mark.parametrize("name", ["brick", "page", "text", "checkerboard", "coffee"])
def test_lines_of_a_scene_are_no_stripes(name):
    for pixels in (clean := getattr(data, name)()[:300, :300], noisy(clean, 10)):
        assert not any(line_offsets(plane_of(pixels), axis).any() for axis in (0, 1))


@given(
    st.integers(8, 84),
    st.integers(0, 7),
    st.integers(0, 7),
    st.booleans(),
    st.sampled_from([1, 257]),
)
def test_a_jpegs_grid_and_steps_are_found_after_any_crop(quality, top, left, is_grey, scale):
    pixels, table = jpeg(CAMERA if is_grey else COFFEE, quality=quality)
    plane = plane_of(pixels[top:, left:] * np.uint16(scale))
    found = find_compression(plane)
    assert found.corner == (-top % 8, -left % 8) and found.quality == pytest.approx(quality, abs=2)
    steps = found.steps[0] * plane.levels[1] / scale
    assert np.allclose(steps[:2, 1:3], table[:2, 1:3], rtol=0.03, atol=0.5)


def test_the_first_of_two_compressions_counts_and_a_faint_one_does_not():
    twice = jpeg(jpeg(COFFEE, quality=30)[0], quality=95)[0]
    assert find_compression(plane_of(twice)).quality == pytest.approx(30, abs=2)
    for pixels in (COFFEE, jpeg(COFFEE, quality=95)[0], as_bytes(noisy(COFFEE, 10))):
        assert find_compression(plane_of(pixels)) is None


@pytest.mark.parametrize("quality", [12, 45])
def test_denoising_undoes_compression(quality):
    for clean in (as_bytes(CAMERA)[:96, :96], photo()):
        saved = jpeg(clean, quality=quality)[0][3:, 5:]
        assert psnr(clean[3:, 5:], ss.denoise(saved)) > psnr(clean[3:, 5:], saved) + 0.6


@given(st.sampled_from([0.5, 1]), st.floats(-3, 3), st.floats(-1e3, 1e6))
def test_the_even_scale_has_an_inverse(power, log_knee, value):
    law = Growth(black=-5, sigma=1e-9, knee=10**log_knee, power=power)
    assert law.plain(law.evened(np.array([value])))[0] == pytest.approx(value, rel=1e-6, abs=1e-6)


def test_planted_laws_of_noise_are_found_and_keep_the_light(rng):
    clean = 10 ** (4 * gaussian_filter(data.camera()[:256, :256] / 255, 3))
    for power, shot in (
        (0.5, rng.poisson(clean) * 1.0),
        (1, clean * noisy(np.ones_like(clean), 0.15)),
    ):
        assert noise_growth(plane_of(shot)).power == power
        result = ss.denoise(shot)
        assert np.std(result / clean) < 0.4 * np.std(shot / clean)
        assert result.sum() == pytest.approx(clean.sum(), rel=0.005)
    assert noise_growth(plane_of(noisy(clean, 20))) is None


def test_a_dark_border_does_not_put_few_photons_on_a_logarithmic_scale(rng):
    rates = np.where(np.arange(256) < 5, 0.01, 1.2) * np.ones((128, 1))
    pulses = rng.gamma(3 * rng.poisson(rates), 300) + rng.gamma(2, 20, rates.shape)
    assert noise_growth(plane_of(pulses.clip(0, 4095).astype(np.uint16))) is None


def test_noise_from_before_the_tone_curve_leaves_no_cast(rng):
    clean = gaussian_filter(COFFEE / 255, (1, 1, 0)) * 0.8 + 0.05
    grain = gaussian_filter(rng.standard_normal(clean.shape), (0.7, 0.7, 0))
    light = to_light(clean, np)
    shot = as_bytes(
        255 * to_tones((light + 0.15 * np.sqrt(light) * grain / grain.std()).clip(0, 1), np)
    )
    cast = np.mean(shot - 255 * clean)
    assert cast < -2 and abs(np.mean(ss.denoise(shot) - 255 * clean)) < -cast / 3
    assert account_of(plane_of(as_bytes(255 * clean + 15 * grain / grain.std()))).white is None


@pytest.mark.parametrize(
    "blank", [lambda shot: gaussian_filter(shot, 6), lambda shot: 0 * shot + 255]
)
def test_a_retouched_part_does_not_silence_the_meter(blank, rng):
    grain = gaussian_filter(rng.standard_normal(CAMERA.shape), 0.6)
    shot = CAMERA + 12 * grain / grain.std()
    patched = shot.copy()
    patched[20:70, 30:90] = blank(shot)[20:70, 30:90]
    assert [ss.measure_noise(as_bytes(each)) for each in (shot, patched)] == pytest.approx(
        [12, 12], rel=0.3
    )


def test_a_nearly_black_frame_does_not_silence_the_meter(rng):
    grain = gaussian_filter(rng.standard_normal(COFFEE.shape), (0.8, 0.8, 0))
    shot = 0.7 * COFFEE + 40 + 10 * grain / grain.std()
    framed = np.pad(shot, ((0, 0), (32, 0), (0, 0)))
    framed[:, :32] = rng.random((len(shot), 32, 3)) < 0.2
    assert ss.measure_noise(as_bytes(framed)) == pytest.approx(10, rel=0.25)


def test_the_uneven_grain_of_a_toned_print_is_found(rng):
    grain = gaussian_filter(rng.laplace(size=CAMERA.shape), (0.45, 0.6))
    unevenness = np.exp(4 * gaussian_filter(rng.standard_normal(CAMERA.shape), 5))
    clean = gaussian_filter(CAMERA, 1)
    shot = clean + 5 * unevenness * grain / grain.std()
    clean, shot = (each[..., None] * [1.1, 0.95, 0.7] for each in (clean, shot))
    assert 2 < print_grain(lively_blocks(plane := plane_of(shot))).sigma * plane.levels[1] < 5
    assert print_grain(lively_blocks(plane_of(clean))) is None
    assert print_grain(lively_blocks(plane_of(shot + 0.5 * data.astronaut()[:192, :192]))) is None


@pytest.mark.parametrize("decades", [2, 4.5])
def test_faint_speckle_on_a_steep_scene_is_not_taken_for_blotches(decades):
    clean = 10 ** (decades * gaussian_filter(COFFEE[:128, :128] / 255, (1, 1, 0)))
    shot = clean * noisy(np.ones_like(clean), 0.02)
    assert np.std(ss.denoise(shot) / clean) < 0.8 * np.std(shot / clean)


@pytest.mark.parametrize("width", [0.9, 1.8])
def test_faint_points_keep_their_light_in_a_field_of_brighter_ones(width, rng):
    bright, faint = np.zeros((2, 160, 160))
    bright[10::40, 10::20], faint[30::40, 10::20] = 300, 3.6 / width * 20
    bright, faint = (
        gaussian_filter(each, width) * 2 * np.pi * width**2 for each in (bright, faint)
    )
    shot = noisy(400 + bright + faint, 20)
    assert account_of(plane_of(shot)).points.width == pytest.approx(width, rel=0.15)
    result, near = ss.denoise(shot), faint > 0.01 * faint.max()
    assert np.sum(result[near] - 400) > 0.8 * faint.sum()
    assert np.std(result[bright + faint < 0.01]) < 2


def test_scenes_and_plain_noise_are_no_fields_of_points():
    for clean in (CAMERA, COFFEE, data.text(), data.brick()[:200, :200], np.zeros((200, 200))):
        assert account_of(plane_of(noisy(clean, 10))).points is None


@pytest.mark.parametrize("name", ["astronaut", "coffee", "gravel"])
def test_noise_is_heard_through_jpeg(name):
    clean = getattr(data, name)()[64:256, 128:320]
    if name == "gravel":  # on half of the picture
        clean = np.hstack([clean[:, :96], gaussian_filter(clean[:, 96:], 2)])
    heard, imagined = (
        account_of(plane := plane_of(jpeg(each, quality=75)[0])).noise.sigma * plane.levels[1]
        for each in (noisy(clean, 12), clean)
    )
    assert 4 < heard < 16 and imagined < 3


@pytest.mark.parametrize("rate", [0.02, 0.2, 1.5])
def test_lone_photons_are_no_field_of_points(rate, rng):
    assert account_of(plane_of(rng.poisson(rate, (192, 192)).astype("u2"))).points is None


def test_a_clean_float_photograph_with_deep_shadows_gets_no_law_of_noise():
    dark = gaussian_filter(255 * (data.astronaut() / 255) ** 1.5, (1, 1, 0))[::3, ::3]
    assert psnr(ss.upscale(dark, sigma=0), ss.upscale(dark)) > 45


@pytest.mark.parametrize("seed", range(8))
def test_text_and_line_art_on_an_even_ground_have_no_noise(seed):
    rng, fine = np.random.default_rng(seed), 1 + seed % 2 * 2
    ink, ground = map(tuple, rng.integers(0, 256, (2, 3)).tolist())
    pen = PIL.ImageDraw.Draw(page := PIL.Image.new("RGB", (128 * fine, 64 * fine), ground))
    pen.fontmode = "1"
    pen.text((4, 4), f"Order {rng.integers(1e9)}", ink, font_size=12 * fine)
    pen.ellipse(np.multiply([8, 26, rng.integers(30, 120), 58], fine).tolist(), None, ink, fine)
    assert not ss.diagnose(pixels := np.asarray(page.reduce(fine)))
    with pytest.warns(UserWarning, match="unchanged"):
        assert np.array_equal(ss.denoise(pixels), pixels)


@pytest.mark.parametrize("peak", [1, 10, 50])
def test_photons_on_a_black_ground_are_no_drawing(peak):
    light = stars(rng := np.random.default_rng(peak), 1.0) - 400
    counts = rng.poisson(light.clip(0) * peak / light.max()).astype(np.uint8)
    assert not is_drawn(lively_blocks(plane_of(counts)))
