"""Test pictures, and plain statements of formulas to check the engine against."""

import os
import shlex
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from skimage import data

import sparsestudio as ss
from sparsestudio.cli import main
from sparsestudio.engine.tasks import register
from sparsestudio.files import library

SAMPLES = Path(__file__).parent / "samples"
_ASTRONAUT = data.astronaut()
needs_posix = pytest.mark.skipif(os.name == "nt", reason="it uses links, signals or shell scripts")
FAMILIES = ["cascade", "goal", "odct", "transform"]
TASKS = {
    "denoise": lambda image, **settings: ss.denoise(image, **settings),
    "inpaint": lambda image, **settings: ss.inpaint(image, scattered(image.shape), **settings),
    "upscale": lambda image, **settings: ss.upscale(image, 2, **settings),
    "deblur": lambda image, **settings: ss.deblur(image, gaussian=0.8, **settings),
}


def photo(height=96, width=112):
    return _ASTRONAUT[90 : 90 + height, 170 : 170 + width].copy()


def noisy(clean, sigma, seed=0):
    return clean + sigma * np.random.default_rng(seed).standard_normal(clean.shape)


def as_bytes(pixels):
    return np.clip(np.rint(pixels), 0, 255).astype(np.uint8)


def scattered(shape, share=0.3):
    mask = np.random.default_rng(1).random(shape[:2]) < share
    mask.flat[0] = False
    return mask


def averaged(truth, factor):
    return truth.reshape(len(truth) // factor, factor, -1, factor).mean(axis=(1, 3))


def psnr(clean, result, peak=255):
    return 10 * np.log10(peak**2 / max(np.mean((np.asarray(result, float) - clean) ** 2), 1e-30))


def save(pixels, path, **options):
    PIL.Image.fromarray(pixels).save(path, **options)
    return Path(path)


def load(path):
    with PIL.Image.open(path) as image:
        return np.asarray(image)


def run(command):
    return main(shlex.split(command))


def many(count, side=24):
    Path("in").mkdir()
    return [
        save(as_bytes(noisy(photo(side, side), 9, seed)), f"in/{seed:02}.png")
        for seed in range(count)
    ]


def plain_penalty(v, p, nu):
    return 0.5 * np.log(1 + v**2 / nu) if p == 0 else ((v**2 + nu) ** (p / 2) - nu ** (p / 2)) / p


def slope_along(function, point, direction, step=1e-5):
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)


def step_scene(factor=4, lobes=0):
    """A guide and a depth map in millimetres: a disc or star at 1000 in front of a wall at 3000."""
    rows, columns = np.indices((96, 96))
    is_near = np.hypot(rows - 45, columns - 50) < 27 + lobes * np.cos(
        11 * np.arctan2(rows - 45, columns - 50)
    )
    guide = np.where(is_near[..., None], [200, 80, 60], [70, 110, 160]).astype(np.uint8)
    truth = np.where(is_near, 1000, 3000).astype(np.uint16)
    return guide, truth[factor // 2 :: factor, factor // 2 :: factor].copy(), truth


def hyperstack(path="cells.tif"):
    """An ImageJ file of 3 frames, 4 slices and 2 channels: orange "Actin" and blue "DAPI"."""
    pixels = np.random.default_rng(0).integers(100, 300, (3, 4, 2, 40, 48), np.uint16)
    colours = (255, 102, 0), (0, 0, 255)
    metadata = {
        "axes": "TZCYX", "unit": "um", "spacing": 1.5, "finterval": 0.25, "fps": 50,
        "LUTs": [(np.outer(each, np.arange(256)) // 255).astype(np.uint8) for each in colours],
        "Ranges": (100, 355, 0, 510), "Labels": ["Actin", "DAPI"] * 12,
    }  # fmt: skip
    tifffile.imwrite(path, pixels, imagej=True, resolution=(2, 2), metadata=metadata)
    return pixels


def coupled_cascade():
    """The included cascade, whose colour network matches patches before its last two stages."""
    model = library.load("cascade")
    network, record = model.networks["colour"], deepcopy(dict(model.record))
    layout = replace(network.layout, coupled=2)
    arrays = {**model.arrays, "colour.likeness": np.zeros(layout.shapes["likeness"])}
    added = layout.shapes["modulation"][2] - network.layout.shapes["modulation"][2]
    arrays["colour.modulation"] = np.pad(arrays["colour.modulation"], [(0, 0), (0, 0), (0, added)])
    record["networks"]["colour"]["layout"]["coupled"] = 2
    return type(model)(arrays, record)


def offered(models):
    """The pairs of a registered task and one of these included models that is offered for it."""
    return [
        (name, model)
        for name, task in register.TASKS.items()
        for model in models
        if library.included()[model].suits(task.kind)
    ]


def pixels_of(path):
    return ss.read(path).image.pixels


def untouched(source, target):
    """Through the command line, with a task that changes nothing."""
    assert main(["denoise", str(source), "-o", target, "--sigma", "0", "--model", "tv"]) == 0
    return target


def doubled(source, target):
    assert main(["upscale", str(source), "-o", target, "--factor", "2", "--model", "tv"]) == 0
    return target
