"""What is pasted or dropped."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from ..engine.core.image import Image, opaque
from ..files.pictures.metadata import Metadata
from ..files.pictures.picture import Picture


def local_files(data: QMimeData) -> list[Path]:
    """The files on this computer that were dropped or pasted."""
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def picture_of(pasted: QImage) -> Picture:
    """A pasted image with its depth, its alpha and its colour space."""
    formats = QImage.Format
    is_deep = pasted.depth() > 32 or pasted.format() == formats.Format_Grayscale16
    rgba = pasted.convertToFormat(formats.Format_RGBA64 if is_deep else formats.Format_RGBA8888)
    samples = np.frombuffer(rgba.constBits(), np.uint16 if is_deep else np.uint8)
    pixels = samples.reshape(rgba.height(), -1, 4)
    is_opaque = np.all(pixels[..., 3] == opaque(pixels))
    image = Image(pixels[..., : 3 if is_opaque else 4].copy())
    icc = bytes(rgba.colorSpace().iccProfile().data())
    return Picture("Pasted.png", [image], Metadata(icc=icc or None))
