"""The tags that only TIFF holds, such as those in which electron microscopes keep their settings."""

import re
from dataclasses import dataclass
from typing import Self

from tifffile import TIFF

from ..metadata import Block, Pair
from .directories import Directory

FEI, FEI_XML, ZEISS = (34680, 34682), (34683,), (34118,)
NUMBER = rb"([\d.]+(?:[eE][-+]?\d+)?)"
FEI_SIZES = (rb"(?m)^PixelWidth=", rb"(?m)^PixelHeight=")  # in metres
# Where these tags give a pixel's size or a count of pixels: the tags, the text before the number,
# and the powers of the enlargement across and down that the number is multiplied by.
SCALED = [
    (FEI, FEI_SIZES[0], -1, 0), (FEI, FEI_SIZES[1], 0, -1),
    (FEI, rb"(?m)^ResolutionX=", 1, 0), (FEI, rb"(?m)^(?:ResolutionY|DatabarHeight)=", 0, 1),
    (FEI_XML, rb"<PixelSize>\s*<X[^>]*>", -1, 0), (FEI_XML, rb"(?s)<PixelSize>.*?<Y[^>]*>", 0, -1),
    (ZEISS, rb"Pixel Size = *", -1, 0),
]  # fmt: skip


@dataclass(frozen=True)
class PrivateTags(Block):
    """The tags of a TIFF that no other block claims."""

    tags: Directory

    @property
    def title(self) -> str:
        return tags_title(self.tags)

    @property
    def resolution(self) -> Pair | None:
        """FEI's, in pixels to a metre."""
        text = b"".join(self.tags[code].data for code in FEI if code in self.tags)
        sizes = [float(at[1]) for start in FEI_SIZES if (at := re.search(start + NUMBER, text))]
        return (1 / sizes[0], 1 / sizes[1]) if len(sizes) == 2 and all(sizes) else None

    def enlarged(self, across: float, down: float) -> Self:
        tags = dict(self.tags)
        for codes, start, x, y in SCALED:
            for code in tags.keys() & codes:
                data = _scaled(tags[code].data, start, across**x * down**y, is_count=x + y > 0)
                tags[code] = tags[code]._replace(data=data)
        return type(self)(tags)


def _scaled(text: bytes, start: bytes, factor: float, is_count: bool) -> bytes:
    def scaled(at: re.Match[bytes]) -> bytes:
        number = float(at[1]) * factor
        return text[at.start() : at.start(1)] + b"%.9g" % (round(number) if is_count else number)

    return re.sub(start + NUMBER, scaled, text)


def tags_title(tags: Directory) -> str:
    """How a message names these tags, as in "the TIFF tag FEI_HELIOS"."""
    names = [TIFF.TAGS.get(code, str(code)) for code in tags]
    return f"the TIFF tag{'s' * (len(names) > 1)} {', '.join(names)}"
