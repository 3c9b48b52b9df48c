"""K-SVD as its authors denoise with it, which is what the transform's paper compares with."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.image import Plane
from ..measuring.noise import Noise
from ..models.dictionaries.ksvd import ksvd_round
from ..models.dictionaries.model import Dictionary
from ..models.model import SparseModel

ROUNDS, ALLOWANCE = 10, 1.15  # a patch is coded until its error is that many σ
MOST_PATCHES = 512 * 512


class AdaptiveKsvd(Dictionary):
    """A dictionary that first learns from all patches of the noisy picture itself."""

    def adapted(self, plane: Plane, noise: Noise | None) -> Iterator[SparseModel | None]:
        if noise is None or min(plane.shape) < max(self.shape):
            yield self
            return
        windows = sliding_window_view(np.nan_to_num(plane.brightness()), self.shape)
        stride = int(np.ceil((np.prod(plane.shape) / MOST_PATCHES) ** 0.5))
        atoms = self.atoms.reshape(len(self.atoms), -1)
        patches = windows[::stride, ::stride].reshape(-1, atoms.shape[1])
        patches = patches - patches.mean(axis=1, keepdims=True)
        tolerance = atoms.shape[1] * (ALLOWANCE * noise.channel_levels[0]) ** 2
        for _ in range(ROUNDS):
            atoms = ksvd_round(atoms, patches, atoms.shape[1] // 2, tolerance, 0.99)[0]
            yield None
        record = {"settings": {"patches": len(patches)}}
        yield Dictionary({"atoms": atoms.reshape(self.atoms.shape)}, record)
