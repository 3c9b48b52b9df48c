import numpy as np
import pytest

from sparsestudio.engine.models import diagnostics

pytestmark = pytest.mark.usefixtures("folder")


def test_diagnostics_of_a_known_frame():
    angles = np.arange(3) * 2 * np.pi / 3 + 0.2
    three = np.column_stack([np.cos(angles), np.sin(angles)])
    assert diagnostics.coherence(three) == pytest.approx(0.5)
    assert diagnostics.condition_number(three) == pytest.approx(1)
    assert len(diagnostics.singular_values(np.eye(4) - 0.25)) == 3


def test_a_simplex_meets_the_welch_bound():
    simplex = np.eye(5) - 0.2
    assert diagnostics.welch_bound(simplex) == pytest.approx(diagnostics.coherence(simplex))


def test_matching_undoes_a_shuffle_with_signs(rng):
    atoms = rng.standard_normal((20, 9))
    order = rng.permutation(20)
    signs = rng.choice([-1, 1], (20, 1))
    own, partners, found = diagnostics.matching(atoms, other := atoms[order] * signs)
    assert np.array_equal(atoms[own], other[partners] * found[:, None])
