import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from sparsestudio.engine.finding import kernel_fit
from sparsestudio.engine.restoring.degradations import Blur


@given(st.integers(0, 99), st.floats(0.1, 9))
def test_the_nearest_kernel_within_a_sum_is_the_values_lowered_alike(seed, most):
    values = np.random.default_rng(seed).standard_normal((4, 5))

    def excess(level):
        return (values - level).clip(0).sum() - most

    level = brentq(excess, 0, 9) if excess(0) > 0 else 0
    assert np.allclose(kernel_fit.within_sum(values, most), (values - level).clip(0))


def test_fitting_finds_a_planted_kernel_from_a_part_of_the_frame(monkeypatch):
    monkeypatch.setattr(kernel_fit, "RIDGE", 0)
    rng = np.random.default_rng(0)
    planted, known = rng.dirichlet(np.full(35, 0.3)).reshape(5, 7), np.tri(48, 56, 20) > 0
    truth = Blur(planted, known.shape).convolution
    x = rng.standard_normal(truth.observed.shape)
    kernel = np.full((5, 7), 1 / 35)
    for _ in range(25):
        blur = Blur(kernel, known.shape, known=known).convolution
        kernel = kernel_fit.fitted(kernel, blur, x, truth.apply(x), 2)
    assert kernel == pytest.approx(planted, abs=0.005)
