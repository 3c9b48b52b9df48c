"""Demonstrations of the synthesis model and the analysis model, on one patch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..engine.core.settings import Settings, restated, setting
from ..engine.models.diagnostics import unit_rows
from ..engine.models.dictionaries.coding import Coder
from ..engine.tasks.denoise import Denoise
from ..files import library
from .frames import Atoms, Curves, Demo, Frame, Opening, Panel, PicturePanel, restarting
from .pictures import noisy, portrait

SIGMA = 25
NEAR_ZERO = 5  # grey levels


def edge_patch() -> np.ndarray:
    """The picture's plainest strong edge: an 8×8 block, without its mean and as a vector."""
    blocks = sliding_window_view(portrait(), (8, 8))[::4, ::4].reshape(-1, 8, 8)
    roughness = np.hypot(*np.gradient(blocks, axis=(1, 2))).mean(axis=(1, 2))
    patch = blocks[np.argmax(blocks.std(axis=(1, 2)) - roughness)].ravel()
    return patch - patch.mean()


def _noisy_patch(sigma: float) -> np.ndarray:
    shot = noisy(edge_patch(), sigma)
    return shot - shot.mean()


def side_by_side(patches: Mapping[str, np.ndarray]) -> list[PicturePanel]:
    """Versions of `edge_patch` under their titles, all in the same greys."""
    peak = max(1.5 * float(np.abs(edge_patch()).max()), 1)
    return [PicturePanel(name, each.reshape(8, 8), (-peak, peak)) for name, each in patches.items()]


def patch_error(attempts: np.ndarray) -> np.ndarray:
    """How far each attempt is from `edge_patch`, in percent of its length."""
    patch = edge_patch()
    return 100 * np.linalg.norm(attempts - patch, axis=-1) / max(np.linalg.norm(patch), 1)


def _errors(title: str, attempts: np.ndarray) -> tuple[Curves, dict[str, float]]:
    """How far from the patch one is with no atom, with one, and so on; and the last as figures."""
    errors = patch_error(attempts)
    chart = Curves(title, ("Atoms", "Error, %"), {"error": errors}, np.arange(len(errors)))
    return chart, {"Atoms": len(errors) - 1, "Error, %": float(errors[-1])}


@dataclass(frozen=True, kw_only=True)
class Build(Settings):
    """The control of `build`."""

    atoms: int = setting(3, "Atoms", "How many atoms are added up.", span=(1, 24), whole=True)


def build(settings: Build) -> Frame:
    """Shows synthesis: a patch is built up from a dictionary's atoms, one at a time."""
    patch, dictionary = edge_patch(), library.load("sedil").atoms
    coder = Coder([dictionary.reshape(len(dictionary), -1)])
    codes = [coder.omp(patch[:, None], count) for count in range(1, settings.atoms + 1)]
    sums = np.array([0 * patch, *(coder.rebuilt(*code)[0].ravel() for code in codes)])
    chart, figures = _errors("What is still missing", sums)
    (atoms,), (values,) = codes[-1]
    panels: list[Panel] = [
        *side_by_side({"The patch": patch, "The sum": sums[-1]}),
        Atoms("The atoms that are added", dictionary[atoms] * np.sign(values)[:, None, None]),
        chart,
    ]
    return Frame(panels, figures)


@dataclass(frozen=True, kw_only=True)
class Noisy(Settings):
    """The control of `respond`: the noise level."""

    sigma: float = restated(
        Denoise,
        "sigma",
        0.0,
        help="The noise's deviation, where white is 255.",
        span=(0, 50),
        limits=(0, 50),
    )


def respond(settings: Noisy) -> Frame:
    """Shows that many of an operator's responses to a clean patch are small, and few to a noisy one."""
    operator = library.load("goal").atoms
    rows = unit_rows(operator)
    patches = {"clean": edge_patch(), "noisy": _noisy_patch(settings.sigma)}
    sizes = {name: np.sort(np.abs(rows @ each)).clip(0.1) for name, each in patches.items()}
    panels: list[Panel] = [
        *side_by_side({"The patch": patches["clean"], "With noise": patches["noisy"]}),
        Atoms("The operator's atoms", operator),
        Curves("Their responses", ("Atoms, quietest first", "Size"), sizes, log=True),
    ]
    figures = {
        f"Responses under {NEAR_ZERO}, {name}": int(np.sum(each < NEAR_ZERO))
        for name, each in sizes.items()
    }
    return Frame(panels, figures)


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
    operator, shot = library.load("goal").atoms, _noisy_patch(SIGMA)
    rows = unit_rows(operator)
    order = np.argsort(np.abs(rows @ edge_patch()))[: settings.atoms]
    directions = np.linalg.qr(rows[order].T)[0].T
    carved = shot - np.cumsum(directions * (directions @ shot)[:, None], axis=0)
    chart, figures = _errors("Distance from the clean patch", np.vstack([shot, carved]))
    patches = {"The clean patch": edge_patch(), "With noise": shot, "What is left": carved[-1]}
    return Frame([*side_by_side(patches), chart], figures)


DEMOS = {
    "build": Demo(Build, restarting(build), lambda _: Opening("explore", "sedil")),
    "responses": Demo(Noisy, restarting(respond), lambda _: Opening("explore", "goal")),
    "carve": Demo(Carve, restarting(carve), lambda _: Opening("explore", "goal")),
}
