"""Denoise, with nothing set, on scenes, types, ranges and mixtures of damage drawn at random.

Each result is held against its input, and against the best of three simple filters. `tuning` draws
other cases than `checking`, for those who change the measuring.
"""

import io
import os
import warnings

import numpy as np
import PIL.Image
from common import data, report, run
from scipy import ndimage

import sparsestudio as ss

CASES = int(os.environ.get("CASES", 300))
ALLOWED = 0.2  # dB below the input or the filter


def _crop(rng, paths, shape):
    picture = PIL.Image.open(rng.choice(paths)).convert("RGB")
    top, left = (
        rng.integers(n - side + 1) for n, side in zip(picture.size[::-1], shape, strict=True)
    )
    return np.asarray(picture, float)[top : top + shape[0], left : left + shape[1]] / 255


def _hills(rng, shape, width):
    field = ndimage.gaussian_filter(rng.standard_normal(shape), width)
    return field / field.std()


def scene(rng):
    """Its name, and (height, width, channels) from 0 to about 1."""
    shape = tuple(rng.integers(96, 256, 2))
    name = rng.choice(["colour", "grey", "screen", "cells", "stars"], p=[0.3, 0.3, 0.1, 0.2, 0.1])
    if name in ("colour", "grey"):
        held_back = sorted((data() / "train-photos").iterdir())[::12]
        picture = _crop(rng, held_back, shape)
        return name, picture if name == "colour" else picture.mean(axis=2, keepdims=True)
    if name == "screen":
        return name, _crop(rng, sorted((data() / "train-screens").iterdir()), shape)
    if name == "cells":
        cells = (_hills(rng, shape, rng.uniform(4, 14)) > 0.7) * (1 + 0.2 * _hills(rng, shape, 2))
        return name, 0.04 + 0.7 * ndimage.gaussian_filter(cells, rng.uniform(1, 2.5))[..., None]
    width = rng.uniform(0.9, 2)
    points = (rng.random(shape) < 0.0015) * 10 ** rng.uniform(-1.3, 0, shape) * 2 * np.pi * width**2
    return name, 0.1 + 0.8 * ndimage.gaussian_filter(points, width)[..., None]


def damaged(rng, clean):
    """The names of the damage, the damaged picture, and the truth on the same scale."""
    sigma, noise = (
        np.exp(rng.uniform(np.log(0.008), np.log(0.15))),
        rng.standard_normal(clean.shape),
    )
    kind = rng.choice(
        ["none", "white", "photons", "grain", "streaks", "speckle"],
        p=[0.12, 0.28, 0.22, 0.18, 0.1, 0.1],
    )
    if kind == "photons":
        peak = 10 ** rng.uniform(-0.5, 3)
        return [f"{peak:.2g} photons"], rng.poisson(clean * peak).astype(np.uint16), clean * peak
    if kind == "speckle":
        clean = 10 ** (rng.uniform(1, 5) * ndimage.gaussian_filter(clean, (1, 1, 0)))
        return [f"speckle {sigma:.2f}"], (clean * (1 + sigma * noise)).astype("f4"), clean
    if kind == "grain":
        noise = ndimage.gaussian_filter(noise, (*[rng.uniform(0.5, 1)] * 2, rng.choice([0, 9])))
    if kind == "streaks":
        streaks = ndimage.gaussian_filter1d(
            rng.standard_normal(clean.shape), rng.uniform(1.5, 8), rng.integers(2)
        )
        noise = rng.uniform(0.2, 1) * noise + streaks / streaks.std()
    names = [f"{kind} {sigma:.3f}"] * int(kind != "none")
    shot = clean + sigma * noise / noise.std() * (kind != "none")
    if rng.random() < 0.15:
        names.append("stripes")
        line = (len(clean), 1, 1) if rng.random() < 0.5 else (1, clean.shape[1], 1)
        shot += rng.uniform(0.008, 0.04) * rng.standard_normal(line)
    if rng.random() < 0.15:
        names.append("hot")
        is_hit = rng.random(clean.shape) < 10 ** rng.uniform(-3.5, -1.5)
        shot = np.where(is_hit, rng.choice([1.0, 1.0, 0.0], clean.shape), shot)
    form = rng.choice(["uint8", "jpeg", "uint16", "float"], p=[0.3, 0.25, 0.2, 0.25])
    if form == "float":
        scale, offset = 10 ** rng.uniform(-4, 4), rng.choice([0, -0.5, 3])
        return names, ((shot + offset) * scale).astype("f4"), (clean + offset) * scale
    if form == "uint16":
        scale = rng.choice([1000, 4095, 20000])
        return names, np.rint((shot + 1) * scale).clip(0, 65535).astype("u2"), (clean + 1) * scale
    shot = np.rint(shot * 255).clip(0, 255).astype("u1")
    if form == "jpeg":
        names.append(f"JPEG {(quality := int(rng.integers(10, 90)))}")
        PIL.Image.fromarray(shot.squeeze()).save(file := io.BytesIO(), "JPEG", quality=quality)
        shot = np.atleast_3d(PIL.Image.open(file))
    return names, shot, clean * 255


def case(seed):
    """Its name, the damaged picture, and the truth."""
    rng = np.random.default_rng(seed)
    name, clean = scene(rng)
    names, shot, truth = damaged(rng, clean)
    return f"{seed}: {name}, {', '.join(names) or 'clean'}, {shot.dtype}", shot, truth


def _trial(first_seed):
    rows = []
    for seed in range(first_seed, first_seed + CASES):
        name, shot, truth = case(seed)
        with warnings.catch_warnings(action="ignore"):
            result = ss.denoise(shot)
        filters = [ndimage.gaussian_filter(shot * 1.0, (width, width, 0)) for width in (0.7, 1.5)]
        filters.append(ndimage.median_filter(shot, (3, 3, 1)))
        # Speckle is scored by relative errors; and no error counts that is below 1 % of the range.
        unit = truth if "speckle" in name else max(np.ptp(truth), 0.25 * np.abs(truth).max())
        floor = 1e-4 * ("clean" in name) + 1e-6
        ours, given, *filtered = (
            -10 * np.log10(np.mean(((each - truth) / unit) ** 2) + floor)
            for each in (result, shot, *filters)
        )
        allowance = 3 * ("clean" in name)  # a clean picture is to stay above 40 dB
        rows.append(
            (
                min(ours - given + allowance, ours - max(filtered)),
                name,
                ours - given,
                ours - max(filtered),
            )
        )
    for _, name, over_input, over_filter in sorted(rows)[: int(os.environ.get("SHOWN", 12))]:
        report(name, f"{over_input:+.2f}, {over_filter:+.2f} dB", "over the input, over the filter")
    report("mean", "{:+.2f}, {:+.2f} dB".format(*np.mean([row[2:] for row in rows], axis=0)))
    report(
        f"cases over {ALLOWED} dB below either",
        f"{sum(row[0] < -ALLOWED for row in rows)} of {CASES}",
        "0",
    )


def tuning():
    _trial(0)


def checking():
    _trial(300_000)


if __name__ == "__main__":
    run(tuning, checking)
