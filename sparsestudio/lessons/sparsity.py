"""Demonstrations of sparsity itself, and of the penalty that stands in for it."""

from dataclasses import dataclass

import numpy as np

from ..engine.core.patches import cosine_matrix
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.models.analysis.goal import GoalSettings
from ..engine.optimising.penalty import penalty
from ..files.figures.parts import Diagram, Shape
from .drawings import Drawing
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import portrait
from .two_models import Build, edge_patch, patch_error, side_by_side

BLOCK = 16  # pixels across


@dataclass(frozen=True, kw_only=True)
class Waves(Settings):
    """The control of `waves`."""

    atoms: int = restated(Build, "atoms", 1, span=(1, 64))


def waves(settings: Waves) -> Frame:
    """Shows a patch as a sum of cosines, to which the largest are added first."""
    patch, cosines = edge_patch(), np.kron(cosine_matrix(8), cosine_matrix(8))
    coefficients = cosines @ patch
    used = np.argsort(-np.abs(coefficients))[: settings.atoms]
    total = coefficients[used] @ cosines[used]
    sizes = np.sort(np.abs(coefficients))[::-1]
    curves = {"left out": sizes, "added": sizes[: settings.atoms + 1]}
    panels: list[Panel] = [
        *side_by_side({"The patch": patch, "The sum": total}),
        Atoms("The 64 cosine atoms", cosines.reshape(-1, 8, 8)),
        Curves("Their coefficients", ("Atoms, largest first", "Size"), curves, np.arange(64)),
    ]
    return Frame(panels, {"Error, %": float(patch_error(total))})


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
    block = cosine_matrix(BLOCK) if settings.basis == "cosines" else np.eye(BLOCK)
    basis = np.kron(np.eye(len(clean) // BLOCK), block)
    coefficients = basis @ (clean - clean.mean()) @ basis.T
    order = np.argsort(-np.abs(coefficients), axis=None)
    count = round(order.size * settings.share / 100)
    kept = np.argsort(order).reshape(clean.shape) < count
    result = basis.T @ (coefficients * kept) @ basis + clean.mean()
    sizes = np.abs(coefficients).ravel()[order].clip(0.1)
    curves = {"dropped": sizes, "kept": sizes[:count]}
    shares = np.linspace(0, 100, sizes.size)
    panels: list[Panel] = [
        PicturePanel("The picture", clean),
        PicturePanel("From those kept", result),
        PicturePanel("Kept ones in white", kept, (0, 1)),
        Curves("Sorted by size", ("Coefficients, %", "Size"), curves, shares, log=True),
    ]
    return Frame(panels, {"Kept, %": settings.share, "PSNR, dB": min(psnr(clean, result), 99)})


@dataclass(frozen=True, kw_only=True)
class Penalty(Settings):
    """The controls of `shape`: the penalty's p and ν."""

    p: float = restated(GoalSettings, "p", 1.0)
    nu: float = restated(GoalSettings, "nu", 1e-4, span=(1e-5, 10), limits=(1e-5, 10))


def shape(settings: Penalty) -> Frame:
    """Shows the penalty, and what it charges for a rise in one step and in ten."""
    p, nu, v = settings.p, settings.nu, np.linspace(-1, 1, 399)
    unit = penalty(np.array(1.0), p, nu)
    places = np.arange(0, 14, 0.02)
    rises = {"ramp": np.floor(places - 1).clip(0, 10) / 10, "edge": 1.0 * (places >= 7)}
    costs = {
        name: np.cumsum(penalty(np.diff(rise, prepend=0), p, nu)) / unit
        for name, rise in rises.items()
    }
    penalties = [
        Shape(np.column_stack([v, abs(v) > 1e-9]), "count", "dashes"),
        Shape(np.column_stack([v, penalty(v, p, nu) / unit]), "φ"),
    ]
    chart = Diagram("v", "Cost", penalties, ((-1, 1), (0, 1.1)), first_colour=2)
    panels: list[Panel] = [
        Curves("Two ways from black to white", ("Pixel", "Brightness"), rises, places),
        Curves("What they cost", ("Pixel", "Sum of φ so far"), costs, places),
        Drawing("The penalty, scaled to φ(1) = 1", chart),
    ]
    return Frame(panels, {"Ramp's cost over edge's": float(costs["ramp"][-1])})


DEMOS = {
    "cosines": Demo(Waves, restarting(waves), lambda _: Opening("explore", "odct")),
    "keep": Demo(Keep, restarting(keep), lambda _: Opening("explore", "odct")),
    "penalty": Demo(
        Penalty,
        restarting(shape),
        lambda s: Opening("restore", "goal", values={"noise": 20, "p": s.p}),
    ),
}
