"""Demonstrations of sparsity itself, of synthesis and analysis, and of descent on a sphere."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..engine.core.patches import cosine_matrix
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.models.analysis.goal import GoalSettings
from ..engine.models.dictionaries.coding import Coder
from ..engine.optimising.conjugate_gradient import Evaluation, minimise
from ..engine.optimising.penalty import penalty, penalty_slope
from ..engine.optimising.spheres import Geodesic, normalise, project
from ..files import library
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import noisy, portrait


@dataclass(frozen=True, kw_only=True)
class Keep(Settings):
    """The controls of `keep`."""

    share: float = setting(
        5.0,
        "Kept, %",
        "The share of the coefficients that is kept, largest first.",
        span=(0.5, 100),
        log=True,
    )
    basis: str = setting(
        "cosines", "Basis", "What the picture is written in.", choices=("cosines", "pixels")
    )


def keep(settings: Keep) -> Frame:
    """Shows a picture rebuilt from only its largest coefficients."""
    clean = portrait()
    block = cosine_matrix(16) if settings.basis == "cosines" else np.eye(16)
    basis = np.kron(np.eye(len(clean) // 16), block)
    coefficients = basis @ (clean - clean.mean()) @ basis.T
    kept = np.abs(coefficients) >= np.quantile(np.abs(coefficients), 1 - settings.share / 100)
    result = basis.T @ (coefficients * kept) @ basis + clean.mean()
    sizes = np.sort(np.abs(coefficients).ravel())[::-1] + 1e-2
    curves = {"dropped": sizes, "kept": sizes[: kept.sum()]}
    shares = np.linspace(0, 100, sizes.size)
    panels: list[Panel] = [
        PicturePanel("The picture", clean),
        PicturePanel("From the kept coefficients", result),
        PicturePanel("Which are kept", kept, (0, 1)),
        Curves("Sorted by size", ("Coefficients, %", "Size"), curves, shares, log=True),
    ]
    return Frame(panels, {"PSNR, dB": min(psnr(clean, result), 99)})


@dataclass(frozen=True, kw_only=True)
class Shape(Settings):
    """The controls of `shape`: the penalty's p and ν."""

    p: float = restated(GoalSettings, "p", 1.0)
    nu: float = restated(GoalSettings, "nu", 1e-4, span=(1e-5, 10), limits=(1e-5, 10))


def shape(settings: Shape) -> Frame:
    """Shows the penalty, its slope, and what it charges for a step that is taken in parts."""
    p, nu, v = settings.p, settings.nu, np.linspace(-1, 1, 399)
    scale, count = penalty(np.array(1.0), p, nu), np.arange(1, 33)
    spread = count * penalty(1 / count, p, nu) / scale
    penalties = {"φ": penalty(v, p, nu) / scale, "|v|": abs(v), "v²": v**2}
    slopes = {"slope": penalty_slope(v, p, nu) / scale}
    panels = [
        Curves("The penalty", ("Coefficient v", "φ(v) / φ(1)"), penalties, v),
        Curves("Its pull towards zero", ("Coefficient v", "Slope"), slopes, v),
        Curves("A step of height 1, in several parts", ("Parts", "Cost"), {"cost": spread}),
    ]
    return Frame(panels, {"Ten small steps cost, against one large": float(spread[9])})


def _patch() -> np.ndarray:
    patch = portrait()[88:96, 92:100]
    return patch - patch.mean()


def _patches(**patches: np.ndarray) -> list[PicturePanel]:
    peak = float(np.abs(_patch()).max())
    return [
        PicturePanel(name.replace("_", " ").capitalize(), patch.reshape(8, 8), (-peak, peak))
        for name, patch in patches.items()
    ]


def _errors_by_atoms(title: str, errors: list[float]) -> Curves:
    return Curves(title, ("Atoms", "Error, %"), {"error": errors}, np.arange(len(errors)))


@dataclass(frozen=True, kw_only=True)
class Build(Settings):
    """The control of `build`."""

    atoms: int = setting(3, "Atoms", "How many atoms are added up.", span=(1, 24), whole=True)


def build(settings: Build) -> Frame:
    """Shows synthesis: a patch is built up from a dictionary's atoms, one at a time."""
    patch, dictionary = _patch().reshape(-1, 1), library.load("sedil").atoms
    coder = Coder([dictionary.reshape(len(dictionary), -1)])
    codes = [coder.omp(patch, count) for count in range(1, settings.atoms + 1)]
    sums = [coder.rebuilt(*code)[0] for code in codes]
    errors = [100 * float(np.linalg.norm(each - patch) / np.linalg.norm(patch)) for each in sums]
    (atoms,), (values,) = codes[-1]
    panels: list[Panel] = [
        *_patches(the_patch=patch, the_sum=sums[-1]),
        Atoms("The atoms that are added", dictionary[atoms] * np.sign(values)[:, None, None]),
        _errors_by_atoms("What is still missing", [100, *errors]),
    ]
    return Frame(panels, {"Error, %": errors[-1]})


@dataclass(frozen=True, kw_only=True)
class Carve(Settings):
    """The control of `carve`."""

    atoms: int = setting(
        30,
        "Atoms set to zero",
        "How many atoms the patch is made orthogonal to.",
        span=(1, 62),
        whole=True,
    )


