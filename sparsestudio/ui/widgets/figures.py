"""Exporting whatever is plotted: as PNG, as SVG, or as its numbers."""

import csv
import io
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFrame, QGridLayout, QToolButton, QWidget

from ...files.saving import write_bytes
from .. import dialogs
from ..theme import colours
from .basics import STRETCH, column, expanding, label, row, styled, tool

KINDS = "PNG (*.png);;SVG (*.svg);;Numbers (*.csv)"
PNG_SCALE = 3


def card(title: str, figure: QWidget | None, *children: QWidget) -> QFrame:
    """A titled plot, with its key figure and a button that exports it."""
    exporter = styled(
        tool("export", "Export as PNG, SVG or numbers…", lambda: export(frame, heading.text())),
        "small",
    )
    heading = label(title, "heading")
    heading.setMinimumWidth(20)
    top = row(heading, STRETCH, *[figure] * (figure is not None), exporter)
    frame = expanding(column(top, *children, margin=(10, 8), gap=4, role="card"))
    frame.setMinimumWidth(150)  # or a changing figure would push the other cards about
    return frame


def export(widget: QWidget, title: str) -> None:
    session = widget.window().session  # type: ignore[attr-defined]
    name = "".join(letter if letter.isalnum() else "-" for letter in title.lower()) + ".png"
    if path := dialogs.choose_target(widget, session.settings, "Export", name, KINDS):
        if path.suffix.lower() not in (".png", ".svg", ".csv"):
            session.fail(f"{path.name} does not end in .png, .svg or .csv.")
            return
        content = encoded(widget, path.suffix.lower())
        session.save(path, lambda: write_bytes(content, path))


def encoded(widget: QWidget, suffix: str) -> bytes:
    if suffix == ".csv":
        return _numbers(widget)
    buttons = [each for each in widget.findChildren(QToolButton) if each.isVisible()]
    buffer, target = QBuffer(), QImage(widget.size() * PNG_SCALE, QImage.Format.Format_RGB32)
    target.setDevicePixelRatio(PNG_SCALE)
    drawing = QSvgGenerator()
    drawing.setOutputDevice(buffer)
    drawing.setSize(widget.size())
    drawing.setViewBox(widget.rect())
    drawing.setResolution(widget.logicalDpiX())
    for each in buttons:
        each.hide()
    with QPainter(drawing if suffix == ".svg" else target) as painter:
        painter.fillRect(widget.rect(), QColor(colours().panel))
        widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
    for each in buttons:
        each.show()
    if suffix == ".png":
        target.save(buffer, "PNG")  # type: ignore[call-overload]
    content = bytes(buffer.data().data())
    # Viewers would blur the pixels of atoms and matrices.
    return (
        content.replace(b"<image ", b'<image style="image-rendering:pixelated" ')
        if suffix == ".svg"
        else content
    )


def _numbers(widget: QWidget) -> bytes:
    """A table for each plot that is on show, with an empty line between them."""
    writer = csv.writer(text := io.StringIO())
    plots: list[Any] = [
        each
        for each in widget.findChildren(QWidget)
        if hasattr(each, "numbers") and each.isVisibleTo(widget)
    ]
    for index, numbers in enumerate(plot.numbers() for plot in plots):
        writer.writerows([[]] * (index > 0))
        if isinstance(numbers, np.ndarray):
            writer.writerows(numbers.reshape(len(numbers), -1).tolist() if numbers.size else [])
        else:
            # A model's name can head a column, and a spreadsheet would run one like a formula.
            writer.writerow("'" * name.startswith(tuple("=+-@")) + name for name in numbers)
            writer.writerows(
                zip_longest(*(np.asarray(column).tolist() for column in numbers.values()))
            )
    return text.getvalue().encode("utf-8-sig")


def board(
    parent: QFrame,
    *cards: tuple[QWidget, int, int, int, int],
    rows: Sequence[int],
    columns: Sequence[int],
) -> QFrame:
    """Cards on a grid, each with its row, column and spans; `rows` and `columns` are shares."""
    grid = QGridLayout(expanding(styled(parent, "stage")))
    grid.setContentsMargins(10, 10, 10, 10)
    grid.setSpacing(10)
    for each in cards:
        grid.addWidget(*each)
    for index, share in enumerate(rows):
        grid.setRowStretch(index, share)
    for index, share in enumerate(columns):
        grid.setColumnStretch(index, share)
    return parent
