"""Kostadinov's overcomplete sparsifying transform, with its closed-form update."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .descent import PatchSettings, alternate, atoms_of, namer
from .dictionaries.kronecker import overcomplete_dct
from .errors import InputError
from .image import Image, Plane
from .model import Estimate, Learned, Model, Problem
from .noise import Noise
from .noise_meter import measure_noise
from .patches import cosine_matrix, sample_patches
from .rivals import uniform_tight_frame
from .runs import Run
from .settings import restated, setting
from .splitting import split
from .tasks import Task

LEAST_UNIT = 0.02  # stands in for σ in a clean image, as a share of its range
WIENER = 0.4  # the second pass's σ, as a share of the first one's threshold
DAMPING = 1.0  # in units of the patches' mean eigenvalue
LEARNED_SHARE = 0.08  # of an image's own patches


def _weight(label: str, symbol: str, default: float, help: str) -> Any:
    return setting(default, label, help, symbol=symbol, span=(1e-3, 1e2), limits=(0, 1e6), log=True)


@dataclass(frozen=True, kw_only=True)
class TransformSettings(PatchSettings):
    lam1: float = setting(
        4.5,
        "Threshold",
        "In units of the noise. Raising it keeps fewer coefficients.",
        symbol="λ₁",
        span=(0.3, 30),
        log=True,
    )
    lam2: float = _weight("Size", "λ₂", 1.0, "Raising it shrinks the transform.")
    lam3: float = _weight(
        "Tightness",
        "λ₃",
        3.0,
        "Raising it pulls the singular values to 1. At 0 the update is exact.",
    )
    lam4: float = _weight("Rank", "λ₄", 1.0, "Raising it keeps the singular values away from 0.")
    atoms: int | None = restated(
        PatchSettings,
        "atoms",
        None,
        help="As many as a patch has pixels make it square; unless set, a quarter more.",
    )
    patches: int = restated(PatchSettings, "patches", 20_000)
    iterations: int = restated(PatchSettings, "iterations", 30)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.atom_count < self.patch_size**2:
            raise InputError(
                f"A transform needs at least an atom for each of its {self.patch_size**2} pixels."
            )

    @property
    def atom_count(self) -> int:
        return self.atoms or self.patch_size**2 * 5 // 4


class TransformProblem:
    """‖AX − Y‖² + λ₁²‖Y‖₀ + λ₂‖A‖² + λ₃‖AAᵀ − I‖² − λ₄ log det AᵀA, for patches X in units of σ.

    The first two terms are divided by the mean eigenvalue of XXᵀ, so λ₂ to λ₄ suit any data.
    """

    def __init__(self, patches: np.ndarray) -> None:
        self.patches = patches.astype(np.float32)
        moments = patches.T.astype(float) @ patches
        self.energy = np.trace(moments) / len(moments)
        self.spectrum, self.modes = np.linalg.eigh(moments / self.energy)

    def advance(
        self, transform: np.ndarray, settings: TransformSettings
    ) -> tuple[np.ndarray, dict[str, float]]:
        """Thresholds, and then updates the transform. The terms are those between the two."""
        responses = self.patches @ transform.T.astype(np.float32)
        codes = responses * (kept := np.abs(responses) > settings.lam1)
        responses -= codes
        terms = {
            "error": float(np.square(responses).sum(dtype=float)) / self.energy,
            "sparsity": settings.lam1**2 * np.count_nonzero(kept) / self.energy,
            "conditioning": conditioning(np.linalg.svd(transform, compute_uv=False), settings),
        }
        cross, old = (codes.T @ self.patches) / self.energy @ self.modes, transform @ self.modes
        # A row with no coefficient would drop to nothing at once, and leave a square transform.
        # The term damping·‖A − A_old‖² prevents that, and the objective still cannot rise.
        damping = DAMPING * (len(old) > len(old.T))
        cross, gains = cross + damping * old, self.spectrum.clip(0) + settings.lam2 + damping + 1e-9
        lam3, lam4 = settings.lam3, max(settings.lam4, 1e-9)
        if lam3 == 0:  # the known update of the square transform, which is exact
            left, values, right = np.linalg.svd(cross / np.sqrt(gains), full_matrices=False)
            whitened = left * (values + np.sqrt(values**2 + 4 * lam4)) / 2 @ right
            return whitened / np.sqrt(gains) @ self.modes.T, terms
        lengths = np.linalg.norm(old, axis=0)
        for _ in range(2):
            left, _, right = np.linalg.svd(cross * lengths, full_matrices=False)
            frame = left @ right
            lengths = positive_roots(
                2 * lam3, gains - 2 * lam3, np.sum(frame * cross, axis=0), lam4
            )
        return frame * lengths @ self.modes.T, terms


def conditioning(singular_values: np.ndarray, settings: TransformSettings) -> float:
    """The terms in λ₂, λ₃ and λ₄, less a constant that leaves their least value just above 0."""

    def term(squares: np.ndarray) -> np.ndarray:
        return (
            settings.lam2 * squares
            + settings.lam3 * (squares - 1) ** 2
            - settings.lam4 * np.log(squares + 1e-30)
        )

    return float(
        np.sum(term(singular_values**2) - term(np.geomspace(1e-3, 1e3, 2000)).min() + 1e-3)
    )


def positive_roots(
    quartic: float, quadratic: np.ndarray, linear: np.ndarray, constant: float
) -> np.ndarray:
    """Of quartic·s⁴ + quadratic·s² − linear·s − constant, by Newton's method from above."""
    s = 1 + np.sqrt((np.abs(quadratic) + np.abs(linear) + constant) / quartic)
    for _ in range(200):
        step = (quartic * s**4 + quadratic * s**2 - linear * s - constant) / (
            4 * quartic * s**3 + 2 * quadratic * s - linear
        )
        s -= step
        if np.all(step < 1e-9 * s):
            break
    return s


