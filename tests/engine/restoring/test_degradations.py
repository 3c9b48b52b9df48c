import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import convolve2d

from sparsestudio.engine.restoring import blur_kernels
from sparsestudio.engine.restoring.degradations import Blur, FourierSamples, Identity, Mask, Shrink
from sparsestudio.engine.restoring.sampling import Sampling

KINDS = {
    "identity": lambda small, large, rng: Identity(),
    "mask": lambda small, large, rng: Mask(rng.random(small) < 0.5),
    "fourier": lambda small, large, rng: FourierSamples(rng.random(small) < 0.3),
    "shrink": lambda small, large, rng: Shrink(large, small),
    "blur": lambda small, large, rng: Blur(rng.random((4, 5)) / 10, small, rounds=60),
    "averages": lambda small, large, rng: Sampling(large, rng.random(small) < 0.8, is_point=False),
    "points": lambda small, large, rng: Sampling(large, rng.random(small) < 0.8, is_point=True),
}
shapes = st.tuples(st.integers(1, 14), st.integers(1, 14))


def made(kind, small, factor):
    rng = np.random.default_rng(0)
    degradation = KINDS[kind](small, tuple(round(side * factor) for side in small), rng)
    y = rng.standard_normal(small).astype("f4")
    return degradation, rng.standard_normal(degradation.start(y).shape).astype("f4"), y


@pytest.mark.parametrize("kind", KINDS)
@given(shapes, st.floats(1.5, 8))
def test_adjoint(kind, small, factor):
    degradation, x, y = made(kind, small, factor)
    assert np.vdot(degradation.apply(x), y) == pytest.approx(
        np.vdot(x, degradation.adjoint(y)), abs=1e-3
    )


@pytest.mark.parametrize("kind", KINDS)
@given(shapes, st.floats(1.5, 8))
def test_pull_makes_the_gradient_vanish(kind, small, factor):
    degradation, x, y = made(kind, small, factor)
    z = degradation.pull(x, y, 3.0)
    assert np.abs(z - x + 3 * degradation.adjoint(degradation.misfit(z, y))).max() < 0.01


@pytest.mark.parametrize("small", [(24, 18), (16, 12), (12, 9), (19, 14)])
def test_shrinking_is_pillows_bicubic(small, rng):
    x = rng.random((48, 36), np.float32)
    assert np.allclose(
        Shrink(x.shape, small).apply(x),
        PIL.Image.fromarray(x).resize(small[::-1], PIL.Image.BICUBIC),
        atol=1e-5,
    )


@pytest.mark.parametrize("shape", [(3, 3), (4, 5), (1, 6)])
def test_blur_convolves_about_the_middle_of_the_kernel(shape, rng):
    psf = rng.random(shape)
    blur, spike = Blur(psf, (15, 15)), np.zeros((15, 15), "f4")
    spike[7, 7] = 1
    top, left = 7 - shape[0] // 2, 7 - shape[1] // 2
    assert np.allclose(
        blur.apply(blur.start(spike))[top : top + shape[0], left : left + shape[1]], psf, atol=1e-5
    )
    x = rng.random(blur.start(spike).shape, np.float32)
    whole = convolve2d(x, psf)[shape[0] // 2 :, shape[1] // 2 :]
    assert np.allclose(blur.apply(x), blur.framed(whole), atol=1e-4)


def test_blur_kernels_sum_to_one_and_motion_points_the_stated_way():
    for psf in (
        blur_kernels.gaussian(1.3),
        blur_kernels.disc(2.5),
        rising := blur_kernels.motion(9, 45),
    ):
        assert psf.sum() == pytest.approx(1)
        assert np.allclose(psf, psf[::-1, ::-1])
    assert rising[1, -2] > 0 == rising[1, 1]
