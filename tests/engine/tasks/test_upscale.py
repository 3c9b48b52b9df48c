import io

import numpy as np
import PIL.Image
import pytest
from helpers import as_bytes, photo, psnr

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
