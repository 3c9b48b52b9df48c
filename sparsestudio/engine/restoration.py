"""Where a task meets a model. A preview is the export's own tiles, in another order."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from .core.errors import InputError
from .core.image import Image
from .core.runs import Run, finish
from .core.sharing import SharedSteps
from .models.model import SparseModel
from .models.signal_model import NO_PICTURES, SignalModel
from .restoring.scheduling import Piece, Restored, solve_tiles, staggered
from .restoring.tiles import Tile, grid
from .restoring.uneven import level_by_level
from .tasks.cutout import Cutout
from .tasks.register import TASKS
from .tasks.task import Task

DRAFT_SECONDS = 0.04


class Restoration:
    """One task on one image with one model. Making it checks the input; `run` does the work.

    `tuning` holds the model's settings. With `with_cost`, pieces carry the terms of the cost;
    with `truth`, the squared error.
    """

    def __init__(
        self,
        image: Image,
        task: Task,
        model: SparseModel,
        tuning: Mapping[str, Any] | None = None,
        with_cost: bool = False,
        truth: Image | None = None,
    ) -> None:
        self.image, self.task, self.model = image, task, model
        self.with_cost, self.truth = with_cost, truth
        if isinstance(model, SignalModel):
            raise InputError(NO_PICTURES)
        if not model.solves(task.kind):
            able = " and ".join(name for name, each in TASKS.items() if model.solves(each.kind))
            raise InputError(f"This model is for another task: it can {able}, not {task.name}.")
        self.tuning = {**model.defaults(task.kind), **(tuning or {})}
        self.observation = cache(partial(task.observe_in, image))
        self.adaptations = [SharedSteps[SparseModel | None](None) for _ in image.planes]

        degradation, result = task.degradation(image.shape), task.blank(image)
        tiling = partial(model.tiling, degradation, result.planes[0].colours.shape[2])
        side, usual = tiling(task.is_noisy)
        self.margins = tiling(False)[1], usual  # without noise, and with it
        self.dtype, self.shape = result.pixels.dtype, result.shape
        if (
            margin := degradation.margin(usual)
        ) > usual:  # a map that reaches far needs larger tiles
            side = max(side, 5 * margin)
        is_worth_two_cores = len(image.planes) == 1 and self.shape[0] >= max(160, 5 * margin)
        self.tiles = grid(self.shape, len(image.planes), side, 1 + is_worth_two_cores)
        self.solver = task.solver(image)
        if self.solver:
            self.tiles = self.solver.tiles

    @property
    def order(self) -> list[Tile]:
        """All tiles, in the order that keeps the cores busy."""
        return self.solver.order if self.solver else staggered(self.tiles)

    def pieces(self, tile: Tile, drafts: bool = False) -> Iterator[Piece | None]:
        """Solves a tile, yielding after every iteration: None or a draft, and last the result."""
        if self.solver:
            yield from self.solver.pieces(tile, drafts)
            return
        for _ in self.task.searching(self.image.planes[tile.plane]):
            yield None
        observation = self.observation(tile.plane)
        if observation.is_untouched(tile.window):
            yield Piece(tile, observation.plane.samples[tile.window])
            return
        margin = observation.degradation.margin(self.margins[bool(observation.noise)])
        cutout = Cutout(observation, tile, margin)
        adaptation = self.adaptations[tile.plane]
        for _ in adaptation.follow(
            partial(self.model.adapted, observation.plane, observation.noise)
        ):
            yield None
        model = adaptation.last or self.model
        problem = replace(cutout.problem, tuning=self.tuning, with_cost=self.with_cost)
        if observation.neighbours:
            problem = yield from observation.neighbours.posed(problem, model.slices)
        solve = model.estimates if model.heeds_gains else partial(level_by_level, model.estimates)

        curves, shown = defaultdict(list), time.perf_counter()
        for estimate in solve(problem):
            for name, term in estimate.terms.items():
                curves[name].append(term)
            if self.truth is not None:
                clean = self.truth.planes[tile.plane].colours[tile.window]
                curves["error"].append(float(np.nanmean((cutout.colours(estimate) - clean) ** 2)))
            if drafts and time.perf_counter() - shown > DRAFT_SECONDS:
                so_far = {name: tuple(curve) for name, curve in curves.items()}
                yield Piece(tile, cutout.pixels(estimate, self.dtype), False, so_far)
                shown = time.perf_counter() + 4 * DRAFT_SECONDS
            else:
                yield None
        yield Piece(tile, cutout.pixels(estimate, self.dtype), curves=curves)

    def run(self, wanted: Sequence[Tile] | None = None, drafts: bool = False) -> Run[Restored]:
        """Solves the `wanted` tiles in their order, on all cores; send another list to steer."""
        return solve_tiles(
            partial(self.pieces, drafts=drafts), self.order if wanted is None else wanted
        )

    def stepwise[T](self, told: Callable[[float], T]) -> Generator[T, None, Image]:
        """Returns the whole result. So that it can be stopped, it yields `told` of its progress."""
        result = self.task.blank(self.image)
        with closing(self.run()) as run:
            while True:
                for piece in (snapshot := next(run)).pieces:
                    piece.paste_into(result)
                if snapshot.progress >= 1:
                    return result
                yield told(snapshot.progress)

    def result(self, here: bool = False) -> Image:
        """The whole result. `here` keeps to the caller's thread, so that a small picture need not
        queue for the cores.
        """
        result = self.task.blank(self.image)

        def paste(pieces: Iterable[Piece | None]) -> None:
            for piece in filter(None, pieces):
                piece.paste_into(result)

        if here:
            paste(chain.from_iterable(map(self.pieces, self.tiles)))
        else:
            finish(self.run(), lambda snapshot: paste(snapshot.pieces))
        return result
