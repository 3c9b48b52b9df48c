"""The column of text beside the panels."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QScrollArea

from ..widgets.basics import STRETCH, column, label
from .prose import Prose

SHRINKING = (1, 0.93, 0.86, 0.8, 0.74)
MARGIN = 16


class Page(QScrollArea):
    """A heading, a text, definitions and controls. Its type gets smaller before it scrolls."""

    def __init__(self) -> None:
        super().__init__()
        self.counter = label(role="muted")
        self.question, self.text = Prose(is_bold=True), Prose()
        self.assumes, self.definitions = Prose(ink="muted"), Prose(ink="muted")
        self.sizes = {self.question: 1.55, self.text: 1.17, self.assumes: 1, self.definitions: 1.05}
        self.controls = column(margin=(0, 6))
        parts = self.question, self.assumes, self.text, self.definitions, self.controls
        self.content = column(self.counter, *parts, STRETCH, margin=(MARGIN, 0), gap=10)
        self.setWidget(self.content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def write(self, counter: str, question: str, assumes: str, text: str, definitions: str) -> None:
        """Shows other texts."""
        self.counter.setText(counter)
        self.question.set_text(question)
        self.assumes.set_text(assumes)
        self.text.set_text(text)
        self.definitions.set_text(definitions)
        self.fit()

    def fit(self) -> None:
        """Takes the largest type with which everything is in sight."""
        for factor in SHRINKING:
            for prose, size in self.sizes.items():
                prose.relative_size = size * factor
                prose.updateGeometry()
                prose.update()
            if self.content.heightForWidth(self.width()) <= self.height():
                break

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            QTimer.singleShot(0, self, self.fit)  # once the children have their fonts too
        return super().event(event)
