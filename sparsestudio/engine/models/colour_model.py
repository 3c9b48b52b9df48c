"""Models with one layer of colour atoms, which see the three channels of a patch together."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.errors import InputError
from ..core.image import OPPONENT
from ..measuring.noise import Noise
from ..restoring.degradations import Degradation, Identity
from ..restoring.problem import Estimate, Problem
from ..restoring.sampling import Sampling
from ..restoring.splitting import solved_by
from .model import SparseModel, SparsityTuning

ROUNDS = 16


class ColourModel(SparseModel):
    """Holds `atoms` as (count, side, side, 3), in RGB. Each channel of each has mean zero."""

    tuning = SparsityTuning

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        shape = self.atoms.shape
        if shape[3:] != (3,) or not 1 < shape[1] == shape[2] <= 32 or not self.atoms.any():
            raise InputError("colour atoms must be squares of at most 32×32, in RGB.")

    @classmethod
    def solves(cls, kind: str) -> bool:
        return kind != Sampling.kind

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        return 128, -(-self.atoms.shape[1] // 8) * 8 * (1 + (degradation.kind != Identity.kind))

    def defaults(self, kind: str) -> Mapping[str, Any]:
        return {"lam": 1.0}

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        lam = self.tuned(problem)["lam"]
        stride = 1 if problem.degradation.kind == Identity.kind else 2

        def denoised(noisy: np.ndarray, noise: Noise) -> Iterator[np.ndarray]:
            # Grey is colour without the two differences, and so without their noise.
            to_rgb = 3 * OPPONENT[: len(noisy)]
            sigma = lam * float(np.sqrt(np.sum(noise.channel_levels**2)))
            for rgb in self._averaged(np.tensordot(noisy, to_rgb, (0, 0)), sigma, stride):
                yield np.tensordot(to_rgb / 3, rgb, (1, 2)).astype(np.float32)

        return map(Estimate, solved_by(denoised, problem, ROUNDS))

    def _averaged(self, rgb: np.ndarray, sigma: float, stride: int) -> Iterator[np.ndarray]:
        """Denoises the patches of one grid after another, and yields their mean so far."""
        side, (height, width) = self.atoms.shape[1], rgb.shape[:2]
        padded = np.pad(rgb, [(side, side), (side, side), (0, 0)], "symmetric").astype(np.float32)
        sums = np.zeros((*padded.shape[:2], 4), np.float32)  # the last holds the weights
        for top, left in product(range(0, side, stride), repeat=2):
            grid = sliding_window_view(padded[top:, left:], (side, side, 3))[::side, ::side, 0]
            means = grid.mean(axis=(2, 3), keepdims=True)
            patches, used = self.codec.denoised((grid - means).reshape(-1, 3 * side**2), sigma)
            whole = np.ones((*grid.shape[:4], 4), np.float32)
            whole[..., :3] = patches.reshape(grid.shape) + means
            whole /= 1 + used.reshape(*grid.shape[:2], 1, 1, 1)
            tiled = whole.swapaxes(1, 2).reshape(side * len(grid), -1, 4)
            sums[top : top + len(tiled), left : left + tiled.shape[1]] += tiled
            if left + stride >= side:
                inner = sums[side : side + height, side : side + width]
                yield inner[..., :3] / inner[..., 3:]
