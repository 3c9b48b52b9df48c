"""Turning arrays into Qt's images and icons."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColorSpace, QColorTransform, QIcon, QImage, QPainter, QPixmap

from ...engine.core.image import EVERYTHING, Plane, Window, opaque
from ...files.pictures.presentation import ramp
from ...workflows.display import OWN_COLOURS, TINTS, Display

COLOUR_MAPS = (*TINTS, "viridis", "inferno", "magma", "cividis", "turbo")


@cache
def colour_table(name: str) -> np.ndarray:
    """A colour map as 256 rows of red, green and blue."""
    if name in TINTS:
        return np.frombuffer(ramp(TINTS[name]), np.uint8).reshape(256, 3)
    # Read from pyqtgraph's files: importing it is slow, and fails if two threads do so at once.
    package = find_spec("pyqtgraph")
    assert package and package.origin
    path = Path(package.origin).parent / "colors" / "maps" / f"{name}.csv"
    shares = np.loadtxt(path, delimiter=",", comments=";", encoding="utf-8")
    return np.rint(255 * shares).astype(np.uint8)


def colours_of(display: Display) -> np.ndarray:
    """A display's colour map, which may be its file's own."""
    if display.colour_map == OWN_COLOURS and display.own_colours:
        return np.frombuffer(display.own_colours, np.uint8).reshape(256, 3)
    return colour_table(display.colour_map)


@cache
def _to_srgb(icc: bytes | None) -> QColorTransform | None:
    space = QColorSpace.fromIccProfile(icc or b"") if icc else None
    if space is None or not space.isValid() or space.colorModel() != QColorSpace.ColorModel.Rgb:
        return None
    return space.transformationToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))


@cache
def _greys_in_srgb(icc: bytes | None) -> np.ndarray | None:
    """What each of the 256 greys looks like under a profile."""
    space = QColorSpace.fromIccProfile(icc) if icc else QColorSpace()
    if space.colorModel() != QColorSpace.ColorModel.Gray:
        return None
    ramp = QImage(bytes(range(256)), 256, 1, QImage.Format.Format_Grayscale8).copy()
    ramp.setColorSpace(space)
    ramp.convertToColorSpace(QColorSpace.NamedColorSpace.SRgb, QImage.Format.Format_RGBX8888)
    return np.frombuffer(ramp.constBits(), np.uint8)[::4].copy()


def to_qimage(pixels: np.ndarray) -> QImage:
    """An image in the format that Qt paints fastest, from uint8 (height, width, 1, 3 or 4)."""
    pixels, formats = np.ascontiguousarray(pixels), QImage.Format
    height, width, samples = pixels.shape
    kinds = {1: formats.Format_Grayscale8, 3: formats.Format_RGB888, 4: formats.Format_RGBA8888}
    image = QImage(pixels.data, width, height, width * samples, kinds[samples])
    return image.convertToFormat(
        formats.Format_ARGB32_Premultiplied if samples == 4 else formats.Format_RGB32
    )


def from_qimage(image: QImage) -> np.ndarray:
    """A copy of an image's pixels, as uint8 (height, width, 4)."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)


def _measured(plane: Plane, window: Window) -> np.ndarray:
    colours = plane.colours[window]
    if plane.no_data is None:
        return colours
    return np.where(plane.is_no_data(window)[..., None], np.nan, colours)


def composite(planes: Sequence[Plane], displays: Sequence[Display], window: Window) -> QImage:
    """Channels as one picture. Their lights add up; or their inks, if they are dark on white."""
    if len(planes) == 1:
        return drawn(planes[0], displays[0], window)
    tables = [colours_of(display).astype(np.int32) for display in displays]
    total = np.min([table[0] for table in tables], axis=0)
    for plane, display, table in zip(planes, displays, tables, strict=True):
        total = total + (table - table[0]).take(
            display.bytes_of(_measured(plane, window)[..., 0]), 0
        )
    return to_qimage(total.clip(0, 255).astype(np.uint8))


def drawn(plane: Plane, display: Display, window: Window = EVERYTHING) -> QImage:
    """A window of a plane, in the colours that the screen shows."""
    colours = _measured(plane, window)
    pixels = display.bytes_of(colours)
    is_grey = pixels.shape[2] == 1
    if is_grey and display.colour_map != "grey":
        pixels = colours_of(display)[pixels[..., 0]]
    elif is_grey and (greys := _greys_in_srgb(display.icc)) is not None:
        pixels = greys[pixels]
    if is_grey and display.is_depth:
        pixels = display.surface(pixels, colours[..., 0], plane.shape[1] / (window[1].step or 1))
    if plane.alpha is not None:
        alpha = Display(0, opaque(plane.alpha)).bytes_of(plane.alpha[window])
        pixels = np.dstack([np.broadcast_to(pixels, (*alpha.shape, 3)), alpha])
    image = to_qimage(pixels)
    if not is_grey and (transform := _to_srgb(display.icc)):
        image.applyColorTransform(transform)
    return image


def cropped_icon(image: QImage, width: int, height: int) -> QIcon:
    """An icon with rounded corners, cut from a picture's middle or its top, where heads are."""
    covering = Qt.AspectRatioMode.KeepAspectRatioByExpanding
    scaled = image.scaled(width, height, covering, Qt.TransformationMode.SmoothTransformation)
    left, top = (scaled.width() - width) // 2, (scaled.height() - height) // 8
    rounded = QPixmap(width, height)
    rounded.fill(Qt.GlobalColor.transparent)
    with QPainter(rounded) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(scaled.copy(left, top, width, height))
        painter.drawRoundedRect(rounded.rect(), 10, 10)
    icon = QIcon(rounded)
    icon.addPixmap(rounded, QIcon.Mode.Selected)  # or Qt would tint it
    return icon
