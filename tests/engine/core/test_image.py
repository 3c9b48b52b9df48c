import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import sparsestudio as ss


@given(st.permutations("ZYXC"))
def test_axes_name_any_layout_and_each_plane_stands_alone(order):
    stack = np.random.default_rng(0).random((2, 9, 10, 3)) * [1, 50, 1000]
    moved = stack.transpose(["ZYXC".index(axis) for axis in order])
    result = ss.denoise(moved, 0.2, "tv", axes="".join(order)).transpose(
        [order.index(axis) for axis in "ZYXC"]
    )
    assert np.array_equal(result[1, ..., 2], ss.denoise(stack[1, ..., 2], 0.2, "tv"))
