"""Makes the included models that are not learned: `tv`, `odct`, and the start of `transform`."""

from dataclasses import asdict

import numpy as np

from sparsestudio.engine.models.analysis.model import AnalysisOperator, Schedule
from sparsestudio.engine.models.dictionaries.kronecker import overcomplete_dct
from sparsestudio.engine.models.dictionaries.model import Dictionary
from sparsestudio.engine.models.transform.model import Transform
from sparsestudio.engine.models.transform.objective import first_transform
from sparsestudio.files.models import save_model
from sparsestudio.files.places import RESOURCES

ATOMS = np.array([[[-1, 1], [0, 0]], [[-1, 0], [1, 0]]]) / np.sqrt(2)
# From scripts/fit_schedules.py; depth borrows the schedule of upscaling.
SCHEDULES = {
    "denoise": Schedule(1.45, 1.0, 0.000791, 3.37, 30, 3.74, 0.916, 0.0, 0.0),
    "inpaint": Schedule(0.38, 1.0, 0.39, 383.0, 60, 0.0928, 0.928, 0.06, 0.001),
    "upscale": Schedule(0.794, 1.0, 0.189, 2.47, 40, 1.35, 0.903, 0.056, 0.001),
    "deblur": Schedule(0.285, 1.0, 0.125, 4.92, 40, 1.51, 0.787, 0.0225, 0.002),
    "depth": Schedule(0.794, 1.0, 0.189, 2.47, 40, 1.35, 0.903, 0.056, 0.001),
}

schedules = {task: asdict(schedule) for task, schedule in SCHEDULES.items()}
model = AnalysisOperator({"atoms": ATOMS}, {"method": "tv", "schedules": schedules})
save_model(model, RESOURCES / "models" / "tv.npz")

cosines = overcomplete_dct(8, 16)
save_model(
    Dictionary({"rows": cosines, "columns": cosines}, {"method": "odct"}),
    RESOURCES / "models" / "odct.npz",
)

start = Transform(
    {"atoms": first_transform(8, 80).reshape(80, 8, 8)}, {"method": "transform", "adapts": True}
)
save_model(start, RESOURCES / "models" / "transform.npz")
