"""A grid of GOAL runs over κ and μ. Each operator is saved as it is done, so a sweep can resume."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.core.settings import Settings, restated, setting
from ..engine.evaluation.scores import psnr
from ..engine.evaluation.trials import usual_trial
from ..engine.models.analysis.goal import GoalSettings, learn_goal
from ..engine.models.model import SparseModel
from ..engine.restoration import Restoration
from ..files.atomic import write_bytes
from ..files.models import read_model, save_model
from ..files.pictures.picture import Picture
from ..files.pictures.ranges import natural_range
from ..files.spreadsheets import csv_bytes
from .training import read_images

COLUMNS = ("kappa", "mu", "condition_number", "coherence", "psnr")
_ENDS = {"symbol": "", "limits": (1e-3, 1e9)}


@dataclass(frozen=True, kw_only=True)
class SweepSettings(Settings):
    """The grid of κ and μ, and how long each operator is trained."""

    size: int = setting(5, "Grid size", "How many values of κ, and of μ.", span=(2, 10), whole=True)
    kappa_from: float = restated(GoalSettings, "kappa", 5e3, label="κ from", **_ENDS)
    kappa_to: float = restated(GoalSettings, "kappa", 3e5, label="κ to", **_ENDS)
    mu_from: float = restated(GoalSettings, "mu", 100.0, label="μ from", **_ENDS)
    mu_to: float = restated(GoalSettings, "mu", 1e5, label="μ to", **_ENDS)
    patches: int = restated(GoalSettings, "patches", 20_000)
    iterations: int = restated(
        GoalSettings, "iterations", 200, help="How many steps each operator gets."
    )


@dataclass(frozen=True)
class Point:
    """One operator of a sweep: its file, its κ and μ, and how good it is."""

    path: Path
    kappa: float
    mu: float
    condition_number: float
    coherence: float
    psnr: float


@dataclass(frozen=True)
class Swept:
    """A snapshot of a running sweep."""

    points: Sequence[Point]  # all so far
    progress: float


def _score(model: SparseModel, image: Image) -> float:
    test = usual_trial([image], "denoise", natural_range(image), (192, 192))
    result = Restoration(test.damaged, test.task, model).result()
    return psnr(test.clean.pixels, result.pixels, test.levels)


def sweep(sources: Sequence[Path | Picture], settings: SweepSettings, folder: Path) -> Run[Swept]:
    """Trains and scores an operator for each point of the grid, and saves them in `folder`.

    The last image, if there are several, is kept out of training to score the operators on.
    """
    images, points = read_images(sources), list[Point]()
    data = hashlib.sha256(f"{settings.patches} {settings.iterations}".encode())
    for image in images:
        data.update(np.ascontiguousarray(image.pixels).data)
    grid = product(
        np.geomspace(settings.kappa_from, settings.kappa_to, settings.size).tolist(),
        np.geomspace(settings.mu_from, settings.mu_to, settings.size).tolist(),
    )
    usual = GoalSettings(patches=settings.patches, iterations=settings.iterations)
    for kappa, mu in (map(float, (f"{kappa:.3g}", f"{mu:.3g}")) for kappa, mu in grid):
        path = folder / f"kappa {kappa:g} mu {mu:g} {data.hexdigest()[:8]}.npz"
        if not path.exists():
            chosen = replace(usual, kappa=kappa, mu=mu)
            with closing(learn_goal(images[:-1] or images, chosen)) as run:
                while (learned := next(run)).progress < 1:
                    yield Swept(points, (len(points) + 0.9 * learned.progress) / settings.size**2)
            save_model(learned.model.with_record(psnr=_score(learned.model, images[-1])), path)
        found = read_model(path).summary()
        if "psnr" not in found:
            raise InputError(f"{path} is not from a sweep; move it away.")
        points = [*points, Point(path, kappa, mu, *(found[name] for name in COLUMNS[2:]))]
    rows = [[*(getattr(point, name) for name in COLUMNS), point.path.name] for point in points]
    table = csv_bytes([(*COLUMNS, "file"), *rows], "ascii")
    # Named by its content, so that neither another grid's table nor an edited one is replaced.
    if not (path := folder / f"sweep {hashlib.sha256(table).hexdigest()[:8]}.csv").exists():
        write_bytes(table, path)
    yield Swept(points, 1.0)
