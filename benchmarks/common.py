"""The scoring protocols, and the table that every benchmark prints.

Each benchmark is run as `python benchmarks/NAME.py DATA [PART...]`.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import PIL.Image

import sparsestudio as ss


def data():
    return Path(sys.argv[1]).resolve()


def run(*parts):
    for part in parts:
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()


def report(what, measured, target=""):
    print(f"{what:58}{measured:>30}   {target}", flush=True)


def read(path):
    return ss.read(data() / path).image.pixels.astype(np.float32)


def pictures(folder, names=None):
    paths = (
        [f"{folder}/{name}.png" for name in names] if names else sorted((data() / folder).iterdir())
    )
    return [read(path) for path in paths]


def noisy(clean, sigma, seed=0):
    """Neither clipped nor rounded."""
    return clean + sigma * np.random.default_rng(seed).standard_normal(clean.shape, np.float32)


def mean_psnr(cleans, task, model, **damage):
    rows = ss.evaluate(cleans, task, model, peak=255, **damage)
    return np.mean([row["psnr"] for row in rows])


def remade(table, models=None, metric="psnr", **settings):
    """The means of a published table by model, the published ones among them."""
    found = defaultdict(list)
    for row in ss.evaluate(data() / "standard", models=models, table=table, **settings):
        found[row["model"]].append(row[metric])
    return {model: np.mean(values) for model, values in found.items() if None not in values}


def denoising(cleans, sigma, model, is_given=True):
    return mean_psnr(cleans, "denoise", model, **{"sigma" if is_given else "noise": sigma})


def bicubic(pixels, shape):
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    resized = [
        PIL.Image.fromarray(plane).resize(shape[::-1], PIL.Image.BICUBIC) for plane in planes
    ]
    return np.dstack(resized).reshape(*shape, *pixels.shape[2:])


def seconds(work, repeats=5):
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))
