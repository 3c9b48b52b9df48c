"""Exporting whatever is plotted: as PNG, SVG or PDF, or as its numbers."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from ...files.atomic import write_bytes
from ...files.spreadsheets import csv_bytes
from .. import dialogs
from ..session import Session
from ..theme import colours

KINDS = "PNG (*.png);;SVG (*.svg);;PDF (*.pdf);;Numbers (*.csv)"
PNG_SCALE = 3


def export(widget: QWidget, title: str, suffix: str = ".png") -> None:
    """Asks for a path, and saves a widget's plots there, as a picture or as numbers."""
    session, name = Session.of(widget), re.sub(r"\W+", "-", title.lower()).strip("-") + suffix
    if path := dialogs.choose_target(widget, "Export", name, KINDS):
        if path.suffix.lower() not in ENCODERS:
            session.fail(f"{path.name} does not end in one of {' '.join(ENCODERS)}")
            return
        content = ENCODERS[path.suffix.lower()](widget)
        session.save(path, lambda: write_bytes(content, path))


def _having(method: str, widget: QWidget) -> list[Any]:
    children = widget.findChildren(QWidget)
    return [each for each in children if hasattr(each, method) and each.isVisibleTo(widget)]


def _draw(widget: QWidget, device: QPaintDevice, scale: float) -> None:
    """Without the buttons, instructions and frame, which mean nothing on paper."""
    controls = [
        each
        for each in widget.findChildren(QWidget)
        if each.isVisible()
        and (isinstance(each, QAbstractButton) or each.property("role") == "instruction")
    ]
    plots = _having("set_print_scale", widget)

    def set_printing(is_printing: bool) -> None:
        for each in controls:
            each.setHidden(is_printing)
        for plot in plots:
            plot.set_print_scale(scale if is_printing else None)

    set_printing(True)
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # or a PDF holds JPEGs
        painter.fillRect(widget.rect(), QColor(colours().panel))
        inside = widget.rect().adjusted(4, 4, -4, -4)
        widget.render(painter, inside.topLeft(), inside, QWidget.RenderFlag.DrawChildren)
    set_printing(False)


def _png(widget: QWidget) -> bytes:
    image = QImage(widget.size() * PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(PNG_SCALE)
    _draw(widget, image, PNG_SCALE)
    image.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _svg(widget: QWidget) -> bytes:
    drawing = QSvgGenerator()
    drawing.setOutputDevice(buffer := QBuffer())
    drawing.setSize(widget.size())
    drawing.setViewBox(widget.rect())
    drawing.setResolution(widget.logicalDpiX())
    _draw(widget, drawing, 1)
    # Viewers would blur the pixels of atoms and matrices.
    crisp = b'<image style="image-rendering:pixelated" '
    return bytes(buffer.data().data()).replace(b"<image ", crisp)


def _pdf(widget: QWidget) -> bytes:
    (buffer := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
    page, dpi = QPdfWriter(buffer), widget.logicalDpiX()
    page.setResolution(dpi)
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    page.setPageSize(QPageSize(widget.size() * (72 / dpi), matchPolicy=exactly))
    page.setPageMargins(QMarginsF())
    _draw(widget, page, 1)
    return bytes(buffer.data().data())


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


def _numbers(widget: QWidget) -> bytes:
    return csv_bytes(_rows(widget))


def copy_numbers(widget: QWidget) -> None:
    """Puts a widget's numbers on the clipboard, as spreadsheets paste them."""
    QApplication.clipboard().setText("\n".join("\t".join(map(str, row)) for row in _rows(widget)))
    Session.of(widget).tell("The numbers were copied.")


ENCODERS = {".png": _png, ".svg": _svg, ".pdf": _pdf, ".csv": _numbers}
