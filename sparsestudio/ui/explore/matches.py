"""The patches that a cascade matched with the one that was clicked, side by side."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...engine.core.image import Plane
from ...engine.core.similar import FARTHEST, MATCHES, PATCH
from ...engine.evaluation.exploring import Matching
from ...workflows.display import Display
from ..theme import SERIES
from ..widgets.basics import STRETCH, column, fill, label, row
from ..widgets.canvas import Canvas
from ..widgets.layers import Layer
from ..widgets.mosaics import AtomGrid
from ..widgets.viewport import Frame, Scene

CHOSEN, SEARCHED = "#3cff96", "#90ffffff"
ROWS = {
    "Noisy": "The chosen patch and its matches, best first, with their noise",
    "Compared": "The same patches in the half-restored picture, where they were matched",
}
SEARCHED_SIDE = PATCH + 2 * FARTHEST
LEAST_CONTRAST = 0.1  # of the picture's range, or flat patches would look unlike


class Matches(QFrame):
    """A row of noisy patches, and a row of the same as they were compared.

    Its `close_up` of where they lie is to be placed beside the picture.
    """

    pointed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.matching: Matching | None = None
        self.corners, self.lit = np.zeros((0, 2), int), -1
        self.grids, rows = [AtomGrid() for _ in ROWS], []
        for grid, (name, tip) in zip(self.grids, ROWS.items(), strict=True):
            grid.laid_out_for = (1 + MATCHES, PATCH, PATCH)
            grid.setFixedHeight(3 * PATCH + 6)
            grid.setToolTip(tip)
            grid.hovered.connect(self._light)
            title = label(name, "muted")
            title.setMinimumWidth(max(map(self.fontMetrics().horizontalAdvance, ROWS)) + 2)
            rows.append(row(title, grid, gap=2))
        fill(self, *rows, gap=0)
        self.canvas, self.count = Canvas(), label(role="muted")
        self.canvas.border = 0
        self.canvas.setFixedSize(3 * SEARCHED_SIDE, 3 * SEARCHED_SIDE)
        self.canvas.setToolTip("Where the matches were sought")
        self.close_up = column(STRETCH, self.count, self.canvas, STRETCH, gap=4)
        self.close_up.hide()
        self.hide()

    def show_group(self, place: tuple[int, int]) -> tuple[int, int]:
        """Shows the patch nearest a pixel with its matches, and returns that patch's middle."""
        for part in (self, self.close_up):
            part.setVisible(self.matching is not None)
        if not self.matching:
            return place
        self.corners = self.matching.group(*place)
        patches = self.matching.patches(self.corners)
        patches = patches - patches[1, 0].mean()
        for grid, each in zip(self.grids, patches, strict=True):
            grid.peak = max(float(np.quantile(np.abs(patches[0]), 0.99)), LEAST_CONTRAST)
            grid.show_atoms(each)
        top, left = self.corners[0]
        padded = np.pad(self.matching.pilot, FARTHEST)
        searched = padded[top : top + SEARCHED_SIDE, left : left + SEARCHED_SIDE, None]
        self.canvas.set_scene(Scene(Layer.of(Plane(searched), Display(0, 1))), refit=True)
        self.count.setText(f"{len(self.corners) - 1} similar patches")
        self._light(-1)
        return int(top) + PATCH // 2, int(left) + PATCH // 2

    def boxes(self) -> list[Frame]:
        """For the picture: where matches were sought, where they lie, and the chosen patch."""
        if not self.matching:
            return []
        own, *others = [(left, top, PATCH, PATCH) for top, left in self.corners.tolist()]
        searched = own[0] - FARTHEST, own[1] - FARTHEST, SEARCHED_SIDE, SEARCHED_SIDE
        frames = [(searched, SEARCHED, 1.0)]
        if 0 < self.lit <= len(others):
            return [*frames, (others[self.lit - 1], SERIES[1], 2), (own, CHOSEN, 2)]
        return [*frames, *((each, SERIES[1], 1) for each in others), (own, CHOSEN, 2)]

    def _light(self, index: int) -> None:
        self.lit = index
        for grid in self.grids:
            grid.marks = ({index: 1} if index > 0 else {}) | {0: 2}
            grid.update()
        if self.canvas.scene and self.matching:
            ((x, y, *_), *_), *frames = self.boxes()
            self.canvas.scene.boxes = [
                ((left - x, top - y, PATCH, PATCH), colour, pen)
                for (left, top, *_), colour, pen in frames
            ]
            self.canvas.update()
        self.pointed.emit()
