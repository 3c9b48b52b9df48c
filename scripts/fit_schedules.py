"""Fits the constants of an analysis operator's schedule, on images that it was not trained on.

    python scripts/fit_schedules.py DATA MODEL TASK [STEPS]

The result is printed, and goes into `usual_schedules` (or, for tv, into scripts/make_fixed_models.py).
"""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from sparsestudio.engine.core.image import Image
from sparsestudio.engine.measuring.depth import nearest_known
from sparsestudio.engine.restoration import Restoration
from sparsestudio.engine.restoring.tiles import grid
from sparsestudio.engine.tasks.deblur import Deblur
from sparsestudio.engine.tasks.denoise import Denoise
from sparsestudio.engine.tasks.depth.task import Depth
from sparsestudio.engine.tasks.inpaint import Inpaint
from sparsestudio.engine.tasks.upscale import Upscale
from sparsestudio.files import library
from sparsestudio.files.pairs import read_groups
from sparsestudio.workflows.training import read_images

SIDE = 144


def cases(data, name):
    """(clean, task, observed): a spread of difficulties, on the middles of held-out photographs."""
    rng = np.random.default_rng(0)
    images = read_images(
        [
            *sorted((data / "train-colour").iterdir())[5::18],
            *sorted(data.glob("middlebury/train/*/colour.png"))[::3],
        ]
    )
    for index, image in enumerate(images):
        top, left = ((side - SIDE) // 2 for side in image.shape)
        grey = (image.pixels @ [0.299, 0.587, 0.114]).astype(np.float32)
        clean = grey[top : top + SIDE, left : left + SIDE]
        task = {
            "denoise": Denoise(sigma=(5, 10, 20, 30)[index % 4]),
            "inpaint": Inpaint(mask=rng.random(clean.shape) < (0.2, 0.5, 0.8, 0.9)[index % 4]),
            "upscale": Upscale(factor=(2, 3, 4)[index % 3], sigma=(0, 0, 0, 8)[index % 4]),
            "deblur": Deblur(
                sigma=(1.5, 2.55, 2.55, 6)[index % 4],
                **({"motion": 15, "angle": 13 * index}, {"disc": 3}, {"gaussian": 1.5})[index % 3],
            ),
        }[name]
        if name == "upscale":
            observed = task.degradation((round(SIDE / task.factor),) * 2).apply(clean)
        else:
            degradation = task.degradation(clean.shape)
            height, width = degradation.start(clean).shape
            top, left = top - (height - SIDE) // 2, left - (width - SIDE) // 2
            observed = degradation.apply(grey[top : top + height, left : left + width])
        yield clean, task, Image(observed + (task.sigma or 0) * rng.standard_normal(observed.shape))


def depth_cases(data):
    """The same for depth, on the liveliest part of some training scenes."""
    rng = np.random.default_rng(0)
    for index, (guide, depth) in enumerate(read_groups([data / "middlebury/train"])[::2]):
        truth = depth.pixels[nearest_known(depth.pixels > 0)].astype(np.float32)
        windows = [tile.window for tile in grid(truth.shape, 1, 160)]
        windows = [
            np.s_[rows.start : rows.start + 112, columns.start : columns.start + 112]
            for rows, columns in windows
        ]
        window = max(windows, key=lambda window: np.sum(np.abs(np.diff(truth[window])) > 4))
        small = (112 // (8, 4, 2, 8)[index % 4],) * 2
        noise = 2.0 * (index % 6 == 5)
        task = Depth(guide=guide.pixels[window], sigma=noise)
        observed = task.degradation(small).apply(truth[window]) + noise * rng.standard_normal(small)
        yield np.where(depth.pixels > 0, truth, np.nan)[window], task, Image(observed)


def mean_psnr(model, problems):
    """For depth, of the mean absolute error, which follows the share of bad pixels better."""
    scores = []
    for clean, task, observed in problems:
        misses = np.abs(Restoration(observed, task, model).result().pixels.clip(0, 255) - clean)
        error = np.nanmean(misses) if task.name == "depth" else np.sqrt(np.mean(misses**2))
        scores.append(20 * np.log10(255 / error))
    return float(np.mean(scores))


def main(data, model_name, name, steps=None):
    model = library.load(model_name)
    problems = list(depth_cases(Path(data)) if name == "depth" else cases(Path(data), name))
    first = asdict(model.schedules[name]) | ({"steps": int(steps)} if steps else {})
    free = ["lam", "nu", "first_nu", "step", "momentum"]
    free += ["detail"] * (name in ("upscale", "deblur")) + ["guide"] * (first["guide"] > 0)

    def schedule(moves):
        values = first | {
            key: first[key] * np.exp(move) for key, move in zip(free, moves, strict=True)
        }
        values["momentum"] = 1 - (1 - first["momentum"]) * np.exp(moves[free.index("momentum")])
        return {
            key: value if key == "steps" else float(f"{value:.3g}") for key, value in values.items()
        }

    def loss(moves):
        return -mean_psnr(model.with_record(schedules={name: schedule(moves)}), problems)

    simplex = np.vstack([np.zeros(len(free)), 0.5 * np.eye(len(free))])
    options = {"initial_simplex": simplex, "maxfev": 120, "fatol": 2e-3, "xatol": 0.1}
    best = minimize(loss, simplex[0], method="Nelder-Mead", options=options)
    print(
        f"{model_name} {name}: {-loss(simplex[0]):.3f} to {-best.fun:.3f} dB with {schedule(best.x)}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
