"""A picture: the pixels of a file, upright, and everything else that saving must keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...engine.image import Image


@dataclass(frozen=True)
class Metadata:
    icc: bytes | None = None
    exif: bytes | None = None  # with no orientation and no thumbnail
    xmp: bytes | None = None
    resolution: tuple[float, float] | None = None  # pixels in a unit, across and down
    resolution_unit: int = 2  # as in TIFF: 1 none (ImageJ names its own), 2 inch, 3 centimetre
    history: str = ""  # the steps that led here, one to a line
    text: Mapping[str, str] = field(default_factory=dict)
    png_chunks: Mapping[bytes, bytes] = field(default_factory=dict)  # gamma and primaries
    tiff_tags: Sequence[tuple[Any, ...]] = ()
    imagej: Mapping[str, Any] | None = None
    ome: Mapping[str, Any] | None = None
    animation: Mapping[str, Any] = field(default_factory=dict)  # frame durations and loop count

    @property
    def dpi(self) -> tuple[float, float] | None:
        if self.resolution is None or self.resolution_unit not in (2, 3):
            return None
        scale = 2.54 if self.resolution_unit == 3 else 1
        return self.resolution[0] * scale, self.resolution[1] * scale

    def enlarged(self, across: float, down: float) -> "Metadata":
        """The same scene in more pixels, so each pixel is smaller."""
        resolution = self.resolution and (self.resolution[0] * across, self.resolution[1] * down)
        ome = self.ome and dict(self.ome)
        for key, factor in (("PhysicalSizeX", across), ("PhysicalSizeY", down)):
            if isinstance(ome, dict) and key in ome:
                ome[key] /= factor
        return replace(self, resolution=resolution, ome=ome)


@dataclass(frozen=True)
class Picture:
    name: str
    pages: Sequence[Image]  # several only for a TIFF whose pages differ in size or type
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def image(self) -> Image:
        return self.pages[0]

    def after(self, step: str, pages: Sequence[Image]) -> "Picture":
        """The picture that a step made of this one."""
        down, across = np.divide(pages[0].shape, self.image.shape).tolist()
        metadata = self.metadata.enlarged(across, down)
        history = f"{metadata.history}\nSparseStudio: {step}".strip()
        return Picture(self.name, pages, replace(metadata, history=history))
