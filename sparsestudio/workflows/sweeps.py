"""A grid of runs over a method's settings. Each model is saved as it is done, so a sweep can resume."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.core.signals import Signals
from ..engine.evaluation.scores import psnr
from ..engine.evaluation.trials import usual_trial
from ..engine.models.model import SparseModel
from ..engine.restoration import Restoration
from ..files.atomic import write_bytes
from ..files.models import read_model, save_model
from ..files.pictures.picture import Picture
from ..files.pictures.ranges import natural_range
from ..files.spreadsheets import csv_bytes
from . import training
from .grids import BRIEF, Grid

MEASURES = ("condition_number", "coherence", "psnr")


@dataclass(frozen=True)
class Point:
    """One model of a sweep: its file, the settings that vary, and how good it is."""

    path: Path
    values: Mapping[str, Any]
    condition_number: float
    coherence: float
    psnr: float

    @property
    def row(self) -> dict[str, Any]:
        """Its settings and measures, by the names of the table's columns."""
        return {**self.values, **{name: getattr(self, name) for name in MEASURES}}


@dataclass(frozen=True)
class Swept:
    """A snapshot of a running sweep."""

    points: Sequence[Point]  # all so far
    progress: float
    remark: str = ""  # at the end, on any points that the method refused


def _images_in(item: Image | Sequence[Image]) -> Sequence[Image]:
    return [item] if isinstance(item, Image) else item


def _score(model: SparseModel, group: Sequence[Image]) -> float:
    test = usual_trial(group, model.usual_kind, natural_range(group[-1]), (192, 192))
    result = Restoration(test.damaged, test.task, model).result()
    return psnr(test.clean.pixels, result.pixels, test.levels)


def _digest(grid: Grid, data: Sequence[Any]) -> str:
    """Of all that the points share. For GOAL with its defaults, it is what release 0.2.0 made."""
    shared = grid.shared
    words = [str(shared.pop(name, "")) for name in BRIEF]
    words += [grid.method.name] * (grid.method.name != "goal")
    words += [f"{name}={value}" for name, value in sorted(shared.items())]
    digest = hashlib.sha256(" ".join(words).encode())
    for image in (image for item in data for image in _images_in(item)):
        digest.update(np.ascontiguousarray(image.pixels).data)
    return digest.hexdigest()[:8]


def _spelled(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) and float(f"{value:g}") == value else str(value)


def sweep(sources: Sequence[Path | Picture], grid: Grid, folder: Path) -> Run[Swept]:
    """Trains and scores a model for each point of the grid, and saves them in `folder`.

    The last image or pair, if there are several, is kept out of training to score the models on.
    A point whose settings do not go together is left out.
    """
    method, points, refusals = grid.method, list[Point](), list[InputError]()
    data, start = training.read_data(method, sources), training.starting_model(method, None)
    if isinstance(data, Signals):
        raise InputError("A sweep scores its models on a picture, so it cannot learn from signals.")
    begin, digest = training.learner(method, data[:-1] or data, sources), _digest(grid, data)
    for done, values in enumerate(wanted := grid.points):
        words = [f"{name} {_spelled(value)}" for name, value in values.items()]
        path = folder / f"{' '.join(words)} {digest}.npz"
        if not path.exists():
            try:
                with closing(begin(method.settings.create(grid.shared | values), start)) as run:
                    while (learned := next(run)).progress < 1:
                        yield Swept(points, (done + 0.9 * learned.progress) / len(wanted))
                score = _score(learned.model, _images_in(data[-1]))
            except InputError as error:
                refusals.append(error)
                continue
            save_model(learned.model.with_record(psnr=score), path)
        found = read_model(path).summary()
        if "psnr" not in found:
            raise InputError(f"{path} is not from a sweep; move it away.")
        points = [*points, Point(path, values, *(found[name] for name in MEASURES))]
    if not points:
        raise refusals[0]
    rows = [[*point.row.values(), point.path.name] for point in points]
    table = csv_bytes([(*points[0].row, "file"), *rows], "ascii")
    # Named by its content, so that neither another grid's table nor an edited one is replaced.
    if not (path := folder / f"sweep {hashlib.sha256(table).hexdigest()[:8]}.csv").exists():
        write_bytes(table, path)
    remark = f"Left out {len(refusals)} of {len(wanted)} points: {refusals[0]}" if refusals else ""
    yield Swept(points, 1.0, remark)