def first_transform(size: int, count: int) -> np.ndarray:
    """Cosines, overcomplete as far as the count asks, made into a tight frame."""
    if count == size**2:
        return np.kron(cosine_matrix(size), cosine_matrix(size))
    side = int(np.ceil(count**0.5))
    rows = np.kron(overcomplete_dct(size, side), overcomplete_dct(size, side))[:count]
    return uniform_tight_frame(rows, 30) * (size / count**0.5)


def learn_transform(
    images: Sequence[Image | Plane],
    settings: TransformSettings,
    start: Model | None = None,
    unit: float | None = None,
) -> Run[Learned]:
    """The images may be noisy: `unit` is σ as a share of their range, and is measured if not given."""
    rng, size = np.random.default_rng(settings.seed), settings.patch_size
    plane = images[0].planes[0] if isinstance(images[0], Image) else images[0]
    unit = unit or max(plane.measured(measure_noise).channel_levels[0], LEAST_UNIT)
    problem = TransformProblem(
        sample_patches(images, size, settings.patches, rng, unit_length=False) / unit
    )
    first = first_transform(size, settings.atom_count)
    if (atoms := atoms_of(start)) is not None:
        if atoms.shape != (len(first), size, size):
            raise InputError(f"This can only continue from {len(first)} atoms of {size}×{size}.")
        first = atoms.reshape(first.shape).astype(float)
    yield from alternate(problem.advance, first, settings, namer(Transform, "transform", size))


class Transform(Model):
    """Denoises by thresholding each patch's coefficients. With `adapts` in its record, it is first
    learned on the image itself.
    """

    family = "transform"
    tasks = ("denoise", "inpaint", "upscale", "deblur")

    def __init__(self, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
        super().__init__(arrays, record)
        if self.atoms.ndim != 3 or not 1 < min(self.atoms.shape) <= max(self.atoms.shape[1:]) <= 32:
            raise InputError("a transform needs atoms of 2×2 to 32×32.")

    @property
    def atoms(self) -> np.ndarray:
        return self.arrays["atoms"]

    def tiling(self, task: Task, channels: int) -> tuple[int, int]:
        return 256, 16

    def tuning(self, task: Task) -> Mapping[str, Any]:
        return {"lam": 2.5}

    def adapted(self, plane: Plane, noise: Noise | None) -> Iterator[Model | None]:
        size = self.atoms.shape[1]
        if self.record.get("adapts") and noise and min(plane.shape) >= 4 * size:
            patches = int(np.clip(LEARNED_SHARE * plane.shape[0] * plane.shape[1], 100, 16_000))
            settings = TransformSettings(
                patch_size=size, atoms=len(self.atoms), patches=patches, iterations=25
            )
            try:
                for snapshot in learn_transform(
                    [plane], settings, self, max(noise.channel_levels[0], LEAST_UNIT / 4)
                ):
                    yield snapshot.model if snapshot.progress >= 1 else None
            except InputError:
                pass  # a flat image has nothing to teach
        yield self

    @cached_property
    def _frames(self) -> tuple[np.ndarray, np.ndarray]:
        """Unit atoms that act on patches without their mean, after one for the mean; and their inverse."""
        rows = self.atoms.reshape(len(self.atoms), -1).astype(float)
        rows = np.vstack(
            [np.full(rows.shape[1], rows.shape[1] ** -0.5), rows - rows.mean(axis=1, keepdims=True)]
        )
        lengths = np.maximum(np.linalg.norm(rows, axis=1), 1e-6)
        atoms = (rows / lengths[:, None]).reshape(-1, *self.atoms.shape[1:])
        return atoms, np.linalg.pinv(rows, 1e-4) * lengths

    def estimates(self, problem: Problem) -> Iterator[Estimate]:
        from .kernels.shrinkage import Shrinkage

        y, degradation, noise = problem.observed, problem.degradation, problem.noise
        x, threshold = degradation.start(y), self.tuned(problem.task)["lam"]

        def denoised(noisy: np.ndarray, noise: Noise) -> Iterator[np.ndarray]:
            shrinkage = Shrinkage(*self._frames, noisy.shape[1:])
            sigmas = np.maximum(noise.channel_levels, 1e-6).astype(np.float32)[:, None, None]
            noisy = noisy / sigmas
            pilots = [shrinkage.thresholded(channel, threshold) for channel in noisy]
            yield np.array(pilots) * sigmas
            pairs = zip(noisy, pilots, strict=True)
            yield np.array([shrinkage.wiener(*pair, WIENER * threshold) for pair in pairs]) * sigmas

        if problem.task.name == "denoise":
            return map(Estimate, denoised(y, noise) if noise else [y])
        return map(Estimate, split(denoised, x, y, degradation, noise, rounds=16))
