"""For tasks that remove whatever is found in a plane when they are given no σ."""

import numpy as np

from ..core.image import Plane, Window
from ..measuring.account import Account, account_of
from ..measuring.findings import account_unit
from ..measuring.noise import Noise
from ..restoring.degradations import Degradation
from .observation import NoiseSettings, Observation


class AccountObservation(Observation):
    """Reads a plane as its account says: in the even scale, and without stripes and outliers."""

    def __init__(
        self,
        plane: Plane,
        degradation: Degradation,
        settings: NoiseSettings,
        account: Account | None = None,
    ) -> None:
        self.account = account = account or plane.measured(account_of)
        super().__init__(plane if account.is_clean else account.view(plane), degradation, settings)
        self.trusts_clean_pixels, self.original = account.is_clean, plane

    def measured_noise(self) -> Noise:
        return self.account.total

    def measured_sigma(self) -> float:
        return self.account.total.sigma * self.original.measured(account_unit)

    def read(self, window: Window) -> np.ndarray:
        values = super().read(window)
        return values if self.account.is_clean else self.account.mended(values)
