"""Inpaint in Restore: painting, importing and exporting the document's mask."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from ....engine.core.settings import Spec
from ....engine.tasks.inpaint import Inpaint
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
        self.painting = column(
            self.mode, self.brush_size, row(label("Mask", "muted"), STRETCH, *files, clear)
        )
        return [self.painting]

    def show_choices(self) -> None:
        super().show_choices()
        self.painting.setVisible(not self.choices.is_experiment)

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
