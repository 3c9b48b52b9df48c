"""Made fluorescent samples, and what a microscope would record of them."""

import numpy as np
from scipy import ndimage, signal

GLOW = 0.01  # of the brightest voxel


def filaments(shape, rng, count):
    """Thin curved lines, which lie flatter than they stand, as in a cell on glass."""
    volume = np.zeros(shape)
    for _ in range(count):
        turns = ndimage.gaussian_filter1d(rng.normal(0, 0.02, (600, 3)), 8, axis=0).cumsum(axis=0)
        headings = (rng.normal(size=3) + 2 * turns) * [0.3, 1, 1]
        path = (0.25 * headings / np.linalg.norm(headings, axis=1, keepdims=True)).cumsum(axis=0)
        path += rng.uniform([0.2, 0, 0], [0.8, 1, 1]) * shape - path[300]
        path = path[((path >= 0) & (path < np.subtract(shape, 1))).all(axis=1)]
        brightness = rng.uniform(0.3, 1)
        for corner in np.ndindex(
            2, 2, 2
        ):  # shared among the voxels around, so that it has no steps
            voxels = path.astype(int) + corner
            np.add.at(volume, tuple(voxels.T), brightness * (1 - abs(path - voxels)).prod(axis=1))
    return ndimage.gaussian_filter(volume, 0.75)


def distances(shape, rng):
    """From a random place, in voxels."""
    centre = rng.uniform([0.2, 0, 0], [0.8, 1, 1]) * shape
    z, y, x = (line - at for line, at in zip(np.ogrid[*map(slice, shape)], centre, strict=True))
    return np.sqrt((1.5 * z) ** 2 + y**2 + x**2)


def filaments_and_blobs(shape, rng):
    count = shape[1] * shape[2] // 600
    blobs = sum(
        rng.uniform(0.3, 1) * np.exp(-0.5 * (distances(shape, rng) / rng.uniform(1, 3.5)) ** 2)
        for _ in range(count)
    )
    return filaments(shape, rng, count) + blobs


def cells(shape, rng):
    """Membranes around mottled nuclei, which the stack cuts through."""
    volume = np.zeros(shape)
    mottle = ndimage.gaussian_filter(rng.normal(size=shape), 1.5)
    for _ in range(shape[1] * shape[2] // 2500):
        distance, radius = distances(shape, rng), rng.uniform(18, 30)
        volume += np.exp(-0.5 * (distance - radius) ** 2)
        volume += (distance < radius / 2) * np.exp(0.4 * mottle / mottle.std())
    return ndimage.gaussian_filter(volume, 0.5)


def recorded(sample, psf, photons, rng):
    """The truth and the stack, in photons: so many in the brightest voxel, over a faint glow."""
    blurred = signal.fftconvolve(sample, psf, "same").clip(0)
    scale, glow = photons / blurred.max(), GLOW * photons
    return sample * scale + glow, rng.poisson(blurred * scale + glow)
