"""A model of signals put to the test: some signals get noise, and it takes that away."""

from dataclasses import dataclass

import numpy as np

from ..core.signals import Signals
from ..models.model import SparseModel

TRIED = 100
NOISE = 0.3  # as a share of the signals' root mean square


@dataclass(frozen=True)
class SignalTrial:
    """The last signals of a set, in a unit of their own: clean, noisy and denoised."""

    clean: np.ndarray
    noisy: np.ndarray
    denoised: np.ndarray
    unit: float

    @classmethod
    def of(cls, model: SparseModel, signals: Signals) -> SignalTrial:
        """Tries a model on the same signals with the same noise each time."""
        clean = signals.values[-TRIED:].astype(float)
        unit = float(np.abs(clean).max()) or 1.0
        clean /= unit
        sigma = NOISE * float(np.sqrt(np.mean(clean**2))) or NOISE
        noisy = clean + sigma * np.random.default_rng(0).standard_normal(clean.shape)
        return cls(clean, noisy, model.codec.denoised(noisy.astype(np.float32), sigma)[0], unit)

    @property
    def gain(self) -> float:
        """How far the error has fallen, in decibels."""
        before, after = (np.sum((each - self.clean) ** 2) for each in (self.noisy, self.denoised))
        return float(10 * np.log10(before / max(after, 1e-10 * before)))

    @property
    def curves(self) -> dict[str, np.ndarray]:
        """The strongest signal in its own units, for a chart."""
        index = np.linalg.norm(self.clean, axis=1).argmax()
        shown = {"clean": self.clean, "noisy": self.noisy, "restored": self.denoised}
        return {name: self.unit * each[index] for name, each in shown.items()}
