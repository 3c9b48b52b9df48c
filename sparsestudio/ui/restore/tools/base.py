"""The controls that any task gets, and the hooks through which one can add to them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QFrame, QWidget

from ....engine.core.image import Plane
from ....engine.tasks.observation import NoiseSettings
from ....files.attachments import read_attachment
from ....files.pictures.ranges import full_scale
from ....files.pictures.writing import write_mask
from ....workflows.mask import MaskEditor
from ....workflows.previewing import Prepared
from ... import dialogs
from ...session import Session
from ...widgets.basics import button, fill
from ...widgets.sliders import Form, short
from ...widgets.viewport import Scene
from ..findings import Findings


class Tools(QFrame):
    """The controls of the task that is chosen when this is made, and its part in the canvas."""

    changed = Signal()  # the choices
    look_changed = Signal()  # only what the canvas shows

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.choices, self.kind = session, session.choices, session.choices.kind
        self.comparison: tuple[str, Plane] | None = None  # a title, and what to show as "before"
        self.measured = 0.0
        # The noise comes first where it is always removed, and else last.
        noise, is_first = NoiseSettings.specs(), self.kind.measures_noise
        names = sorted(self.kind.specs(), key=lambda name: (name in noise) != is_first)
        self.form, self.damage = Form(self.kind, names), Form(self.kind.damage)
        for name in self.kind.alternatives.keys() & names:
            self.form.controls[name].default = self.kind.alternatives[name]
        self.form.edited.connect(self.set)
        self.damage.edited.connect(self.set)
        self.measure = button("", lambda: self.set("sigma", self.measured))
        self.findings = Findings()  # below the sliders, which must not shift as it comes and goes
        fill(self, *self.own_controls(), self.form, self.findings, self.measure, gap=12)
        self.measure.hide()

    def own_controls(self) -> list[QWidget]:
        """Makes what stands above the form. It may take controls out of the form."""
        given = self.kind.attachment
        return [button(f"Load the {given.name}…", self.load, "folder-open")] if given else []

    def set(self, name: str, value: Any) -> None:
        """Sends one value to the choices."""
        self.choices.set(name, value)
        self.changed.emit()

    def show_choices(self) -> None:
        """Shows the values, and only the controls that act."""
        for form in (self.form, self.damage):
            form.set_values(self.choices.values)
        self.form.show_only(self.choices.acting())
        self.findings.show_choices(self.choices)
        if self.choices.missing:
            self.measure.hide()
            self.form.controls["sigma"].set_fallback(0)

    def show_prepared(self, prepared: Prepared) -> None:
        """Shows what was measured in the picture."""
        task, scale = prepared.restoration.task, full_scale(prepared.request.image)
        self.measured = float(short(prepared.sigma, 3))
        assumed = task.sigma or 0, "as added" if task.sigma else "taken as clean"
        found = (self.measured, "measured") if task.measures_noise else assumed
        self.form.controls["sigma"].set_fallback(*found, (0, max(scale / 4, 2 * prepared.sigma)))
        for name, value in prepared.restoration.observation(prepared.plane).automatic().items():
            self.form.controls[name].set_fallback(value, "automatic")
        is_left = not (task.is_noisy or task.measures_noise) and prepared.sigma > 0.008 * scale
        self.measure.setText(f"Remove the noise too (σ ≈ {short(prepared.sigma, 2)})")
        self.measure.setVisible(is_left)
        self.findings.show_prepared(prepared)

    def rest(self) -> None:
        """Stops any work of its own, as another task or no picture is shown."""

    def editor(self) -> MaskEditor | None:
        """What is being painted. Undo and Redo go through its strokes before the steps."""
        return None

    def brush(self) -> float:
        """The radius with which a drag paints; 0 if it pans."""
        return 0

    def stroke(self, scene: Scene, start: QPointF, end: QPointF, begins: bool) -> None:
        """Takes one piece of a drag with the brush."""

    def adorn(self, scene: Scene) -> None:
        """Puts a mask or an overlay on the scene, or takes them off."""

    def load(self) -> None:
        """Asks for a file that holds the task's attachment."""
        assert self.kind.attachment
        name = self.kind.attachment.name

        def read() -> np.ndarray | None:
            return self.kind.create({name: read_attachment(name, paths[0])}).array

        def loaded(array: np.ndarray) -> None:
            if self.choices.kind is self.kind:
                self.set(name, array)

        if paths := dialogs.choose_files(self, f"Load the {name}"):
            self.session.in_background("Opening", read, loaded)

    def export_mask(
        self, mask: Callable[[], np.ndarray], ending: str, then: Callable[[], object] = lambda: None
    ) -> None:
        """Asks where to save a mask, suggesting the document's name with that ending."""
        assert self.session.current
        name = f"{Path(self.session.current.name).stem}-{ending}.png"
        if path := dialogs.choose_target(self, "Export the mask", name, dialogs.MASKS):
            self.session.save(path, lambda: write_mask(mask(), path, overwrite=True), then)
