"""Makes `tv`: the two finite differences, with the ℓ1-like penalty and schedules to suit."""

import numpy as np

from sparsestudio.engine.analysis import AnalysisOperator
from sparsestudio.files.models import save_model
from sparsestudio.files.places import RESOURCES

ATOMS = np.array([[[-1, 1], [0, 0]], [[-1, 0], [1, 0]]]) / np.sqrt(2)
# From recipes/fit_schedules.py.
SCHEDULES = {
    "denoise": {"p": 1, "steps": 30, "lam": 1.2, "nu": 0.02, "first_nu": 0.5, "step": 1.0, "momentum": 0.6},
    "inpaint": {"p": 1, "steps": 60, "lam": 1.2, "nu": 0.2, "first_nu": 2, "step": 1.0, "momentum": 0.8},
    "upscale": {"p": 1, "steps": 40, "lam": 1.2, "nu": 0.2, "first_nu": 2, "step": 1.0, "momentum": 0.7},
    "deblur": {"p": 1, "steps": 40, "lam": 1.2, "nu": 0.05, "first_nu": 2, "step": 1.0, "momentum": 0.7},
}

model = AnalysisOperator({"atoms": ATOMS}, {"method": "tv", "schedules": SCHEDULES})
save_model(model, RESOURCES / "models" / "tv.npz")
