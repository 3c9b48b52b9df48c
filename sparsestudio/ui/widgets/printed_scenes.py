"""A canvas's scene as a figure for print."""

import math

import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from ...files.figures.parts import SQUARE, Part, Picture, Row, Scale, Titled
from ...workflows.display import scale_bar
from ..theme import as_on_paper
from .drawing import colours_of, from_qimage
from .layers import Layer
from .viewport import Scene

MOST_PIXELS = 4000  # along a side


def _rendered(layer: Layer, scene: Scene, area: QRect) -> QImage:
    down, across = np.divide(layer.shape[:2], scene.before.shape[:2])
    step = math.ceil(max(down * area.height(), across * area.width()) / MOST_PIXELS)
    rows = slice(int(area.y() * down), math.ceil((area.bottom() + 1) * down), step)
    columns = slice(int(area.x() * across), math.ceil((area.right() + 1) * across), step)
    with as_on_paper():
        return layer.render((rows, columns))


def _picture(layer: Layer, scene: Scene, area: QRect) -> Picture:
    image = _rendered(layer, scene, area).convertToFormat(QImage.Format.Format_ARGB32)
    with QPainter(image) as painter:
        for overlay in filter(None, (scene.mask if layer is scene.before else None, scene.overlay)):
            painter.drawImage(image.rect(), _rendered(overlay, scene, area))
    zoom, origin, legend = image.width() / area.width(), (area.x(), area.y()), scene.legend
    lines = [
        (zoom * (SQUARE * box[2:] + box[:2] - origin), QColor(colour).name())
        for box, colour, _ in scene.boxes
    ]
    ruler = None
    if scene.metres:
        pixel = scene.metres / scene.before.shape[1] / zoom
        length, text = scale_bar(pixel * image.width() / 4)
        ruler = length / pixel, text
    scale = Scale(legend.low, legend.high, colours_of(legend)) if legend else None
    return Picture(from_qimage(image), lines, scale, ruler)


def printed_scene(scene: Scene, view: QRectF, mode: str) -> Part | None:
    """The part of a scene that is in view. On paper, a wipe becomes two whole pictures."""
    area = view.toAlignedRect().intersected(QRect(0, 0, *scene.before.shape[1::-1]))
    if area.isEmpty():
        return None
    if not scene.after:
        return _picture(scene.before, scene, area)
    layers = {"before": scene.before, "after": scene.after}
    if mode == "removed" and scene.removed:
        layers = {"removed": scene.removed}
    return Row(
        [
            Titled("", _picture(layer, scene, area), scene.titles.get(name, name.capitalize()))
            for name, layer in layers.items()
        ]
    )
