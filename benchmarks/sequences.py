"""Denoising stacks with their neighbours, against taking each plane alone.

`MODEL` names another model, and `CASES` is the number of stacks that `any_stack` draws.
"""

import os
import time
import warnings

import numpy as np
from common import data, noisy, pictures, read, report, run, seconds
from scipy import ndimage

import sparsestudio as ss
from sparsestudio.engine.evaluation.scores import psnr

MODEL, CASES = os.environ.get("MODEL"), int(os.environ.get("CASES", 90))
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def denoised(stack, sigma=None, **settings):
    return ss.denoise(stack, sigma, MODEL, axes="TYXS"[: stack.ndim], **settings)


def gain(clean, stack, sigma):
    together, alone = (denoised(stack, sigma, slices=count) for count in (None, 1))
    return psnr(clean, together) - psnr(clean, alone)


def clip(name):
    frames = np.stack(pictures(f"sequences/{name}"))
    return frames @ LUMA if frames.ndim == 4 else frames


def still(count):
    return np.stack([read("standard/peppers512.png")[128:384, 128:384]] * count)


def hills(rng, shape, widths):
    field = ndimage.gaussian_filter(rng.standard_normal(shape), widths)
    return field / field.std()


def membranes(rng, shape):
    """A volume of soft, bright sheets."""
    return 30 + 200 * ndimage.gaussian_filter(np.exp(-8 * hills(rng, shape, 4) ** 2), 1)


def gains():
    for name, clean, target in (
        ("bmx", clip("bmx"), "1.2; aim 2"),
        ("slow", clip("slow"), "2.8; aim 3.5"),
        ("a still scene", still(16), "3.5; aim 5"),
    ):
        found = (gain(clean, noisy(clean, 25), sigma) for sigma in (25, None))
        report(
            f"Gain on {name}, σ = 25 given / measured", "{:.2f} / {:.2f} dB".format(*found), target
        )


def drawn_stack(rng, kind, photos):
    count, height, width = shape = (rng.integers(3, 12), *rng.integers(64, 128, 2))

    def view(step=(0, 0), shake=0):
        photo = read(rng.choice(photos))
        photo = photo[128:384, 128:384].mean(axis=2) if photo.ndim == 3 else photo[128:384, 128:384]
        shifts = np.outer(np.arange(count) - count / 2, step) + rng.normal(0, shake, (count, 2))
        return np.stack([ndimage.shift(photo, s)[64:, 64:][:height, :width] for s in shifts])

    def spots():
        points = (rng.random(shape) < rng.uniform(0.0003, 0.004)) * rng.uniform(300, 3000, shape)
        return ndimage.gaussian_filter(points, (0, *[rng.uniform(1, 2.5)] * 2))

    return {
        "unlike slices": lambda: np.stack([view()[0] for _ in range(count)]),
        "a smooth volume": lambda: 128 + 30 * hills(rng, shape, rng.uniform(1, 6, 3)),
        "membranes": lambda: membranes(rng, shape),
        "a cut": lambda: np.concatenate([view()[: count // 2], view()[count // 2 :]]),
        "a pan": lambda: view(rng.uniform(-8, 8, 2)),
        "a shaking camera": lambda: view(shake=rng.uniform(0.5, 6)),
        "flicker": lambda: view() * rng.uniform(0.7, 1, (count, 1, 1)),
        "blinking spots": lambda: 20 + spots(),
        "spots on a scene": lambda: view() / 2 + spots(),
    }[kind]().clip(0, 255)


def any_stack():
    """Of random size, with σ from 5 to 60, given in every other case."""
    rng, photos = np.random.default_rng(0), sorted((data() / "train-photos").iterdir())[::12]
    kinds = [
        "unlike slices", "a smooth volume", "membranes", "a cut", "a pan", "a shaking camera",
        "flicker", "blinking spots", "spots on a scene",
    ]  # fmt: skip
    for kind in kinds:
        found = []
        for case in range(CASES // len(kinds)):
            clean, sigma = drawn_stack(rng, kind, photos), np.exp(rng.uniform(*np.log([5, 60])))
            with warnings.catch_warnings(action="ignore"):  # the meter may find no noise
                found.append(gain(clean, noisy(clean, sigma, case), None if case % 2 else sigma))
        report(f"Gain on {kind}: mean, least", f"{np.mean(found):.2f}, {min(found):.2f} dB", "0")


def spot():
    stack = noisy(still(9), 25)
    unlit = denoised(stack, 25)
    for height, width in ((200, 1), (100, 1), (100, 2), (60, 3)):
        points = np.zeros(stack.shape[1:])
        points[30::65, 30::65] = height * 2 * np.pi * width**2
        spots, lit = ndimage.gaussian_filter(points, width), stack.copy()
        lit[4] += spots
        shares = np.tensordot(denoised(lit, 25) - unlit, spots) / np.vdot(spots, spots)
        report(
            f"Spots {height} high, of deviation {width}: own frame, any other",
            f"{shares[4]:.0%}, {np.abs(np.delete(shares, 4)).max():.0%}",
            "80 %, 15 %",
        )


def calcium():
    """The first frame really lies 5 to 9 pixels off, so being true to it lowers the correlation."""
    frames = ss.read(data() / "sequences/calcium.tif").image.pixels
    even, truth = frames[::2], ndimage.gaussian_filter(frames[1::2].mean(axis=0), 1)
    for name, result, target in (
        ("with neighbours", denoised(even), "0.87"),
        ("alone", denoised(even, slices=1), ""),
        ("by a 3-D Gaussian of 2", ndimage.gaussian_filter(even * 1.0, 2), ""),
    ):
        each = [np.corrcoef(frame.ravel(), truth.ravel())[0, 1] for frame in result]
        light = np.abs(result.mean(axis=(1, 2)) / even.mean(axis=(1, 2)) - 1).max()
        found = f"{np.mean(each):.3f}, {np.mean(each[1:]):.3f}; {light:.1%}"
        report(f"Calcium {name}: all, but the first; light", found, target)


def peer():
    """On crops of 16×96×96, as `bm4d` is slow. Time is the processor's, summed over threads."""
    from bm4d import bm4d

    cleans = {name: clip(name)[:, 96:192, 128:224] for name in ("bmx", "slow")}
    cleans["a made volume"] = membranes(np.random.default_rng(0), (16, 96, 96))
    for name, clean in cleans.items():
        stack, scores, times = noisy(clean, 25), [], []
        denoised(stack, 25)
        for method in (denoised, bm4d):
            started = time.process_time()
            scores.append(psnr(clean, method(stack, 25)))
            times.append(time.process_time() - started)
        found = f"{scores[0]:.2f} / {scores[1]:.2f} dB; {times[1] / times[0]:.1f}"
        report(f"Ours / bm4d on {name}; times as fast", found, "better; 20")


def speed():
    colour = np.stack(pictures("sequences/bmx"))
    for name, stack in (
        ("bmx", noisy(colour @ LUMA, 25)),
        ("bmx in colour", noisy(colour, 25)),
        ("bmx, 3×3 times", noisy(np.tile(colour @ LUMA, (1, 3, 3)), 25)),
        ("calcium", read("sequences/calcium.tif")),
    ):
        together, alone = (
            seconds(lambda stack=stack, count=count: denoised(stack, slices=count), 1)
            for count in (None, 1)
        )
        report(
            f"A frame of {name}, over a single picture", f"{together / alone:.2f}", "2.5; aim 1.3"
        )


run(gains, any_stack, spot, calcium, peer, speed)
