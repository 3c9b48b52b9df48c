"""The history of a run's cost, which each of its models carries."""

from dataclasses import replace

import numpy as np

from .model import Learned


class CostHistory:
    """Notes the cost of each snapshot in turn. All their models share one array, each its start."""

    def __init__(self) -> None:
        self._costs = np.zeros(0)

    def noted(self, snapshot: Learned) -> Learned:
        """The snapshot, with the costs up to its own on its model."""
        count = snapshot.iteration + 1
        if count > len(self._costs):
            self._costs = np.pad(self._costs, (0, count), constant_values=np.nan)
        self._costs[count - 1] = next(iter(snapshot.curves.values()), np.nan)
        return replace(snapshot, model=snapshot.model.with_costs(self._costs[:count]))
