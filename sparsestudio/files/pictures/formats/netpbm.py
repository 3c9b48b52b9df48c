"""PBM, PGM, PPM and PFM: a line of text, and then the values, which are read as they stand."""

import re
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from ....engine.core.image import Image, check_size, to_dtype
from ..format import Format
from ..metadata import Block, Comments, Metadata
from ..picture import Picture
from .pillow import as_image, frames_of

COMMENT = rb"#([^\r\n]*)"
FIELD = rb"(?:\s|#[^\r\n]*+)++([-+.\deE]++)"
HEADER = re.compile(rb"\s*P(?:([14])%b%b|([2356fF])%b%b%b)\s" % ((FIELD,) * 5))


@dataclass(frozen=True)
class White(Block):
    """The value that is white in a PGM or PPM of 9 to 15 bits."""

    value: int

    @property
    def title(self) -> str:
        return f"the white level of {self.value}"


@dataclass(frozen=True)
class Scale(Block):
    """The unit of a PFM's values."""

    value: float

    @property
    def title(self) -> str:
        return f"PFM's scale of {self.value:g}"


def read(file: BinaryIO, name: str) -> Picture:
    """The pictures in a PBM, PGM, PPM or PFM file."""
    data, pages, at = file.read(), list[tuple[Image, Metadata]](), 0
    while header := HEADER.match(data, at):  # pictures may follow each other
        image, block, at = _read_one(data, header, name)
        comments = [text.strip() for text in re.findall(COMMENT, header[0])]
        pages.append((image, Metadata().adding(block, Comments(comments) if comments else None)))
    return Picture.of(name, pages)


def _read_one(data: bytes, header: re.Match[bytes], name: str) -> tuple[Image, Block | None, int]:
    """The pixels, what the header says of their values, and where they end."""
    kind, *fields = filter(None, header.groups())
    width, height, last = int(fields[0]), int(fields[1]), float(fields[2]) if fields[2:] else 1
    shape, start = (height, width, 3)[: 3 if kind in b"36F" else 2], header.end()
    check_size(name, shape, "YXS"[: len(shape)], np.float32)
    count, end = int(np.prod(shape)), len(data)
    dtype = np.dtype("f4" if kind in b"fF" else "u2" if last > 255 else "u1")
    if kind == b"1":
        values = np.frombuffer(re.sub(COMMENT + rb"|\s", b"", data[start:]), "u1", count) & 1
    elif kind in b"23":
        values = np.fromstring(re.sub(COMMENT, b"", data[start:]), dtype, sep=" ")[:count]
    else:
        stored = dtype.newbyteorder("<" if last < 0 else ">")
        values = np.frombuffer(
            data, stored, height * -(-width // 8) if kind == b"4" else count, start
        )
        end = start + values.nbytes
    if kind == b"4":
        values = np.unpackbits(values.reshape(height, -1), axis=1, count=width)
    pixels = values.reshape(shape).astype(dtype)
    if kind in b"fF":  # stored from the bottom up
        return as_image(pixels[::-1].copy()), Scale(abs(last)) if abs(last) != 1 else None, end
    if last < 255:  # spread over 8 bits, like the shallow pixels of PNG and TIFF
        pixels = to_dtype((1 - pixels if kind in b"14" else pixels) * (255 / last), dtype)
    return as_image(pixels), White(int(last)) if 255 < last < 65535 else None, end


def write(file: BinaryIO, picture: Picture) -> None:
    """Saves floats as PFM, and integers as binary PGM or PPM."""
    image, metadata = picture.image, picture.metadata
    pixels, lines = frames_of(image)[0], list[bytes]()
    if pixels.dtype.kind == "f":
        kind, scale = b"fF", metadata.block(Scale) or Scale(1.0)
        last, values = b"%r" % -scale.value, pixels[::-1].astype("<f4")
    else:
        kind, white = b"56", metadata.block(White) or White(np.iinfo(pixels.dtype).max)
        last = b"%d" % white.value
        values = pixels.clip(0, white.value).astype(pixels.dtype.newbyteorder(">"))
        lines = b"\n".join((metadata.block(Comments) or Comments([])).texts).splitlines()
    comments = b"".join(b"# %b\n" % line for line in lines)
    file.write(b"P%c\n%b" % (kind[pixels.ndim - 2], comments))
    file.write(b"%d %d\n%b\n" % (*image.shape[::-1], last))
    file.write(values.tobytes())


PNM = Format(
    "PNM", (".pgm", ".ppm", ".pnm"), rb"P[2356][\s#]", read, write, ("uint8", "uint16"),
    blocks=(White, Comments),
)  # fmt: skip
PBM = Format("PBM", (".pbm",), rb"P[14][\s#]", read)
PFM = Format("PFM", (".pfm",), rb"P[fF]\s", read, write, ("float32",), blocks=(Scale,))
