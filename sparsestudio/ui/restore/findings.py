"""What a task has found in the plane on show, in plain words."""

from html import escape

from PySide6.QtWidgets import QFrame

from ...engine.core.image import Plane
from ...workflows.choices import Choices
from ...workflows.previewing import Prepared
from ..widgets.basics import fill, label, styled


class Findings(QFrame):
    """The findings' labels, with their sentences as a tooltip. It is hidden while there are none."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.labels = label(role="muted"), label(wrap=True)
        self._plane: Plane | None = None
        fill(styled(self, "aside"), self.title, self.labels, margin=8, gap=2)
        self.hide()

    def show_choices(self, choices: Choices) -> None:
        """Drops what was found in another plane, but keeps its room until the next is measured."""
        document = choices.document
        if not document or choices.has_failed:
            self.hide()
        elif document.image.planes[document.plane] is not self._plane:
            self.labels.setText("Measuring…")
            self.setToolTip("")

    def show_prepared(self, prepared: Prepared) -> None:
        """Shows the findings that came with a preview."""
        found, planes = prepared.findings, prepared.request.image.planes
        self._plane = planes[prepared.request.plane]
        self.title.setText(f"Found in this {'plane' if planes[1:] else 'picture'}")
        self.labels.setText(" · ".join(each.label for each in found))
        self.setToolTip("".join(f"<p>{escape(each.sentence)}</p>" for each in found))
        self.setVisible(bool(found))
