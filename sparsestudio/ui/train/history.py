"""The models that a run has passed through, to scrub back over or to export as an animation."""

import math
from pathlib import Path

import numpy as np
import PIL.Image

from ...engine.models.model import Learned
from ...files.atomic import replacing
from ...files.figures.mosaics import mosaic_pixels

MOST_KEPT, MOST_BYTES = 240, 128 * 2**20
ANIMATIONS = "GIF (*.gif);;WebP (*.webp);;Animated PNG (*.png)"


class RunHistory:
    """Snapshots spread evenly over a run, within a limit on their number and memory."""

    def __init__(self) -> None:
        self.kept: list[Learned] = []
        self._spacing = 1

    def add(self, snapshot: Learned) -> None:
        """Keeps a snapshot if one is due. When it is full, every other one goes."""
        if self.kept and snapshot.iteration < self.kept[-1].iteration + self._spacing:
            return
        self.kept.append(snapshot)
        size = sum(array.nbytes for array in snapshot.model.arrays.values())
        if len(self.kept) > min(MOST_KEPT, max(MOST_BYTES // size, 4)):
            self.kept, self._spacing = self.kept[::2], 2 * self._spacing


def write_animation(snapshots: list[Learned], stage: int, path: Path) -> None:
    """Saves how a stage's atoms changed, as a GIF, WebP or PNG by the path's ending."""
    frames = []
    for snapshot in snapshots:
        atoms = snapshot.model.stages[min(stage, len(snapshot.model.stages) - 1)]
        pixels = mosaic_pixels(atoms, 2 ** math.ceil(math.log2(len(atoms)) / 2))[..., :3]
        zoom = max(1, 640 // pixels.shape[1])
        pixels = np.pad(pixels, ((1, 1), (1, 1), (0, 0))).repeat(zoom, 0).repeat(zoom, 1)
        frames.append(PIL.Image.fromarray(pixels).convert("L" if atoms.ndim == 3 else "RGB"))
    format = {".webp": "WEBP", ".png": "PNG"}.get(path.suffix.lower(), "GIF")
    with replacing(path) as file:
        durations = [50] * (len(frames) - 1) + [1500]
        frames[0].save(
            file,
            format,
            save_all=True,
            append_images=frames[1:],
            duration=durations,
            loop=0,
            lossless=True,
        )
