"""How well a kernel explains a picture."""

import numpy as np
from scipy import fft, ndimage

from ..core.convolution import frequency_response
from ..measuring.spectra import likeliest_levels
from .kernel_fit import slope_power
from .shot import Shot

SLOPES = (0, 1, 1.6)  # a sharp picture's power is a mix of these powers of 1 / `slope_power`
TAPER = 0.075  # of each side
QUIET = 0.05  # the least variance of a whitened picture's flat parts


class Judge:
    """The negative log-likelihood of a shot under a kernel, in nats for each pixel.

    The shot is whitened as the kernel and a photograph's spectrum say, and its phase is undone. The
    determinant of that filter rewards the right dips in the spectrum. And the right phase gathers
    the energy at edges, which a variance that changes from place to place rewards.
    """

    def __init__(self, shot: Shot) -> None:
        grey = shot.grey[: len(shot.grey) // 2 * 2, : shot.grey.shape[1] // 2 * 2]
        ramps = (np.linspace(0, 1, side) for side in grey.shape)
        taper = np.outer(*((np.minimum(t, 1 - t) / TAPER).clip(0, 1) for t in ramps))
        taper, self.sigma = np.sin(np.pi / 2 * taper) ** 2, float(np.hypot(shot.sigma, 0.002))
        noise = self.sigma * np.random.default_rng(0).standard_normal(grey.shape)
        tapered = (grey - ndimage.uniform_filter(grey, 41)) * taper + noise * np.sqrt(1 - taper**2)
        self.grid, self.spectrum = grey.shape, fft.rfft2(tapered.astype("f4"), norm="ortho")
        self.shapes = np.stack([(slope_power(grey.shape) + 0.01) ** -slope for slope in SLOPES])

    def __call__(self, kernel: np.ndarray) -> float:
        response = frequency_response(kernel, self.grid)
        shapes = abs(response) ** 2 * self.shapes
        parts = shapes[:, ::3, ::3].reshape(len(SLOPES), -1)
        power = abs(self.spectrum[::3, ::3].ravel()) ** 2
        levels = power.mean() / parts.mean(axis=1) / len(SLOPES)
        levels = likeliest_levels(power, parts, levels, 15, floor=self.sigma**2)
        expected = np.tensordot(levels, shapes, 1) + self.sigma**2
        turned = self.spectrum * response.conj() / (abs(response) + 1e-10)
        white = fft.irfft2(turned / np.sqrt(expected), norm="ortho")
        variance = ndimage.uniform_filter(white**2, 3) + QUIET
        return float(np.log(expected).mean() + np.log(variance).mean()) / 2
