"""A demonstration's frame, as cards."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...lessons import frames
from ..widgets.basics import expanding, fill, refill, styled
from ..widgets.cards import board, card
from .panels import VIEWS


class Stage(QFrame):
    """The pictures and plots of a lesson's step."""

    moved = Signal(object)  # the settings that a drag has changed

    def __init__(self) -> None:
        super().__init__()
        self.titles: list[str] = []
        self.views: list[Any] = []
        fill(expanding(styled(self, "stage")))

    def show_frame(self, frame: frames.Frame) -> None:
        """Shows a demonstration's latest frame."""
        if [panel.title for panel in frame.panels] != self.titles:
            self._arrange(frame)
        for view, panel in zip(self.views, frame.panels, strict=True):
            view.show_panel(panel)

    def _arrange(self, frame: frames.Frame) -> None:
        self.titles = [panel.title for panel in frame.panels]
        self.views = [VIEWS[type(panel)](panel) for panel in frame.panels]
        for view in self.views:
            if hasattr(view, "moved"):
                view.moved.connect(self.moved)
        cards = [
            card(title, None, view) for title, view in zip(self.titles, self.views, strict=True)
        ]
        lines = [[cards[first], cards[first : first + 2][-1]] for first in range(0, len(cards), 2)]
        refill(self, board(QFrame(), lines, [1] * len(lines), [1] * len(lines[0])))
