import io

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from helpers import as_bytes, photo, psnr
from scipy.ndimage import label

import sparsestudio as ss


@pytest.mark.parametrize("factor", [1.5, 2.7, 5, 8])
def test_any_factor_keeps_the_picture_in_place(factor, colour):
    small = colour[:30, :41]
    result = ss.upscale(small, factor)
    assert result.shape == (round(30 * factor), round(41 * factor), 3)
    assert psnr(small, PIL.Image.fromarray(result).resize((41, 30), PIL.Image.BICUBIC)) > 45


def test_the_errors_of_compression_are_removed_and_not_enlarged():
    clean = photo(128, 128)
    small = PIL.Image.fromarray(as_bytes(clean)).resize((64, 64), PIL.Image.BICUBIC)
    small.save(file := io.BytesIO(), "JPEG", quality=35)
    with PIL.Image.open(file) as saved:
        lanczos, pixels = np.asarray(saved.resize((128, 128), PIL.Image.LANCZOS)), np.asarray(saved)
    assert psnr(clean, ss.upscale(pixels)) > psnr(clean, lanczos) + 0.3
    assert psnr(clean, ss.upscale(pixels, sigma=0)) < psnr(clean, lanczos) + 0.1


@pytest.mark.parametrize(("factor", "ink", "ground"), [(4, 30, 220), (3, 230, 60), (2, 0, 140)])
def test_pixel_text_and_line_art_keep_their_strokes(factor, ink, ground):
    pen = PIL.ImageDraw.Draw(page := PIL.Image.new("L", (120, 60), ground))
    pen.fontmode = "1"
    pen.text((3, 3), "Sweep 42 % of it", ink, font_size=13)
    pen.polygon([(10, 55), (40, 26), (110, 48)], None, ink)
    small = np.asarray(page)
    before, after = (
        (each - ground) / (ink - ground) for each in (small * 1.0, ss.upscale(small, factor) * 1.0)
    )
    assert abs(label(after > 0.5, np.ones((3, 3)))[1] - label(before, np.ones((3, 3)))[1]) <= 2
    assert np.mean((after < -0.15) | (after > 1.15)) < 0.01
