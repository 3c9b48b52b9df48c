"""The scoring protocols, and the table that every benchmark prints.

Each benchmark is run as `python benchmarks/NAME.py DATA [PART...]`.
"""

import sys
import time
from pathlib import Path

import numpy as np
import PIL.Image

import sparsestudio as ss
from sparsestudio.engine.evaluation.scores import psnr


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


def denoising(cleans, sigma, model, is_given=True):
    results = (
        ss.denoise(noisy(clean, sigma, seed), sigma if is_given else None, model)
        for seed, clean in enumerate(cleans)
    )
    return np.mean(list(map(psnr, cleans, results)))


def inpainting(cleans, percent, model):
    masks = [np.random.default_rng(s).random(c.shape) < percent / 100 for s, c in enumerate(cleans)]
    return np.mean(
        [psnr(c, ss.inpaint(c * ~m, m, model)) for c, m in zip(cleans, masks, strict=True)]
    )


def bicubic(pixels, shape):
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    resized = [
        PIL.Image.fromarray(plane).resize(shape[::-1], PIL.Image.BICUBIC) for plane in planes
    ]
    return np.dstack(resized).reshape(*shape, *pixels.shape[2:])


def upscaling(cleans, factor, model):
    """Of the model and of bicubic; colour is scored on BT.601 luma, and the border is left out."""

    def scored(pixels):
        pixels = pixels.clip(0, 255)[factor:-factor, factor:-factor]
        return 16 + pixels @ [65.481, 128.553, 24.966] / 255 if pixels.ndim == 3 else pixels

    scores = []
    for whole in cleans:
        height, width = (side // factor for side in whole.shape[:2])
        clean = whole[: height * factor, : width * factor]
        small = bicubic(clean, (height, width))
        results = ss.upscale(small, factor, model), bicubic(small, clean.shape[:2])
        scores.append([psnr(scored(clean), scored(result)) for result in results])
    return np.mean(scores, axis=0)


def seconds(work, repeats=5):
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))
