"""What ImageJ adds to a TIFF: calibration, labels, display ranges, LUTs, ROIs and overlays."""

import math
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ....engine.core.image import Image
from ..metadata import Block

LAYOUT = {"images", "channels", "slices", "frames", "order"}
EXTRAS = {"Info", "Labels", "Ranges", "LUTs", "Plot", "ROI", "Overlays", "Properties"}
METRES = {
    **dict.fromkeys(("um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer"), 1e-6),
    **dict.fromkeys(("å", "\\u00c5", "\\u212b", "angstrom"), 1e-10),
    "pm": 1e-12, "nm": 1e-9, "mm": 1e-3, "cm": 0.01, "m": 1.0, "meter": 1.0, "km": 1e3,
    "inch": 0.0254, "in": 0.0254,
}  # fmt: skip


@dataclass(frozen=True)
class ImageJ(Block):
    """The settings, labels and drawings that ImageJ saved with a picture."""

    settings: Mapping[str, str]  # the lines of the description, apart from the layout
    extras: Mapping[str, Any]  # as tifffile reads and writes them
    title = "ImageJ's settings and overlays"

    @classmethod
    def of(cls, description: bytes, extras: Mapping[str, Any]) -> Self:
        """From the TIFF's description, which has a line of key=value for each setting."""
        lines = (line.partition(b"=") for line in description.rstrip(b"\0").splitlines())
        settings = {key.decode("latin-1"): value.decode("latin-1") for key, _, value in lines}
        return cls({k: v for k, v in settings.items() if k and k not in LAYOUT}, extras)

    @property
    def unit(self) -> float | None:
        """In metres. The name may be in UTF-8, in Latin-1, or escaped."""
        name = self.settings.get("unit", "")
        in_utf8 = name.encode("latin-1").decode(errors="ignore")
        return METRES.get(name.lower()) or METRES.get(in_utf8.lower()) if name else None

    def enlarged(self, across: float, down: float) -> Self:
        settings, extras = dict(self.settings), dict(self.extras)
        for key, factor in (("xorigin", across), ("yorigin", down)):  # in pixels
            with suppress(KeyError, ValueError):
                settings[key] = repr(float(settings[key]) * factor)
        factors = np.array([across, down])
        if "ROI" in extras:
            extras["ROI"] = _enlarged_roi(extras["ROI"], factors)
        if "Overlays" in extras:
            extras["Overlays"] = [_enlarged_roi(roi, factors) for roi in extras["Overlays"]]
        return replace(self, settings=settings, extras=extras)

    def description(self, image: Image) -> bytes:
        """For planes that are stored in the order T, Z, C."""
        sizes = image.stack_axes
        layout = {"images": len(image.planes), "channels": sizes.get("C"), "slices": sizes.get("Z")}
        if sizes.keys() - {"I"}:
            layout["frames"] = math.prod(size for axis, size in sizes.items() if axis not in "ZC")
        counts = {key: str(count) for key, count in layout.items() if count and count > 1}
        lines = {"ImageJ": "1.11a", **counts, **self.settings}
        return "".join(f"{key}={value}\n" for key, value in lines.items()).encode("latin-1")

    def extras_with(self, history: str) -> dict[str, Any]:
        """The steps go into the text that ImageJ shows under Image › Show Info."""
        lines = self.extras.get("Info", "").splitlines()
        lines = [line for line in lines if line not in history.splitlines()] + [history]
        return {**self.extras, "Info": "\n".join(lines)} if history else dict(self.extras)


@np.errstate(all="ignore")
def _enlarged_roi(original: bytes, factors: np.ndarray) -> bytes:
    """Scales the coordinates where they lie; the layout is that of ImageJ's RoiDecoder."""
    roi, mean = bytearray(original), factors.mean()

    def numbers(dtype: str, offset: int, *shape: int) -> np.ndarray:
        return np.ndarray(shape, dtype, roi, offset)

    try:
        kind, count, shape_size, subtype, options, second_header = struct.unpack_from(
            ">6xB9xH18xI8xHH8xI", roi
        )
        corners = numbers(">i2", 8, 2, 2)[:, ::-1]  # left and top, right and bottom
        old = np.where(corners < -5000, corners + np.int32(65536), corners)
        corners[:] = (new := np.rint(old * factors).astype(int))
        if shape_size:  # a path: each segment's kind, and then its points
            path, at = numbers(">f4", 64, shape_size), 0
            while at < shape_size:
                end = at + 1 + (2, 2, 4, 6, 0)[int(path[at])]
                path[at + 1 : end] *= np.resize(factors, end - at - 1)
                at = end
        elif kind in (1, 2, 3) or subtype in (3, 5):  # rectangles, ovals, lines and ellipses
            numbers(">f4", 18, 2, 2)[:] *= factors
        elif count == 0:
            count = int(numbers(">i4", 18, 1)[0])
        if kind not in (1, 2, 3) and not shape_size:
            points = numbers(">i2", 64, 2, count).T  # counted from the top left corner
            points[:] = np.rint((points + old[0]) * factors).astype(int) - new[0]
            if options & 128:  # they are repeated to a fraction of a pixel
                numbers(">f4", 64 + 4 * count, 2, count).T[:] *= factors
        lengths = [(">i2", 34)]  # the stroke's width
        lengths += [(">f4", second_header + 36)] * (second_header > 0)  # the same, exactly
        lengths += [(">i4", 64)] * (subtype == 1)  # a text's size
        lengths += [(">f4", 52)] * (subtype == 5)  # a rotated rectangle's width
        lengths += [(">i2", 54)] * (kind == 1)  # the rounding of corners
        for dtype, offset in lengths:
            numbers(dtype, offset, 1)[:] = numbers(dtype, offset, 1) * mean
    except struct.error, TypeError, ValueError, IndexError:
        return original  # ImageJ cannot read it either
    return bytes(roi)
