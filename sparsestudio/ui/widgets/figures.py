"""Exporting whatever is plotted: as a figure for print, or as its numbers."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from PySide6.QtWidgets import QApplication, QWidget

from ...files.atomic import write_bytes
from ...files.figures.parts import Part
from ...files.figures.writing import SUFFIXES, write_figure
from ...files.spreadsheets import csv_bytes
from .. import dialogs
from ..session import Session
from .paper_dialog import choose_paper
from .printing import plots_in

KINDS = "PDF (*.pdf);;SVG (*.svg);;PNG (*.png);;Numbers (*.csv)"


def export(
    widget: QWidget,
    title: str,
    suffix: str = ".pdf",
    printed: Callable[[], Part | None] | None = None,
) -> None:
    """Asks for a path, and saves a widget's plots there: as numbers, or at a size that it asks for.

    `printed` gives the figure, if that is more than those plots.
    """
    session, name = Session.of(widget), re.sub(r"\W+", "-", title.lower()).strip("-") + suffix
    if not (path := dialogs.choose_target(widget, "Export", name, KINDS)):
        return
    if path.suffix.lower() == ".csv":
        content = csv_bytes(_rows(widget))
        session.save(path, lambda: write_bytes(content, path))
    elif path.suffix.lower() not in SUFFIXES:
        session.fail(f"{path.name} does not end in one of {' '.join(SUFFIXES)} .csv")
    elif not (figure := printed() if printed else plots_in(widget)):
        session.fail(f"{path.name} was not saved: nothing is plotted yet.")
    elif paper := choose_paper(widget, figure, path.name):
        session.save(path, lambda: write_figure(figure, path, paper))


def _having(method: str, widget: QWidget) -> list[Any]:
    children = widget.findChildren(QWidget)
    return [each for each in children if hasattr(each, method) and each.isVisibleTo(widget)]


def _rows(widget: QWidget) -> list[Sequence[object]]:
    """A table for each plot that is on show, with an empty line between them."""
    rows: list[Sequence[object]] = []
    for numbers in (plot.numbers() for plot in _having("numbers", widget)):
        rows += [[]] * bool(rows)
        if isinstance(numbers, np.ndarray):
            rows += numbers.reshape(len(numbers), -1).tolist() if numbers.size else []
        else:
            columns = (np.asarray(column).tolist() for column in numbers.values())
            rows += [list(numbers), *zip_longest(*columns)]
    return rows


def copy_numbers(widget: QWidget) -> None:
    """Puts a widget's numbers on the clipboard, as spreadsheets paste them."""
    QApplication.clipboard().setText("\n".join("\t".join(map(str, row)) for row in _rows(widget)))
    Session.of(widget).tell("The numbers were copied.")
