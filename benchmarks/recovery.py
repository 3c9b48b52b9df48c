"""Table 5.1: finding a hidden operator from 25 000 co-sparse signals."""

import numpy as np
from common import report

from sparsestudio.engine.core.threads import serial_blas
from sparsestudio.engine.evaluation import planted

rng = np.random.default_rng(0)
for kind in planted.TRUTHS:
    for cosparsity in (4, 8, 12, 16, 20, 24):
        truth = planted.hidden_operator(kind, rng)
        signals = planted.cosparse_signals(truth, cosparsity, 25_000, rng)
        with serial_blas():
            found = [
                [*planted.learning(name, signals, cosparsity, 40)][-1] for name in planted.LEARNERS
            ]
        goal, *others = (
            "{:.0f} %, {:.2f}".format(*planted.recovery(each, truth)) for each in found
        )
        report(
            f"{kind}, co-sparsity {cosparsity}: C1 and C2 of GOAL",
            goal,
            "Analysis K-SVD {}; AOL {}".format(*others),
        )
