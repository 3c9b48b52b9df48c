"""Asking how much a JPEG or a WebP may lose."""

from PySide6.QtWidgets import QDialog, QWidget

from ...files.pictures.format import QUALITY, Format
from ..dialogs import stored_settings
from ..widgets.basics import STRETCH, button, fill, label, row
from ..widgets.sliders import NumberControl


class QualityDialog(QDialog):
    """One slider for a lossy format. It starts where it was last left for that format."""

    def __init__(self, parent: QWidget, format: Format) -> None:
        super().__init__(parent)
        assert format.lossy
        self.key = f"quality/{format.name}"
        self.control = NumberControl(QUALITY, format.lossy.usual)
        if (last := str(stored_settings().value(self.key))).isdecimal() and 1 <= int(last) <= 100:
            self.control.set_value(int(last))
        export = button("Export", self.accept, primary=True)
        export.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), export)
        advice = label(format.lossy.advice, "muted", wrap=True)
        fill(self, self.control, advice, buttons, margin=16, gap=12)
        self.setWindowTitle(f"Export as {format.name}")
        self.setMinimumWidth(340)

    def ask(self) -> int | None:
        """The quality that the user chooses; None if they cancel."""
        is_accepted = self.exec()
        self.deleteLater()
        if not is_accepted or self.control.value is None:
            return None
        stored_settings().setValue(self.key, quality := int(self.control.value))
        return quality
