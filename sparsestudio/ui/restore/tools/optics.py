"""A microscope's optics in Restore, with what the file says of them."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QFrame

from ....engine.tasks.microscopy import NEEDED
from ...widgets.basics import column, fill

# First values, where the file gives none.
USUAL_OPTICS = {"na": 1.4, "wavelength": 520.0, "pixel_size": 0.1, "z_step": 0.25}


class OpticsControls(QFrame):
    """The numbers, which are read off the microscope and so need no sliders; and its `kinds`."""

    def __init__(self, controls: Mapping[str, Any]) -> None:
        super().__init__()
        self.controls = controls
        self.kinds = column(controls["microscope"], controls["immersion"], gap=4)
        numbers = [controls[name] for name in (*NEEDED, "pinhole")]
        for control in numbers:
            control.slider.hide()
        fill(self, *numbers, gap=2)

    def show_optics(self, optics: Mapping[str, Any] | None) -> None:
        """Shows the values that are in force; or nothing, while the blur is given otherwise."""
        self.setVisible(bool(optics))
        self.kinds.setVisible(bool(optics))
        if optics:
            self.controls["microscope"].show()
            for name in ("microscope", "immersion"):
                self.controls[name].set_fallback(optics[name])
            for name in NEEDED:
                note = "from the file" if optics[name] else "not given"
                self.controls[name].set_fallback(optics[name] or 0, note)
