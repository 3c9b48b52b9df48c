"""A sparsifying transform: learning it, which it may do on the picture itself, and restoring with it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.image import Image, Plane
from ...core.runs import Run
from ...core.signals import Signals
from ...measuring.noise import Noise
from ...measuring.noise_meter import measure_noise
from ...restoring.degradations import Degradation
from ...restoring.problem import Estimate, Problem
from ...restoring.sampling import Sampling
from ...restoring.splitting import solved_by
from ..analysis.families import OPERATORS
from ..descent import alternate, atoms_of, examples_of, namer
from ..examples import Data
from ..model import Learned, SparseModel, SparsityTuning
from .objective import TransformProblem, TransformSettings, first_transform

LEAST_UNIT = 0.02  # stands in for σ in a clean image, as a share of its range
SIGNAL_UNIT = 0.2  # and in signals, as a share of their root mean square
WIENER = 0.4  # the second pass's σ, as a share of the first one's threshold
LEARNED_SHARE = 0.08  # of an image's own patches


class Transform(SparseModel):
    """A sparsifying transform, which denoises by thresholding each patch's coefficients.

    With `adapts` in its record, it is first learned on the image itself.
    """

    family, tuning = "transform", SparsityTuning

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        if self.atoms.ndim != 3 or not 1 < min(self.atoms.shape) <= max(self.atoms.shape[1:]) <= 32:
            raise InputError("a transform needs atoms of 2×2 to 32×32.")

    @classmethod
    def solves(cls, kind: str) -> bool:
        return kind != Sampling.kind

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        return 256, 16

    def defaults(self, kind: str) -> Mapping[str, Any]:
        return {"lam": 2.5}

    def adapted(self, plane: Plane, noise: Noise | None) -> Iterator[SparseModel | None]:
        size = self.atoms.shape[1]
        if self.record.get("adapts") and noise and min(plane.shape) >= 4 * size:
            patches = int(np.clip(LEARNED_SHARE * plane.shape[0] * plane.shape[1], 100, 16_000))
            settings = TransformSettings(
                patch_size=size, atoms=len(self.atoms), patches=patches, iterations=25
            )
            unit = max(noise.channel_levels[0], LEAST_UNIT / 4)
            with suppress(InputError):  # a flat image has nothing to teach
                for snapshot in learn_transform([plane], settings, self, unit):
                    if snapshot.progress >= 1:
                        yield snapshot.model
                        return
                    yield None
        yield self

    @cached_property
    def _frames(self) -> tuple[np.ndarray, np.ndarray]:
        """Unit atoms that act on patches without their mean, after one for the mean; and their inverse."""
        rows = self.atoms.reshape(len(self.atoms), -1).astype(float)
        constant = np.full(rows.shape[1], rows.shape[1] ** -0.5)
        rows = np.vstack([constant, rows - rows.mean(axis=1, keepdims=True)])
        lengths = np.maximum(np.linalg.norm(rows, axis=1), 1e-6)
        atoms = (rows / lengths[:, None]).reshape(-1, *self.atoms.shape[1:])
        return atoms, np.linalg.pinv(rows, 1e-4) * lengths

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        from ...kernels.shrinkage import Shrinkage

        threshold = self.tuned(problem)["lam"]

        def denoised(noisy: np.ndarray, noise: Noise) -> Iterator[np.ndarray]:
            shrinkage = Shrinkage(*self._frames, noisy.shape[1:])
            sigmas = np.maximum(noise.channel_levels, 1e-6).astype(np.float32)[:, None, None]
            noisy = noisy / sigmas
            pilots = [shrinkage.thresholded(channel, threshold) for channel in noisy]
            yield np.array(pilots) * sigmas
            pairs = zip(noisy, pilots, strict=True)
            yield np.array([shrinkage.wiener(*pair, WIENER * threshold) for pair in pairs]) * sigmas

        return map(Estimate, solved_by(denoised, problem, rounds=16))


def learn_transform(
    data: Data,
    settings: TransformSettings,
    start: SparseModel | None = None,
    unit: float | None = None,
) -> Run[Learned]:
    """Learns a sparsifying transform, from cosines or from `start`.

    Images may be noisy: `unit` is σ as a share of their range, and is measured if not given.
    """
    examples = examples_of(data, settings, np.random.default_rng(settings.seed), False)
    examples.check_spanned(examples.length)
    if isinstance(data, Signals):
        unit = SIGNAL_UNIT / examples.length**0.5
    elif not unit:
        plane = data[0].planes[0] if isinstance(data[0], Image) else data[0]
        unit = max(plane.measured(measure_noise).channel_levels[0], LEAST_UNIT)
    problem = TransformProblem(examples.rows / unit)
    first = first_transform(examples.shape, examples.atoms)
    if (atoms := atoms_of(start, examples)) is not None:
        if atoms.reshape(len(atoms), -1).shape != first.shape:
            sides = "×".join(map(str, examples.shape))
            raise InputError(f"This can only continue from {len(first)} atoms of {sides}.")
        first = atoms.reshape(first.shape).astype(float)
    family = Transform if len(examples.shape) == 2 else OPERATORS[len(examples.shape)]
    yield from alternate(
        problem.advance, first, settings, namer(family, "transform", examples.shape)
    )
