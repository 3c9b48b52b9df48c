"""Demonstrations of depth and intensity, whose edges go together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..engine.core.image import Image
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation import exploring
from ..engine.measuring.depth import nearest_known
from ..engine.tasks.depth.task import Depth
from ..files import library
from ..files.figures.colours import SERIES
from .frames import Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import sample
from .shared import restored

ORANGE = (240, 145, 58)
OFFSET = 13  # by which the pair that is to be aligned is out, in pixels


def _scene(top: int, left: int, side: int, shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A square of the picture, taken from further right by `shift`, and of its depth map."""
    depth = sample("pairs/motorcycle-depth.png")[top:, left:][:side, :side]
    guide = sample("pairs/motorcycle-colour.jpg")[top:, left + shift :][:side, :side]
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
    return _overlap(settings.shift)


def _overlap(shift: int) -> Frame:
    guide, depth = _scene(64, 368, 192, shift)
    operators = library.load("jid").parts()
    in_guide = _active(operators["Intensity"], guide.mean(axis=2), 0.75)
    in_depth = _active(operators["Depth"], depth, 0.96)
    blue, red = np.sqrt(in_guide.mean(axis=0)), np.sqrt(in_depth.mean(axis=0))
    both = np.dstack([red, (blue + red) * 0.55, blue])
    marked = np.where(red[..., None] > 0.45, ORANGE, guide.mean(axis=2, keepdims=True))
    key = {"intensity": SERIES[0], "depth": SERIES[1]}
    panels: list[Panel] = [
        PicturePanel("Depth", depth, (depth.min(), depth.max()), "viridis"),
        PicturePanel("Intensity", marked, key={"edges of depth": SERIES[1]}),
        PicturePanel("Active atoms", both, (0, 1), key=key),
    ]
    return Frame(panels, {"Shared, %": 100 * in_guide[in_depth].mean(), "By chance, %": 25})


@dataclass(frozen=True, kw_only=True)
class Coarse(Settings):
    """The control of `guided`."""

    factor: int = setting(
        4, "Coarser by", "How many pixels apart the depth is sampled.", span=(2, 16), whole=True
    )


def guided(settings: Coarse) -> Iterator[Frame]:
    """Shows a coarse depth map enlarged by bicubic, by an operator, and with a picture's guidance."""
    guide, truth = _scene(90, 500, 96)  # the lamps
    task, levels = Depth(guide=guide), (truth.min(), truth.max())
    coarse = task.degradation((len(truth) // settings.factor,) * 2).apply(truth)
    results = {"Bicubic": task.plain(Image(coarse).planes[0])[..., 0]}
    for name, model in (("Unguided", "goal"), ("Coupled", "jid"), ("", "")):
        shown = {"The truth": truth, "The samples": coarse}
        shown |= dict.fromkeys(("Bicubic", "Unguided", "Coupled"), coarse) | results
        figures = {
            f"{name}, error in mm": float(np.abs(each - truth).mean())
            for name, each in results.items()
        }
        panels = [PicturePanel(title, each, levels, "viridis") for title, each in shown.items()]
        yield Frame([PicturePanel("The picture", guide), *panels], figures, len(results) / 3)
        if model:
            results[name] = restored(coarse, task, model)


@dataclass(frozen=True, kw_only=True)
class Correction(Settings):
    """The control of `align`."""

    move: int = restated(
        Shift, "shift", 0, label="Move the picture", help="To the right, in pixels."
    )


def align(settings: Correction) -> Frame:
    """Shows a pair that is out of line by an amount that is not told."""
    return _overlap(OFFSET - settings.move)


DEMOS = {
    "together": Demo(Shift, restarting(together), lambda _: Opening("explore", "jid")),
    "align": Demo(Correction, restarting(align), lambda _: Opening("explore", "jid")),
    "guided": Demo(
        Coarse,
        restarting(guided),
        lambda _: Opening("restore", "jid", "depth", sample="Coarse depth"),
    ),
}
