"""A cascade as a model: which of its networks serves which task, and how."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..degradations import Degradation, Mask, Shrink
from ..errors import InputError
from ..image import OPPONENT
from ..model import Estimate, Model, Problem
from ..noise import Noise
from ..tasks import Task
from .inference import TrainedNetwork
from .structure import CLEAN_UNIT, LAYOUTS, Layout, factor_conditions, noise_conditions

EXACT = 1e9  # a weight on the data that leaves no misfit

# Half-quadratic splitting, fitted on held-out training images by recipes/fit_schedules.py.
SPLITTING_ROUNDS = 8
FIRST_SIGMA = 0.15  # as a share of the image's range
LAST_SIGMA = 1.0  # times the noise
SPLITTING_LAM = 0.25
NOISE_FLOOR = 0.002  # no blur kernel is known so well that less noise could be assumed


class Cascade(Model):
    family = "cascade"

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        self.networks = {}
        for name, entry in record["networks"].items():
            layout = Layout(**{**entry["layout"], "levels": tuple(entry["layout"]["levels"])})
            weights = {key: self.arrays[f"{name}.{key}"] for key in layout.shapes}
            usual = LAYOUTS[name]
            fits = (layout.channels, layout.conditions) == (usual.channels, usual.conditions)
            if not (
                fits
                and layout.is_runnable
                and {k: w.shape for k, w in weights.items()} == layout.shapes
            ):
                raise InputError(f"its {name} network does not match its own description.")
            self.networks[name] = TrainedNetwork(layout, weights)

    @property
    def stages(self) -> list[np.ndarray]:
        """Of the network that was trained last: (count, height, width), and RGB if it has colour."""
        atoms = np.moveaxis(self.networks[self.record["shown"]].atoms(), 2, -1)
        return list(atoms[..., 0] if atoms.shape[-1] == 1 else atoms @ (OPPONENT * 3**0.5))

    @property
    def atoms(self) -> np.ndarray:
        return self.stages[0]

    def tiling(self, task: Task) -> tuple[int, int]:
        if task.name == "upscale":
            factor = task.values()["factor"]
            margin = 8 * int(1 + factor * (2 if task.is_noisy else 0.5))
            return max(256, 6 * margin), margin
        return 256, 48 if task.name == "inpaint" else 16

    def network(self, name: str) -> TrainedNetwork:
        if name not in self.networks:
            raise InputError(f"This cascade is for another task: it has no {name} network.")
        return self.networks[name]

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        return map(Estimate, self._pictures(problem))

    def _pictures(self, problem: Problem) -> Iterator[np.ndarray]:
        y, degradation, noise = problem.observed, problem.degradation, problem.noise

        def seen(change: np.ndarray) -> np.ndarray:
            return change - degradation.pull(change, np.zeros_like(y), EXACT)

        if isinstance(degradation, Shrink):
            if noise:
                for y in self._denoised(problem.observed, noise):
                    yield degradation.start(y)
            start = degradation.pull(degradation.start(y), y, EXACT)
            conditions = factor_conditions(np.array(degradation.factor), np)
            yield from self.network("upscale").run(start, CLEAN_UNIT, conditions, seen=seen)
        elif isinstance(degradation, Mask):
            for x in self.network("inpaint").run(
                y, CLEAN_UNIT, np.zeros(1), None, degradation.known, seen
            ):
                yield x
            if noise:
                yield from self._split(
                    x, y, degradation, noise, first_sigma=2 * noise.sigma, rounds=4
                )
        elif problem.task.name == "deblur":
            floor = Noise.white(NOISE_FLOOR, len(y))
            noise = Noise(np.hypot(noise.bands, floor.bands)) if noise else floor
            yield from self._split(
                degradation.start(y), y, degradation, noise, FIRST_SIGMA, SPLITTING_ROUNDS
            )
        else:
            yield from self._denoised(y, noise) if noise else [y]

    def _denoised(self, noisy: np.ndarray, noise: Noise) -> Iterator[np.ndarray]:
        unit, conditions = noise_conditions(noise.bands, np)
        network = self.network("grey" if len(noisy) == 1 else "colour")
        return network.run(noisy, unit.item(), conditions, noise.gain_map(noisy[0]))

    def _split(
        self,
        x: np.ndarray,
        y: np.ndarray,
        degradation: Degradation,
        noise: Noise,
        first_sigma: float,
        rounds: int,
    ) -> Iterator[np.ndarray]:
        """Half-quadratic splitting: meet the data, denoise, and repeat with a falling σ."""
        last_sigma = LAST_SIGMA * noise.sigma
        for sigma in np.geomspace(max(first_sigma, last_sigma), last_sigma, rounds).tolist():
            pulled = degradation.pull(x, y, (sigma / noise.sigma) ** 2 / SPLITTING_LAM)
            for denoised in self._denoised(pulled, Noise.white(sigma, len(y))):  # noqa: B007
                yield x
            x = denoised
        yield x
