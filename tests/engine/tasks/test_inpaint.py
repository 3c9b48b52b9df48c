import tracemalloc

import numpy as np
import pytest
from helpers import photo, scattered

import sparsestudio as ss
from sparsestudio.engine.core.threads import CORES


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


@pytest.mark.parametrize("model", ["cascade", "goal"])
def test_a_hole_wider_than_the_margin_follows_the_whole_picture(model):
    ramp, mask = np.tile(np.linspace(0, 200, 520), (300, 1)), np.zeros((300, 520), bool)
    mask[60:240, 90:430] = True
    result = ss.inpaint(ramp * ~mask, mask, model)
    assert np.abs(result - ramp).max() < 25
    assert max(np.abs(np.diff(result, axis=axis)).max() for axis in (0, 1)) < 3
