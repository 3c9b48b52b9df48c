"""Trains the included models that need no PyTorch: python scripts/train_small_models.py DATA [NAME...]"""

import sys
from pathlib import Path

import numpy as np
from included import include

import sparsestudio as ss

# For each name: the method, its data, and the settings that differ from the defaults.
MODELS = {
    "goal": ("goal", "train400", {}),
    "goal-separable": ("goal-separable", "train400", {}),
    "jid": ("jid", "middlebury/train", {}),
    "ksvd": ("ksvd", "train400", {"patches": 200_000}),
    "sedil": ("sedil", "train400", {"patches": 100_000, "iterations": 800}),
    "sedil-separable": (
        "sedil-separable",
        "train400",
        {"start": "odct", "patches": 40_000, "iterations": 150},
    ),
    "faces": (
        "sedil-separable",
        "faces",
        {
            "patch_size": 64,
            "patches": 3600,
            "lam": 1e-4,
            "nu": 1e-4,
            "kappa": 0.01,
            "iterations": 300,
        },
    ),
}

data = Path(sys.argv[1])
for name in sys.argv[2:] or MODELS:
    method, folder, settings = MODELS[name]
    images = data / folder
    if folder == "faces":
        images = list(np.load(images / "lfwcrop-grey-4000.npz")["faces"][:3600])
    model = ss.train(method, images, progress=sys.stderr.isatty(), **settings)
    include(model.learned.with_record(data={**model.record["data"], "from": [folder]}), name)
