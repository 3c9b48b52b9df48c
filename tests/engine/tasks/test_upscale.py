import PIL.Image
import pytest
from helpers import psnr

import sparsestudio as ss


@pytest.mark.parametrize("factor", [1.5, 2.7, 5, 8])
def test_any_factor_keeps_the_picture_in_place(factor, colour):
    small = colour[:30, :41]
    result = ss.upscale(small, factor)
    assert result.shape == (round(30 * factor), round(41 * factor), 3)
    assert psnr(small, PIL.Image.fromarray(result).resize((41, 30), PIL.Image.BICUBIC)) > 45
