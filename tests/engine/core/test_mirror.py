import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsestudio.engine.core.mirror import Mirror

shapes = st.tuples(st.integers(1, 14), st.integers(1, 14))


@given(shapes, shapes)
def test_mirror_and_its_adjoint(shape, widths):
    rng, mirror = np.random.default_rng(0), Mirror(shape, widths)
    x, y = rng.random(shape), rng.random(mirror.padded_shape)
    padded = mirror.apply(x, np.empty_like(y))
    assert np.array_equal(padded, np.pad(x, [(w, w) for w in widths], "symmetric"))
    assert np.vdot(padded, y) == pytest.approx(np.vdot(x, mirror.adjoint(y.copy())))
