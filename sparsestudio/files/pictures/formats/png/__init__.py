"""PNG and animated PNG, at every depth."""

from itertools import chain
from typing import BinaryIO

from ...blocks.exif import Exif
from ...blocks.photoshop import Iptc, Resources
from ...blocks.xmp import Xmp
from ...format import Format
from ...metadata import Animation, Comments
from ...picture import Picture
from .chunks import Chunks, ColourChunks, chunks_for, with_chunks
from .pixels import SIGNATURE, decoded, encoded, packed, split


def read(file: BinaryIO, name: str) -> Picture:
    """A PNG's pixels or frames, upright, with the metadata of its chunks."""
    data = file.read()
    chunks = [chunk for chunk in split(data) if chunk[0] not in (b"IDAT", b"fdAT")]
    image, animation, has_still = decoded(data, chunks, name)
    image, metadata = with_chunks(image, chunks)
    metadata = metadata.adding(animation).dropping(has_still and "the animation's still picture")
    return Picture(name, [image], metadata)


def write(file: BinaryIO, picture: Picture) -> None:
    """Saves a picture or an animation as PNG."""
    pixels = encoded(picture.image, picture.metadata.block(Animation))
    described = chunks_for(picture.image, picture.metadata)
    file.write(SIGNATURE)
    for chunk in chain([next(pixels)], described, pixels, [(b"IEND", b"")]):
        file.write(packed(*chunk))


PNG = Format(
    "PNG", (".png",), SIGNATURE, read, write, ("uint8", "uint16"), max_side=10**6, alpha=True,
    profile=True, resolution=True,
    blocks=(Exif, Xmp, Iptc, Resources, Comments, Animation, Chunks, ColourChunks),
)  # fmt: skip
