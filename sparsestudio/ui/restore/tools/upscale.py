"""Upscale in Restore: buttons for the usual factors."""

from PySide6.QtWidgets import QWidget

from ...widgets.basics import Segments, column
from .base import Tools


class UpscaleTools(Tools):
    """The factor, as four buttons and a slider."""

    def own_controls(self) -> list[QWidget]:
        self.usual = Segments({f"{n}": (f"×{n}", "", f"Enlarge {n} times") for n in (2, 3, 4, 8)})
        self.usual.chosen.connect(lambda key: self.set("factor", float(key)))
        return [column(self.usual, self.form.controls["factor"])]

    def show_choices(self) -> None:
        super().show_choices()
        self.usual.set_current(f"{self.choices.values['factor']:g}")
