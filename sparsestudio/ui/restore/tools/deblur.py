"""Deblur in Restore: the blur that is found or given, and a picture of its kernel."""

from typing import cast

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from ....engine.finding.blur import BlurSearch, Guess
from ....engine.tasks.deblur import Deblur, DeblurObservation
from ....engine.tasks.microscopy import OpticsSettings, is_z_stack
from ....workflows.previewing import Prepared
from ... import jobs
from ...widgets.basics import Segments, button, column, row
from ...widgets.mosaics import AtomGrid
from ...widgets.viewport import Scene
from .base import Tools
from .optics import USUAL_OPTICS, OpticsControls

FIND, LENS = "subject_x", "microscope"
SHAPES = {
    FIND: ("Find", "", "Find the blur in the picture"),
    LENS: ("Optics", "", "Deconvolve a microscope's Z stack, given its lens and light"),
    "gaussian": ("Soft", "", "A Gaussian blur"),
    "disc": ("Focus", "", "The disc of a lens that is out of focus"),
    "motion": ("Motion", "", "A straight shake or movement"),
    "psf": ("File", "", "A kernel or a bead that you measured"),
}
POINT, ANYWHERE = "Point at the subject", "Look anywhere"


class DeblurTools(Tools):
    """The blur as it is found; or one of the shapes with its size, a file, or a microscope."""

    def own_controls(self) -> list[QWidget]:
        self.shape, self.kernel = Segments(SHAPES), AtomGrid()
        self.shape.chosen.connect(self._choose_shape)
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
        self.optics = OpticsControls(self.form.controls)
        described = row(column(choice, self.optics.kinds, gap=0), self.kernel, gap=10)
        return [column(self.shape, described, self.optics, self.form.controls["amount"])]

    def show_choices(self) -> None:
        super().show_choices()
        choices, document = self.choices, self.choices.document
        assert document
        task = cast(Deblur, choices.stand_in())
        image = document.plane_image if choices.is_experiment else document.image
        is_volume = task.takes_volumes(image)
        shape = FIND if choices.alternative == LENS else choices.alternative
        shape = LENS if is_volume and shape == FIND else shape
        self.shape.buttons[LENS].setVisible(is_z_stack(image))
        self.shape.buttons[FIND].setVisible(not Deblur().takes_volumes(image))
        self.shape.set_current(shape)
        self.loader.setVisible(shape == "psf")
        self.pointer.setVisible(shape == FIND)
        self.pointer.setText(POINT if choices.values[FIND] is None else ANYWHERE)
        self.optics.show_optics(task.optics(image, document.plane) if shape == LENS else None)
        for name in ("subject_x", "subject_y"):  # the pointer sets them
            self.form.controls[name].hide()
        is_searching = task.is_blind and not (is_volume or choices.missing or choices.is_experiment)
        self._watch(task.search(image.planes[document.plane]) if is_searching else None)
        if not (is_searching or shape == LENS):
            self._show_kernel(np.zeros((1, 1)) if choices.missing else task.kernel)

    def show_prepared(self, prepared: Prepared) -> None:
        super().show_prepared(prepared)
        task, image = cast(Deblur, prepared.restoration.task), prepared.restoration.image
        if task.takes_volumes(image):
            self._show_kernel(task.volume_psf(image, prepared.plane))
        else:
            observation = prepared.restoration.observation(prepared.plane)
            self._show_kernel(cast(DeblurObservation, observation).degradation.psf)

    def _choose_shape(self, name: str) -> None:
        choices, document = self.choices, self.choices.document
        assert document
        if name == FIND:  # or else the optics would tell the blur
            for each in OpticsSettings.specs():
                choices.set(each, Deblur.default(each))
        elif name == LENS:
            for each in cast(Deblur, choices.stand_in()).unknown_optics(document.image):
                choices.set(each, USUAL_OPTICS[each])
        self.set(name, choices.values[name])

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
        if kernel.ndim == 3:  # from the side, with its faint cones raised
            kernel = np.sqrt(kernel[:, kernel.shape[1] // 2].clip(0))
        to_square = [((max(*kernel.shape, 5) - side) // 2 + 1,) * 2 for side in kernel.shape]
        self.kernel.show_atoms(
            2 * np.pad(np.sqrt(abs(kernel) / (kernel.max() or 1)), to_square)[None] - 1
        )
