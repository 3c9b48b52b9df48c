"""Asking how large a figure is to be printed."""

from contextlib import suppress
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QWidget

from ...files.figures.paper import Paper
from ...files.figures.parts import Part
from ...files.figures.writing import figure_bytes
from .. import dialogs, jobs
from .basics import STRETCH, button, column, fill, label, row
from .sliders import Form

PREVIEW = 640, 480
KEPT = ("width", "text_size")  # for the next figure, which is likely for the same paper


class PaperDialog(QDialog):
    """A figure's size and that of its text, beside a preview."""

    def __init__(self, parent: QWidget, figure: Part, name: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Export {name}")
        self.figure, self.form = figure, Form(Paper)
        self.preview = label(role="muted", wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(*PREVIEW)
        self.save = button("Save", self.accept, primary=True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.save)
        (side := column(self.form, STRETCH, buttons, margin=14)).setFixedWidth(280)
        fill(self, column(self.preview, margin=14, role="stage"), side, across=True, gap=0)
        stored = {name: dialogs.stored_settings().value(f"figures/{name}") for name in KEPT}
        with suppress(TypeError, ValueError):  # none are kept yet, or they are damaged
            numbers = {name: float(cast(str, value)) for name, value in stored.items()}
            self.form.set_values(Paper(**numbers).values())
        self.ratio = self.devicePixelRatioF()
        self.job = jobs.follower(self._set, self._show, self._refuse)
        self.form.changed.connect(self._ask)
        self.save.setFocus()
        self.save.setAutoDefault(True)  # only with the focus: in a box, Enter sets the number
        self._ask()

    @property
    def paper(self) -> Paper:
        """The sizes as they are chosen."""
        return Paper(**self.form.values())

    def _ask(self) -> None:
        self.job.send(self.paper)

    def _set(self, paper: Paper) -> tuple[Paper, bytes]:
        dpi = 25.4 * 2 * self.ratio * PREVIEW[0] / max(paper.width, paper.height or 0)
        return paper, figure_bytes(self.figure, paper, ".png", dpi)

    def _show(self, answer: tuple[Paper, bytes]) -> None:
        (paper, content), picture = answer, QPixmap()
        picture.loadFromData(content)
        height = round(paper.width * picture.height() / picture.width())
        self.form.controls["height"].set_fallback(height, "to suit")
        smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        picture = picture.scaled(self.preview.size() * self.ratio, *smooth)
        picture.setDevicePixelRatio(self.ratio)
        self.preview.setPixmap(picture)
        self.save.setEnabled(True)

    def _refuse(self, message: str) -> None:
        self.preview.setText(message)
        self.save.setEnabled(False)


def choose_paper(parent: QWidget, figure: Part, name: str) -> Paper | None:
    """Asks for the sizes of a figure that is to be saved under a name; None if the user cancels."""
    dialog = PaperDialog(parent, figure, name)
    paper = dialog.paper if dialog.exec() else None
    dialog.job.stop()
    dialog.deleteLater()
    for each in KEPT if paper else ():
        dialogs.stored_settings().setValue(f"figures/{each}", getattr(paper, each))
    return paper
