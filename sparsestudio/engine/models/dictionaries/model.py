"""A dictionary as a prior: every patch is coded by itself, and the overlapping results are averaged."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.patches import cosine_matrix
from ...core.runs import last_of
from ...core.settings import setting
from ...measuring.noise import Noise
from ...restoring.degradations import Degradation, Identity, Mask
from ...restoring.problem import Estimate, Problem
from ...restoring.sampling import Sampling
from ...restoring.splitting import solved_by
from .. import diagnostics
from ..model import SparseModel, SparsityTuning
from .coding import Coder
from .kronecker import atoms_at, count_of, synthesise
from .synthesis import Synthesis

MOST_ATOMS = 32
PILOT_ERROR = 0.2  # times σ: how closely the second pass codes the result of the first
FISTA_THRESHOLD, FISTA_STEPS = 2.6, 25  # the threshold is in units of λσ
HOLE_WEIGHT = 0.04  # the smooth start in a hole counts a little, or a wide hole would stay unknown
SHOWN_ATOMS = 256

Weighted = tuple[np.ndarray, np.ndarray]  # restored patches, and their weights
PatchRule = Callable[[np.ndarray, np.ndarray], Weighted]  # from patches and their corners


@dataclass(frozen=True, kw_only=True)
class DictionaryTuning(SparsityTuning):
    """What can be set when restoring with a dictionary: λ, and how patches are coded."""

    coder: str | None = setting(
        None,
        "Coder",
        "How a dictionary's atoms are chosen: greedily (omp), or by the ℓ1 norm (fista).",
        choices=("omp", "fista"),
    )


class Dictionary(SparseModel):
    """Atoms of which a few add up to each patch of a clean picture.

    Holds `atoms`, or else the factors `rows` and `columns`, and for volumes also `slices`.

    `scales`, if present, is the typical size of each atom's coefficient, which weights the ℓ1 norm.
    """

    family, tuning, synthesises = "dictionary", DictionaryTuning, True

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        self.is_separable = "atoms" not in self.arrays
        names = ["rows", "columns"] if self.is_separable else ["atoms"]
        sets = [self.arrays[name] for name in names]
        self.shape = tuple(side for each in sets for side in each.shape[1:])
        longest = 128 if self.is_separable else 32
        if len(self.shape) != 2 or not 0 < min(self.shape) <= max(self.shape) <= longest:
            raise InputError("A dictionary needs atoms of at most 32×32, or factors of length 128.")
        self.factors = [diagnostics.unit_rows(each) for each in sets]
        self.usual_kind = Mask.kind if min(self.shape) > 32 else Identity.kind
        if self.is_separable:
            self.slices = self.arrays["slices"].shape[1] if "slices" in self.arrays else 5
        self._coders: dict[int, Coder] = {}

    @classmethod
    def solves(cls, kind: str) -> bool:
        return kind != Sampling.kind

    @cached_property
    def atoms(self) -> np.ndarray:
        """All atoms. A separable dictionary forms them only if asked; restoring never does."""
        return self._some_atoms(np.arange(count_of(self.factors)))

    @cached_property
    def codec(self) -> Synthesis:
        return Synthesis(self.factors, self.record)

    def _some_atoms(self, indices: np.ndarray) -> np.ndarray:
        return atoms_at(self._coder(1).factors, indices).reshape(-1, *self.shape)

    @cached_property
    def stages(self) -> list[np.ndarray]:
        """The atoms to show: of a large separable dictionary, an even choice."""
        if not self.is_separable:
            return [self.atoms]
        rows, columns = (
            np.arange(0, len(f), -(-len(f) // int(SHOWN_ATOMS**0.5))) for f in self.factors
        )
        return [self._some_atoms((rows[:, None] * len(self.factors[1]) + columns).ravel())]

    def parts(self, stage: int = 0) -> Mapping[str, np.ndarray]:
        if not self.is_separable:
            return super().parts(stage)
        factors = {"Down": self.factors[0][:, :, None], "Across": self.factors[1][:, None]}
        through = {"Through": self.arrays["slices"][:, None]} if "slices" in self.arrays else {}
        return {"Products": self.stages[0], **factors, **through}

    def without(self, off: Sequence[int], stage: int = 0) -> SparseModel:
        if len(off) == len(self.stages[0]):
            raise InputError("A dictionary needs at least one atom.")
        return Dictionary({"atoms": np.delete(self.stages[0], off, axis=0)}, self.record)

    def summary(self) -> dict[str, Any]:
        values = reduce(np.kron, map(diagnostics.singular_values, self.factors))
        return super().summary() | {
            "atoms": count_of(self.factors),
            "condition_number": diagnostics.spread(np.sort(values)[::-1]),
            "coherence": max(map(diagnostics.coherence, self.factors)),  # Lemma 4.1
        }

    def tiling(self, degradation: Degradation, channels: int, is_noisy: bool) -> tuple[int, int]:
        return 256, -(-max(self.shape) // 8) * 8 * 2

    def defaults(self, kind: str) -> Mapping[str, Any]:
        is_whole_image = kind == Mask.kind and min(self.shape) > 16
        return {"lam": 1.08, "coder": "fista" if is_whole_image else "omp"}

    def _coder(self, slices: int) -> Coder:
        """Through the slices, a dictionary that was learned on pictures uses cosines."""
        if slices not in self._coders:
            through = self.arrays.get("slices")
            if through is None or through.shape[1] != slices:
                through = cosine_matrix(slices)
            self._coders[slices] = Coder([through, *self.factors] if slices > 1 else self.factors)
        return self._coders[slices]

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        tuned, degradation = self.tuned(problem), problem.degradation
        if isinstance(degradation, Mask):
            filled = self._inpainted(problem.observed, degradation.known, problem.noise, tuned)
            return map(Estimate, filled)
        is_coarse = not isinstance(degradation, Identity)  # rounds of splitting can afford less

        def denoised(noisy: np.ndarray, noise: Noise) -> Iterator[np.ndarray]:
            volumes = noisy[:, None] if problem.slab is None else problem.slab
            x = noisy.copy()
            for channel, sigma in enumerate(noise.channel_levels.tolist()):
                steps = self._denoised(volumes[channel], max(sigma, 1e-6), tuned, is_coarse)
                x[channel] = (yield from last_of(steps, x))[problem.slab_index]
            yield x

        return map(Estimate, solved_by(denoised, problem))

    def _averaged(
        self, volume: np.ndarray, stride: int, rule: PatchRule, wanted: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """The (slices, height, width) volume after each chunk of patches; only the last is new."""
        from ...kernels.pursuit import gather, scatter

        padded, offsets = self._laid_out(volume)
        rows, columns = (
            np.unique([*range(0, side - size, stride), side - size])
            for side, size in zip(padded.shape[1:], self.shape, strict=True)
        )
        corners = (rows[:, None] * padded.shape[2] + columns).ravel().astype(np.uintp)
        if wanted is not None:
            is_wanted = self._laid_out(wanted)[0].ravel()
            corners = corners[is_wanted[corners[:, None].astype(int) + offsets].any(axis=1)]
        sums, chunk = np.zeros((padded.size, 2), np.float32), self._coder(len(volume)).chunk
        for first in range(0, len(corners), chunk):
            some = corners[first : first + chunk]
            patches, means = gather(padded.ravel(), some, offsets)
            restored, weights = rule(patches, some)
            scatter(np.ascontiguousarray(restored), means, weights, some, offsets, sums)
            if first // chunk % 8 == 7:
                yield volume
        averaged = np.divide(sums[:, 0], sums[:, 1], out=padded.flatten(), where=sums[:, 1] > 0)
        yield averaged.reshape(padded.shape)[:, : volume.shape[1], : volume.shape[2]]

    def _laid_out(self, volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The volume, at least a patch in size, and where a patch's pixels lie from its corner."""
        widths = [(0, lack) for lack in np.subtract((1, *self.shape), volume.shape).clip(0)]
        padded = np.ascontiguousarray(np.pad(volume, widths, "symmetric"), np.float32)
        places = np.indices((len(volume), *self.shape)).reshape(3, -1)
        return padded, np.array(padded.strides) // padded.itemsize @ places

    def _denoised(
        self, volume: np.ndarray, sigma: float, tuned: Mapping[str, Any], coarse: bool
    ) -> Iterator[np.ndarray]:
        """Codes the noisy patches. Then the cleaner patches of that result choose the atoms, and
        say how large each is likely to be, for a Wiener estimate from the noisy ones.
        """
        from ...kernels.pursuit import gather

        coder, pixels = self._coder(len(volume)), len(volume) * self.shape[0] * self.shape[1]
        most = min(MOST_ATOMS * max(1, pixels // 128), max(pixels // 2, 1), coder.count)
        stride = max(min(self.shape) // 8, 1) * (2 if coarse or len(volume) > 1 else 1)
        lam = tuned["lam"]
        # The noise's energy scatters less around its mean in a larger patch.
        allowance = 1 + (lam - 1) * min(1, 8 / pixels**0.5) if lam > 1 else lam
        noisy, offsets = self._laid_out(volume)

        def weighted(patches: np.ndarray, counts: np.ndarray) -> Weighted:
            return patches, 1 / (1 + counts)

        def by_omp(patches: np.ndarray, corners: np.ndarray) -> Weighted:
            atoms, values = coder.omp(patches, most, pixels * (allowance * sigma) ** 2)
            return weighted(*coder.rebuilt(atoms, values))

        def by_fista(patches: np.ndarray, corners: np.ndarray) -> Weighted:
            sizes = np.abs(coder.fista(patches, FISTA_THRESHOLD * lam * sigma, FISTA_STEPS))
            atoms = np.argsort(-sizes, axis=1)[:, :most].astype(np.int32)
            atoms[np.take_along_axis(sizes, atoms, 1) == 0] = -1
            return weighted(*coder.refitted(patches, atoms, np.full(atoms.shape, 0.02, np.float32)))

        def by_pilot(patches: np.ndarray, corners: np.ndarray) -> Weighted:
            atoms, values = coder.omp(patches, most, pixels * (PILOT_ERROR * sigma) ** 2)
            ridges = (lam * sigma) ** 2 / (values**2 + (0.01 * sigma) ** 2)
            noisy_patches, _ = gather(noisy.ravel(), corners, offsets)
            return weighted(*coder.refitted(noisy_patches, atoms, ridges))

        first = (2 * stride, by_fista) if tuned["coder"] == "fista" else (stride, by_omp)
        for pilot in self._averaged(volume, min(first[0], *self.shape), first[1]):
            yield pilot
        yield from self._averaged(pilot, min(stride, *self.shape), by_pilot)

    def _inpainted(
        self, y: np.ndarray, known: np.ndarray, noise: Noise | None, tuned: Mapping[str, Any]
    ) -> Iterator[np.ndarray]:
        from ...kernels.pursuit import gather

        coder, x = self._coder(1), y.copy()
        trust, offsets = self._laid_out(np.maximum(known, HOLE_WEIGHT)[None])
        scales = self.arrays.get("scales", np.ones(1, np.float32))

        def rule(sigma: float, patches: np.ndarray, corners: np.ndarray) -> Weighted:
            weights = np.add(*gather(trust.ravel(), corners, offsets))
            if tuned["coder"] == "fista":
                threshold = tuned["lam"] * max(sigma, 0.015) / scales.ravel()
                codes = coder.fista(patches, threshold, 60 if len(patches) <= 256 else 300, weights)
                return synthesise(coder.factors, codes), weights.mean(axis=0)
            tolerance = (tuned["lam"] * max(sigma, 0.008)) ** 2
            filled = coder.masked_omp(patches, weights, min(12, coder.count), tolerance)
            return filled, weights.mean(axis=0)

        stride, wanted = max(min(self.shape) // 4, 1), None if noise else 1 - known[None]
        for channel, sigma in enumerate(noise.channel_levels.tolist() if noise else [0.0] * len(y)):
            steps = self._averaged(y[channel][None], stride, partial(rule, sigma), wanted)
            x[channel] = (yield from last_of(steps, x))[0]
        yield x
