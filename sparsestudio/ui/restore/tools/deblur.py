"""Deblur in Restore: the blur's shape, and a picture of its kernel."""

from typing import cast

import numpy as np
from PySide6.QtWidgets import QWidget

from ....engine.tasks.deblur import Deblur
from ...widgets.basics import Segments, button, column, row
from ...widgets.mosaics import AtomGrid
from .base import Tools

SHAPES = {
    "gaussian": ("Soft", "", "A Gaussian blur"),
    "disc": ("Focus", "", "The disc of a lens that is out of focus"),
    "motion": ("Motion", "", "A straight shake or movement"),
    "psf": ("File", "", "A kernel that you measured"),
}


class DeblurTools(Tools):
    """One of the shapes with its size, or a kernel from a file."""

    def own_controls(self) -> list[QWidget]:
        self.shape, self.kernel = Segments(SHAPES), AtomGrid()
        self.shape.chosen.connect(lambda name: self.set(name, self.choices.values[name]))
        self.loader = button("Load a kernel…", self.load, "folder-open")
        self.kernel.setFixedSize(64, 64)
        self.kernel.setToolTip("The blur that is undone")
        sizes = [self.form.controls[name] for name in ("gaussian", "disc", "motion", "angle")]
        return [column(self.shape, row(column(*sizes, self.loader), self.kernel, gap=10))]

    def show_choices(self) -> None:
        super().show_choices()
        choices = self.choices
        self.shape.set_current(choices.alternative)
        self.loader.setVisible(choices.alternative == "psf")
        kernel = np.zeros((1, 1)) if choices.missing else cast(Deblur, choices.stand_in()).kernel
        to_square = [((max(kernel.shape) - side) // 2 + 1,) * 2 for side in kernel.shape]
        self.kernel.show_atoms(2 * np.pad(kernel / (kernel.max() or 1), to_square)[None] - 1)
