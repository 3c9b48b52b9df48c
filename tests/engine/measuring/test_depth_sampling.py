import pytest
from helpers import averaged, noisy, step_scene
from scipy.ndimage import gaussian_filter

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.measuring.depth import depth_plane, depth_sigma, is_point_sampled


def test_the_survey_tells_picking_from_averaging_and_measures_noise():
    _, depth, truth = step_scene()
    planes = [
        depth_plane(Image(each).planes[0])
        for each in (depth, averaged(gaussian_filter(truth, 0.7), 4), noisy(truth, 20))
    ]
    assert is_point_sampled(planes[0]) and not is_point_sampled(planes[1])
    assert depth_sigma(planes[2]) * planes[2].levels[1] == pytest.approx(20, rel=0.15)
