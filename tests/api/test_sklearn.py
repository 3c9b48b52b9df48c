import numpy as np
import pytest

import sparsestudio as ss

checks = pytest.importorskip("sklearn.utils.estimator_checks")


def test_the_transformer_passes_the_estimator_checks_and_is_the_same_code():
    from sparsestudio.sklearn import SparseCoding

    checks.check_estimator(SparseCoding(method="ksvd", max_iter=2), on_skip=None)
    signals = ss.planted(count=300)[0]
    coding = SparseCoding(30, sparsity=2, max_iter=3, settings={"lam": 0.2}).fit(signals)
    model = ss.train("online", signals=signals, atoms=30, iterations=3, lam=0.2)
    assert np.array_equal(codes := coding.transform(signals), model.encode(signals, 2))
    assert np.allclose(coding.inverse_transform(codes), codes @ model.atoms, atol=1e-5)
