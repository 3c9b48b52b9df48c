"""Restoring an image tile by tile. A preview is the export's own tiles, in another order."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.holes import read_filled
from ..core.image import Image, Plane, Window, enlarged, to_dtype
from ..core.runs import Run, finish, last_of
from ..measuring.noise import Noise
from ..measuring.noise_meter import measure_noise
from ..models.model import SparseModel
from ..tasks.task import Task
from .degradations import Degradation, Mask
from .problem import Estimate, Problem
from .scheduling import Piece, Restored, solve_tiles
from .tiles import Tile, grid

OUTLIER = 50.0  # times the image's range; what lies beyond bypasses the model, and cannot ring
FAINTEST = 1e-5  # noise below this share of the range is no noise
DRAFT_SECONDS = 0.04


class Restoration:
    """One task on one image. `of` makes it and checks the input; the work is done by `run`.

    With `with_cost`, pieces carry the terms of the cost; with `truth`, the squared error.
    """

    def __init__(
        self,
        image: Image,
        task: Task,
        model: SparseModel,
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
        side, margin = model.tiling(task, image.planes[0].colours.shape[2])
        self.margin = task.margin(margin)
        side = max(side, 5 * self.margin)
        is_worth_two_cores = len(image.planes) == 1 and self.shape[0] >= max(160, 5 * self.margin)
        self.tiles = grid(self.shape, len(image.planes), side, 1 + is_worth_two_cores)
        self.planes = self._planes()
        self.adapted: dict[int, SparseModel] = {}
        self._adaptations: dict[int, Iterator[SparseModel | None]] = {}
        self._adapting = Lock()

    @staticmethod
    def of(image: Image, task: Task, model: SparseModel, **options: Any) -> "Restoration":
        kind = Restoration
        if task.name == "deblur":  # the other tasks need not load SciPy's transforms
            from ..measuring.blur import DeblurRestoration

            kind = DeblurRestoration
        elif task.name == "depth":
            from ..tasks.depth.restoration import DepthRestoration

            kind = DepthRestoration
        return kind(image, task, model, **options)

    def _planes(self) -> list[Plane]:
        if isinstance(self.degradation, Mask):
            return [
                Plane(plane.samples, self.degradation.missing, plane.no_data)
                for plane in self.image.planes
            ]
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

    def model_for(self, index: int) -> Iterator[SparseModel | None]:
        """None until the model has been adapted to the plane, by whichever tiles are waiting."""
        plane = self.planes[index]
        while index not in self.adapted:
            with self._adapting:
                if index not in self._adaptations:
                    self._adaptations[index] = self.model.adapted(plane, self.noise(plane))
                if index not in self.adapted and (model := next(self._adaptations[index])):
                    self.adapted[index] = model
                    self._adaptations[index] = iter(())  # lets go of what it learned from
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
            if task.noise_kept:
                values[0] += task.noise_kept * (core(raw)[0] - values[0])
            return self._in_own_units(plane, values, tile.window)

        def pixels(estimate: Estimate) -> np.ndarray:
            samples = to_dtype(colours(estimate), plane.samples.dtype)
            if plane.no_data is not None:
                _step_off(samples, plane)
                stays = self._stays_no_data(plane, tile.window)
                samples[stays] = enlarged(plane.colours, self.shape, tile.window)[stays]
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

    def _stays_no_data(self, plane: Plane, window: Window) -> np.ndarray:
        """In a window of the result: the no-data pixels that the task is not asked to fill."""
        stays = enlarged(plane.measured(Plane.is_no_data), self.shape, window)
        return stays if plane.hidden is None else stays & ~plane.hidden[window]

    def _kept(self, plane: Plane, window: Window, noise: Noise | None) -> np.ndarray | None:
        """The pixels that stay bit for bit, or None if the size changes."""
        if self.shape != plane.shape:
            return None
        kept = plane.known(window) & (noise is None and self.task.trusts_clean_pixels)
        if plane.alpha is not None:
            kept |= plane.alpha[window] == 0
        return kept

    def run(self, wanted: Sequence[Tile] | None = None, drafts: bool = False) -> Run[Restored]:
        """Solves the `wanted` tiles in their order, on all cores; send another list to steer."""
        return solve_tiles(
            partial(self.pieces, drafts=drafts), self.tiles if wanted is None else wanted
        )

    def result(self) -> Image:
        result = self.image.blank(self.shape)

        def collect(snapshot: Restored) -> None:
            for piece in snapshot.pieces:
                piece.paste_into(result)

        finish(self.run(), collect)
        return result

    def result_here(self) -> Image:
        """On the caller's thread, so that a small picture need not queue for the cores."""
        result = self.image.blank(self.shape)
        for tile in self.tiles:
            for piece in filter(None, self.pieces(tile)):
                piece.paste_into(result)
        return result


def _step_off(samples: np.ndarray, plane: Plane) -> None:
    """Moves results that happen to equal the no-data value one step towards the data."""
    (low, span), hit = plane.levels, samples == plane.no_data
    towards = np.full_like(samples[hit], low + span / 2)
    if samples.dtype.kind == "f":
        samples[hit] = np.nextafter(samples[hit], towards)
    else:
        samples[hit] = np.where(towards >= samples[hit], samples[hit] + 1, samples[hit] - 1)


def _enlarged_alpha(alpha: np.ndarray, degradation: Degradation) -> np.ndarray:
    peak = float(alpha.max())  # counting from here keeps what is opaque exactly opaque
    smooth = degradation.start(alpha - peak) + peak
    return to_dtype(smooth.clip(alpha.min(), peak), alpha.dtype)
