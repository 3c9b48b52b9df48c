"""Demonstrations of the sparsifying transform, whose two half-steps both have a closed form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..engine.core.image import Image
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.measuring.noise import Noise
from ..engine.models import diagnostics
from ..engine.models.transform.model import learn_transform
from ..engine.models.transform.objective import TransformProblem, TransformSettings
from ..engine.restoring.degradations import Identity
from ..engine.restoring.problem import Problem
from ..files import library
from ..files.figures.parts import SQUARE, Diagram, Shape
from .drawings import Drawing, Handle
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import PORTRAIT_FILE, noisy, portrait
from .planes import angle_of, cloud, direction, line_through, plane

SIGMA = 20
STREAKS, THRESHOLD, ROUNDS = (35, 125), 0.45, 8
# So great a λ₃ leaves the transform only the freedom to turn.
TURNING = TransformSettings(lam1=THRESHOLD, lam2=0, lam3=1e6, lam4=0)


@dataclass(frozen=True, kw_only=True)
class Threshold(Settings):
    """The control of `threshold`."""

    lam1: float = restated(TransformSettings, "lam1", 1.0, span=(0.3, 10))


def threshold(settings: Threshold) -> Frame:
    """Shows the responses of one noisy patch, and the picture from those above a threshold."""
    clean, model, level = portrait(), library.load("transform"), settings.lam1
    shot = noisy(clean, SIGMA)
    problem = Problem(Identity(), shot[None] / 255, Noise.white(SIGMA / 255, 1), {"lam": level})
    result = 255 * next(model.estimates(problem)).values[0]  # the pass that only thresholds
    side = model.atoms.shape[1]
    top, left = (np.array(clean.shape) - side) // 2
    patch = shot[top : top + side, left : left + side]
    responses = diagnostics.unit_rows(model.atoms) @ (patch - patch.mean()).ravel() / SIGMA
    points = np.column_stack([np.arange(len(responses)) + 1, np.abs(responses)])
    is_kept = points[:, 1] > level
    shapes = [
        Shape(points[is_kept], "kept", "dots"),
        Shape(points[~is_kept], "dropped", "dots"),
        Shape(np.array([(0, level), (len(points) + 1, level)]), "threshold"),
    ]
    spans = (0, len(points) + 1), (0, 1.1 * max(points[:, 1].max(), 10))
    box = np.array([left, top]) + side * SQUARE
    panels: list[Panel] = [
        PicturePanel("With noise", shot, paths=[box]),
        PicturePanel("Thresholded", result),
        Drawing(
            "Responses of the marked patch",
            Diagram("Row of W", "Size, in σ", shapes, spans),
            [Handle((len(points) / 2, level), Threshold, lambda _, y: {"lam1": round(y, 1)})],
        ),
    ]
    return Frame(panels, {"PSNR, dB": psnr(clean, result)})


def rotation(degrees: np.ndarray | float) -> np.ndarray:
    """The transform whose first row points at that angle, and whose second is square to it."""
    return np.stack([direction(degrees), direction(np.add(degrees, 90))], axis=-2)


@dataclass(frozen=True, kw_only=True)
class Jump(Settings):
    """The control of `jump`."""

    rounds: int = setting(
        0, "Round", "How often the transform has been updated.", span=(0, ROUNDS), whole=True
    )


def jump(settings: Jump) -> Frame:
    """Shows the closed form landing on the best rotation for the present codes, at each round."""
    signals = cloud(STREAKS, 100, 0.06)
    problem, course = TransformProblem(signals), [rotation(0.0)]
    for _ in range(settings.rounds + 1):
        course.append(problem.advance(course[-1], TURNING)[0])
    responses = signals @ course[-2].T
    codes = responses * (np.abs(responses) > THRESHOLD)

    def errors(angles: np.ndarray) -> np.ndarray:
        misses = signals @ rotation(angles).mT - codes
        return np.column_stack([angles, 100 * np.sum(misses**2, (1, 2)) / np.sum(signals**2)])

    now, following = errors(np.array([(angle_of(*w[0]) + 90) % 180 - 90 for w in course[-2:]]))
    edges = [
        Shape(line_through(side * THRESHOLD * axis, axis[::-1]), style="dashes")
        for axis in np.eye(2)
        for side in (-1, 1)
    ]
    gaps = np.hstack([responses, codes, np.full_like(codes, np.nan)]).reshape(-1, 2)
    shapes = [
        *edges,
        Shape(gaps),
        Shape(responses, "responses", "cloud"),
        Shape(codes, "codes", "cloud"),
    ]
    marks = [
        Shape(errors(np.linspace(-10, 60, 141)), "error"),
        Shape(now[None], "now", "dots"),
        Shape(following[None], "closed form", "rings"),
    ]
    panels = [
        Drawing("Responses, tied to their codes", plane(("First row", "Second row"), 1.5, shapes)),
        Drawing(
            "Every rotation, for these codes",
            Diagram("Angle of W, degrees", "Error, %", marks, ((-10, 60), (0, 40)), first_colour=2),
        ),
    ]
    return Frame(panels, {"Angle of W, degrees": now[0], "Non-zeros": int(np.count_nonzero(codes))})


@dataclass(frozen=True, kw_only=True)
class Rank(Settings):
    """The control of `collapse`."""

    lam4: float = restated(TransformSettings, "lam4", 10.0, span=(1e-3, 10), limits=(1e-3, 10))

    def transform(self) -> TransformSettings:
        """The settings of a quick run for a square transform, whose update is exact."""
        return TransformSettings(lam3=0, lam4=self.lam4, atoms=64, patches=3000)


def collapse(settings: Rank) -> Iterator[Frame]:
    """Shows a transform that is learned from a picture, and shrinks unless λ₄ holds it up."""
    costs = []
    for learned in learn_transform([Image(portrait())], settings.transform(), unit=0.02):
        atoms = learned.model.atoms
        values = np.linalg.svd(atoms.reshape(len(atoms), -1), compute_uv=False)
        costs.append(learned.curves["cost"])
        curve = Shape(np.column_stack([np.arange(len(values)) + 1, values]), "singular values")
        spans = (0, len(values) + 1), (0, 3.5)
        panels: list[Panel] = [
            Atoms("The rows of W, each at full contrast", atoms),
            Drawing(
                "Singular values of W", Diagram("Index", "Value", [curve], spans, first_colour=1)
            ),
            Curves(
                "The whole cost", ("Round", "Cost"), {"cost": list(costs)}, range(len(costs)), True
            ),
        ]
        figures = {"Largest singular value": values[0], "Condition number": values[0] / values[-1]}
        yield Frame(panels, figures, learned.progress)


def _in_train(settings: Rank) -> Opening:
    return Opening(
        "train", "transform", values=settings.transform().values(), sources=[PORTRAIT_FILE]
    )


DEMOS = {
    "threshold": Demo(
        Threshold,
        restarting(threshold),
        lambda s: Opening("restore", "transform", values={"noise": SIGMA, "lam": s.lam1}),
    ),
    "jump": Demo(Jump, restarting(jump), lambda _: _in_train(Rank())),
    "collapse": Demo(Rank, restarting(collapse), _in_train),
}
