"""A mask that is painted by hand, with its own undo."""

import zlib

import numpy as np

from ..engine.core.image import Window

Point = tuple[float, float]
Edit = list[tuple[Window, bytes]]
UNDO_STEPS = 200


class MaskEditor:
    """A mask's pixels, and the edits that can be undone and redone."""

    def __init__(self) -> None:
        self.pixels = np.zeros((0, 0), bool)
        self.is_unsaved, self.revision = False, 0
        # An edit is kept as the pixels that it flipped, so undoing and redoing are the same act.
        self.done: list[Edit] = []
        self.undone: list[Edit] = []

    def fit(self, shape: tuple[int, int]) -> None:
        """Starts an empty mask if the picture's size is no longer the mask's."""
        if self.pixels.shape != shape:
            self.reset(shape)

    def reset(self, shape: tuple[int, int]) -> None:
        """Starts an empty mask, with nothing to undo."""
        self.pixels, self.is_unsaved, self.done, self.undone = np.zeros(shape, bool), False, [], []

    def begin(self) -> None:
        """Starts a stroke, which is undone as a whole."""
        self.done, self.undone = [*self.done[-UNDO_STEPS:], []], []

    def paint(self, start: Point, end: Point, radius: float, value: bool) -> Window:
        """Drags a round brush between two (x, y) points; returns the window that it touched."""
        corners = np.sort([start, end], axis=0)[:, ::-1] + [[-radius], [radius + 1]]
        rows, columns = map(slice, *corners.clip(0, self.pixels.shape).astype(int).tolist())
        y, x = np.ogrid[rows, columns]
        x, y, dx, dy = x + 0.5 - start[0], y + 0.5 - start[1], end[0] - start[0], end[1] - start[1]
        along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-9)).clip(0, 1)
        covered = np.hypot(x - along * dx, y - along * dy) <= max(radius, 0.71)
        self._flip((rows, columns), covered & (self.pixels[rows, columns] != value))
        self.is_unsaved = True
        return rows, columns

    def replace(self, mask: np.ndarray) -> None:
        """Takes another mask, as one edit."""
        self.fit(mask.shape)
        self.begin()
        self._flip((slice(None), slice(None)), mask != self.pixels)
        self.is_unsaved = False

    def undo(self) -> None:
        """Takes back the last edit."""
        self._replay(self.done, self.undone)

    def redo(self) -> None:
        """Makes the edit that was undone last again."""
        self._replay(self.undone, self.done)

    def _flip(self, window: Window, flipped: np.ndarray) -> None:
        self.pixels[window] ^= flipped
        self.revision += 1
        self.done[-1].append((window, zlib.compress(np.packbits(flipped).tobytes(), 1)))

    def _replay(self, source: list[Edit], target: list[Edit]) -> None:
        target.append(edit := source.pop())
        self.revision += 1
        for window, packed in edit:
            part = self.pixels[window]
            bits = np.unpackbits(np.frombuffer(zlib.decompress(packed), np.uint8), count=part.size)
            part ^= bits.view(bool).reshape(part.shape)
