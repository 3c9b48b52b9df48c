"""NumPy's own format: an array and nothing else, so its axes are guessed from its shape."""

import io
import math
from typing import BinaryIO, cast

import numpy as np

from ....engine.core.errors import InputError
from ....engine.core.image import Image, check_size, default_axes, outer_axes
from ....engine.core.scratch import in_turn, stack_zeros
from ..format import Format
from ..picture import Picture


def read(file: BinaryIO, name: str) -> Picture:
    """A NumPy array of two to five dimensions as a picture."""
    npy = np.lib.format
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    )
    shape, is_fortran, dtype = read_header(file)
    if dtype.kind not in "buif" or not 2 <= len(shape) <= 5:
        raise InputError(f"{name} holds {dtype} of shape {shape}, not an image.")
    has_channels = len(shape) > 2 and shape[-1] <= 16
    axes = default_axes(shape[-3:]) if has_channels else "YX"
    axes = (("TZ" if "C" in axes else "TCZ") + axes)[-len(shape) :]
    outer = 0 if is_fortran else outer_axes(axes)  # in Fortran's order no plane is in one piece
    check_size(name, shape, axes, dtype, streams=outer > 0)
    if (start := file.tell()) + math.prod(shape) * dtype.itemsize > file.seek(0, 2):
        raise EOFError("the pixels end early")
    file.seek(start)
    stored = shape[::-1] if is_fortran else shape
    pixels = (stack_zeros if outer else np.zeros)(stored, dtype.newbyteorder("="))
    for part in in_turn(pixels, outer):
        if cast(io.BufferedIOBase, file).readinto(part.data) < part.nbytes:
            raise EOFError("the pixels end early")
        if not dtype.isnative:
            part.byteswap(inplace=True)
    return Picture(name, [Image(pixels.T if is_fortran else pixels, axes)])


def write(file: BinaryIO, picture: Picture) -> None:
    """Saves the pixels as a NumPy array."""
    pixels, npy = picture.image.pixels, np.lib.format
    header = npy.header_data_from_array_1_0(pixels) | {"fortran_order": False}
    npy.write_array_header_1_0(file, header)
    for part in in_turn(pixels, outer_axes(picture.image.axes)):
        file.write(np.ascontiguousarray(part).data)


NPY = Format("NPY", (".npy",), rb"\x93NUMPY", read, write, dtypes=None, alpha=True, stacks=True)
