"""Demonstrations of why ℓ1 and p < 1 find sparse solutions, in two dimensions."""

from dataclasses import dataclass

import numpy as np

from ..engine.core.settings import Settings, restated, setting
from ..engine.optimising.penalty import penalty
from ..files.figures.parts import Diagram, Shape
from .drawings import Drawing, Handle
from .frames import Demo, Frame, Opening, restarting
from .planes import angle_of, direction, line_through, plane

AXES = ("First coefficient α₁", "Second coefficient α₂")
PIVOT = np.array([0.6, 0.6])  # every line of solutions passes through it
TILTS = (100, 170)
NOISE, SIGNAL = 0.5, 2.0  # the two values on which shrinking is judged


def cost(codes: np.ndarray, p: float) -> np.ndarray:
    """Σ |αᵢ|ᵖ along the last axis, which is p times the engine's penalty without smoothing."""
    return p * penalty(codes, p, 1e-100).sum(axis=-1)


def outline(code: np.ndarray, p: float) -> np.ndarray:
    """The rim of the ball: all codes that cost as much as this one."""
    circle = direction(np.linspace(0, 360, 241)).round(12)
    return np.sign(circle) * (circle**2 * cost(code, p)) ** (1 / p)


def solutions(tilt: float) -> tuple[np.ndarray, np.ndarray]:
    """Codes on a line, as places along it and as points. Those on the axes are among them."""
    along = direction(tilt)
    places = np.union1d(np.linspace(-2, 2, 2001), -PIVOT / along)
    return places, (PIVOT + np.outer(places, along)).round(12)


def cheapest(tilt: float, p: float) -> np.ndarray:
    """The code of least cost on a line."""
    codes = solutions(tilt)[1]
    return codes[cost(codes, p).argmin()]


def _shapes(code: np.ndarray, tilt: float, p: float) -> list[Shape]:
    return [
        Shape(outline(code, p), "ball", "area"),
        Shape(line_through(PIVOT, direction(tilt)), "solutions"),
        Shape(code[None], "code", "dots"),
    ]


@dataclass(frozen=True, kw_only=True)
class Slide(Settings):
    """The controls of `slide`."""

    p: float = setting(
        2.0, "Exponent", "Lowering it makes the ball more pointed.", symbol="p", span=(0.3, 2)
    )
    first: float = setting(
        1.1, "First coefficient", "Where the code lies on its line.", symbol="α₁", span=(-0.5, 2)
    )


def slide(settings: Slide) -> Frame:
    """Shows a code that is slid along its line of solutions, with its ball and its cost."""
    p, tilt = settings.p, 145
    along = direction(tilt)
    code = PIVOT + along * (settings.first - PIVOT[0]) / along[0]
    codes, own = solutions(tilt)[1], float(cost(code, p))
    costs = cost(codes, p)

    def on_the_line(x: float, y: float) -> dict[str, float]:
        return {"first": round(float(PIVOT[0] + along[0] * ((x, y) - PIVOT) @ along), 2)}

    profile = [
        Shape(line_through((0, own), (1, 0)), "ball", "dashes"),
        Shape(np.column_stack([codes[:, 0], costs]), "solutions"),
        Shape(np.array([[code[0], own]]), "code", "dots"),
    ]
    top = float(costs[(codes[:, 0] >= -0.6) & (codes[:, 0] <= 2.1)].max())
    panels = [
        Drawing(
            "Drag the code along its line",
            plane(AXES, 2.1, _shapes(code, tilt, p)),
            [Handle(code.tolist(), Slide, on_the_line)],
        ),
        Drawing(
            "The cost along the line",
            Diagram(AXES[0], "Cost", profile, ((-0.6, 2.1), (0.75 * costs.min(), top))),
            [Handle((code[0], own), Slide, lambda x, _: {"first": round(x, 2)})],
        ),
    ]
    return Frame(panels, {"Cost": own, "Least cost": float(costs.min())})


