"""OME-XML: carried whole. Only sizes, types, positions in pixels and the list of pages are rewritten."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ....engine.core.image import Image
from ..metadata import Block, Pair

METRES = {"Å": 1e-10, "pm": 1e-12, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1.0}
# The attributes of an ROI's shapes that count pixels.
ACROSS, DOWN = (
    ("X", "X1", "X2", "Width", "RadiusX", "A02"),
    ("Y", "Y1", "Y2", "Height", "RadiusY", "A12"),
)


def _all(node: Any, name: str) -> list[Any]:
    return list(node.getElementsByTagNameNS("*", name))


def _stored(document: Any) -> list[Any]:
    """The `Pixels` of the images that have pages, which tifffile reads as series in this order."""
    return [pixels for pixels in _all(document, "Pixels") if _all(pixels, "TiffData")]


def _named_files(root: Any) -> dict[str, str]:
    links = (link for link in _all(root, "UUID") if link.firstChild)
    return {link.getAttribute("FileName"): link.firstChild.data.strip() for link in links}


def _scale(element: Any, names: Sequence[str], factor: float) -> None:
    for name in names:
        if factor != 1 and element.hasAttribute(name):
            element.setAttribute(name, repr(float(element.getAttribute(name)) * factor))


@dataclass(frozen=True)
class Ome(Block):
    """A microscope's description of every image in an OME-TIFF, as XML."""

    xml: str
    title = "the OME metadata"

    @classmethod
    def of(cls, xml: str, name: str) -> Self:
        """From the file of that name, with the file's own identifier stated, as some omit it.

        If the planes then lie in one file, it is this one, however it was renamed or copied.
        """
        root = cls(xml)._parsed().documentElement
        named, own = _named_files(root), root.getAttribute("UUID")
        is_alone = len(named) == 1 and not own
        fitting = [key for other, key in named.items() if is_alone or other.lower() == name.lower()]
        if not fitting or own in named.values():
            return cls(xml)
        root.setAttribute("UUID", fitting[0])
        return cls(root.toxml())

    def _parsed(self) -> Any:
        from xml.dom import minidom  # unlike ElementTree, it keeps the namespaces' prefixes

        return minidom.parseString(self.xml)

    def other_files(self) -> dict[str, str]:
        """The names of the other files of a set, with the identifier that each must have."""
        root = self._parsed().documentElement
        own = root.getAttribute("UUID")
        return {name: key for name, key in _named_files(root).items() if key != own}

    def resolutions(self) -> list[Pair | None]:
        """Of each series, in pixels to a metre."""

        def side(pixels: Any, name: str) -> float:
            unit = METRES.get(pixels.getAttribute(name + "Unit") or "µm", 0)
            return float(pixels.getAttribute(name) or 0) * unit

        sizes = [
            (side(pixels, "PhysicalSizeX"), side(pixels, "PhysicalSizeY"))
            for pixels in _stored(self._parsed())
        ]
        return [(1 / x, 1 / y) if x > 0 < y else None for x, y in sizes]

    def description(self, series: Sequence[tuple[Image, int]], order: str) -> bytes:
        """For one file that holds these images in turn, each in that many pages."""
        document = self._parsed()
        document.documentElement.setAttribute("UUID", uuid.uuid4().urn)
        first, factors = 0, dict[str, Pair]()
        for pixels, (image, pages) in zip(_stored(document), series, strict=True):
            down, across = (
                side / int(pixels.getAttribute(name))
                for side, name in zip(image.shape, ("SizeY", "SizeX"), strict=True)
            )
            factors |= {
                r.getAttribute("ID"): (across, down) for r in _all(pixels.parentNode, "ROIRef")
            }
            _scale(pixels, ["PhysicalSizeX"], 1 / across)
            _scale(pixels, ["PhysicalSizeY"], 1 / down)
            changed = {"SizeY": image.shape[0], "SizeX": image.shape[1]}
            stated = {
                "BigEndian": order == ">",
                "Interleaved": pages < len(image.planes) or "S" in image.axes,
            }
            changed |= {name: value for name, value in stated.items() if pixels.hasAttribute(name)}
            for name, value in changed.items():
                pixels.setAttribute(name, str(value).lower())
            if image.pixels.dtype == "float32" and pixels.getAttribute("Type") != "float":
                pixels.setAttribute("Type", "float")
                if pixels.hasAttribute("SignificantBits"):
                    pixels.removeAttribute("SignificantBits")
            elif pixels.getAttribute("Type") == "bit":
                pixels.setAttribute("Type", "uint8")
            old = _all(pixels, "TiffData")
            new = pixels.insertBefore(document.createElement(old[0].tagName), old[0])
            new.setAttribute("IFD", str(first))
            new.setAttribute("PlaneCount", str(pages))
            for each in old:
                pixels.removeChild(each)
            first += pages
        for roi in _all(document, "ROI"):
            _scale_roi(roi, *factors.get(roi.getAttribute("ID"), (across, down)))
        return document.toxml("UTF-8")


def _scale_roi(roi: Any, across: float, down: float) -> None:
    def point(at: re.Match[str]) -> str:
        return f"{float(at[1]) * across!r},{float(at[2]) * down!r}"

    for shape in _all(roi, "*") if (across, down) != (1, 1) else []:
        _scale(shape, ACROSS, across)
        _scale(shape, DOWN, down)
        if points := shape.getAttribute("Points"):
            shape.setAttribute("Points", re.sub(r"([-+.\deE]+),([-+.\deE]+)", point, points))
