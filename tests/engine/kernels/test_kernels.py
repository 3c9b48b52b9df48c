"""Each fused kernel against a plain NumPy statement of its formula."""

import numpy as np
import pytest
from helpers import plain_penalty, slope_along
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from sparsestudio.engine.core.patches import cosine_matrix
from sparsestudio.engine.kernels.analysis import (
    ImageSparsity,
    SampleSparsity,
    SeparableSparsity,
    add_penalty,
)
from sparsestudio.engine.kernels.coupled import CoupledSparsity
from sparsestudio.engine.kernels.pursuit import backward_greedy
from sparsestudio.engine.kernels.shrinkage import Shrinkage
from sparsestudio.engine.models.analysis.separable import products
from sparsestudio.engine.optimising.penalty import penalty, penalty_slope
from sparsestudio.engine.optimising.spheres import normalise

exponents, smoothings = st.sampled_from([0.0, 0.05, 0.4, 1.0]), st.sampled_from([1e-3, 0.1, 5.0])
sides = st.integers(1, 21)


def responses(atoms, image):
    widths = [(side // 2, side // 2) for side in atoms.shape[1:]]
    patches = sliding_window_view(np.pad(image, widths, "symmetric"), atoms.shape[1:])
    return np.einsum("yxrc,arc->ayx", patches, atoms)


def assert_matches(kernel_result, formula, point):
    value, gradient = kernel_result
    assert value == pytest.approx(formula(point), rel=2e-4, abs=1e-5)
    direction = np.random.default_rng(1).standard_normal(point.shape)
    slack = 2e-4 * float(np.linalg.norm(gradient)) + 1e-4
    assert np.vdot(gradient, direction) == pytest.approx(
        slope_along(formula, point, direction, 1e-6), abs=5 * slack
    )


@given(exponents, smoothings)
def test_penalty_and_its_slope(p, nu):
    v = np.linspace(-3, 3, 41)
    assert np.allclose(penalty(v, p, nu), plain_penalty(v, p, nu))
    assert np.allclose(
        penalty_slope(v, p, nu), slope_along(lambda v: plain_penalty(v, p, nu), v, 1), atol=1e-5
    )


@given(exponents, smoothings, st.integers(1, 70), st.integers(2, 30), st.integers(1, 100))
def test_sparsity_of_samples(p, nu, atoms, size, count):
    rng = np.random.default_rng(count)
    operator, samples = rng.standard_normal((atoms, size)), rng.standard_normal((count, size))

    def formula(operator):
        return np.mean(plain_penalty(samples @ operator.T, p, nu).sum(axis=1) ** 2) / 2

    assert_matches(SampleSparsity(samples)(operator, p, nu), formula, operator)


@given(exponents, smoothings, sides, sides, st.integers(2, 8))
def test_sparsity_of_an_image(p, nu, height, width, size):
    rng = np.random.default_rng(height)
    atoms, image = rng.standard_normal((7, size, size)), rng.standard_normal((2, height, width))

    def formula(image):
        return sum(plain_penalty(responses(atoms, channel), p, nu).sum() for channel in image)

    assert_matches(ImageSparsity(atoms, image.shape)(image, p, nu, nu), formula, image)


@given(exponents, smoothings, sides, sides)
def test_coupled_sparsity(p, nu, height, width):
    rng = np.random.default_rng(width)
    operators, images = rng.standard_normal((2, 9, 5, 5)), rng.standard_normal((2, height, width))

    def formula(images):
        return plain_penalty(np.hypot(*map(responses, operators, images)), p, nu).sum()

    assert_matches(
        CoupledSparsity(operators, (height, width), 2)(images, p, nu, nu), formula, images
    )


@given(exponents, sides, sides, st.integers(3, 8))
def test_separable_sparsity_is_that_of_the_products(p, height, width, size):
    rng = np.random.default_rng(size)
    factors = rng.standard_normal((2, 6, size)).astype("f4")
    image = rng.standard_normal((1, height, width))
    atoms = products(factors).reshape(-1, size, size)

    def formula(image):
        return plain_penalty(responses(atoms, image[0]), p, 0.5).sum()

    assert_matches(SeparableSparsity(factors, image.shape)(image, p, 0.5, 0.5), formula, image)


def test_penalty_of_codes(rng):
    values, gradient = rng.standard_normal(333).astype("f4"), np.ones(333, "f4")
    assert add_penalty(values, 0.1, 2.0, gradient) == pytest.approx(
        plain_penalty(values, 0, 0.1).sum(), rel=1e-5
    )
    assert np.allclose(gradient, 1 + 2 * values / (values**2 + 0.1), atol=1e-5)


def test_shrinkage_is_a_weighted_mean_of_thresholded_patches(rng):
    image, cosines = 2 * rng.standard_normal((30, 26)), np.kron(cosine_matrix(4), cosine_matrix(4))
    sums, weights = np.zeros((2, *image.shape))
    for top, left in np.ndindex(27, 23):
        window = np.s_[top : top + 4, left : left + 4]
        codes = cosines @ image[window].ravel()
        kept = (np.abs(codes) > 2.5) | (np.arange(16) == 0)
        sums[window] += (cosines.T @ (codes * kept)).reshape(4, 4) / kept.sum()
        weights[window] += 1 / kept.sum()
    result = Shrinkage(cosines.reshape(16, 4, 4), cosines.T, image.shape).thresholded(image, 2.5)
    assert np.allclose(result[3:-3, 3:-3], (sums / weights)[3:-3, 3:-3], atol=1e-4)


def test_backward_greedy_finds_a_planted_cosupport(rng):
    operator, planted = normalise(rng.standard_normal((20, 10))), [2, 3, 7, 11, 19]
    signal = np.linalg.svd(operator[planted])[2][5:].sum(axis=0)
    found = backward_greedy(operator.astype("f4"), signal[None].astype("f4"), 5)
    assert np.flatnonzero(found).tolist() == planted
