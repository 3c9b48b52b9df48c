"""What the demonstrations of several lessons do alike."""

from typing import Any

import numpy as np

from ..engine.core.image import Image
from ..engine.models.model import SparseModel
from ..engine.restoration import Restoration
from ..engine.tasks.task import Task
from ..files import library, samples
from .frames import Opening


def restored(pixels: np.ndarray, task: Task, model: SparseModel | str) -> np.ndarray:
    """The result of a task with a model, or with the included model of that name."""
    model = library.load(model) if isinstance(model, str) else model
    return Restoration(Image(pixels), task, model).result(here=True).pixels


def in_train(method: str, **values: Any) -> Opening:
    """Leads on to Train, with a method and its settings, on the included pictures."""
    return Opening("train", method, values=values, sources=samples.training())
