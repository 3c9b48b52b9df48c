"""Computing a preview: the export's own tiles, those in view first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.evaluation.scores import decibels
from ..engine.evaluation.trials import middle
from ..engine.measuring.findings import Finding
from ..engine.restoration import Restoration
from ..engine.restoring.scheduling import Restored
from ..engine.restoring.tiles import Tile
from ..engine.tasks.task import Damage, Trial
from ..files.pictures.ranges import natural_range
from .steps import Known, Step, StepRestoration

EXPERIMENT_SIZE = (1024, 1024)
Curves = Mapping[str, Sequence[float]]
Point = tuple[float, float]  # across and down, as shares of the picture
Box = tuple[float, float, float, float]  # left, top, right and bottom, likewise


@dataclass(frozen=True)
class Request:
    """One preview that is asked for: the last of some steps, on what the others have made."""

    image: Image
    plane: int
    steps: tuple[Step, ...]
    with_cost: bool = False
    damage: Damage | None = None  # makes it an experiment
    known: Known | None = None
    is_due: bool = False  # all of it is needed, by the document or by a later step

    @property
    def step(self) -> Step:
        """The step that is previewed."""
        return self.steps[-1]

    def is_served_by(self, other: Request | None) -> bool:
        """Whether the preview of the other may simply go on."""
        if not other or self.damage or other.damage or self.known:
            return False
        has_cost = other.with_cost or not self.with_cost
        return (self.image, self.steps) == (other.image, other.steps) and has_cost


@dataclass(frozen=True)
class Area:
    """A part of some planes that is looked at, and the place in it that is to answer first."""

    groups: Sequence[Sequence[int]]  # of planes, in turn; those of a group are seen together
    box: Box = (0, 0, 1, 1)
    focus: Point = (0.5, 0.5)


@dataclass(frozen=True)
class View:
    """The plane whose findings are on show, and what is looked at, most urgent first."""

    plane: int
    areas: Sequence[Area]
    is_whole: bool = False  # then all else follows


@dataclass(frozen=True)
class Prepared:
    """What is known before any tile is. It comes first, and again for each plane that is shown."""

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
    """The tiles that a view needs, from the focus of each area outwards."""
    tiles, areas = restoration.tiles, view.areas
    if restoration.truth is not None:  # a trial has one plane, and is scored as a whole
        areas = [*(replace(area, groups=[[0]]) for area in areas), Area([[0]])]
    count = len(tiles) // len(restoration.image.planes)  # each plane has the same grid
    corners = np.array([[t.left, t.top, t.right, t.bottom] for t in tiles[:count]])
    firsts, lasts = np.hsplit(corners, 2)
    size, chosen = np.array(restoration.shape[::-1]), list[int]()
    for area in areas:
        is_seen = np.all((firsts < size * area.box[2:]) & (lasts > size * area.box[:2]), axis=1)
        focus = size * area.focus
        to_edge = np.linalg.norm(focus.clip(firsts, lasts) - focus, axis=1)
        order = np.lexsort((np.linalg.norm(firsts + lasts - 2 * focus, axis=1), to_edge))
        cells, groups = order[is_seen[order]], np.array(area.groups)
        chosen += (count * groups[:, None, :] + cells[:, None]).ravel().tolist()
    rest = restoration.order if view.is_whole else []
    return [*dict.fromkeys([*(tiles[index] for index in chosen), *rest])]


def previewing(request: Request, view: View) -> Run[Prepared | Restored]:
    """Prepares a request, and then solves the tiles in view. Send a new `View` to steer it."""
    step, image, trial = request.step, request.image, None
    task = step.task
    if request.damage:
        plane = image.planes[request.plane]
        window = middle(plane.shape, EXPERIMENT_SIZE)
        trial = task.trial(plane, request.damage, natural_range(image), window)
        image, task = trial.damaged, trial.task
        restoration = Restoration(
            image, task, step.model, step.tuning, request.with_cost, trial.clean
        )
    else:
        restoration = StepRestoration(step, image, request.known, request.with_cost)

    def prepared(index: int) -> Prepared:
        sigma = restoration.observation(0 if trial else index).measured_sigma()
        findings = [] if trial else task.findings(image, index)
        return Prepared(replace(request, plane=index), step, restoration, trial, sigma, findings)

    for _ in task.searching(image.planes[0 if trial else request.plane]):
        view = (yield Restored((), 0.0)) or view
    view = (yield prepared(shown := request.plane)) or view
    with closing(restoration.run([], drafts=True)) as run:
        next(run)
        sent: View | None = view
        while True:
            if sent and sent.plane != shown and not trial:
                sent = (yield prepared(shown := sent.plane)) or sent
            else:
                sent = yield run.send(sent and tiles_in(sent, restoration))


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
