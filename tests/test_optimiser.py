from itertools import islice

import numpy as np
import pytest
from helpers import slope_along
from hypothesis import given
from hypothesis import strategies as st

from sparsestudio.engine.models import diagnostics
from sparsestudio.engine.models.analysis import goal
from sparsestudio.engine.models.analysis.coupled import joint_sparsity
from sparsestudio.engine.models.dictionaries.sedil import SedilProblem, SedilSettings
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


@pytest.mark.parametrize("barrier", [goal.rank_barrier, goal.coherence_barrier])
def test_barrier_gradients(barrier, rng):
    operator, direction = normalise(rng.standard_normal((2, 12, 6)))
    expected = slope_along(lambda each: barrier(each)[0], operator, direction)
    assert np.vdot(barrier(operator)[1], direction) == pytest.approx(expected, rel=1e-5)


def test_joint_sparsity_gradient(rng):
    (operators, direction) = rng.standard_normal((2, 3, 8, 5))
    samples = rng.standard_normal((3, 40, 5))
    expected = slope_along(
        lambda each: joint_sparsity(each, samples, 0.3, 0.1)[0], operators, direction
    )
    assert np.vdot(joint_sparsity(operators, samples, 0.3, 0.1)[1], direction) == pytest.approx(
        expected, rel=1e-5
    )


@pytest.mark.parametrize("shapes", [[(20, 12)], [(5, 3), (6, 4)], [(3, 2), (3, 2), (4, 3)]])
def test_sedil_cost_is_equation_4_19_with_its_gradient(shapes, rng):
    factors = [normalise(rng.standard_normal(shape)) for shape in shapes]
    signals = rng.standard_normal((12, 30))
    problem, settings = SedilProblem(signals, factors), SedilSettings(lam=0.2, kappa=0.5, nu=0.1)

    def formula(point):
        codes, *factors = problem.space.parts(point)
        codes, dictionary = codes * problem.scale, factors[0]
        for factor in factors[1:]:
            dictionary = np.kron(dictionary, factor)
        overlap = sum(
            -np.log(1 - (f @ f.T)[np.triu_indices(len(f), 1)] ** 2).mean() for f in factors
        )
        misfit = 0.5 * np.sum((codes @ dictionary - signals.T) ** 2)
        return (misfit + 0.1 * np.log1p(codes**2 / 0.1).sum()) / 30 + 0.5 * overlap

    point, direction = problem.start.astype(float), rng.standard_normal(problem.start.shape)
    found = problem.cost(settings)(problem.start)
    assert found.value == pytest.approx(formula(point), rel=1e-4)
    assert np.vdot(found.gradient, direction) == pytest.approx(
        slope_along(formula, point, direction), rel=2e-3
    )


def test_diagnostics_of_a_known_frame():
    angles = np.arange(3) * 2 * np.pi / 3 + 0.2
    three = np.column_stack([np.cos(angles), np.sin(angles)])
    assert diagnostics.coherence(three) == pytest.approx(0.5)
    assert diagnostics.condition_number(three) == pytest.approx(1)
    assert len(diagnostics.singular_values(np.eye(4) - 0.25)) == 3
