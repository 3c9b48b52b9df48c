"""NumPy's own format: an array and nothing else, so its axes are guessed from its shape."""

import math
from typing import BinaryIO

import numpy as np

from ....engine.core.errors import InputError
from ....engine.core.image import Image, check_size, default_axes
from ..format import Format
from ..picture import Picture


def read(file: BinaryIO, name: str) -> Picture:
    """A NumPy array of two to five dimensions as a picture."""
    npy = np.lib.format
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if dtype.kind not in "buif" or not 2 <= len(shape) <= 5:
        raise InputError(f"{name} holds {dtype} of shape {shape}, not an image.")
    has_channels = len(shape) > 2 and shape[-1] <= 16
    axes = default_axes(shape[-3:]) if has_channels else "YX"
    outer = "TZ" if "C" in axes else "TCZ"
    axes = (outer + axes)[-len(shape) :]
    check_size(name, shape, axes, dtype)
    if file.tell() + math.prod(shape) * dtype.itemsize > file.seek(0, 2):
        raise EOFError("the pixels end early")
    file.seek(0)
    pixels = np.load(file, allow_pickle=False)
    return Picture(name, [Image(pixels.astype(dtype.newbyteorder("="), copy=False), axes)])


def write(file: BinaryIO, picture: Picture) -> None:
    """Saves the pixels as a NumPy array."""
    np.save(file, picture.image.pixels)


NPY = Format("NPY", (".npy",), rb"\x93NUMPY", read, write, dtypes=None, alpha=True, stacks=True)
