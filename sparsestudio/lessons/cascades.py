"""Demonstrations of learning for the task: three priors, a gate, and a cascade's stages."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..engine.core.patches import zero_mean_basis
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.measuring.noise import Noise
from ..engine.restoring.degradations import Identity
from ..engine.restoring.problem import Problem
from ..engine.tasks.denoise import Denoise
from ..files import library
from . import two_models
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import noisy, portrait
from .shared import restored


@dataclass(frozen=True, kw_only=True)
class Noisy(Settings):
    """The control of `ladder`: the noise level."""

    sigma: float = restated(two_models.Noisy, "sigma", 25.0, span=(5, 75), limits=(5, 75))


def ladder(settings: Noisy) -> Frame:
    """Shows one noisy picture denoised by differences, by GOAL and by the cascade."""
    clean = portrait()[32:128, 32:128]  # or the differences would be too small to see
    shot = noisy(clean, settings.sigma)
    names = {"Differences": "tv", "GOAL": "goal", "Cascade": "cascade"}
    task = Denoise(sigma=settings.sigma)
    results = {title: restored(shot, task, name) for title, name in names.items()}
    panels = [PicturePanel("Noisy", shot), *map(PicturePanel, results, results.values())]
    return Frame(panels, {f"{title}, dB": psnr(clean, result) for title, result in results.items()})


@dataclass(frozen=True, kw_only=True)
class Gate(Settings):
    """The controls of `gate`."""

    threshold: float = setting(
        0.5,
        "Threshold",
        "The activity at which half of a response is taken away, in units of σ.",
        span=(0.3, 8),
        log=True,
    )
    context: float = setting(
        0.0, "Trust in context", "How far an atom's activity is judged by its neighbours'."
    )


def gate(settings: Gate) -> Frame:
    """Shows one stage of a cascade that is made by hand, from cosines and a gate."""
    from scipy.ndimage import uniform_filter

    def taken(activity: np.ndarray) -> np.ndarray:
        return 1 / (1 + (activity / settings.threshold**2) ** 4)

    def activity(own: np.ndarray, nearby: Any) -> np.ndarray:
        return (1 - settings.context) * own + settings.context * nearby

    clean, sigma = portrait(), 25
    shot, atoms = noisy(clean, sigma), zero_mean_basis(8).astype(np.float32)
    patches = sliding_window_view(np.pad(shot, 6, "symmetric"), (8, 8))[::2, ::2]
    v = patches.reshape(*patches.shape[:2], 64) @ atoms.T / sigma
    z = v * taken(activity(v**2, uniform_filter(v**2, (5, 5, 1))))
    noise, parts = np.zeros(np.add(shot.shape, 12)), (z @ atoms).reshape(patches.shape)
    for row, column in np.ndindex(8, 8):
        noise[row::2, column::2][: len(z), : z.shape[1]] += parts[..., row, column]
    noise = noise[6:-6, 6:-6] * sigma / 16  # each pixel lies in 16 patches
    sizes = np.linspace(0, 8, 200)
    levels = {"quiet nearby": 1, "busy nearby": 2.5} if settings.context else {"z": 0}
    curves = {name: sizes * taken(activity(sizes**2, level**2)) for name, level in levels.items()}
    panels: list[Panel] = [
        PicturePanel("Noisy", shot),
        PicturePanel("After one stage", shot - noise),
        PicturePanel("Taken away", noise, (-4 * sigma, 4 * sigma)),
        Curves("The gate", ("Response v, in σ", "Taken away, z"), curves, sizes),
    ]
    return Frame(panels, {"PSNR, dB": psnr(clean, shot - noise, (0, 255))})


@dataclass(frozen=True, kw_only=True)
class Stages(Settings):
    """The control of `stages`."""

    stage: int = setting(
        10, "Stage", "How many of the cascade's stages have run.", span=(1, 18), whole=True
    )


def stages(settings: Stages) -> Frame:
    """Shows the picture after some of the cascade's stages, and the atoms of the last of them."""
    clean, model = portrait() / 255, library.load("cascade")
    estimates = model.estimates(Problem(Identity(), noisy(clean, 0.1)[None], Noise.white(0.1, 1)))
    results = [estimate.values[0] for estimate in islice(estimates, settings.stage)]
    scores = [psnr(clean, each, (0, 1)) for each in results]
    panels: list[Panel] = [
        PicturePanel("After this stage", results[-1], (0, 1)),
        Atoms("Its atoms", model.stages[len(results) - 1]),
        Curves("Stage by stage", ("Stage", "PSNR, dB"), {"PSNR": scores}),
    ]
    return Frame(panels, {"PSNR, dB": scores[-1]})


DEMOS = {
    "three priors": Demo(
        Noisy,
        restarting(ladder),
        lambda s: Opening("restore", "cascade", values={"noise": s.sigma}),
    ),
    "gate": Demo(Gate, restarting(gate), lambda _: Opening("explore", "cascade", page="inside")),
    "stages": Demo(
        Stages, restarting(stages), lambda _: Opening("explore", "cascade", page="inside")
    ),
}
