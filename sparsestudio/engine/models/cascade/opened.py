"""A network that keeps what each stage saw, from which its gates and their coupling follow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.image import EVERYTHING
from ...core.pyramid import halve
from .inference import TrainedNetwork, pixel_atoms
from .structure import SIDE_PATCH, modulation

if TYPE_CHECKING:
    from ...kernels.level import Level


@dataclass(frozen=True)
class Stage:
    """What passed through one stage, at the size that it works at and in the network's unit."""

    data: np.ndarray  # (channel, height, width)
    before: np.ndarray
    after: np.ndarray
    context: np.ndarray  # h, as (row, column, feature) over the grid of patches
    gain: np.ndarray
    companions: np.ndarray | None


class OpenedNetwork(TrainedNetwork):
    """Runs on whole pictures, with no shortcuts, and keeps the stages of its last run."""

    def __init__(self, network: TrainedNetwork) -> None:
        super().__init__(network.layout, network.weights)
        self.stages: list[Stage] = []

    def run(
        self, start: np.ndarray, unit: float, conditions: np.ndarray, *more: Any, **options: Any
    ) -> Iterator[Callable[[], np.ndarray]]:
        """As any network's, but a coarse stage gives its own picture, in large pixels."""
        self.stages, self.shape = [], start.shape[1:]
        self.scales, self.gate_biases, *_ = modulation(self.weights, conditions, np)
        options |= {"core": EVERYTHING, "margins": (), "is_rough": False}

        def enlarged(stage: Stage, times: int) -> np.ndarray:
            picture = self._in_pixels(stage.after, times) * (unit / times)
            return picture + start.mean(axis=(1, 2), keepdims=True)

        for picture in super().run(start, unit, conditions, *more, **options):
            times = self.layout.coarseness(len(self.stages) - 1)
            yield partial(enlarged, self.stages[-1], times) if times > 1 else picture

    def passed(
        self,
        level: Level,
        data: np.ndarray,
        changes: tuple[np.ndarray, np.ndarray],
        gain: np.ndarray,
        companions: np.ndarray | None,
    ) -> None:
        # From the level's blocks, (block, row, feature, lane), to bands of rows, and then to a grid.
        _, rows, features, _ = level.context.shape
        lines = level.context.transpose(0, 3, 1, 2).reshape(-1, rows, features)
        bands = lines[: level.bands * level.pitch].reshape(level.bands, level.pitch, rows, features)
        grid = bands.swapaxes(1, 2).reshape(-1, level.pitch, features)
        context = grid[: level.counts[0], : level.counts[1]].copy()
        before, after = (data + change for change in changes)
        self.stages.append(Stage(data, before, after, context, gain, companions))

    def _in_pixels(self, maps: np.ndarray, times: int) -> np.ndarray:
        return maps.repeat(times, -2).repeat(times, -1)[..., : self.shape[0], : self.shape[1]]

    def responses(self, index: int) -> np.ndarray:
        """v = Ω x, and what the companions add to it, as (row, column, atom)."""
        stage, layout = self.stages[index], self.layout
        atoms = pixel_atoms(layout, self.weights["analysis"][index, None])[0]
        responses = _filtered(
            stage.before, atoms[:, : len(stage.before)], layout.stride, "symmetric"
        )
        if stage.companions is not None:
            filters = self.weights["likeness"][index - layout.stages]
            filters = filters.reshape(layout.atoms, -1, SIDE_PATCH, SIDE_PATCH)
            responses += _filtered(stage.companions, filters, layout.stride, "constant")
        return responses

    def gates(self, index: int) -> np.ndarray:
        """sigmoid(G max(h, 0) + c − a f), as (row, column, atom): 1 removes a response, 0 keeps it."""
        stage, weights = self.stages[index], self.weights
        gain = halve(stage.gain) if self.layout.stride == 2 else halve(halve(stage.gain))
        activity = np.log2(1 + (self.responses(index) * self.scales[index] / gain[..., None]) ** 2)
        odds = np.maximum(stage.context, 0) @ weights["gating"][index].T + self.gate_biases[index]
        return 0.5 + 0.5 * np.tanh((odds - weights["own_weight"][index] * activity) / 2)

    def spread(self, index: int, of_patches: np.ndarray) -> np.ndarray:
        """From a value for each of a stage's patches to one for each pixel of the picture."""
        return self._in_pixels(of_patches, self.layout.stride * self.layout.coarseness(index))

    def coupling(self, index: int) -> np.ndarray:
        """How far each atom's gate closes (row) when another atom is more active nearby (column).

        That is −∂ logit / ∂f through the context, as a mean over the picture: a feature counts as
        often as it is positive. The diagonal leaves out the atom's direct weight a.
        """
        weights, context = self.weights, self.stages[index].context
        passing = (context > 0).mean(axis=(0, 1)) * weights["pooling"][index].sum(axis=(1, 2))
        return -(weights["gating"][index] * passing) @ weights["coupling"][index]


def _filtered(planes: np.ndarray, filters: np.ndarray, stride: int, border: Any) -> np.ndarray:
    """The responses of (atom, plane, side, side) on every `stride`th patch, as (row, column, atom)."""
    reach = (filters.shape[-1] - stride) // 2
    padded = np.pad(planes, [(0, 0), (reach, reach), (reach, reach)], border)
    patches = sliding_window_view(padded, filters.shape[2:], (1, 2))[:, ::stride, ::stride]
    return np.tensordot(patches, filters, ((0, 3, 4), (1, 2, 3)))