def carve(settings: Carve) -> Frame:
    """Shows analysis: noise is carved off a patch by making it orthogonal to atoms.

    The co-support comes from the clean patch here, to show what knowing it is worth.
    """
    clean, operator = _patch().ravel(), library.load("goal").atoms
    shot, rows = noisy(clean, 25), operator.reshape(len(operator), -1)
    shot -= shot.mean()
    order = np.argsort(np.abs(rows @ clean))[: settings.atoms]
    directions = np.linalg.qr(rows[order].T)[0].T
    carved = shot - np.cumsum(directions * (directions @ shot)[:, None], axis=0)
    errors = 100 * np.linalg.norm([shot, *carved] - clean, axis=1) / np.linalg.norm(clean)
    panels: list[Panel] = [
        *_patches(the_noisy_patch=shot, what_is_left=carved[-1]),
        Atoms("The atoms that must answer zero", operator[order]),
        _errors_by_atoms("Distance from the clean patch", errors),
    ]
    return Frame(panels, {"Error, %": float(errors[-1])})


GLOBE = 400  # pixels across
START = normalise(np.array([[-0.6, 0.12, 0.8]]))


def _valley(stretch: float) -> np.ndarray:
    """The matrix of the cost xᵀAx; its least eigenvector lies on the side that is seen."""
    axes = np.linalg.qr(np.array([[0.3, 1, 0], [0.2, 0.45, 1], [1, 0, 0]]))[0]
    return axes * [1, 2, 1 + stretch] @ axes.T / stretch


def _on_screen(points: np.ndarray) -> np.ndarray:
    points = np.reshape(points, (-1, 3))
    return (np.where(points[:, 2:] < 0, -points, points)[:, :2] * [0.46, -0.46] + 0.5) * GLOBE


def _globe(matrix: np.ndarray, title: str, *paths: np.ndarray) -> PicturePanel:
    x = ((np.arange(GLOBE) + 0.5) / GLOBE - 0.5) / 0.46
    x, y = np.meshgrid(x, -x)
    points = np.dstack([x, y, np.sqrt((1 - x**2 - y**2).clip(0))])
    levels = np.linalg.eigvalsh(matrix)
    costs = np.sum(points @ matrix * points, axis=2)
    heights = ((costs - levels[0]) / np.ptp(levels)).clip(0) ** 0.35
    shade = (40 + 150 * np.floor(heights * 14) / 14) * (0.6 + 0.4 * points[..., 2])
    alpha = 255 * (GLOBE * 0.46 * (1 - np.hypot(x, y))).clip(0, 1)
    pixels = np.dstack([shade, shade, shade, alpha])
    return PicturePanel(title, pixels.astype(np.uint8), paths=[_on_screen(path) for path in paths])


@dataclass(frozen=True, kw_only=True)
class Walk(Settings):
    """The control of `walk`."""

    distance: float = setting(0.6, "Step length", "How far to go, in radians.", span=(0, 1.6))


def walk(settings: Walk) -> Frame:
    """Shows a step along a great circle beside a straight one, and a vector that is carried along."""
    matrix = _valley(2.5)
    downhill = normalise(project(START, -START @ matrix))
    path, aside = Geodesic(START, downhill), np.cross(START, downhill) * 0.8 + downhill * 0.6
    times = np.linspace(0, settings.distance, 40)
    points = np.concatenate([path.at(time) for time in times])
    carried = path.transport(aside, settings.distance)
    straight = START + settings.distance * downhill
    arrows = [np.vstack([START, straight]), np.vstack([points[-1], points[-1] + 0.3 * carried])]
    costs = np.sum(points @ matrix * points, axis=1)
    panels: list[Panel] = [
        _globe(matrix, "Blue: geodesic. Orange: straight. Green: carried", points, *arrows),
        Curves("The cost along the geodesic", ("Step length", "Cost"), {"cost": costs}, times),
    ]
    figures = {
        "Length after the straight step": float(np.linalg.norm(straight)),
        "Length on the geodesic": float(np.linalg.norm(points[-1])),
        "Carried vector's part off the sphere": round(abs(float(np.vdot(carried, points[-1]))), 9),
    }
    return Frame(panels, figures)


@dataclass(frozen=True, kw_only=True)
class Race(Settings):
    """The control of `race`."""

    stretch: float = setting(
        20.0,
        "Narrowness",
        "How much steeper the valley is across than along.",
        span=(2, 200),
        log=True,
    )


def race(settings: Race) -> Frame:
    """Shows conjugate gradient against steepest descent, in a narrow valley on a sphere."""
    matrix, paths, curves = _valley(settings.stretch), [], {}

    def cost(x: np.ndarray) -> Evaluation:
        return Evaluation({"": np.vdot(x @ matrix, x)}, 2 * x @ matrix)

    for name, conjugate in (("conjugate", True), ("steepest", False)):
        iterates = list(islice(minimise(cost, START, conjugate=conjugate), 400))
        excess = np.array([each.evaluation.value for each in iterates]) * settings.stretch - 1
        curves[name] = excess[: np.sum(excess > 1e-5) + 1].clip(1e-5)
        paths.append(np.concatenate([each.point for each in iterates[: len(curves[name])]]))
    panels: list[Panel] = [
        _globe(matrix, "Both ways down", *paths),
        Curves("Above the minimum", ("Step", "Cost"), curves, log=True),
    ]
    return Frame(panels, {f"Steps, {name}": len(curve) - 1 for name, curve in curves.items()})


DEMOS = {
    "keep": Demo(Keep, restarting(keep), lambda _: Opening("explore", "odct")),
    "penalty": Demo(
        Shape,
        restarting(shape),
        lambda s: Opening("restore", "goal", values={"noise": 20, **s.values()}),
    ),
    "build": Demo(Build, restarting(build), lambda _: Opening("explore", "sedil")),
    "carve": Demo(Carve, restarting(carve), lambda _: Opening("explore", "goal")),
    "walk": Demo(Walk, restarting(walk), lambda _: Opening("train", "goal")),
    "race": Demo(Race, restarting(race), lambda _: Opening("train", "goal")),
}
