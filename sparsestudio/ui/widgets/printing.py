"""What is on screen, as a figure for print: the plots and their notes, without the controls.

A widget takes part by having `printed`, which describes it, or gives None while it is empty.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QAbstractSlider, QComboBox, QLabel, QWidget

from ...files.figures.parts import Column, Part, Row, Text, Titled

NOTES = ("heading", "figure", "muted")  # the roles of the labels that are printed
type Placed = tuple[QRect, Part]


def _placed(widget: QWidget, but: QWidget | None = None) -> Iterator[Placed]:
    children = [each for each in widget.children() if isinstance(each, QWidget) and each is not but]
    children = [each for each in children if each.isVisibleTo(widget) and not each.isWindow()]
    is_control = any(isinstance(each, QAbstractSlider | QComboBox) for each in children)
    for child in children:
        place = QRect(child.mapToGlobal(QPoint()), child.size())
        if hasattr(child, "printed"):
            yield from [(place, part)] if (part := child.printed()) else []
        elif isinstance(child, QLabel):
            if child.text() and child.property("role") in NOTES and not is_control:
                yield place, Text(child.text(), "note")
        else:
            yield from _placed(child)


def _cut(placed: Sequence[Placed], is_across: bool) -> list[list[Placed]]:
    """Groups that lie side by side, or one above another, with clear room between them."""

    def reach(each: Placed) -> tuple[int, int]:
        place = each[0]
        return (place.left(), place.right()) if is_across else (place.top(), place.bottom())

    groups, end = list[list[Placed]](), -np.inf
    for each in sorted(placed, key=reach):
        if reach(each)[0] > end:
            groups.append([])
        groups[-1].append(each)
        end = max(end, reach(each)[1])
    return groups


def _arranged(placed: Sequence[Placed]) -> Part:
    """As on screen; but a note goes above its plot, where it takes none of its width."""
    plots = [each for each in placed if not isinstance(each[1], Text)]
    note = " · ".join(part.text for _, part in placed if isinstance(part, Text))
    if not plots:
        return Text(note, "note")
    lines, columns = _cut(placed, False), _cut(placed, True)
    is_side_by_side = len(columns) > 1 and all(
        any(not isinstance(part, Text) for _, part in each) for each in columns
    )
    if is_side_by_side and (len(lines) == 1 or len(_cut(plots, False)) == 1):
        shares = [max(p.right() for p, _ in each) - each[0][0].left() + 1 for each in columns]
        return Row([*map(_arranged, columns)], shares)
    if len(lines) > 1:
        return Column([*map(_arranged, lines)])
    if note:
        return Titled("", _arranged(plots), note)
    return Column([part for _, part in plots]) if plots[1:] else plots[0][1]


def plots_in(widget: QWidget, but: QWidget | None = None) -> Part | None:
    """The plots in a widget with their notes, arranged as on screen; None if it shows none."""
    placed = list(_placed(widget, but))
    return _arranged(placed) if any(not isinstance(part, Text) for _, part in placed) else None


def notes_in(widget: QWidget, but: QWidget) -> str:
    """The notes in a widget, all but one, as a line of text."""
    return " · ".join(part.text for _, part in _placed(widget, but) if isinstance(part, Text))
