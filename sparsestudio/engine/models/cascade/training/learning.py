"""Training or fine-tuning one network of a cascade, as a run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....core.image import Image
from ....core.runs import Run
from ....core.settings import Settings, restated, setting
from ...descent import PatchSettings
from ...model import Learned, SparseModel
from ..model import Cascade
from ..structure import LAYOUTS

VALIDATIONS = 40  # in the course of a run


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Settings):
    """How long and how fast a network learns, and on how much at a time."""

    learning_rate: float = setting(
        1e-3,
        "Learning rate",
        "Raising it adapts faster, and forgets more of what the cascade knew.",
        span=(1e-5, 3e-2), log=True,
    )  # fmt: skip
    iterations: int = setting(
        400,
        "Iterations",
        "The learning rate falls to zero over this many steps.",
        span=(20, 1e5), limits=(1, 1e7), log=True, whole=True,
    )  # fmt: skip
    crops: int = setting(
        4,
        "Crops",
        "How many crops each step learns from.",
        span=(2, 128),
        log=True,
        whole=True,
        live=False,
    )
    crop_size: int = setting(
        64,
        "Crop size",
        "The side of a crop; a multiple of 32.",
        span=(32, 256),
        whole=True,
        live=False,
    )
    seed: int = restated(
        PatchSettings, "seed", 0, help="The same seed draws the same crops and the same noise."
    )

    def rate_at(self, iteration: int) -> float:
        warm_up = min(1.0, (iteration + 1) / min(100, self.iterations / 10))
        return (
            self.learning_rate * warm_up * min(1.0, max(0.0, 1 - iteration / self.iterations) / 0.7)
        )


@dataclass(frozen=True, kw_only=True)
class CascadeSettings(TrainingSettings):
    """The settings of training, and which network for pictures is trained."""

    network: str = setting(
        "denoise",
        "Network",
        "Which task's network learns. Denoise is grey or colour, as the images are.",
        choices=("denoise", "grey", "colour", "upscale", "inpaint", "deblur"), live=False,
    )  # fmt: skip


def learn_cascade(
    images: Sequence[Image], settings: CascadeSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Trains one of a cascade's networks on clean pictures."""
    planes = [plane for image in images for plane in image.planes]
    name = settings.network
    if name == "denoise":
        name = "colour" if any(plane.channels == 3 for plane in planes) else "grey"
    return _learn(name, planes, settings, start)


def learn_depth_cascade(
    pairs: Sequence[Sequence[Image]], settings: TrainingSettings, start: SparseModel | None = None
) -> Run[Learned]:
    """Trains a cascade's depth network on pictures with their depth maps."""
    return _learn("depth", pairs, settings, start)


def _learn(
    name: str, data: Sequence[Any], settings: TrainingSettings, start: SparseModel | None
) -> Run[Learned]:
    """Trains one network and keeps the start's others. An unfinished run goes on where it was."""
    if not find_spec("torch"):
        raise InputError(
            'Training a cascade needs PyTorch: run pip install ".[train]" in the checkout.'
        )
    if not isinstance(start, Cascade | None):
        raise InputError("A cascade can only continue from a cascade.")
    from .crops import clean_pieces, guided_pieces, held_back
    from .trainer import Trainer

    arrays, entries = (dict(start.arrays), dict(start.record["networks"])) if start else ({}, {})
    earlier = start.networks.get(name) if start else None
    layout = LAYOUTS[name]
    if earlier and earlier.layout.stride != layout.stride:  # it cannot grow into the usual shape
        layout = earlier.layout
    first = 0
    if earlier and entries[name]["settings"] == settings.values():
        first = entries[name]["iterations"] % settings.iterations

    side = settings.crop_size // 32 * 32
    pieces = (
        guided_pieces(data, side) if name == "depth" else clean_pieces(data, layout.channels, side)
    )
    trainer = Trainer(
        name,
        layout,
        earlier.weights if earlier else None,
        held_back(pieces, side),
        (settings.crops, side),
        settings.seed + first,
    )
    curves, loss = {}, None
    for iteration in count(first):
        if iteration > first:
            step_loss = float(trainer.step(settings.rate_at(iteration - 1)))
            loss = step_loss if loss is None else 0.95 * loss + 0.05 * step_loss
        is_last = iteration >= settings.iterations
        is_checked = (
            iteration == first
            or is_last
            or iteration % max(settings.iterations // VALIDATIONS, 10) == 0
        )
        if trainer.graph and not is_checked:
            continue  # fetching the weights from a GPU takes as long as a step
        if is_checked:
            curves = {"validation PSNR": trainer.validation_psnr()}
        arrays |= {f"{name}.{key}": weight for key, weight in trainer.arrays().items()}
        entry = {"layout": asdict(layout), "settings": settings.values(), "iterations": iteration}
        record = {"method": "cascade", "shown": name, "networks": {**entries, name: entry}}
        progress = min(1.0, iteration / settings.iterations)
        changed = yield Learned(
            Cascade(arrays, record),
            iteration,
            {"loss": np.nan if loss is None else loss, **curves},
            progress,
        )
        settings = changed or settings
