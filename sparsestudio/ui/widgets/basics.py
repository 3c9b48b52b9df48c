"""Small parts that every panel is built from."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QWidget,
)

from ..theme import icon

STRETCH = None


def styled[W: QWidget](widget: W, role: str) -> W:
    """Gives a widget a role, by which the style sheet knows it."""
    widget.setProperty("role", role)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that shows plain text, whatever a file is called."""
    widget = styled(QLabel(text), role)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return widget


def button(
    text: str, action: Callable[[], object] | None, symbol: str = "", primary: bool = False
) -> QPushButton:
    """A push button, perhaps with an icon. Without an action, connect to its `clicked`."""
    widget = styled(QPushButton(text), "primary" if primary else "")
    if symbol:
        widget.setIcon(icon(symbol, "white") if primary else icon(symbol))
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: action and action())
    return widget


def tool(symbol: str, tip: str, action: Callable[[], object]) -> QToolButton:
    """A small button with an icon and a tooltip, but no text."""
    widget = QToolButton()
    widget.setIcon(icon(symbol))
    widget.setIconSize(QSize(18, 18))
    widget.setToolTip(tip)
    widget.setAccessibleName(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())
    return widget


def toggle(text: str, symbol: str, tip: str, action: Callable[[], object]) -> QToolButton:
    """A flat button that stays down, with a text and perhaps an icon."""
    widget = QToolButton()
    widget.setText(text)
    widget.setToolTip(tip)
    widget.setCheckable(True)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if symbol:
        widget.setIcon(icon(symbol))
        widget.setIconSize(QSize(16, 16))
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    widget.clicked.connect(lambda: action())
    return widget


def fill[W: QWidget](
    parent: W,
    *children: QWidget | None,
    across: bool = False,
    margin: int | tuple[int, int] = 0,
    gap: int = 8,
) -> W:
    """Lays the children out in a line; STRETCH takes up the room that is left."""
    direction = QBoxLayout.Direction.LeftToRight if across else QBoxLayout.Direction.TopToBottom
    layout = QBoxLayout(direction, parent)
    layout.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin, margin)) * 2)
    layout.setSpacing(gap)
    for child in children:
        if child is STRETCH:
            layout.addStretch(1)
        else:
            policy = child.sizePolicy()
            grows = policy.horizontalPolicy() if across else policy.verticalPolicy()
            layout.addWidget(child, int(grows == QSizePolicy.Policy.Expanding))
    return parent


def row(
    *children: QWidget | None, margin: int | tuple[int, int] = 0, gap: int = 6, role: str = ""
) -> QFrame:
    """A frame with its children side by side."""
    return fill(styled(QFrame(), role), *children, across=True, margin=margin, gap=gap)


def column(
    *children: QWidget | None, margin: int | tuple[int, int] = 0, gap: int = 8, role: str = ""
) -> QFrame:
    """A frame with its children one above another."""
    return fill(styled(QFrame(), role), *children, margin=margin, gap=gap)


def refill(frame: QWidget, *children: QWidget, shares: Sequence[int] = ()) -> None:
    """Replaces what is in a row or a column."""
    layout = cast(QBoxLayout, frame.layout())
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
    for child, share in zip(children, shares or [0] * len(children), strict=True):
        layout.addWidget(child, share)


def append(frame: QWidget, child: QWidget) -> None:
    """Adds a widget to the end of a row or a column."""
    cast(QBoxLayout, frame.layout()).addWidget(child)


def with_keys(text: str, keys: str) -> str:
    """A text followed by its shortcut, as this system writes that."""
    return f"{text} ({QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)})"


def expanding[W: QWidget](widget: W) -> W:
    """Lets a widget take up whatever room is free."""
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    return widget


def splitter(*children: QWidget, sizes: tuple[int, ...], across: bool = True) -> QSplitter:
    """Panes with dividers that can be dragged. The largest takes up a change of size."""
    widget = QSplitter(Qt.Orientation.Horizontal if across else Qt.Orientation.Vertical)
    widget.setHandleWidth(1)
    widget.setChildrenCollapsible(False)
    for index, child in enumerate(children):
        widget.addWidget(child)
        widget.setStretchFactor(index, int(sizes[index] == max(sizes)))
    widget.setSizes(list(sizes))
    return expanding(widget)


def combo(name: str, options: Mapping[str, str] | None = None) -> QComboBox:
    """A drop-down list. `options` maps a key, which is the item's data, to its text."""
    widget = QComboBox()
    widget.setAccessibleName(name)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    for key, text in (options or {}).items():
        widget.addItem(text, key)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    """Puts a widget in an area that scrolls up and down when it is too short."""
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


class Segments(QFrame):
    """A row of buttons of which at most one is down: at first, the first.

    `options` maps a key to (text, icon, tooltip).
    """

    chosen = Signal(str)

    def __init__(self, options: Mapping[str, tuple[str, str, str]], look: str = "text") -> None:
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        for key, looks in options.items():
            self.buttons[key] = each = styled(toggle(*looks, partial(self.choose, key)), look)
            each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            if look == "tiles":
                each.setIconSize(QSize(22, 22))
                each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        styled(self, "" if look == "tabs" else "segments")
        fill(self, *self.buttons.values(), across=True, margin=2, gap=2)
        self.set_current(next(iter(options)))

    def set_current(self, key: str) -> None:
        """Shows one button as down, without a signal."""
        self.current = key
        for name, each in self.buttons.items():
            each.setChecked(name == key)

    def choose(self, key: str) -> None:
        """Presses a button, as the user would."""
        is_new = key != self.current
        self.set_current(key)
        if is_new:
            self.chosen.emit(key)


class Fold(QWidget):
    """A heading that shows and hides what is under it."""

    toggled = Signal(bool)

    def __init__(self, title: str, *children: QWidget) -> None:
        super().__init__()
        self.header = styled(QToolButton(), "fold")
        self.header.setText(title)
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.header.clicked.connect(self._toggle)
        self.body = column(*children)
        self.aside = row()  # for a control that fits beside the heading
        fill(self, row(self.header, STRETCH, self.aside), self.body, gap=4)
        self.set_open(False)

    def _toggle(self) -> None:
        self.set_open(not self.is_open)
        self.toggled.emit(self.is_open)

    def set_open(self, is_open: bool) -> None:
        """Opens or closes it, without a signal."""
        self.is_open = is_open
        self.header.setIcon(icon("caret-down" if is_open else "caret-right"))
        self.body.setVisible(is_open)
        self.aside.setVisible(is_open)
