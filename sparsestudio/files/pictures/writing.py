"""Saving a picture in the format that a name asks for, and saying first what that loses."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...engine.core.errors import InputError
from ...engine.core.image import Image
from ..atomic import replacing
from .fitting import fitted, pixel_losses
from .format import QUALITY, Format
from .formats.tiff.sets import check_not_in_set
from .metadata import Animation, Metadata
from .picture import Picture
from .register import FORMATS


def _written() -> dict[str, Format]:
    return {suffix: format for format in FORMATS if format.write for suffix in format.suffixes}


def format_for(name: str) -> Format:
    """The format that a file of this name is saved in."""
    suffix, written = Path(name).suffix.lower(), _written()
    if suffix not in written:
        raise InputError(f"{name} does not end in a format that is written: {' '.join(written)}")
    return written[suffix]


def suffix_of(format: str) -> str:
    """The ending that a user means by a word such as TIF or .png."""
    return "." + format.lower().lstrip(".")


def writable_name(name: Path) -> Path:
    """The same name, or as PNG if its own format is only read."""
    return name if name.suffix.lower() in _written() else name.with_name(f"{name.name}.png")


def losses(picture: Picture, name: str) -> list[str]:
    """What saving under this name loses, in sentences; raises for what cannot be saved at all."""
    format = format_for(name)
    others = metadata_losses(picture, format)
    of_pixels = [loss for image in picture.pages for loss in pixel_losses(image, format)]
    return list(dict.fromkeys(of_pixels + others))


def metadata_losses(picture: Picture, format: Format) -> list[str]:
    """The losses that need no look at the pixels; raises for what cannot be saved at all."""
    _check_fits(picture, format)
    found, unheld, dropped = [], format.own_losses(picture), list[str]()
    for _, metadata in picture.described_pages:
        unheld += _unheld(metadata, format)
        dropped += metadata.dropped
    if unheld:
        found.append(f"{format.name} cannot hold {_listed(unheld)}.")
    if dropped:
        found.append(f"Saving does not keep {_listed(dropped)}.")
    return found


def _check_fits(picture: Picture, format: Format) -> None:
    """Planes are never dropped, and sides never cut: that is refused."""
    planes = sum(len(page.planes) for page in picture.pages)
    is_animated = Animation in format.blocks and picture.metadata.block(Animation)
    fits = format.stacks or is_animated if len(picture.pages) == 1 else format.pages
    if planes > 1 and not fits:
        raise InputError(
            f"{format.name} cannot hold the {planes} planes of {picture.name}; use TIFF."
        )
    if max(picture.image.shape) > format.max_side:
        raise InputError(f"{format.name} holds at most {format.max_side} pixels a side; use TIFF.")


def _unheld(metadata: Metadata, format: Format) -> list[str]:
    titles = [block.title for block in metadata.blocks if not isinstance(block, format.blocks)]
    if metadata.icc and not format.profile:
        titles.append("the colour space")
    if metadata.has_scale and not format.resolution:
        titles.append("the pixel size")
    return [title for title in titles if title]


def _listed(titles: Sequence[str]) -> str:
    *most, last = dict.fromkeys(titles)
    return f"{', '.join(most)} or {last}" if most else last


def checked_quality(quality: float, name: str) -> int:
    """Refuses a quality that is out of range, or of no use to a file of this name."""
    if not (format := format_for(name)).lossy:
        lossy = " and ".join(each.name for each in FORMATS if each.lossy)
        raise InputError(f"{format.name} has no quality to set; that is for {lossy}.")
    return int(QUALITY.checked("quality", quality))


def encode(file: BinaryIO, picture: Picture, name: str, quality: int | None = None) -> None:
    """Writes into an open file, in the format that `name` ends in."""
    format = format_for(name)
    _check_fits(picture, format)
    assert format.write
    pages = [fitted(image, metadata, format) for image, metadata in picture.described_pages]
    if quality is None:
        format.write(file, Picture.of(picture.name, pages))
    else:
        quality = checked_quality(quality, name)
        assert format.lossy
        format.lossy.write(file, Picture.of(picture.name, pages), quality)


def write_picture(
    picture: Picture, path: Path, overwrite: bool = False, quality: int | None = None
) -> None:
    """Saves a picture in the format that its path ends in, either whole or not at all."""
    check_not_in_set(path)
    with replacing(path, overwrite) as file:
        encode(file, picture, path.name, quality)


def write_mask(mask: np.ndarray, path: Path, overwrite: bool = False) -> None:
    """Saves a mask as a picture that is white where the mask is true."""
    write_picture(Picture(path.name, [Image(mask * np.uint8(255))]), path, overwrite)
