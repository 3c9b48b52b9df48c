"""Demonstrations of dictionaries whose atoms are a column times a row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.models.analysis.goal import GoalSettings
from ..engine.models.dictionaries.kronecker import overcomplete_dct
from ..engine.models.dictionaries.model import Dictionary
from ..engine.models.dictionaries.sedil import SeparableSedilSettings, learn_separable_sedil
from ..engine.restoring.degradations import Shrink
from ..engine.tasks.inpaint import Inpaint
from ..files import library
from ..files.figures.parts import SQUARE
from .frames import Atoms, Demo, Frame, Opening, PicturePanel, restarting
from .pictures import scene, training
from .shared import in_train, restored


@dataclass(frozen=True, kw_only=True)
class Pair(Settings):
    """The controls of `product`: one atom of each factor."""

    down: int = setting(4, "Column", "Which atom runs down.", span=(1, 16), whole=True)
    across: int = setting(7, "Row", "Which atom runs across.", span=(1, 16), whole=True)


def product(settings: Pair) -> Frame:
    """Shows a column and a row, their product, and its place among all products."""
    factor = overcomplete_dct(8, 16)
    column, row = factor[settings.down - 1], factor[settings.across - 1]
    column, row = column / np.abs(column).max(), row / np.abs(row).max()
    table = np.full((10, 10), np.nan)
    table[2:, 0], table[0, 2:], table[2:, 2:] = column, row, np.outer(column, row)
    everything = np.full((16, 9, 16, 9), np.nan)
    scaled = factor / np.abs(factor).max(axis=1, keepdims=True)
    everything[:, :8, :, :8] = np.multiply.outer(scaled, scaled)
    everything = np.pad(everything.reshape(144, 144), (1, 0), constant_values=np.nan)
    outline = 9 * np.add(SQUARE, (settings.across - 1, settings.down - 1)) + 0.5
    panels = [
        PicturePanel("A column times a row", _with_gaps(table)),
        PicturePanel("All 16 × 16 products", _with_gaps(everything), paths=[outline]),
    ]
    return Frame(panels, _numbers(factor))


def _numbers(factor: np.ndarray) -> dict[str, float]:
    return {"Numbers in the factors": 2 * factor.size, "Numbers in the products": factor.size**2}


def _with_gaps(values: np.ndarray) -> np.ndarray:
    """Values from −1 to 1 as greys, which are transparent where a value is NaN."""
    grey = 127.5 + 127.5 * np.nan_to_num(values)
    return np.dstack([grey, grey, grey, 255 * np.isfinite(values)]).astype(np.uint8)


@dataclass(frozen=True, kw_only=True)
class Factors(Settings):
    """The control of `factors`: the side of a patch."""

    patch_size: int = restated(GoalSettings, "patch_size", 8, span=(4, 16))

    def sedil(self) -> SeparableSedilSettings:
        """The settings of a separable SeDiL run on about as many pixels at any patch size."""
        return SeparableSedilSettings(
            patch_size=self.patch_size, patches=300_000 // self.patch_size**2, iterations=300
        )


def factors(settings: Factors) -> Iterator[Frame]:
    """Shows the two factors of a separable dictionary being learned, and their products."""
    for learned in learn_separable_sedil(training(), settings.sedil()):
        parts = learned.model.parts()
        panels = [Atoms(name, parts[name]) for name in ("Down", "Across", "Products")]
        yield Frame(panels, _numbers(learned.model.arrays["rows"]), learned.progress)


def _filled(mask: np.ndarray) -> Frame:
    """A face with pixels missing, filled by a dictionary of faces and by one of cosines."""
    crop = scene("training/astronaut.png", np.s_[84:164, 184:264])
    clean, cosines = Shrink(crop.shape, mask.shape).apply(crop), overcomplete_dct(64, 128)
    models = {
        "Learned": library.load("faces"),
        "Cosines": Dictionary({"rows": cosines, "columns": cosines}, {}),
    }
    results = {name: restored(clean, Inpaint(mask=mask), model) for name, model in models.items()}
    shown = {"The face": clean, "What is known": clean * ~mask} | results
    figures = {f"{name}, dB": psnr(clean[mask], result[mask]) for name, result in results.items()}
    return Frame([PicturePanel(*each) for each in shown.items()], figures)


@dataclass(frozen=True, kw_only=True)
class Scattered(Settings):
    """The control of `sprinkled`."""

    known: float = setting(20.0, "Known pixels, %", "The share that is not missing.", span=(3, 60))


def sprinkled(settings: Scattered) -> Frame:
    """Shows a face rebuilt from a few scattered pixels."""
    frame = _filled(np.random.default_rng(0).random((64, 64)) < 1 - settings.known / 100)
    return Frame(frame.panels, {"Known, %": settings.known, **frame.figures})


@dataclass(frozen=True, kw_only=True)
class MissingBlock(Settings):
    """The control of `face`."""

    size: int = setting(24, "Missing block", "Its side, in pixels.", span=(8, 36), whole=True)


def face(settings: MissingBlock) -> Frame:
    """Shows a face with a hole that grows from the corner of an eye over all of it."""
    mask, top = np.zeros((64, 64), bool), max(14 - settings.size // 2, 0)
    mask[top : top + settings.size, 60 - settings.size : 60] = True
    return _filled(mask)


DEMOS = {
    "product": Demo(Pair, restarting(product), lambda _: Opening("explore", "odct")),
    "factors": Demo(
        Factors, restarting(factors), lambda s: in_train("sedil-separable", **s.sedil().values())
    ),
    "scattered face": Demo(Scattered, restarting(sprinkled), lambda _: Opening("explore", "faces")),
    "face": Demo(MissingBlock, restarting(face), lambda _: Opening("explore", "faces")),
}
