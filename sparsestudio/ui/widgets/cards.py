"""Plots as titled cards, and boards of them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from .basics import STRETCH, column, expanding, label, row, styled, tool
from .figures import export


def card(
    title: str | QLabel, figure: QWidget | None, *children: QWidget, suffix: str = ".png"
) -> QFrame:
    """A titled plot, with its key figure and a button that exports it, at first with `suffix`."""
    tip = "Export as PNG, SVG, PDF or numbers…"
    exporter = styled(tool("export", tip, lambda: export(frame, heading.text(), suffix)), "small")
    heading = title if isinstance(title, QLabel) else label(title, "heading")
    heading.setMinimumWidth(20)
    top = row(heading, STRETCH, *[figure] * (figure is not None), exporter)
    frame = expanding(column(top, *children, margin=(10, 8), gap=4, role="card"))
    frame.setMinimumWidth(150)  # or a changing figure would push the other cards about
    return frame


def board(
    parent: QFrame, cards: Sequence[Sequence[QWidget]], rows: Sequence[int], columns: Sequence[int]
) -> QFrame:
    """Lays cards out on a grid, row by row. A card spans all the cells in which it is named.

    `rows` and `columns` are their shares of the room.
    """
    grid = QGridLayout(expanding(styled(parent, "stage")))
    grid.setContentsMargins(10, 10, 10, 10)
    grid.setSpacing(10)
    for each in dict.fromkeys(chain(*cards)):
        cells = np.argwhere([[cell is each for cell in line] for line in cards])
        grid.addWidget(each, *cells[0].tolist(), *(cells[-1] - cells[0] + 1).tolist())
    for index, share in enumerate(rows):
        grid.setRowStretch(index, share)
    for index, share in enumerate(columns):
        grid.setColumnStretch(index, share)
    return parent
