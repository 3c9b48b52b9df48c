"""Light and dark colours, for the widgets, the plots and the icons."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from ..files.figures.colours import SERIES as SERIES
from ..files.places import RESOURCES


@dataclass(frozen=True)
class Colours:
    """A theme's colours, by the names that resources/style.qss uses."""

    stage: str  # behind pictures
    panel: str
    raised: str
    hover: str
    chosen: str
    line: str
    faint: str
    muted: str
    text: str
    accent: str
    alarm: str
    primary: str = "#3f6ff0"


THEMES = {
    "dark": Colours(
        "#111317", "#1b1e24", "#252932", "#2f3540", "#25345a", "#323743", "#5d6575", "#9aa3b4",
        "#e6e9ef", "#8fb0ff", "#55262b",
    ),
    "light": Colours(
        "#e9ebef", "#fcfcfd", "#f0f2f5", "#e4e7ed", "#dde7ff", "#d6dae2", "#a3aab8", "#5b6475",
        "#1b1f27", "#2a58d0", "#fde0e0",
    ),
}  # fmt: skip
ICON_GREY = "#858ea0"  # legible on both

_current = THEMES["dark"]


def colours() -> Colours:
    """The colours of the theme in use."""
    return _current


@contextmanager
def as_on_paper() -> Iterator[None]:
    """Meanwhile, what is drawn gets the colours for a light ground."""
    global _current
    chosen, _current = _current, THEMES["light"]
    try:
        yield
    finally:
        _current = chosen


def apply(name: str) -> None:
    """Gives the whole application a theme: light, dark, or for any other name the system's."""
    global _current
    is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
    _current = c = THEMES.get(name, THEMES["light" if is_light else "dark"])
    palette, role = QPalette(QColor(c.raised), QColor(c.panel)), QPalette.ColorRole
    for part, colour in {
        role.Base: c.raised, role.Text: c.text, role.WindowText: c.text, role.ButtonText: c.text,
        role.Highlight: c.primary, role.HighlightedText: "white", role.PlaceholderText: c.muted,
    }.items():  # fmt: skip
        palette.setColor(part, QColor(colour))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
    drawings = {name: (RESOURCES / f"{name}.svg").as_posix() for name in ("caret", "tick")}
    styled = sheet.substitute(asdict(c) | drawings)
    if styled != application.styleSheet():
        application.setStyle("Fusion")
        application.setPalette(palette)
        application.setStyleSheet(styled)


@cache
def icon(name: str, colour: str = ICON_GREY) -> QIcon:
    """One of the Phosphor icons, by its name."""
    on = THEMES["dark"].primary if colour == ICON_GREY else colour
    return qtawesome.icon(f"ph.{name}", color=colour, color_on=on, color_disabled=("#858ea0", 90))
