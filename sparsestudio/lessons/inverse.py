"""Demonstrations of one operator as the prior of many problems."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..engine.core.holes import read_filled
from ..engine.core.image import Plane
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.measuring.noise import Noise
from ..engine.models.diagnostics import unit_rows
from ..engine.models.model import SparsityTuning
from ..engine.optimising.penalty import penalty
from ..engine.restoring import blur_kernels
from ..engine.restoring.degradations import (
    Blur,
    Degradation,
    FourierSamples,
    Identity,
    Mask,
    Shrink,
)
from ..engine.restoring.problem import Problem
from ..files import library
from .frames import Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import noisy, portrait

PROBLEMS = {
    "noise": "denoise",
    "90 % missing": "inpaint",
    "upscaling": "upscale",
    "blur": "deblur",
    "few fourier samples": "",  # Restore has no such task
}
SHAKE = {"motion": 15, "angle": 25}


@dataclass(frozen=True, kw_only=True)
class Inverse(Settings):
    """The controls of `inverse`: the degradation, and λ."""

    problem: str = setting(
        "noise", "Problem", "How the picture was degraded.", choices=tuple(PROBLEMS)
    )
    lam: float = restated(SparsityTuning, "lam", 0.8)


def _degraded(problem: str, clean: np.ndarray) -> tuple[Degradation, np.ndarray, float]:
    """The degradation, the observation, and its noise."""
    rng, side = np.random.default_rng(0), len(clean)
    radius = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))
    density = (0.045 / (radius + 1e-3)) ** 1.3  # of the Fourier samples
    degradation = {
        "noise": Identity(),
        "90 % missing": Mask(rng.random(clean.shape) < 0.9),
        "upscaling": Shrink(clean.shape, (side // 4,) * 2),
        "blur": Blur(blur_kernels.motion(*SHAKE.values()), clean.shape),
        "few fourier samples": FourierSamples(rng.random(clean.shape) < density),
    }[problem]
    scene = degradation.start(clean) if problem == "blur" else clean
    sigma = 0.1 if problem == "noise" else 0.01
    return degradation, noisy(degradation.apply(scene), sigma), sigma


def inverse(settings: Inverse) -> Iterator[Frame]:
    """Shows one operator restoring a picture from any of five degradations, step by step."""
    clean = portrait() / 255
    degradation, observed, sigma = _degraded(settings.problem, clean)
    shown = start = observed
    if isinstance(degradation, Mask):
        shown = degradation.apply(observed)
        plane = Plane(observed[..., None], degradation.missing)
        filled = read_filled(plane, np.s_[0 : len(clean), 0 : len(clean)])
        start = plane.in_own_units(filled)[..., 0].astype(np.float32)
    problem = Problem(degradation, start[None], Noise.white(sigma, 1), {"lam": settings.lam})
    scores = []
    for estimate in library.load("goal").estimates(problem):
        result = degradation.framed(estimate.values[0])
        scores.append(psnr(clean, result, (0, 1)))
        panels: list[Panel] = [
            PicturePanel("The truth", clean, (0, 1)),
            PicturePanel("Observed", shown, (0, 1)),
            PicturePanel("Restored by GOAL", result, (0, 1)),
            Curves("Closer to the truth", ("Iteration", "PSNR, dB"), {"PSNR": list(scores)}),
        ]
        yield Frame(panels, {"PSNR, dB": scores[-1]}, 0.5)
    yield Frame(panels, {"PSNR, dB": scores[-1]})


@dataclass(frozen=True, kw_only=True)
class Weight(Settings):
    """The control of `balance`."""

    lam: float = restated(SparsityTuning, "lam", 0.8)


def balance(settings: Weight) -> Iterator[Frame]:
    """Shows denoising as a trade of the misfit against the sparsity cost, step by step."""
    clean, model = portrait() / 255, library.load("goal")
    degradation, observed, sigma = _degraded("noise", clean)
    rows, side = unit_rows(model.atoms), model.atoms.shape[-1]

    def sparsity(picture: np.ndarray) -> float:
        patches = sliding_window_view(picture, (side, side))[::side, ::side]
        return penalty(patches.reshape(-1, side**2) @ rows.T, 0, (sigma / 4) ** 2).mean()

    problem = Problem(degradation, observed[None], Noise.white(sigma, 1), {"lam": settings.lam})
    terms, unit = {"misfit": [0.0], "sparsity cost": [1.0]}, sparsity(observed)
    for estimate in model.estimates(problem):
        result = estimate.values[0]
        terms["misfit"].append(float(np.mean((result - observed) ** 2)) / sigma**2)
        terms["sparsity cost"].append(sparsity(result) / unit)
        curves = {name: np.array(each) for name, each in terms.items()}
        steps = np.arange(len(curves["misfit"]))
        panels: list[Panel] = [
            PicturePanel("Observed", observed, (0, 1)),
            PicturePanel("Restored", result, (0, 1)),
            PicturePanel("Taken away", observed - result, (-4 * sigma, 4 * sigma)),
            Curves("The two terms", ("Iteration", "Relative size"), curves, steps),
        ]
        figures = {"Misfit": terms["misfit"][-1], "PSNR, dB": psnr(clean, result, (0, 1))}
        yield Frame(panels, figures, 0.5)
    yield Frame(panels, figures)


def _experiment(problem: str, lam: float) -> Opening:
    if not (task := PROBLEMS[problem]):
        return Opening("explore", "goal")
    damage = {"inpaint": {"missing": 90}, "upscale": {"factor": 4}, "deblur": SHAKE}.get(task, {})
    noise = 25.5 if task == "denoise" else 2.55
    return Opening("restore", "goal", task, {"lam": lam, "noise": noise, **damage})


DEMOS = {
    "inverse": Demo(Inverse, restarting(inverse), lambda s: _experiment(s.problem, s.lam)),
    "balance": Demo(Weight, restarting(balance), lambda s: _experiment("noise", s.lam)),
}
