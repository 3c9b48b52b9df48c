"""Inpaint in Restore: painting, finding, importing and exporting the document's mask."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from ....engine.core.settings import Spec
from ....engine.finding.specks import SENSITIVITY, USUAL_SENSITIVITY, SpeckSearch
from ....engine.tasks.inpaint import NO_SPECKS, Inpaint
from ....files.attachments import read_attachment
from ....workflows.mask import MaskEditor
from ... import dialogs
from ...widgets.basics import STRETCH, Segments, button, column, label, row, tool
from ...widgets.layers import mask_layer
from ...widgets.sliders import NumberControl
from ...widgets.viewport import Scene
from .base import Tools

MODES = {
    "brush": ("Brush", "paint-brush", "Paint over what is to be filled"),
    "eraser": ("Eraser", "eraser", "Take paint away"),
    "pan": ("Pan", "hand", "Drag the picture; the right button always does"),
}
SIZE = Spec("Brush size", "The brush's width, in pixels.", span=(1, 400), log=True, whole=True)
FOUND = "Sensitivity to dust"


class InpaintTools(Tools):
    """A brush and an eraser. An experiment makes its own mask, so they are put away for it."""

    def own_controls(self) -> list[QWidget]:
        self.mode, self.brush_size = Segments(MODES), NumberControl(SIZE, 12)
        self.mode.chosen.connect(self.look_changed)
        self.brush_size.changed.connect(self.look_changed)
        files = button("Import…", self._import), button("Export…", self._export)
        clear = tool(
            "trash", "Clear the mask", lambda: self._replace(np.zeros_like(self._mask.pixels))
        )
        self.finder = button("Find dust and scratches", self._find, "sparkle")
        self.sensitivity = NumberControl(replace(SENSITIVITY, label=FOUND), USUAL_SENSITIVITY)
        self.sensitivity.changed.connect(self._find)
        self.is_searching = False
        mask = row(label("Mask", "muted"), STRETCH, *files, clear)
        self.painting = column(self.finder, self.sensitivity, self.mode, self.brush_size, mask)
        return [self.painting]

    def show_choices(self) -> None:
        super().show_choices()
        self.painting.setVisible(not self.choices.is_experiment)
        proposed = self._mask.sensitivity if self.session.current else 0
        self.finder.setVisible(not proposed)
        self.sensitivity.setVisible(bool(proposed))
        if (
            not self.is_searching
            and (wanted := proposed or USUAL_SENSITIVITY) != self.sensitivity.value
        ):
            self.sensitivity.set_value(wanted)

    @property
    def _mask(self) -> MaskEditor:
        document = self.session.current
        assert document
        document.mask.fit(document.image.shape)
        return document.mask

    def editor(self) -> MaskEditor | None:
        return None if self.choices.is_experiment else self._mask

    def brush(self) -> float:
        is_painting = self.editor() and self.mode.current != "pan"
        return (self.brush_size.value or 1) / 2 if is_painting else 0

    def stroke(self, scene: Scene, start: QPointF, end: QPointF, begins: bool) -> None:
        if begins:
            self._mask.begin()
        ends, is_brush = ((start.x(), start.y()), (end.x(), end.y())), self.mode.current == "brush"
        if scene.mask:
            scene.mask.invalidate(self._mask.paint(*ends, self.brush(), is_brush))

    def adorn(self, scene: Scene) -> None:
        scene.mask = mask_layer(self._mask.pixels) if self.editor() else None

    def _find(self) -> None:
        """Proposes a mask for the plane on show. Only the first time takes a search."""
        document = self.session.current
        assert document
        editor, image = self._mask, document.image
        search = image.planes[document.plane].measured(SpeckSearch)

        def propose() -> None:
            is_unmoved = document is self.session.current and document.image is image
            if is_unmoved and document.mask is editor and self.choices.kind is self.kind:
                sensitivity = self.sensitivity.value or USUAL_SENSITIVITY
                editor.propose(mask := search.mask(sensitivity), sensitivity)
                self.changed.emit()
                if not mask.any():
                    self.session.tell(NO_SPECKS)

        if search.has_ended:
            propose()
        elif not self.is_searching:
            self._set_searching(True)
            ended = partial(self._set_searching, False)
            self.session.follow("Finding dust", search.run(), lambda _: propose(), ended)

    def _set_searching(self, is_searching: bool) -> None:
        self.is_searching = is_searching
        self.finder.setEnabled(not is_searching)

    def _replace(self, mask: np.ndarray) -> None:
        if (document := self.session.current) and document.image.shape == mask.shape:
            document.mask.replace(mask)
            self.changed.emit()

    def _import(self) -> None:
        shape = self._mask.pixels.shape

        def read() -> np.ndarray:
            task = Inpaint(mask=read_attachment("mask", paths[0]))
            task.degradation(shape)  # refuses a mask that cannot serve
            return task.mask

        if paths := dialogs.choose_files(self, "Import a mask"):
            self.session.in_background("Opening", read, self._replace)

    def _export(self) -> None:
        editor, pixels = self._mask, self._mask.pixels.copy()
        self.export_mask(lambda: pixels, "mask", lambda: setattr(editor, "is_unsaved", False))
