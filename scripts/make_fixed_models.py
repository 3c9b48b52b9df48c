"""Makes the included models that are not learned: `tv`, `odct`, and the start of `transform`."""

from dataclasses import asdict

import numpy as np
from included import include

from sparsestudio.engine.models.analysis.model import AnalysisOperator
from sparsestudio.engine.models.analysis.solvers import Schedule
from sparsestudio.engine.models.dictionaries.kronecker import overcomplete_dct
from sparsestudio.engine.models.dictionaries.model import Dictionary
from sparsestudio.engine.models.transform.model import Transform
from sparsestudio.engine.models.transform.objective import first_transform

ATOMS = np.array([[[-1, 1], [0, 0]], [[-1, 0], [1, 0]]]) / np.sqrt(2)
# From scripts/fit_schedules.py; depth borrows the schedule of upscaling.
UPSCALING = Schedule(
    lam=0.794,
    p=1.0,
    nu=0.189,
    first_nu=2.47,
    steps=40,
    step=1.35,
    momentum=0.903,
    detail=0.056,
    floor=0.001,
)
SCHEDULES = {
    "denoise": Schedule(
        lam=1.45, p=1.0, nu=0.000791, first_nu=3.37, steps=30, step=3.74, momentum=0.916
    ),
    "inpaint": Schedule(
        lam=0.38,
        p=1.0,
        nu=0.39,
        first_nu=383.0,
        steps=60,
        step=0.0928,
        momentum=0.928,
        detail=0.06,
        floor=0.001,
    ),
    "upscale": UPSCALING,
    "deblur": Schedule(
        lam=0.285,
        p=1.0,
        nu=0.125,
        first_nu=4.92,
        steps=40,
        step=1.51,
        momentum=0.787,
        detail=0.0225,
        floor=0.002,
    ),
    "depth": UPSCALING,
}

schedules = {kind: asdict(schedule) for kind, schedule in SCHEDULES.items()}
include(AnalysisOperator({"atoms": ATOMS}, {"method": "tv", "schedules": schedules}), "tv")

cosines = overcomplete_dct(8, 16)
include(Dictionary({"rows": cosines, "columns": cosines}, {"method": "odct"}), "odct")

atoms = first_transform(8, 80).reshape(80, 8, 8)
include(Transform({"atoms": atoms}, {"method": "transform", "adapts": True}), "transform")
