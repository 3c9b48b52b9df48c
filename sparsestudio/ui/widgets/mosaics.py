"""Atoms and matrices as crisp coloured squares."""

import math
from functools import cache

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ..theme import colours
from .basics import expanding
from .layers import to_qimage

# Blue and orange stay apart for colour-blind eyes; lightness runs evenly from the middle.
DIVERGING = {
    True: ("#cfe6ff", "#4d94e8", "#234a7c", "#191b20", "#7a3c1c", "#e07a2e", "#ffe2b8"),
    False: ("#0b3a75", "#3d84cf", "#a9cbea", "#fafafa", "#f5bd96", "#d46a2b", "#732608"),
}


@cache
def _diverging(is_dark: bool) -> list[int]:
    stops = np.array([QColor(stop).getRgb() for stop in DIVERGING[is_dark]])[:, :3]
    ramps = [
        np.interp(np.linspace(0, 6, 255), np.arange(7), ramp).round().astype(int)
        for ramp in stops.T
    ]
    return (0xFF000000 | ramps[0] << 16 | ramps[1] << 8 | ramps[2]).tolist()


def signed_image(values: np.ndarray) -> QImage:
    """From −1…1, in the diverging colours that suit the theme."""
    indices = np.ascontiguousarray((values.clip(-1, 1) * 127 + 127.5).astype(np.uint8))
    image = QImage(
        indices.data, *indices.shape[::-1], indices.shape[1], QImage.Format.Format_Indexed8
    ).copy()
    image.setColorTable(_diverging(QColor(colours().panel).lightness() < 128))
    return image


def mosaic(atoms: np.ndarray, columns: int, gap: int = 1) -> QImage:
    """Each atom at its own contrast, with zero as middle grey, and clear gaps between them."""
    atoms = atoms.reshape(*atoms.shape[:3], -1)
    count, height, width = atoms.shape[:3]
    peaks = np.maximum(np.abs(atoms).max(axis=(1, 2, 3), keepdims=True), 1e-12)
    cells = np.zeros((-(-count // columns) * columns, height + gap, width + gap, 4), np.uint8)
    cells[:count, :height, :width, :3] = atoms / peaks * 127 + 128
    cells[:count, :height, :width, 3] = 255
    rows = cells.reshape(-1, columns, *cells.shape[1:]).swapaxes(1, 2)
    pixels = rows.reshape(-1, columns * (width + gap), 4)
    return to_qimage(pixels[: len(pixels) - gap, : pixels.shape[1] - gap])


class AtomGrid(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.atoms = np.zeros((0, 1, 1))
        expanding(self).setMinimumSize(60, 60)

    def show_atoms(self, atoms: np.ndarray) -> None:
        self.atoms = atoms
        self.update()

    def _arrangement(self) -> tuple[int, float]:
        """The columns that make the atoms largest, and the side of a pixel: whole, if it can be."""
        count, height, width = self.atoms.shape[:3]
        ratio, columns = self.devicePixelRatioF(), np.arange(1, count + 1)
        fits = np.minimum(
            (self.width() / columns - 2) / width,
            (self.height() / np.ceil(count / columns) - 2) / height,
        )
        best = max(fits.max() * ratio, 0.1)
        pixel = (math.floor(best) if best >= 2 else best) / ratio
        options = columns[fits >= min(pixel, fits.max())]
        spare = -count % options + np.abs(options - columns[fits.argmax()])
        return int(options[spare.argmin()]), pixel

    def cells(self) -> list[QRectF]:
        count, height, width = self.atoms.shape[:3]
        columns, pixel = self._arrangement()
        rows = -(-count // columns)
        gap = int(
            min(
                self.width() / columns - width * pixel,
                self.height() / rows - height * pixel,
                2 + 1.5 * pixel,
            )
        )
        across, down = width * pixel + gap, height * pixel + gap
        left, top = (
            (self.width() - columns * across + gap) // 2,
            (self.height() - rows * down + gap) // 2,
        )
        return [
            QRectF(
                left + index % columns * across,
                top + index // columns * down,
                width * pixel,
                height * pixel,
            )
            for index in range(count)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self.atoms):
            height, width = self.atoms.shape[1:3]
            strip = mosaic(self.atoms, 1, gap=0)
            with QPainter(self) as painter:
                for index, cell in enumerate(self.cells()):
                    painter.drawImage(cell, strip, QRectF(0, index * height, width, height))


class GramMatrix(QWidget):
    """The cosines between atoms, with their scale."""

    def __init__(self) -> None:
        super().__init__()
        self.cosines = np.zeros((0, 0))
        expanding(self).setMinimumSize(110, 90)

    def show_cosines(self, cosines: np.ndarray) -> None:
        self.cosines = cosines
        self.update()

    def square(self) -> QRect:
        line, count = self.fontMetrics().height(), len(self.cosines)
        side = min(self.width() - 3 * line, self.height() - line - 4)
        if side > count and side // count * count > 0.8 * side:
            side = side // count * count
        return QRect(
            (self.width() - side - 3 * line) // 2, (self.height() - side - line) // 2, side, side
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.cosines):
            return
        square, line, align = self.square(), self.fontMetrics().height(), Qt.AlignmentFlag
        scale = QRect(square.topRight() + QPoint(10, 0), QSize(7, square.height()))
        with QPainter(self) as painter:
            painter.setRenderHint(
                QPainter.RenderHint.SmoothPixmapTransform, square.width() < len(self.cosines)
            )
            painter.drawImage(square, signed_image(self.cosines))
            painter.drawImage(scale, signed_image(np.linspace(1, -1, 128)[:, None]))
            painter.setPen(QColor(colours().muted))
            beside = scale.adjusted(12, 0, 2 * line, 0)
            for text, place in (
                ("1", align.AlignTop),
                ("0", align.AlignVCenter),
                ("−1", align.AlignBottom),
            ):
                painter.drawText(beside, place | align.AlignLeft, text)
            below = QRect(square.bottomLeft() + QPoint(0, 3), QSize(square.width(), line))
            for text, place in (
                ("1", align.AlignLeft),
                ("Atom" * (square.width() > 6 * line), align.AlignHCenter),
                (str(len(self.cosines)), align.AlignRight),
            ):
                painter.drawText(below, place, text)
