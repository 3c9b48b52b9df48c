"""Demonstrations in which something is restored."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..engine.core.holes import read_filled
from ..engine.core.image import Image, Plane
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation import exploring
from ..engine.evaluation.scores import psnr
from ..engine.measuring.depth import nearest_known
from ..engine.measuring.noise import Noise
from ..engine.models.dictionaries.kronecker import overcomplete_dct
from ..engine.models.dictionaries.model import Dictionary
from ..engine.models.model import SparseModel, SparsityTuning
from ..engine.restoration import Restoration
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
from ..engine.tasks.denoise import Denoise
from ..engine.tasks.depth.task import Depth
from ..engine.tasks.inpaint import Inpaint
from ..engine.tasks.task import Task
from ..files import library
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import noisy, portrait, sample

PROBLEMS = {
    "noise": "denoise",
    "90 % missing": "inpaint",
    "upscaling": "upscale",
    "blur": "deblur",
    "few fourier samples": "deblur",
}


def _restored(pixels: np.ndarray, task: Task, model: SparseModel | str) -> np.ndarray:
    model = library.load(model) if isinstance(model, str) else model
    return Restoration(Image(pixels), task, model).result().pixels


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
        "blur": Blur(blur_kernels.motion(15, 25), clean.shape),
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
            PicturePanel("Measured", shown, (0, 1)),
            PicturePanel("Restored by GOAL", result, (0, 1)),
            Curves("Closer to the truth", ("Iteration", "PSNR, dB"), {"PSNR": list(scores)}),
        ]
        yield Frame(panels, {"PSNR, dB": scores[-1]}, 0.5)
    yield Frame(panels, {"PSNR, dB": scores[-1]})


@dataclass(frozen=True, kw_only=True)
class MissingBlock(Settings):
    """The control of `face`."""

    size: int = setting(24, "Missing block", "Its side, in pixels.", span=(8, 36), whole=True)


def face(settings: MissingBlock) -> Frame:
    """Shows a hole in a face filled by a dictionary of faces, and by one of cosines."""
    crop = sample("training/astronaut.png")[84:164, 184:264]
    clean, mask = Shrink(crop.shape, (64, 64)).apply(crop), np.zeros((64, 64), bool)
    left = 34 - settings.size // 6
    mask[6 : 6 + settings.size, left : left + settings.size] = True
    cosines = overcomplete_dct(64, 128)
    models = {
        "Learned on faces": library.load("faces"),
        "Cosines": Dictionary({"rows": cosines, "columns": cosines}, {}),
    }
    results = {name: _restored(clean, Inpaint(mask=mask), model) for name, model in models.items()}
    shown = {"The face": clean, "With a block missing": clean * ~mask} | results
    figures = {f"{name}, dB": psnr(clean[mask], result[mask]) for name, result in results.items()}
    return Frame([PicturePanel(*each) for each in shown.items()], figures)


def _scene(shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
    depth = sample("pairs/motorcycle-depth.png")[64:256, 368:560]
    guide = sample("pairs/motorcycle-colour.jpg")[64:256, 368 + shift : 560 + shift]
    return guide, depth[nearest_known(depth > 0)]


@dataclass(frozen=True, kw_only=True)
class Shift(Settings):
    """The control of `together`."""

    shift: int = setting(
        0,
        "Misalignment",
        "How many pixels the picture is moved against its depth map.",
        span=(0, 24),
        whole=True,
    )


def _active(atoms: np.ndarray, picture: np.ndarray, quantile: float) -> np.ndarray:
    """Where the response of every fourth atom is above that quantile of its own."""
    sizes = np.abs([exploring.response(atom, picture / np.ptp(picture)) for atom in atoms[::4]])
    return sizes > np.quantile(sizes, quantile, axis=(1, 2), keepdims=True)


def together(settings: Shift) -> Frame:
    """Shows that coupled atoms are active in the same places, as long as the images are aligned."""
    guide, depth = _scene(settings.shift)
    operators = library.load("jid").parts()
    in_guide = _active(operators["Intensity"], guide.mean(axis=2), 0.75)
    in_depth = _active(operators["Depth"], depth, 0.96)
    blue, red = np.sqrt(in_guide.mean(axis=0)), np.sqrt(in_depth.mean(axis=0))
    both = np.dstack([red, (blue + red) * 0.55, blue])
    panels: list[Panel] = [
        PicturePanel("Intensity", guide),
        PicturePanel("Depth", depth, (depth.min(), depth.max()), "viridis"),
        PicturePanel("Active: intensity blue, depth orange", both, (0, 1)),
    ]
    shared = 100 * in_guide[in_depth].mean()
    figures = {"Depth's active atoms that intensity shares, %": shared, "By chance, %": 25}
    return Frame(panels, figures)


@dataclass(frozen=True, kw_only=True)
class Coarse(Settings):
    """The control of `guided`."""

    factor: int = setting(
        4, "Coarser by", "How many pixels apart the depth is sampled.", span=(2, 16), whole=True
    )


def guided(settings: Coarse) -> Iterator[Frame]:
    """Shows a coarse depth map enlarged by bicubic, by an operator, and with a picture's guidance."""
    guide, truth = _scene()
    task, levels = Depth(guide=guide), (truth.min(), truth.max())
    coarse = task.degradation((len(truth) // settings.factor,) * 2).apply(truth)
    results = {"Bicubic": task.plain(Image(coarse).planes[0])[..., 0]}
    for name, model in (("Unguided", "goal"), ("Coupled", "jid"), ("", "")):
        shown = dict.fromkeys(("The samples", "Bicubic", "Unguided", "Coupled"), coarse) | results
        figures = {
            f"{name}, mean error in mm": float(np.abs(each - truth).mean())
            for name, each in results.items()
        }
        panels = [PicturePanel(title, each, levels, "viridis") for title, each in shown.items()]
        yield Frame(panels, figures, len(results) / 3)
        if model:
            results[name] = _restored(coarse, task, model)


@dataclass(frozen=True, kw_only=True)
class Noisy(Settings):
    """The control of `ladder`: the noise level."""

    sigma: float = restated(
        Denoise,
        "sigma",
        25.0,
        help="The noise's deviation, where white is 255.",
        span=(5, 75),
        limits=(5, 75),
    )


def ladder(settings: Noisy) -> Frame:
    """Shows one noisy picture denoised by differences, by GOAL and by the cascade."""
    clean = sample("training/astronaut.png")[40:200, 140:300]
    shot = noisy(clean, settings.sigma)
    names = {"Differences": "tv", "GOAL": "goal", "Cascade": "cascade"}
    task = Denoise(sigma=settings.sigma)
    results = {title: _restored(shot, task, name) for title, name in names.items()}
    panels = [PicturePanel("Noisy", shot), *map(PicturePanel, results, results.values())]
    return Frame(panels, {f"{title}, dB": psnr(clean, result) for title, result in results.items()})


@dataclass(frozen=True, kw_only=True)
class Stages(Settings):
    """The control of `stages`."""

    stage: int = setting(
        10, "Stage", "How many of the cascade's stages have run.", span=(1, 15), whole=True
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


def _experiment(settings: Inverse) -> Opening:
    task = PROBLEMS[settings.problem]
    noise = 25 if task == "denoise" else 2.5
    values = {"lam": settings.lam, "noise": noise, "missing": 90, "factor": 4}
    return Opening("restore", "goal", task, values)


DEMOS = {
    "inverse": Demo(Inverse, restarting(inverse), _experiment),
    "face": Demo(MissingBlock, restarting(face), lambda _: Opening("explore", "faces")),
    "together": Demo(Shift, restarting(together), lambda _: Opening("explore", "jid")),
    "guided": Demo(
        Coarse,
        restarting(guided),
        lambda _: Opening("restore", "jid", "depth", sample="Coarse depth"),
    ),
    "three priors": Demo(
        Noisy,
        restarting(ladder),
        lambda s: Opening("restore", "cascade", values={"noise": s.sigma}),
    ),
    "stages": Demo(Stages, restarting(stages), lambda _: Opening("explore", "cascade")),
}
