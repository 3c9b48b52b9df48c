"""GIF, which is only read."""

from typing import BinaryIO

from ..format import Format
from ..metadata import Comments, Metadata
from ..picture import Picture
from .pillow import opened


def read(file: BinaryIO, name: str) -> Picture:
    """A GIF's frames in RGB, with their timing and the comment."""
    from PIL.GifImagePlugin import GifImageFile

    image, animation, info = opened(GifImageFile, file, name)
    metadata = Metadata().adding(
        animation, Comments([info["comment"]]) if "comment" in info else None
    )
    if info.get("extension", [b"NETSCAPE2.0"])[0] != b"NETSCAPE2.0":
        metadata = metadata.dropping("the GIF's application data")
    return Picture(name, [image], metadata)


GIF = Format("GIF", (".gif",), rb"GIF8[79]a", read)
