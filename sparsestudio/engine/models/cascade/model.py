"""A cascade as a model: which of its networks serves which task, and how."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.image import OPPONENT, Window
from ...core.runs import last_of
from ...measuring.noise import Noise
from ...restoring.degradations import EXACT, Blur, Mask, Shrink
from ...restoring.problem import Estimate, Problem
from ...restoring.sampling import Sampling
from ...restoring.splitting import assumed_sigma, split
from ...tasks.task import Task
from ..model import SparseModel, silenced
from .deconvolution import Deconvolution, frequency_tables
from .inference import TrainedNetwork
from .structure import (
    CLEAN_UNIT,
    DEPTH_UNIT,
    DIRECTIONS,
    Layout,
    depth_conditions,
    fits,
    noise_conditions,
)
from .upscaling import upscaled

FINE_MARGIN = 16  # around a tile, for the finest level of a denoiser
NOISIEST_DEPTH = 0.03  # as a share of the range; the network has seen little more
POLISHING_SIGMA = 4.5  # times the noise: where splitting takes over from the deblurring network


def _denoiser_of(picture: np.ndarray) -> str:
    return "grey" if len(picture) == 1 else "colour"


class Cascade(SparseModel):
    family = "cascade"

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        self.networks = {}
        for name, entry in record["networks"].items():
            layout = Layout(**{**entry["layout"], "levels": tuple(entry["layout"]["levels"])})
            weights = {key: self.arrays[f"{name}.{key}"] for key in layout.shapes}
            if not fits(layout, name) or {k: w.shape for k, w in weights.items()} != layout.shapes:
                raise InputError(f"its {name} network does not match its own description.")
            self.networks[name] = TrainedNetwork(layout, weights)

    @cached_property
    def stages(self) -> list[np.ndarray]:
        """Of the network that was trained last: (count, height, width), and RGB if it has colour."""
        atoms = np.moveaxis(self.networks[self.record["shown"]].atoms(), 2, -1)
        if self.record["shown"] == "depth":  # each atom looks at either depth or the guide
            return list(atoms[..., :1] + atoms[..., 1:] @ (OPPONENT * 3**0.5))
        return list(atoms[..., 0] if atoms.shape[-1] == 1 else atoms @ (OPPONENT * 3**0.5))

    @property
    def atoms(self) -> np.ndarray:
        return self.stages[0]

    @property
    def usual_task(self) -> str:
        return "denoise" if self.record["shown"] in ("grey", "colour") else self.record["shown"]

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        arrays = dict(self.arrays)
        for key in (f"{self.record['shown']}.{name}" for name in ("analysis", "synthesis")):
            arrays[key] = arrays[key].copy()
            arrays[key][stage] = silenced(arrays[key][stage], off)
        return Cascade(arrays, self.record)

    def tiling(self, task: Task, channels: int) -> tuple[int, int]:
        if task.name == "upscale":
            factor = task.values()["factor"]
            margin = 8 * int(1 + factor * (2 if task.is_noisy else 0.5))
            return max(256, 6 * margin), margin
        if task.name == "denoise":
            return 256 if channels == 1 else 208, 40
        return 256, 48 if task.name == "inpaint" else 16

    def network(self, name: str) -> TrainedNetwork:
        if name not in self.networks:
            raise InputError(f"This cascade is for another task: it has no {name} network.")
        return self.networks[name]

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        return map(Estimate, self._pictures(problem))

    def _pictures(self, problem: Problem) -> Iterator[np.ndarray | Callable[[], np.ndarray]]:
        y, degradation, noise = problem.observed, problem.degradation, problem.noise

        def projection(change: np.ndarray) -> np.ndarray:
            return change - degradation.pull(change, np.zeros_like(y), EXACT)

        if isinstance(degradation, Sampling):
            yield from self._guided(problem, degradation)
        elif isinstance(degradation, Shrink):
            if noise:
                for y in self._denoised(problem.observed, noise):
                    yield degradation.start(y)
            yield from upscaled(self.network("upscale"), y, degradation)
        elif isinstance(degradation, Mask):
            for x in self.network("inpaint").run(
                y, CLEAN_UNIT, np.zeros(1), None, degradation.known, projection
            ):
                yield x
            if noise:
                yield from split(
                    self._denoised, x, y, degradation, noise, 2 * noise.sigma, rounds=4
                )
        elif isinstance(degradation, Blur) and "deblur" in self.networks:
            for x in self._deblurred(y, degradation, noise):
                yield x
            if _denoiser_of(y) in self.networks:  # it has had more training, and knows textures
                first_sigma = POLISHING_SIGMA * assumed_sigma(noise)
                yield from split(self._denoised, x, y, degradation, noise, first_sigma, rounds=2)
        elif isinstance(degradation, Blur):
            yield from split(self._denoised, degradation.start(y), y, degradation, noise)
        else:
            rows, columns = (
                slice(max(first - FINE_MARGIN, 0), -(-last // 8) * 8 + FINE_MARGIN)
                for first, last, _ in map(slice.indices, problem.wanted, y.shape[1:])
            )
            yield from self._denoised(y, noise, (rows, columns)) if noise else [y]

    def _guided(self, problem: Problem, sampling: Sampling) -> Iterator[np.ndarray]:
        assert problem.guide is not None
        y = problem.observed
        guide = problem.guide
        sigma = problem.noise.sigma if problem.noise else 0
        start = sampling.through(y)
        if noise := problem.guide_noise:
            denoised = yield from last_of(self._denoised(guide[: len(noise.bands)], noise), start)
            guide = np.concatenate([denoised, guide[len(denoised) :]])
        span = max(1.0, sigma / NOISIEST_DEPTH)  # a bare wall's range is its noise
        unit = DEPTH_UNIT * span
        conditions = depth_conditions(
            sampling.factor, sampling.is_point, np.array(sigma / span), False, np
        )
        stacked = np.concatenate([start, guide * (unit / CLEAN_UNIT)])
        pictures = self.network("depth").run(
            stacked,
            unit,
            conditions,
            None,
            sampling.nearness(),
            lambda x: sampling.lifted(sampling.apply(x)),
        )
        yield from (picture[:1] for picture in pictures)

    def _deblurred(self, y: np.ndarray, blur: Blur, noise: Noise | None) -> Iterator[np.ndarray]:
        frame, sigma = blur.convolution.observed, np.full((1, 1, 1), assumed_sigma(noise), "f4")
        tables = frequency_tables(frame.shape)
        problem = Deconvolution(blur.convolution, blur.start(y), sigma, 0 * sigma, tables, np)
        return self.network("deblur").run(
            problem.start, problem.unit.item(), problem.conditions, None, frame,
            misfit_of=problem.misfit,
        )  # fmt: skip

    def _denoised(
        self, noisy: np.ndarray, noise: Noise, core: Window | None = None
    ) -> Iterator[np.ndarray]:
        unit, conditions = noise_conditions(noise.bands, 0 * noise.bands, np.zeros(DIRECTIONS), np)
        network = self.network(_denoiser_of(noisy))
        return network.run(noisy, unit.item(), conditions, noise.gain_map(noisy[0]), core=core)
