"""A cascade's work on a trial, stage by stage."""

import numpy as np

from ..core.errors import InputError
from ..core.image import enlarged
from ..models.cascade.adapters import adapter_for
from ..models.cascade.model import Cascade
from ..models.cascade.opened import OpenedNetwork
from ..restoring.problem import Estimate
from ..restoring.tiles import Tile
from ..tasks.cutout import Cutout
from ..tasks.task import Trial
from .scores import psnr


class Unfolding:
    """The network that a cascade shows, run on a trial as one tile.

    `pictures` holds the estimate after each stage, in the trial's units; the last is the result.
    """

    def __init__(self, model: Cascade, trial: Trial) -> None:
        self.trial, self.network = trial, OpenedNetwork(model.network)
        observation = trial.task.observe(trial.damaged.planes[0])
        tile = Tile(0, 0, observation.shape[0], 0, observation.shape[1])
        problem = Cutout(observation, tile, max(observation.shape)).problem  # it sees all there is
        self._framed = problem.degradation.framed
        adapter = adapter_for(problem.degradation, {**model.networks, model.shown: self.network})
        # Another network may go first, and a last projection follows some.
        estimates = {len(self.network.stages): Estimate(each) for each in adapter.pictures(problem)}
        values = [estimate.values for count, estimate in estimates.items() if count]
        if not values:
            raise InputError(f"The {model.shown} network has nothing to do on this picture.")
        self._shape = values[0].shape[-2], values[0].shape[-1]
        self.pictures = [
            observation.in_own_units(self._framed(each), tile.window) for each in values
        ]
        self.scores = [psnr(trial.clean.pixels, each, trial.levels) for each in self.pictures]

    def on_picture(self, stage: int, of_patches: np.ndarray) -> np.ndarray:
        """From a value for each of a stage's patches to one for each pixel of `pictures`."""
        return self._framed(enlarged(self.network.spread(stage, of_patches), self._shape))
