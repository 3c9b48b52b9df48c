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
    chunks = list(split(file.read()))
    image, animation, has_still = decoded(chunks, name)
    image, metadata = with_chunks(image, chunks)
    metadata = metadata.adding(animation).dropping(has_still and "the animation's still picture")
    return Picture(name, [image], metadata)


def write(file: BinaryIO, picture: Picture) -> None:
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
