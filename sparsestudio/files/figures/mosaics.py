"""Atoms laid out as one picture."""

import numpy as np

CURVE = 24, 40  # the height and width of a signal that is drawn in pixels


def curve_pixels(atoms: np.ndarray, peak: float = 0) -> np.ndarray:
    """Signals as small pictures of their curves: 1 on a ground of −1."""
    height, width = CURVE
    places = np.linspace(0, atoms.shape[1] - 1, width + 1)
    peaks = peak or np.maximum(np.abs(atoms).max(axis=1, keepdims=True), 1e-12)
    values = np.array([np.interp(places, np.arange(len(atom)), atom) for atom in atoms / peaks])
    rows = np.rint((1 - values[:, None]) * (height - 1) / 2)
    ends, down = np.sort([rows[..., :-1], rows[..., 1:]], axis=0), np.arange(height)[:, None]
    return np.where((ends[0] <= down) & (down <= ends[1]), 1.0, -1.0)


def mosaic_pixels(atoms: np.ndarray, columns: int, gap: int = 1, peak: float = 0) -> np.ndarray:
    """Atoms in rows as RGBA: zero is middle grey, and white is `peak` or else each atom's own."""
    if atoms.ndim == 2:
        atoms, peak = curve_pixels(atoms, peak), 0
    atoms = atoms.reshape(*atoms.shape[:3], -1)
    count, height, width = atoms.shape[:3]
    peaks = peak or np.maximum(np.abs(atoms).max(axis=(1, 2, 3), keepdims=True), 1e-12)
    cells = np.zeros((-(-count // columns) * columns, height + gap, width + gap, 4), np.uint8)
    cells[:count, :height, :width, :3] = (atoms / peaks).clip(-1, 1) * 127 + 128
    cells[:count, :height, :width, 3] = 255
    rows = cells.reshape(-1, columns, *cells.shape[1:]).swapaxes(1, 2)
    pixels = rows.reshape(-1, columns * (width + gap), 4)
    return pixels[: len(pixels) - gap, : pixels.shape[1] - gap]
