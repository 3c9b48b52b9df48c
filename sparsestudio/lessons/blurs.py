"""Demonstrations of finding a blur that nobody has described."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.finding.blur import ATTEMPTS, similarity
from ..engine.finding.blur_search import kernels
from ..engine.finding.kernel_fit import fitted, sketch, slope_power, without_haze
from ..engine.finding.shot import Shot
from ..engine.restoring import blur_kernels
from ..engine.restoring.degradations import Blur
from ..engine.tasks.deblur import Deblur
from ..files.figures.colours import SERIES
from ..files.figures.parts import Shape
from .drawings import Drawing, Handle
from .frames import Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import noisy, portrait
from .planes import angle_of, direction, plane

SIGMA = 0.004
MOTION = blur_kernels.motion(15, 20)  # as in the sample that "Open in Restore" opens
SIDE = 25  # at which kernels are shown


def blurred(kernel: np.ndarray) -> np.ndarray:
    """The picture under a blur, with a little noise and a range of 1."""
    blur = Blur(kernel, (clean := portrait() / 255).shape)
    return noisy(blur.apply(blur.start(clean)), SIGMA).astype(np.float32)


def undone(blur: Blur, observed: np.ndarray) -> np.ndarray:
    """The picture that a blur turns into the observed one, by least squares with smooth slopes."""
    y, convolution = blur.start(observed), blur.convolution
    weight = 1 / (0.002 * slope_power(y.shape) + 1e-5)
    return y + convolution.solve(y - convolution.apply(y), weight, 12)


def _observed(pixels: np.ndarray) -> PicturePanel:
    return PicturePanel("Observed", pixels, (0, 1))


def _compared(found: np.ndarray, truth: np.ndarray, *pictures: Panel, progress: float) -> Frame:
    """Some pictures, and two kernels in colours that add up to white where they agree."""
    key = {"found": SERIES[0], "true": SERIES[1]}
    layers = [blur_kernels.balanced(kernel) for kernel in (found, truth)]
    side = max(SIDE, *layers[0].shape, *layers[1].shape)
    pixels = np.zeros((side, side, 3))
    for kernel, colour in zip(layers, key.values(), strict=True):
        room = (side - np.array(kernel.shape)[:, None]) // 2
        pixels += np.pad(kernel / kernel.max(), room)[..., None] * list(bytes.fromhex(colour[1:]))
    overlay = PicturePanel("The kernels", pixels.clip(0, 255), key=key)
    return Frame([*pictures, overlay], {"Similarity": similarity(found, truth)}, progress)


@dataclass(frozen=True, kw_only=True)
class Guess(Settings):
    """The controls of `guess`: a straight movement."""

    motion: float = restated(Deblur, "motion", 8.0, span=(1, 24), log=False)
    angle: float = restated(Deblur, "angle", -30.0, limits=None)


def guess(settings: Guess) -> Frame:
    """Shows a picture undone with a guessed kernel, and how well that explains the observation."""
    observed = blurred(MOTION)
    blur = Blur(blur_kernels.motion(settings.motion, settings.angle), observed.shape)
    result = undone(blur, observed)
    end = direction(settings.angle) * settings.motion / 2

    def moved(x: float, y: float) -> dict[str, float]:
        angle = (angle_of(x, y) + 90) % 180 - 90
        return {"motion": round(2 * float(np.hypot(x, y)), 1), "angle": round(angle)}

    path = plane(("Pixels across", "Pixels up"), 12.5, [Shape(np.array([-end, end]), "guess")])
    panels: list[Panel] = [
        _observed(observed),
        Drawing("Drag your kernel", path, [Handle(end.tolist(), Guess, moved)]),
        PicturePanel("Undone with it", blur.framed(result), (0, 1)),
    ]
    figures = {
        "Misfit": float(np.std(blur.misfit(result, observed))) / SIGMA,
        "PSNR, dB": psnr(portrait() / 255, blur.framed(result), (0, 1)),
    }
    return Frame(panels, figures)


@dataclass(frozen=True, kw_only=True)
class Price(Settings):
    """The control of `outline`."""

    lam: float = setting(
        1e-4,
        "Price of a slope",
        "Raising it leaves fewer and sharper edges.",
        symbol="λ", span=(1e-4, 0.1), log=True,
    )  # fmt: skip


def outline(settings: Price) -> Iterator[Frame]:
    """Shows sketching and fitting in turn, at one size, from a kernel that is no blur at all."""
    observed, rounds = blurred(MOTION), 20
    kernel, x = np.pad(np.ones((1, 1), np.float32), 10), None
    for done in range(1, rounds + 1):
        blur = Blur(kernel, observed.shape)
        y = blur.start(observed)
        x = sketch(blur.convolution, y, settings.lam, x)
        kernel = without_haze(fitted(kernel, blur.convolution, x, y, ATTEMPTS[0][0]) + 1e-12)
        drawn = PicturePanel("The sketch", blur.framed(x), (0, 1))
        yield _compared(kernel, MOTION, _observed(observed), drawn, progress=done / rounds)


@dataclass(frozen=True, kw_only=True)
class Shake(Settings):
    """The controls of `search`."""

    reach: float = setting(
        7.0, "Shake, pixels", "How far the camera strays to either side.", span=(2, 12)
    )
    seed: int = setting(3, "Path", "Each number is another shake.", span=(1, 20), whole=True)


def search(settings: Shake) -> Iterator[Frame]:
    """Shows the studio's own search forming a kernel, from a small copy of the picture upwards."""
    truth = blur_kernels.shake(np.random.default_rng(settings.seed), settings.reach)
    observed = blurred(truth := truth / truth.sum())

    def framed(kernel: np.ndarray, result: np.ndarray, progress: float) -> Frame:
        restored = PicturePanel("Undone at the end", result, (0, 1))
        return _compared(kernel, truth, _observed(observed), restored, progress=progress)

    shot = Shot(observed, np.ones(observed.shape, bool), SIGMA)
    for done, kernel in enumerate(kernels(shot, *ATTEMPTS[0])):
        yield framed(kernel, observed, done / (done + 8))
    blur = Blur(blur_kernels.balanced(kernel), observed.shape)
    yield framed(kernel, blur.framed(undone(blur, observed)), 1)


def _opening(**kernel: float) -> Opening:
    return Opening("restore", "cascade", "deblur", kernel, "Camera shake")


DEMOS = {
    "guess": Demo(Guess, restarting(guess), lambda s: _opening(**s.values())),
    "outline": Demo(Price, restarting(outline), lambda _: _opening()),
    "search": Demo(Shake, restarting(search), lambda _: _opening()),
}
