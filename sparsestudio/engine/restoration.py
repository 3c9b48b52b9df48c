"""Restoring an image tile by tile. A preview is the export's own tiles, in another order."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from threading import Event, Lock
from typing import Any

import numpy as np

from .degradations import Blur, Degradation, Mask
from .errors import InputError
from .holes import read_filled
from .image import Image, Plane, Window, to_dtype
from .model import Estimate, Model, Problem
from .noise import Noise
from .noise_meter import measure_noise
from .runs import Run, finish, last_of
from .tasks import Denoise, Depth, Inpaint, Task
from .threads import CORES, pool, serial_blas
from .tiles import Tile, grid

OUTLIER = 50.0  # times the image's range; what lies beyond bypasses the model, and cannot ring
FAINTEST = 1e-5  # noise below this share of the range is no noise
DRAFT_SECONDS = 0.04


@dataclass(frozen=True)
class Piece:
    """A tile's pixels as (height, width, samples), in the image's own type and units."""

    tile: Tile
    pixels: np.ndarray
    final: bool = True
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by iteration


@dataclass(frozen=True)
class Restored:
    """A snapshot of a restoring run: the pieces that are new since the last one."""

    pieces: Sequence[Piece]
    progress: float


class Restoration:
    """One task on one image. `of` makes it and checks the input; the work is done by `run`.

    With `with_cost`, pieces carry the terms of the cost; with `truth`, the squared error.
    """

    def __init__(
        self,
        image: Image,
        task: Task,
        model: Model,
        with_cost: bool = False,
        truth: Image | None = None,
    ) -> None:
        self.image, self.task, self.model = image, task, model
        self.with_cost, self.truth = with_cost, truth
        if task.name not in model.tasks:
            raise InputError(
                f"This model is for another task: it can {' and '.join(model.tasks)}, not {task.name}."
            )
        self.degradation = task.degradation(image.shape)
        self.shape = self.degradation.result_shape(image.shape)
        image.check_resized(self.shape)
        side, self.margin = model.tiling(task, image.planes[0].colours.shape[2])
        if isinstance(self.degradation, Blur):
            self.margin += -(-max(self.degradation.psf.shape) // 8) * 8
            side = max(side, 5 * self.margin)
        is_worth_two_cores = len(image.planes) == 1 and self.shape[0] >= max(160, 5 * self.margin)
        self.tiles = grid(self.shape, len(image.planes), side, 1 + is_worth_two_cores)
        self.planes = self._planes()
        self.adapted: dict[int, Model] = {}
        self._adaptations: dict[int, Iterator[Model | None]] = {}
        self._adapting = Lock()

    @staticmethod
    def of(image: Image, task: Task, model: Model, **options: Any) -> "Restoration":
        from .depth.restoration import DepthRestoration

        return (DepthRestoration if isinstance(task, Depth) else Restoration)(
            image, task, model, **options
        )

    def _planes(self) -> list[Plane]:
        if isinstance(self.task, Inpaint):
            return [Plane(plane.samples, self.task.mask) for plane in self.image.planes]
        return self.image.planes

    def measured_noise(self, plane: Plane) -> Noise:
        return plane.measured(measure_noise)

    def measured_sigma(self, index: int) -> float:
        """Of a plane, in the image's own units."""
        return self.measured_noise(self.planes[index]).sigma * self.planes[index].levels[1]

    def _degradation(self, plane: Plane) -> Degradation:
        return self.degradation

    def _read(self, plane: Plane, window: Window) -> np.ndarray:
        return read_filled(plane, window)

    def _with_context(self, problem: Problem, index: int, window: Window) -> Problem:
        """Adds the slices around a plane, in its units, for a model that takes a stack as a volume."""
        slices, plane = self.model.tuned(self.task).get("slices", 1), self.planes[index]
        stack = self.image.stack_through(index) if slices > 1 else [index]
        first = max(0, min(stack.index(index) - slices // 2, len(stack) - slices))
        chosen = [self.planes[each] for each in stack[first : first + slices]]
        if len(chosen) == 1 or any(each.channels != plane.channels for each in chosen):
            return problem
        slab = [
            np.where(
                known := each.known(window),
                plane.normalised(each.colours[window], known),
                problem.observed,
            )
            for each in chosen
        ]
        return replace(
            problem,
            slab=np.stack(slab, axis=1).clip(-OUTLIER, OUTLIER),
            slab_index=chosen.index(plane),
        )

    def model_for(self, index: int) -> Iterator[Model | None]:
        """None until the model has been adapted to the plane, by whichever tiles are waiting."""
        plane = self.planes[index]
        while index not in self.adapted:
            with self._adapting:
                if index not in self.adapted:
                    steps = self._adaptations.setdefault(
                        index, self.model.adapted(plane, self.noise(plane))
                    )
                    if model := next(steps):
                        self.adapted[index] = model
                        del self._adaptations[index]
                        break
            yield None
        yield self.adapted[index]

    def _polished(self, values: np.ndarray, problem: Problem) -> np.ndarray:
        return values

    def _in_own_units(self, plane: Plane, values: np.ndarray, window: Window) -> np.ndarray:
        return plane.in_own_units(values)

    def noise(self, plane: Plane) -> Noise | None:
        """What is to be removed: the noise that was given or measured, times the strengths."""
        task = self.task
        if not task.is_noisy:
            return None
        if task.sigma is None:
            noise = self.measured_noise(plane)
        else:
            noise = Noise.white(min(task.sigma / plane.levels[1], OUTLIER), plane.channels)
        noise = noise.scaled(task.strength, task.strength * task.colour_strength)
        return noise if noise.sigma > FAINTEST else None

    def pieces(self, tile: Tile, drafts: bool = False) -> Iterator[Piece | None]:
        """Solves a tile, yielding after every iteration: None or a draft, and last the result."""
        plane, task = self.planes[tile.plane], self.task
        noise = self.noise(plane)
        kept = self._kept(plane, tile.window, noise)
        if kept is not None and kept.all():
            yield Piece(tile, plane.samples[tile.window])
            return
        window = tile.widened(self.margin, self.shape)
        degradation, source = self._degradation(plane).within(window)
        if isinstance(degradation, Mask):
            degradation = degradation.anchored(2 * self.margin // 3)
        raw = self._read(plane, source)
        observed = raw.clip(-OUTLIER, OUTLIER)

        problem = self._with_context(
            Problem(task, degradation, observed, noise, self.with_cost, tile.inside(window)),
            tile.plane,
            window,
        )

        def core(values: np.ndarray) -> np.ndarray:
            return degradation.framed(values)[..., *tile.inside(window)]

        outliers = core(degradation.start(raw - observed)) if (raw != observed).any() else 0

        def colours(estimate: Estimate) -> np.ndarray:
            values = core(self._polished(estimate.values, problem)) + outliers
            if isinstance(task, Denoise) and task.grain:
                values[0] += task.grain * (core(raw)[0] - values[0])
            return self._in_own_units(plane, values, tile.window)

        def pixels(estimate: Estimate) -> np.ndarray:
            samples = to_dtype(colours(estimate), plane.samples.dtype)
            if kept is not None and kept.any():
                samples[kept] = plane.colours[tile.window][kept]
            if plane.alpha is None:
                return samples
            if kept is not None:
                return np.dstack([samples, plane.alpha[tile.window]])
            return np.dstack([samples, core(_enlarged_alpha(plane.alpha[source], degradation))])

        curves, shown = defaultdict(list), time.perf_counter()
        model = yield from last_of(self.model_for(tile.plane), None)
        assert model
        for estimate in model.estimates(problem):
            for name, term in estimate.terms.items():
                curves[name].append(term)
            if self.truth is not None:
                clean = self.truth.planes[tile.plane].colours[tile.window]
                curves["error"].append(float(np.nanmean((colours(estimate) - clean) ** 2)))
            if drafts and time.perf_counter() - shown > DRAFT_SECONDS:
                yield Piece(tile, pixels(estimate), final=False)
                shown = time.perf_counter() + 4 * DRAFT_SECONDS
            else:
                yield None
        yield Piece(tile, pixels(estimate), curves=curves)

    def _kept(self, plane: Plane, window: Window, noise: Noise | None) -> np.ndarray | None:
        """The pixels that stay bit for bit, or None if the size changes."""
        if self.shape != plane.shape:
            return None
        known = plane.known(window)
        only_fills = noise is None and isinstance(self.task, Denoise | Inpaint | Depth)
        kept = known & only_fills
        if plane.alpha is not None:
            kept |= plane.alpha[window] == 0
        return kept

    def run(self, wanted: Sequence[Tile] | None = None, drafts: bool = False) -> Run[Restored]:
        """Solves the `wanted` tiles in their order, on all cores; send another list to steer."""
        arrivals: SimpleQueue[Piece | Future[None]] = SimpleQueue()
        stopped = Event()

        def work(tile: Tile) -> None:
            with serial_blas():
                pieces = self.pieces(tile, drafts)
                while not stopped.is_set():
                    if piece := next(pieces):
                        arrivals.put(piece)
                        if piece.final:
                            return

        waiting = deque(self.tiles if wanted is None else wanted)
        started: set[Tile] = set()
        running, finished = 0, 0
        try:
            with serial_blas():
                while True:
                    while waiting and running < CORES:
                        started.add(tile := waiting.popleft())
                        pool().submit(work, tile).add_done_callback(arrivals.put)
                        running += 1
                    pieces = []
                    try:
                        arrival = arrivals.get(timeout=0.02 if running else 0)
                    except Empty:
                        pass  # yield all the same: that is where a run can be stopped
                    else:
                        if isinstance(arrival, Piece):
                            pieces.append(arrival)
                        else:
                            arrival.result()
                            running, finished = running - 1, finished + 1
                    left = running + len(waiting)
                    steer = yield Restored(pieces, finished / (finished + left) if left else 1.0)
                    if steer is not None:
                        waiting = deque(tile for tile in steer if tile not in started)
        finally:
            stopped.set()

    def result(self, watch: Callable[[Restored], object] | None = None) -> Image:
        result = self.image.blank(self.shape)

        def collect(snapshot: Restored) -> None:
            for piece in snapshot.pieces:
                paste(piece, result)
            if watch:
                watch(snapshot)

        finish(self.run(), collect)
        return result

    def result_here(self) -> Image:
        """On the caller's thread, so that a small picture need not queue for the cores."""
        result = self.image.blank(self.shape)
        for tile in self.tiles:
            for piece in filter(None, self.pieces(tile)):
                paste(piece, result)
        return result


def paste(piece: Piece, image: Image) -> None:
    image.planes[piece.tile.plane].samples[piece.tile.window] = piece.pixels


def _enlarged_alpha(alpha: np.ndarray, degradation: Degradation) -> np.ndarray:
    peak = float(alpha.max())  # counting from here keeps what is opaque exactly opaque
    enlarged = degradation.start(alpha - peak) + peak
    return to_dtype(enlarged.clip(alpha.min(), peak), alpha.dtype)
