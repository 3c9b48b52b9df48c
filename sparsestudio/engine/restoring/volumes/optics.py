"""A microscope's point-spread function, from the vectorial diffraction integral of Richards and Wolf.

The lens has no aberrations, and the sample has the immersion's refractive index. Lengths are in µm.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # which loads its parts when they are first used

TAILS = 0.002  # of the light may be left out along each axis
STOKES = 0.94  # a usual dye's excitation wavelength, as a share of its emission's


@dataclass(frozen=True)
class Microscope:
    """All that a point-spread function depends on."""

    na: float
    wavelength: float  # of the emission
    index: float  # the immersion's refractive index
    pixel_size: float
    z_step: float
    pinhole: float | None = None  # a confocal's, in Airy units; None: widefield

    @property
    def airy_unit(self) -> float:
        """The diameter of the first dark ring."""
        return 1.22 * self.wavelength / self.na

    @property
    def focal_depth(self) -> float:
        """From the focus to the first dark point on the axis."""
        return self.wavelength / (self.index - math.sqrt(self.index**2 - self.na**2))

    def intensity(self, depths: np.ndarray, radii: np.ndarray, wavelength: float) -> np.ndarray:
        """|I₀|² + 2|I₁|² + |I₂|² around the focus of unpolarised light, as (depth, radius)."""
        wavenumber, aperture = 2 * np.pi * self.index / wavelength, math.asin(self.na / self.index)
        phase = wavenumber * (depths.max() * math.sin(aperture) + radii.max()) * aperture
        nodes, weights = scipy.special.roots_legendre(16 + int(phase / 3))
        angles = (nodes + 1) * aperture / 2
        sine, cosine = np.sin(angles), np.cos(angles)
        waves = np.exp(1j * wavenumber * np.outer(depths, cosine)) * weights * sine * cosine**0.5
        across = wavenumber * np.outer(sine, radii)
        j0, j1 = scipy.special.j0(across), scipy.special.j1(across)
        j2 = np.divide(2 * j1, across, out=np.ones_like(j1), where=across > 0) - j0
        terms = (1 + cosine, j0), (math.sqrt(2) * sine, j1), (1 - cosine, j2)
        return np.sum([np.abs(waves * factor @ bessel) ** 2 for factor, bessel in terms], axis=0)

    def psf(self, slices: int, pixels: int) -> np.ndarray:
        """The light in each voxel, up to so many `slices` and `pixels` from the centre."""
        points = min(math.ceil(12 * self.pixel_size / self.airy_unit), 9) | 1  # across a pixel
        side, step = 2 * pixels + 1, self.pixel_size / points
        line = (np.arange(side * points) - side * points // 2) * step
        distances = np.hypot(line[:, None], line)
        radii = np.arange(0, distances.max() + step, step / 4)
        depths = np.arange(slices + 1) * self.z_step
        emitted = self.intensity(depths, radii, self.wavelength)
        if self.pinhole:
            excited = self.intensity(depths, radii, STOKES * self.wavelength)
            hole = np.clip((self.pinhole * self.airy_unit / 2 - distances) / step + 0.5, 0, 1)
        half = np.empty((slices + 1, side, side))
        for depth in range(slices + 1):
            light = np.interp(distances, radii, emitted[depth])
            if self.pinhole:
                passed = scipy.signal.fftconvolve(light, hole, "same").clip(0)
                light = passed * np.interp(distances, radii, excited[depth])
            half[depth] = light.reshape(side, points, side, points).sum(axis=(1, 3))
        whole = np.concatenate([half[:0:-1], half])
        return whole / whole.sum()


@lru_cache(8)
def psf_of(microscope: Microscope) -> np.ndarray:
    """The point-spread function, as far as it is worth following. Fainter haze counts as sample."""
    slices = min(math.ceil(12 * microscope.focal_depth / microscope.z_step), 32)
    pixels = min(math.ceil(12 * microscope.airy_unit / microscope.pixel_size), 48)
    if microscope.pinhole:  # it keeps the haze out
        slices, pixels = slices // 2 + 1, pixels // 2 + 1
    return without_tails(microscope.psf(slices, pixels))


def without_tails(psf: np.ndarray) -> np.ndarray:
    """With odd sides and a sum of one, and without outer layers that hold next to no light."""
    psf = np.pad(psf, [(0, 1 - side % 2) for side in psf.shape])
    for axis, side in enumerate(psf.shape):
        layers = np.abs(psf).sum(axis=tuple({0, 1, 2} - {axis}))
        outside = np.cumsum(layers + layers[::-1])[: side // 2]
        cut = int(np.sum(outside < TAILS * layers.sum()))
        psf = psf.take(range(cut, side - cut), axis)
    return psf / psf.sum()
