"""Deblur in Restore: the blur that is found or given, and a picture of its kernel."""

from typing import cast

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from ....engine.finding.blur import BlurSearch, Guess
from ....engine.tasks.deblur import Deblur, DeblurObservation
from ....workflows.previewing import Prepared
from ... import jobs
from ...widgets.basics import Segments, button, column, row
from ...widgets.mosaics import AtomGrid
from ...widgets.viewport import Scene
from .base import Tools

FIND = "subject_x"
SHAPES = {
    FIND: ("Find", "", "Find the blur in the picture"),
    "gaussian": ("Soft", "", "A Gaussian blur"),
    "disc": ("Focus", "", "The disc of a lens that is out of focus"),
    "motion": ("Motion", "", "A straight shake or movement"),
    "psf": ("File", "", "A kernel that you measured"),
}
POINT, ANYWHERE = "Point at the subject", "Look anywhere"


class DeblurTools(Tools):
    """The blur as it is found; or one of the shapes with its size, or a kernel from a file."""

    def own_controls(self) -> list[QWidget]:
        self.shape, self.kernel = Segments(SHAPES), AtomGrid()
        self.shape.chosen.connect(lambda name: self.set(name, self.choices.values[name]))
        self.loader = button("Load a kernel…", self.load, "folder-open")
        self.pointer = button(POINT, self._point, "crosshair")
        self.pointer.setCheckable(True)
        self.pointer.setToolTip("Where the blur varies, click on what is to become sharp.")
        self.kernel.setFixedSize(72, 72)
        self.kernel.setToolTip("The blur that is undone")
        self._search: BlurSearch | None = None
        self._watching: jobs.Job[Guess] | None = None
        sizes = [self.form.controls[name] for name in ("gaussian", "disc", "motion", "angle")]
        choice = column(*sizes, self.loader, self.pointer)
        return [column(self.shape, row(choice, self.kernel, gap=10), self.form.controls["amount"])]

    def show_choices(self) -> None:
        super().show_choices()
        choices, document = self.choices, self.choices.document
        self.shape.set_current(choices.alternative)
        self.loader.setVisible(choices.alternative == "psf")
        self.pointer.setVisible(choices.alternative == FIND)
        self.pointer.setText(POINT if choices.values[FIND] is None else ANYWHERE)
        for name in ("subject_x", "subject_y"):  # the pointer sets them
            self.form.controls[name].hide()
        task = cast(Deblur, choices.stand_in())
        if choices.missing or not document:
            self._watch(None)
            self._show_kernel(np.zeros((1, 1)))
        elif task.is_blind and not choices.is_experiment:
            self._watch(task.search(document.image.planes[document.plane]))
        else:
            self._watch(None)
            self._show_kernel(task.kernel)

    def show_prepared(self, prepared: Prepared) -> None:
        super().show_prepared(prepared)
        observation = prepared.restoration.observation(prepared.plane)
        self._show_kernel(cast(DeblurObservation, observation).degradation.psf)

    def brush(self) -> float:
        return 0.01 * self.pointer.isChecked()

    def stroke(self, scene: Scene, start: QPointF, end: QPointF, begins: bool) -> None:
        assert self.choices.document
        height, width = self.choices.document.image.shape
        self.pointer.setChecked(False)
        self._choose_subject(*np.clip([end.x() / width, end.y() / height], 0, 1).round(3).tolist())

    def _point(self) -> None:
        if self.choices.values[FIND] is not None:
            self.pointer.setChecked(False)
            self._choose_subject(None, None)
        self.look_changed.emit()

    def _choose_subject(self, across: float | None, down: float | None) -> None:
        self.choices.set("subject_y", down)
        self.set(FIND, across)

    def _watch(self, search: BlurSearch | None) -> None:
        """Shows the kernel forming. The preview waits for the same search."""
        if search is self._search:
            return
        if self._watching:
            self._watching.stop()
        self._search = search
        if search:
            self._watching = jobs.Job(
                search.run(), lambda found: self._show_kernel(found[-1].kernel), self.session.fail
            )

    def _show_kernel(self, kernel: np.ndarray) -> None:
        to_square = [((max(*kernel.shape, 5) - side) // 2 + 1,) * 2 for side in kernel.shape]
        self.kernel.show_atoms(2 * np.pad(kernel / (kernel.max() or 1), to_square)[None] - 1)
