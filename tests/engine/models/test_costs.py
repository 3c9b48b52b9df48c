import numpy as np
import pytest
from helpers import slope_along

from sparsestudio.engine.models.analysis import goal
from sparsestudio.engine.models.analysis.coupled import joint_sparsity
from sparsestudio.engine.models.dictionaries.sedil import SedilProblem, SedilSettings
from sparsestudio.engine.optimising.spheres import normalise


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
