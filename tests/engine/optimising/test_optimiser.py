from itertools import islice

import numpy as np
import pytest
from helpers import slope_along
from hypothesis import given
from hypothesis import strategies as st

from sparsestudio.engine.optimising.conjugate_gradient import Evaluation, minimise
from sparsestudio.engine.optimising.spheres import Geodesic, normalise, project


@given(st.integers(0, 100), st.floats(0, 3))
def test_geodesics_stay_on_the_spheres_and_transport_keeps_angles(seed, time):
    point, *vectors = np.random.default_rng(seed).standard_normal((3, 4, 6))
    point = normalise(point)
    direction, tangent = (project(point, vector) for vector in vectors)
    path = Geodesic(point, direction)
    carried, velocity = path.transport(tangent, time), path.transport(direction, time)
    assert np.allclose(np.linalg.norm(path.at(time), axis=1), 1)
    assert np.allclose(np.sum(carried * path.at(time), axis=1), 0)
    assert np.allclose(velocity, slope_along(path.at, time, 1), atol=1e-6)
    assert np.vdot(carried, velocity) == pytest.approx(np.vdot(tangent, direction))


@pytest.mark.parametrize("memory", [0, 0.85])
def test_it_finds_the_smallest_eigenvalue_sooner_than_steepest_descent(memory, rng):
    spectrum, start = np.geomspace(1, 300, 30), normalise(rng.standard_normal((1, 30)))

    def costs(**options):
        iterates = minimise(
            lambda x: Evaluation({"": np.sum(spectrum * x**2)}, 2 * spectrum * x), start, **options
        )
        return np.array([each.evaluation.value for each in islice(iterates, 400)])

    found = costs(memory=memory)
    assert found[-1] == pytest.approx(1, abs=1e-4)
    assert found[-1] < costs(conjugate=False)[-1]
    assert memory or (np.diff(found) <= 0).all()
