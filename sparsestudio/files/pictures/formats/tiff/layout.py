"""How a TIFF arranged a stack, so that other programs find the saved one arranged alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...metadata import Block, Metadata, Pair


@dataclass(frozen=True)
class TiffLayout(Block):
    """How a TIFF stored its pixels: byte order, bands, lookup table and each page's own tags."""

    order: str = "<"  # of the bytes in a number
    bands: str = ""  # the axis that is stored within each page, as its samples
    photometric: int | None = None  # where it is not simply grey or RGB
    extra_samples: Sequence[int] | None = None
    colour_map: np.ndarray | None = None  # for measured values that were only shown in colours
    resolution: Pair | None = None  # the tags' own, which ImageJ, OME and FEI overrule
    resolution_unit: int = 1
    notes: Mapping[str, Any] = field(default_factory=dict)  # what tifffile's users store
    later: Sequence[Metadata] = ()  # in a plain stack, of each page after the first

    @property
    def title(self) -> str:
        if self.notes:
            return "the TIFF's description"
        return "" if self.colour_map is None and self.photometric != 0 else "the lookup table"

    def enlarged(self, across: float, down: float) -> Self:
        resolution = self.resolution and (self.resolution[0] * across, self.resolution[1] * down)
        later = [metadata.enlarged(across, down) for metadata in self.later]
        return replace(self, resolution=resolution, later=later)
