"""The controls that belong to one task alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QFrame

from ...engine.core.image import Window
from ...engine.core.settings import Spec
from ...engine.tasks.deblur import Deblur
from ...engine.tasks.inpaint import Inpaint
from ...engine.tasks.upscale import Upscale
from ...files.attachments import read_attachment
from ...files.pictures.writing import write_mask
from .. import dialogs
from ..session import Session
from ..widgets.basics import STRETCH, Segments, button, fill, label, row, tool
from ..widgets.mosaics import AtomGrid
from ..widgets.sliders import Form, NumberControl


class Tools(QFrame):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def values(self) -> dict[str, Any]:
        """The settings of the task that these controls hold."""
        return {}

    def set_values(self, values: dict[str, Any]) -> None:
        pass

    def missing(self) -> str:
        """What the user has yet to supply, if anything."""
        return ""

    def export_mask(
        self, mask: Callable[[], np.ndarray], name: str, then: Callable[[], object] = lambda: None
    ) -> None:
        if path := dialogs.choose_target(self, "Export the mask", name, dialogs.MASKS):
            self.session.save(path, lambda: write_mask(mask(), path, overwrite=True), then)

    def _connected(self, form: Form) -> Form:
        form.changed.connect(self.changed)
        form.refused.connect(self.session.fail)
        return form


class UpscaleTools(Tools):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.usual = Segments({f"{n}": (f"×{n}", "", f"Enlarge {n} times") for n in (2, 3, 4, 8)})
        self.form = self._connected(Form(Upscale, ["factor"]))
        self.usual.chosen.connect(lambda key: self.form.controls["factor"].choose(float(key)))
        self.changed.connect(lambda: self.set_values(self.values()))
        fill(self, self.usual, self.form)
        self.usual.set_current("2")

    def values(self) -> dict[str, Any]:
        return self.form.values()

    def set_values(self, values: dict[str, Any]) -> None:
        self.form.set_values(values)
        self.usual.set_current(f"{self.values()['factor']:g}")


class DeblurTools(Tools):
    FIRST_SIZES = (("gaussian", 1.5), ("disc", 3.0), ("motion", 12.0))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.psf: np.ndarray | None = None
        self.shape = Segments(
            {
                "gaussian": ("Soft", "", "A Gaussian blur"),
                "disc": ("Focus", "", "The disc of a lens that is out of focus"),
                "motion": ("Motion", "", "A straight shake or movement"),
                "psf": ("File", "", "A kernel that you measured"),
            }
        )
        self.form = self._connected(Form(Deblur, [*dict(self.FIRST_SIZES), "angle"]))
        for name, size in self.FIRST_SIZES:
            self.form.controls[name].default = size
        self.load = button("Load a kernel…", self._choose_kernel, "folder-open")
        self.kernel = AtomGrid()
        self.kernel.setFixedSize(64, 64)
        self.kernel.setToolTip("The blur that is undone")
        self.shape.chosen.connect(self.changed)
        self.changed.connect(self._show)
        fill(self, self.shape, row(self.form, self.load, self.kernel, gap=10))
        self.set_values(dict(self.FIRST_SIZES[::-1]))
        self.set_values({"gaussian": 1.5})

    def values(self) -> dict[str, Any]:
        return {"psf": self.psf} if self.shape.current == "psf" else self.form.values()

    def set_values(self, values: dict[str, Any]) -> None:
        self.form.set_values(values)
        self.shape.set_current(
            next((name for name, _ in self.FIRST_SIZES if name in values), self.shape.current)
        )
        self._show()

    def missing(self) -> str:
        is_missing = self.shape.current == "psf" and self.psf is None
        return "Load a picture or .npy of the blur kernel." if is_missing else ""

    def _show(self) -> None:
        shape = self.shape.current
        self.form.show_only([shape, *["angle"] * (shape == "motion")])
        self.load.setVisible(shape == "psf")
        kernel = np.zeros((1, 1)) if self.missing() else Deblur(**self.values()).kernel
        to_square = [((max(kernel.shape) - side) // 2 + 1,) * 2 for side in kernel.shape]
        self.kernel.show_atoms(2 * np.pad(kernel / (kernel.max() or 1), to_square)[None] - 1)

    def _choose_kernel(self) -> None:
        def read(path: Path) -> np.ndarray:
            return Deblur(psf=read_attachment("psf", path)).psf

        def loaded(psf: np.ndarray) -> None:
            self.psf = psf
            self.changed.emit()

        if paths := dialogs.choose_files(self, "Load a blur kernel"):
            self.session.in_background("Opening", lambda: read(paths[0]), loaded)


class MaskTools(Tools):
    brush_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.mode = Segments(
            {
                "brush": ("Brush", "paint-brush", "Paint over what is to be filled"),
                "eraser": ("Eraser", "eraser", "Take paint away"),
                "pan": ("Pan", "hand", "Drag the picture; the right button always does"),
            }
        )
        self.mode.set_current("brush")
        size = Spec(
            "Brush size", "The brush's width, in pixels.", span=(1, 400), log=True, whole=True
        )
        self.width_control = NumberControl(size, 12)
        self.mode.chosen.connect(self.brush_changed)
        self.width_control.changed.connect(self.brush_changed)
        self.width_control.refused.connect(session.fail)
        files = row(
            label("Mask", "muted"),
            STRETCH,
            button("Import…", self._import),
            button("Export…", self._export),
            tool("trash", "Clear the mask", lambda: self._replace(np.zeros_like(self.mask))),
        )
        fill(self, self.mode, self.width_control, files)

    @property
    def mask(self) -> np.ndarray:  # type: ignore[override]
        document = self.session.current
        assert document
        document.mask.fit(document.image.shape)
        return document.mask.pixels

    @property
    def radius(self) -> float:
        return 0 if self.mode.current == "pan" else (self.width_control.value or 1) / 2

    def values(self) -> dict[str, Any]:
        return {"mask": self.mask}

    def missing(self) -> str:
        return "" if self.mask.any() else "Paint over what is to be filled, or import a mask."

    def paint(self, start: QPointF, end: QPointF, begins: bool) -> Window:
        assert self.session.current
        editor, is_brush = self.session.current.mask, self.mode.current == "brush"
        if begins:
            editor.begin()
        return editor.paint((start.x(), start.y()), (end.x(), end.y()), self.radius, is_brush)

    def _replace(self, mask: np.ndarray) -> None:
        if (document := self.session.current) and document.image.shape == mask.shape:
            document.mask.replace(mask)
            self.changed.emit()

    def _import(self) -> None:
        shape = self.mask.shape

        def read() -> np.ndarray:
            task = Inpaint(mask=read_attachment("mask", paths[0]))
            task.degradation(shape)  # refuses a mask that cannot serve
            return task.mask

        if paths := dialogs.choose_files(self, "Import a mask"):
            self.session.in_background("Opening", read, self._replace)

    def _export(self) -> None:
        document, mask = self.session.current, self.mask.copy()
        assert document
        self.export_mask(
            lambda: mask,
            f"{Path(document.name).stem}-mask.png",
            lambda: setattr(document.mask, "is_unsaved", False),
        )