@dataclass(frozen=True, kw_only=True)
class Touch(Settings):
    """The controls of `touch`."""

    p: float = restated(Slide, "p", 2.0)
    tilt: float = setting(150.0, "Tilt", "The angle of the line, in degrees.", span=TILTS)


def touch(settings: Touch) -> Frame:
    """Shows the smallest ball that reaches a line, and the code there for lines of any tilt."""
    code, tilts = cheapest(settings.tilt, settings.p), np.linspace(*TILTS, 70)
    codes = np.array([cheapest(tilt, settings.p) for tilt in tilts])

    def tilted(x: float, y: float) -> dict[str, float]:
        # From 45° to 225°, so that a drag beyond either end of the tilts stays at that end.
        return {"tilt": round((angle_of(x - PIVOT[0], y - PIVOT[1]) - 45) % 180 + 45)}

    shapes = _shapes(code, settings.tilt, settings.p)
    smaller = np.column_stack([tilts, np.abs(codes).min(axis=1)])
    course = [
        Shape(np.array([(90, 0), (180, 0)])),
        Shape(smaller, "code"),
        Shape(np.array([[settings.tilt, np.abs(code).min()]]), "code", "dots"),
    ]
    panels = [
        Drawing(
            "Drag the line to tilt it",
            plane(AXES, 1.7, shapes),
            [Handle((PIVOT - 0.95 * direction(settings.tilt)).tolist(), Touch, tilted)],
        ),
        Drawing(
            "The cheapest code, at every tilt",
            Diagram(
                "Tilt, degrees",
                "Its smaller coefficient",
                course,
                ((98, 172), (-0.05, 0.7)),
                first_colour=2,
            ),
        ),
    ]
    return Frame(panels, {"Tilts that give a zero, %": 100 * float(np.mean(smaller[:, 1] == 0))})


@dataclass(frozen=True, kw_only=True)
class Shrinking(Settings):
    """The controls of `shrink`."""

    p: float = restated(Slide, "p", 1.0)
    lam: float = setting(
        0.2, "Sparsity", "Raising it trusts sparsity more.", symbol="λ", span=(0.02, 1.5)
    )


def shrunk(observed: np.ndarray, p: float, lam: float) -> np.ndarray:
    """For each y, the α that minimises ½(α − y)² + λ|α|ᵖ. It lies between 0 and y."""
    candidates = np.outer(observed, np.linspace(0, 1, 501))
    totals = (candidates - observed[:, None]) ** 2 / 2 + lam * cost(candidates[..., None], p)
    return candidates[np.arange(len(observed)), totals.argmin(axis=1)]


def shrink(settings: Shrinking) -> Frame:
    """Shows what the cost does to a noisy coefficient: small ones vanish, and large ones shrink."""
    observed, judged = np.linspace(-2.6, 2.6, 261), np.array([NOISE, SIGNAL])
    noise, signal = kept = shrunk(judged, settings.p, settings.lam)
    shapes = [
        Shape(line_through((0, 0), (1, 0))),
        Shape(line_through((0, 0), (1, 1)), style="dashes"),
        Shape(np.column_stack([observed, shrunk(observed, settings.p, settings.lam)]), "kept"),
    ]
    for name, y, alpha in zip(("noise", "signal"), judged, kept, strict=True):
        drop = np.array([(y, y), (y, alpha)])
        shapes += [Shape(drop, name), Shape(drop[1:], name, "dots")]
    diagram = Diagram("Observed y", "Kept α", shapes, ((-2.6, 2.6),) * 2)
    figures = {"Noise left": float(noise), "Signal lost": SIGNAL - float(signal)}
    return Frame([Drawing("What is kept of a coefficient. Dashed: all of it", diagram)], figures)


def _opening(settings: Slide | Touch | Shrinking) -> Opening:
    return Opening("restore", "goal", values={"noise": 20, "p": min(settings.p, 1)})


DEMOS = {
    "slide": Demo(Slide, restarting(slide), _opening),
    "touch": Demo(Touch, restarting(touch), _opening),
    "shrink": Demo(Shrinking, restarting(shrink), _opening),
}
