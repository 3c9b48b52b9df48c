"""What is on screen, as a figure for print: the plots and their notes, without the controls.

A widget takes part by having `printed`, which describes it, or gives None while it is empty.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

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
            if child.text() and (role := child.property("role")) in NOTES and not is_control:
                yield place, Text(child.text(), "heading" if role == "heading" else "note")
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


def _plots(placed: Sequence[Placed]) -> list[Placed]:
    return [each for each in placed if not isinstance(each[1], Text)]


def _joined(placed: Sequence[Placed], style: str | None = None) -> str:
    texts = (part for _, part in placed if isinstance(part, Text))
    return " · ".join(each.text for each in texts if style in (None, each.style))


def _arranged(placed: Sequence[Placed]) -> Part:
    """As on screen; but a note beside a plot goes above it, where it takes none of its width."""
    if not (plots := _plots(placed)):
        return Text(_joined(placed), "note")
    lines, columns = _cut(placed, False), _cut(placed, True)
    is_one_line = len(lines) == 1 or len(_cut(plots, False)) == 1
    if len(columns) > 1 and is_one_line and all(map(_plots, columns)):
        shares = [max(p.right() for p, _ in each) - each[0][0].left() + 1 for each in columns]
        return Row([*map(_arranged, columns)], shares)
    above = [*chain(*takewhile(lambda line: not _plots(line), lines))]
    if len(lines) > 1 and not above:
        return Column([*map(_arranged, lines)])
    if head := above or [each for each in placed if isinstance(each[1], Text)]:
        rest = [*chain(*lines)][len(above) :] if above else plots
        return Titled(_joined(head, "heading"), _arranged(rest), _joined(head, "note"))
    return Column([part for _, part in plots]) if plots[1:] else plots[0][1]


def plots_in(widget: QWidget, but: QWidget | None = None) -> Part | None:
    """The plots in a widget with their notes, arranged as on screen; None if it shows none."""
    placed = list(_placed(widget, but))
    return _arranged(placed) if _plots(placed) else None


def notes_in(widget: QWidget, but: QWidget) -> str:
    """The notes in a widget, all but one, as a line of text."""
    return _joined([*_placed(widget, but)])
