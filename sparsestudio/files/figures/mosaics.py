"""Atoms laid out as one picture."""

import numpy as np


def mosaic_pixels(atoms: np.ndarray, columns: int, gap: int = 1, peak: float = 0) -> np.ndarray:
    """Atoms in rows as RGBA: zero is middle grey, and white is `peak` or else each atom's own."""
    atoms = atoms.reshape(*atoms.shape[:3], -1)
    count, height, width = atoms.shape[:3]
    peaks = peak or np.maximum(np.abs(atoms).max(axis=(1, 2, 3), keepdims=True), 1e-12)
    cells = np.zeros((-(-count // columns) * columns, height + gap, width + gap, 4), np.uint8)
    cells[:count, :height, :width, :3] = (atoms / peaks).clip(-1, 1) * 127 + 128
    cells[:count, :height, :width, 3] = 255
    rows = cells.reshape(-1, columns, *cells.shape[1:]).swapaxes(1, 2)
    pixels = rows.reshape(-1, columns * (width + gap), 4)
    return pixels[: len(pixels) - gap, : pixels.shape[1] - gap]
