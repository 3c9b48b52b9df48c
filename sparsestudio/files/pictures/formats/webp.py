"""WebP, through Pillow. It is written without loss, unless a lower quality is asked for."""

from typing import Any, BinaryIO

from ..blocks.exif import Exif, exif_block, with_exif
from ..blocks.xmp import Xmp, xmp_for
from ..format import Format, Lossy
from ..metadata import Animation, Metadata
from ..picture import Picture
from .pillow import opened, save

LOSSLESS = 100


def read(file: BinaryIO, name: str) -> Picture:
    """A WebP's pixels or frames, upright, with its metadata."""
    from PIL.WebPImagePlugin import WebPImageFile

    image, animation, info = opened(WebPImageFile, file, name)
    metadata = Metadata(icc=info.get("icc_profile")).adding(animation, Xmp.of(info.get("xmp")))
    return Picture.of(name, [with_exif(image, metadata, info.get("exif"))])


def write(file: BinaryIO, picture: Picture, quality: int = LOSSLESS) -> None:
    """Saves a picture or an animation as WebP."""
    metadata, shape = picture.metadata, picture.image.shape
    options: dict[str, Any] = {
        "icc_profile": None if _own_losses(picture) else metadata.icc,
        "exif": exif_block(metadata, shape, has_resolution=False),
        "xmp": xmp_for(metadata, shape),
    }
    if animation := metadata.block(Animation):
        durations = [round(duration) for duration in animation.durations]
        options |= {"duration": durations, "loop": min(animation.plays, 65535)}
    if quality == LOSSLESS:  # Pillow's quality then means the effort
        options |= {"lossless": True, "exact": True, "method": 1, "quality": 20}
    else:
        options |= {"quality": quality}
    save(picture.image, file, "WEBP", **options)


def _own_losses(picture: Picture) -> list[str]:
    """WebP has no grey, and a profile for grey does not fit RGB."""
    return ["a grey colour space"] if (picture.metadata.icc or b"")[16:20] == b"GRAY" else []


WEBP = Format(
    "WebP", (".webp",), rb"RIFF....WEBP", read, write, max_side=16383, alpha=True, profile=True,
    resolution=True, blocks=(Exif, Xmp, Animation), own_losses=_own_losses,
    lossy=Lossy(write, LOSSLESS, "At 100 nothing is lost; 80 suits the web."),
)  # fmt: skip
