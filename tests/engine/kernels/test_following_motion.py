import numpy as np
import pytest
from helpers import noisy, photo
from scipy import ndimage

from sparsestudio.engine.measuring.cells import gaussian, halved, pyramid, smoothed
from sparsestudio.engine.measuring.motion import LEVELS, Track

WINDOW = slice(32, 96), slice(40, 120)


def followed(frames, sigma):
    track = Track(WINDOW, frames[0].shape, sigma**2 / 4.0 ** np.arange(LEVELS))
    own = pyramid(frames[0][WINDOW].astype("f4"), LEVELS)
    for frame in frames[1:]:
        aligned = track.follow(own, lambda window, frame=frame: frame[window][None].astype("f4"))
    return track.flow, aligned.values[0]


def test_maps_of_any_size_are_halved_and_smoothed_up_to_their_edges(rng):
    maps = rng.random((2, 5, 7), np.float32)
    even = np.pad(maps, [(0, 0), (0, 1), (0, 1)], "edge")
    assert np.allclose(halved(maps), even.reshape(2, 3, 2, 4, 2).mean(axis=(2, 4)))
    kernel = np.outer(gaussian(3), gaussian(3))[None]
    assert np.allclose(smoothed(maps, 3), ndimage.correlate(maps, kernel, mode="reflect"))


@pytest.mark.parametrize("step", [(0.4, -0.7), (-7.3, 11.6)])
def test_a_planted_motion_is_followed_to_a_fraction_of_a_pixel(step):
    scene = photo(128, 160)[..., 1].astype(float)
    clean = [ndimage.shift(scene, np.multiply(step, time), mode="mirror") for time in range(4)]
    flow, aligned = followed([noisy(each, 8, seed) for seed, each in enumerate(clean)], 8)
    assert np.median(flow, axis=(1, 2)) == pytest.approx(np.multiply(step, 3), abs=0.15)
    assert np.std(aligned - scene[WINDOW]) < 9


def test_motion_is_not_fitted_to_noise(rng):
    frames = rng.standard_normal((5, 128, 160))
    _, aligned = followed(frames, 1)
    assert abs(np.mean(aligned * frames[0][WINDOW])) < 0.06
    assert np.mean(aligned == frames[-1][WINDOW].astype("f4")) > 0.7
