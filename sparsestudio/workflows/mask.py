"""A mask that is painted by hand or proposed, with its own undo."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from ..engine.core.image import EVERYTHING, Window

Point = tuple[float, float]
UNDO_STEPS = 200
PROPOSED, ERASED = np.uint8(1), np.uint8(2)  # a pixel's origin; any other has 0


@dataclass
class Edit:
    """The bits that an edit flipped, so that undoing and redoing are the same act."""

    sensitivity: float  # of the proposal that holds after it; 0 if there is none
    is_proposal: bool = False
    flips: list[tuple[Window, bytes]] = field(default_factory=list)


class MaskEditor:
    """A mask's pixels, and the edits that can be undone and redone."""

    def __init__(self) -> None:
        self.pixels = np.zeros((0, 0), bool)
        self.is_unsaved, self.revision = False, 0
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._origins = np.zeros((0, 0), np.uint8)

    def fit(self, shape: tuple[int, int]) -> None:
        """Starts an empty mask if the picture's size is no longer the mask's."""
        if self.pixels.shape != shape:
            self.reset(shape)

    def reset(self, shape: tuple[int, int]) -> None:
        """Starts an empty mask, with nothing to undo."""
        self.pixels, self.is_unsaved, self.done, self.undone = np.zeros(shape, bool), False, [], []
        self._origins = np.zeros(shape, np.uint8)

    @property
    def sensitivity(self) -> float:
        """That of the proposal in the mask; 0 if it holds none."""
        return self.done[-1].sensitivity if self.done else 0

    def begin(self, edit: Edit | None = None) -> None:
        """Starts a stroke, or another edit, which is undone as a whole."""
        self.done, self.undone = [*self.done[-UNDO_STEPS:], edit or Edit(self.sensitivity)], []
        if self._origins.shape != self.pixels.shape:
            self._origins = np.zeros(self.pixels.shape, np.uint8)

    def paint(self, start: Point, end: Point, radius: float, value: bool) -> Window:
        """Drags a round brush between two (x, y) points; returns the window that it touched."""
        corners = np.sort([start, end], axis=0)[:, ::-1] + [[-radius], [radius + 1]]
        window = tuple(map(slice, *corners.clip(0, self.pixels.shape).astype(int).tolist()))
        y, x = np.ogrid[window]
        x, y, dx, dy = x + 0.5 - start[0], y + 0.5 - start[1], end[0] - start[0], end[1] - start[1]
        along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-9)).clip(0, 1)
        covered = np.hypot(x - along * dx, y - along * dy) <= max(radius, 0.71)
        origins = np.where(covered, ERASED * (not value), self._origins[window])
        self._set(window, np.where(covered, value, self.pixels[window]), origins)
        self.is_unsaved = True
        return window

    def propose(self, mask: np.ndarray, sensitivity: float) -> None:
        """Puts this proposal in the place of the last. What was painted or erased by hand stays so.

        Proposals that follow each other are undone together.
        """
        if self.done and self.done[-1].is_proposal:
            self.undo()
        self.begin(Edit(sensitivity, is_proposal=True))
        painted, is_erased = self.pixels & (self._origins != PROPOSED), self._origins == ERASED
        proposed = mask & ~(painted | is_erased)
        self._set(EVERYTHING, painted | proposed, PROPOSED * proposed + ERASED * is_erased)
        self.is_unsaved = bool(self.pixels.any())

    def replace(self, mask: np.ndarray) -> None:
        """Takes another mask, as one edit."""
        self.fit(mask.shape)
        self.begin(Edit(0))
        self._set(EVERYTHING, mask, np.zeros(mask.shape, np.uint8))
        self.is_unsaved = False

    def undo(self) -> None:
        """Takes back the last edit."""
        self._replay(self.done, self.undone)

    def redo(self) -> None:
        """Makes the edit that was undone last again."""
        self._replay(self.undone, self.done)

    def _set(self, window: Window, pixels: np.ndarray, origins: np.ndarray) -> None:
        changes = self._origins[window] ^ origins
        bits = [self.pixels[window] != pixels, changes & PROPOSED, changes & ERASED]
        self.done[-1].flips.append((window, zlib.compress(b"".join(map(np.packbits, bits)), 1)))
        self.pixels[window], self._origins[window] = pixels, origins
        self.revision += 1

    def _replay(self, source: list[Edit], target: list[Edit]) -> None:
        target.append(edit := source.pop())
        self.revision += 1
        for window, packed in edit.flips:
            part, rows = self.pixels[window], np.frombuffer(zlib.decompress(packed), np.uint8)
            bits = np.unpackbits(rows.reshape(3, len(rows) // 3), axis=1, count=part.size)
            flipped, proposed, erased = bits.reshape(3, *part.shape)
            part ^= flipped.view(bool)
            self._origins[window] ^= PROPOSED * proposed + ERASED * erased
