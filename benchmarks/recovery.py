"""Table 5.1: finding a hidden operator from 25 000 co-sparse signals."""

import numpy as np
from common import report

from sparsestudio.engine import synthetic
from sparsestudio.engine.threads import serial_blas

rng = np.random.default_rng(0)
for kind in synthetic.TRUTHS:
    for cosparsity in (4, 8, 12, 16, 20, 24):
        truth = synthetic.hidden_operator(kind, rng)
        signals = synthetic.cosparse_signals(truth, cosparsity, 25_000, rng)
        with serial_blas():
            found = [
                [*synthetic.learning(name, signals, cosparsity, 40)][-1]
                for name in synthetic.LEARNERS
            ]
        goal, *others = (
            "{:.0f} %, {:.2f}".format(*synthetic.recovery(each, truth)) for each in found
        )
        report(
            f"{kind}, co-sparsity {cosparsity}: C1 and C2 of GOAL",
            goal,
            "Analysis K-SVD {}; AOL {}".format(*others),
        )
