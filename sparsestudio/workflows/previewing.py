"""Computing a preview: the export's own tiles, those in view first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..engine.core.image import Image
from ..engine.core.runs import Run, relayed
from ..engine.evaluation.scores import decibels
from ..engine.evaluation.trials import middle
from ..engine.measuring.findings import Finding
from ..engine.restoration import Restoration
from ..engine.restoring.scheduling import Restored
from ..engine.restoring.tiles import Tile
from ..engine.tasks.task import Damage, Task, Trial
from ..files.pictures.ranges import natural_range
from .steps import Step

EXPERIMENT_SIZE = (1024, 1024)
Curves = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Request:
    """One preview that is asked for: a task with its values and model, on one image."""

    image: Image
    plane: int
    kind: type[Task]
    values: Mapping[str, Any]
    model: str
    with_cost: bool = False
    damage: Damage | None = None  # makes it an experiment

    def step(self) -> Step:
        """The step that it stands for. This loads the model."""
        return Step.of(self.kind, self.values, self.model)


@dataclass(frozen=True)
class View:
    """What is looked at: left, top, right and bottom as shares of the picture, most urgent first."""

    plane: int
    areas: Sequence[np.ndarray] | None  # None: all of all planes


@dataclass(frozen=True)
class Prepared:
    """A preview's first snapshot: what is known before any tile is."""

    request: Request
    step: Step
    restoration: Restoration
    trial: Trial | None
    sigma: float  # as measured
    findings: Sequence[Finding] = ()
    progress: float = 0.0

    @property
    def plane(self) -> int:
        """Which of the restoration's planes is on show. A trial has only one."""
        return 0 if self.trial else self.request.plane


def tiles_in(view: View, restoration: Restoration) -> list[Tile]:
    """The tiles that a view needs, from the middle of each area outwards."""
    if view.areas is None or restoration.truth is not None:
        return restoration.tiles
    tiles = [tile for tile in restoration.tiles if tile.plane == view.plane]
    firsts, lasts = np.hsplit(np.array([[t.left, t.top, t.right, t.bottom] for t in tiles]), 2)
    size, chosen = np.array(restoration.shape[::-1]), list[Tile]()
    for area in view.areas:
        low, high = size * area[:2], size * area[2:]
        is_seen = np.all((firsts < high) & (lasts > low), axis=1)
        distances = np.linalg.norm(firsts + lasts - low - high, axis=1)
        chosen += [tiles[index] for index in distances.argsort() if is_seen[index]]
    return list(dict.fromkeys(chosen))


def previewing(request: Request, view: View) -> Run[Prepared | Restored]:
    """Prepares a request, and then solves the tiles in view. Send a new `View` to steer it."""
    step, plane = request.step(), request.image.planes[request.plane]
    image, task, trial = request.image, step.task, None
    if request.damage:
        window = middle(plane.shape, EXPERIMENT_SIZE)
        trial = task.trial(plane, request.damage, natural_range(image), window)
        image, task = trial.damaged, trial.task
    truth = trial.clean if trial else None
    restoration = Restoration(image, task, step.model, step.tuning, request.with_cost, truth)
    sigma = restoration.observation(0 if trial else request.plane).measured_sigma()
    findings = [] if trial else task.findings(plane)
    view = (yield Prepared(request, step, restoration, trial, sigma, findings)) or view
    run = restoration.run(tiles_in(view, restoration), drafts=True)
    yield from relayed(run, lambda snapshot: snapshot, partial(tiles_in, restoration=restoration))


def mean_curves(done: Mapping[Tile, Curves], trial: Trial | None) -> dict[str, np.ndarray]:
    """The cost, its terms and the PSNR by iteration, averaged over the pixels of some tiles."""
    gathered = defaultdict(list)
    for tile, curves in done.items():
        for name, curve in curves.items():
            gathered[name].append((curve, (tile.bottom - tile.top) * (tile.right - tile.left)))
    means = {}
    for name, entries in gathered.items():
        alike, areas = zip(*(e for e in entries if len(e[0]) == len(entries[0][0])), strict=True)
        means[name] = np.average(alike, axis=0, weights=areas)
    errors = means.pop("error", None)
    if means:
        means = {"cost": np.sum(list(means.values()), axis=0), **means}
    if errors is not None and trial:
        means["PSNR"] = np.array([decibels(error, trial.levels) for error in errors])
    return means
