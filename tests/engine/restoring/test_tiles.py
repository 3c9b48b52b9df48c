import numpy as np
import pytest
from helpers import noisy, psnr
from hypothesis import given
from hypothesis import strategies as st

import sparsestudio as ss
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.restoring.tiles import grid


@given(st.integers(1, 900), st.integers(1, 900))
def test_tiles_cover_each_pixel_once(height, width):
    counts = np.zeros((height, width))
    for tile in grid((height, width), 1, 256):
        counts[tile.window] += 1
    assert (counts == 1).all()


def test_tiles_leave_no_seam(monkeypatch):
    ramp = np.add.outer(np.linspace(20, 120, 400), np.linspace(0, 100, 400))
    tiled = ss.denoise(noisy(ramp, 20), 20)
    monkeypatch.setattr(Cascade, "tiling", lambda *_: (512, 88))
    whole = ss.denoise(noisy(ramp, 20), 20)
    assert psnr(ramp, tiled) == pytest.approx(psnr(ramp, whole), abs=0.02)
    assert np.abs(tiled - whole).max() < 1
