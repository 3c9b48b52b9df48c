"""A demonstration's frame, as cards."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import repeat
from typing import Any

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel

from ...lessons.arranging import arranged
from ...lessons.frames import Frame, Panel
from ..widgets.basics import expanding, fill, label
from ..widgets.cards import Card, card
from .panels import VIEWS

GAP = 10
BESIDE_TITLE = 78  # a card's margins and buttons


def _key(colours: Mapping[str, str]) -> QLabel:
    key = label(wrap=True)
    key.setTextFormat(Qt.TextFormat.RichText)
    entries = (
        f"<span style='color: {colour}'>{escape(f'● {name}').replace(' ', '&nbsp;')}</span>"
        for name, colour in colours.items()
    )
    key.setText("&nbsp;&nbsp; ".join(entries) or "&nbsp;")
    return key


def _card(panel: Panel, view: Any, are_keys: bool) -> Card:
    """Where there `are_keys`, a picture without one leaves room, to stay in line with the others."""
    heading = label(panel.title, "heading", wrap=True)
    made = card(
        heading, None, *[_key(panel.key)] * bool(panel.key or (are_keys and panel.aspect())), view
    )
    if isinstance(top := made.top.layout(), QBoxLayout):
        top.setStretch(1, 0)  # the title gets all the room beside the buttons
    return made


def _look(panel: Panel) -> object:
    """What a card is made for. Whatever else changes, it shows in place."""
    return type(panel), panel.title, panel.key, getattr(panel, "axes", None)


class Stage(QFrame):
    """The pictures and plots of a lesson's step."""

    moved = Signal(object)  # the settings that a drag has changed

    def __init__(self) -> None:
        super().__init__()
        self.panels: Sequence[Panel] = []
        self.views: list[Any] = []
        self.cards: list[Card] = []
        self.is_locked = False
        self._arranged_for = (0, 0)
        self.excuse = label(role="muted", wrap=True)
        self.excuse.setAlignment(Qt.AlignmentFlag.AlignCenter)
        fill(expanding(self), self.excuse)

    def say(self, text: str) -> None:
        """Takes the cards away, and says why there are none."""
        for each in self.cards:
            each.hide()
            each.deleteLater()
        self.panels, self.views, self.cards = [], [], []
        self.excuse.setText(text)

    def lock(self, is_locked: bool) -> None:
        """Keeps things from being dragged, or frees them."""
        self.is_locked = is_locked
        for view in (each for each in self.views if hasattr(each, "moved")):
            view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, is_locked)

    def _pass_on(self, values: object) -> None:
        if not self.is_locked:
            self.moved.emit(values)

    def show_frame(self, frame: Frame) -> None:
        """Shows a demonstration's latest frame."""
        if [*map(_look, frame.panels)] != [*map(_look, self.panels)]:
            self._make_cards(frame.panels)
        self.panels = frame.panels
        for view, panel in zip(self.views, frame.panels, strict=True):
            view.show_panel(panel)

    def _make_cards(self, panels: Sequence[Panel]) -> None:
        self.say("")
        self._arranged_for = (0, 0)
        self.panels, self.views = panels, [VIEWS[type(panel)](panel) for panel in panels]
        self.cards = [*map(_card, panels, self.views, repeat(any(each.key for each in panels)))]
        for view in (each for each in self.views if hasattr(each, "moved")):
            view.moved.connect(self._pass_on)
        self.lock(self.is_locked)
        for each in self.cards:
            each.setParent(self)
            each.ensurePolished()
        self._place()
        for each in self.cards:
            each.show()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._place()
        return super().event(event)

    def _place(self) -> None:
        """If a title breaks, all get two lines, so that pictures side by side keep one size."""
        aspects, line = [panel.aspect() for panel in self.panels], self.fontMetrics().height()
        key = (line + 4) * any(panel.key for panel in self.panels)
        room, (width, height) = (self.width(), self.height()), self._arranged_for
        if (
            room[0] != width or abs(room[1] - height) > height / 4
        ):  # a hint must not shuffle the cards
            self._arranged_for = room
        for head in (max(line, 20), 2 * line + 2) if self.cards else ():
            places = arranged(aspects, room, (22, 22 + head + key), GAP, self._arranged_for)
            for each, place in zip(self.cards, places, strict=True):
                each.top.setMinimumHeight(head)
                each.setGeometry(QRectF(*place).toRect())
            if all(c.heading.heightForWidth(c.width() - BESIDE_TITLE) <= head for c in self.cards):
                break
