"""A PNG's pixels, through libpng. Frames are put together here, as no library does so in 16 bits."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from fractions import Fraction

import imagecodecs
import numpy as np

from .....engine.core.image import Image, check_size, opaque, to_dtype
from .....engine.core.threads import in_parallel
from ...metadata import Animation
from ..pillow import as_image, frames_of, strips_of
from .chunks import Chunk

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CONTROL = struct.Struct(">5I2H2B")  # number, width, height, left, top, delay, disposal, blending
CLEAR, RESTORE = 1, 2  # disposals
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of samples
LEVEL, ZLIB_HEADER = 2, b"\x78\x5e"  # of compression, and how a stream of that level starts


def split(data: bytes, checked: Sequence[bytes] = ()) -> Iterator[Chunk]:
    """A file's chunks, each as its kind and content. The `checked` kinds must be undamaged."""
    at, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, at)
        content, at = data[at + 8 : at + 8 + length], at + length + 12
        if kind in checked and _checksum(kind, content) != data[at - 4 : at]:
            raise ValueError("the pixels are damaged")
        yield kind, content


def packed(kind: bytes, content: bytes) -> bytes:
    """A chunk as it lies in a file: its length, kind, content and checksum."""
    return b"".join([len(content).to_bytes(4), kind, content, _checksum(kind, content)])


def _checksum(kind: bytes, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(kind)).to_bytes(4)


def decoded(
    data: bytes, chunks: Sequence[Chunk], name: str
) -> tuple[Image, Animation | None, bool]:
    """The pixels, their timing, and whether an animation has a still picture besides its frames."""
    by_kind = dict(chunks)
    width, height = struct.unpack_from(">II", by_kind[b"IHDR"])
    count = sum(kind == b"fcTL" for kind, _ in chunks) if b"acTL" in by_kind else 0
    check_size(name, (count or 1, height, width), "TYX", np.uint32)
    if not count:
        return as_image(imagecodecs.png_decode(data)), None, False
    still, frames = list[bytes](), list[tuple[tuple[int, ...], list[bytes]]]()
    for kind, content in split(data, checked=(b"IHDR", b"PLTE", b"IDAT", b"fdAT")):
        if kind == b"fcTL":
            frames.append((CONTROL.unpack(content)[1:], []))
        elif kind in (b"IDAT", b"fdAT"):
            (frames[-1][1] if frames else still).append(content[4 * (kind == b"fdAT") :])

    def decode(width: int, height: int, parts: list[bytes]) -> np.ndarray:
        header = b"IHDR", struct.pack(">II", width, height) + by_kind[b"IHDR"][8:]
        colours = [(kind, by_kind[kind]) for kind in (b"PLTE", b"tRNS") if kind in by_kind]
        bare = [header, *colours, *((b"IDAT", part) for part in parts), (b"IEND", b"")]
        return imagecodecs.png_decode(b"".join([SIGNATURE, *(packed(*chunk) for chunk in bare)]))

    shown, durations = list[np.ndarray](), []
    for (wide, tall, left, top, count, rate, disposal, is_over), parts in frames:
        if left + wide > width or top + tall > height:
            raise ValueError("a frame lies outside the picture")
        pixels = np.atleast_3d(decode(wide, tall, parts))
        if not shown:
            canvas = np.zeros((height, width, pixels.shape[2]), pixels.dtype)
        part = canvas[top : top + tall, left : left + wide]
        before = part.copy()
        part[:] = _over(pixels, before) if is_over and pixels.shape[2] in (2, 4) else pixels
        shown.append(canvas.copy())
        durations.append(1000 * count / (rate or 100))
        if disposal in (CLEAR, RESTORE):
            part[:] = before if disposal == RESTORE else 0
    animation = Animation(durations, int.from_bytes(by_kind[b"acTL"][4:]))
    return Image(np.stack(shown), "TYXS"), animation, bool(still)


def _over(top: np.ndarray, below: np.ndarray) -> np.ndarray:
    own = top[..., -1:] / opaque(top)
    other = below[..., -1:] / opaque(top) * (1 - own)
    colours = (top[..., :-1] * own + below[..., :-1] * other) / np.maximum(own + other, 1e-12)
    return to_dtype(np.dstack([colours, (own + other) * opaque(top)]), top.dtype)


def encoded(image: Image, animation: Animation | None) -> Iterator[Chunk]:
    """The header, and then the chunks that hold the pixels."""
    number = 0  # an animation's chunks are counted
    depth, kind = 8 * image.pixels.itemsize, COLOUR_TYPES[image.planes[0].samples.shape[2]]
    yield b"IHDR", struct.pack(">II2B3x", *image.shape[::-1], depth, kind)
    for index, frame in enumerate(frames_of(image)):
        if animation:
            if index == 0:
                yield b"acTL", struct.pack(">II", len(animation.durations), animation.plays)
            seconds = min(animation.durations[index] / 1000, 65535)
            delay = Fraction(seconds).limit_denominator(int(65535 / max(seconds, 1)))
            yield (
                b"fcTL",
                CONTROL.pack(number, *image.shape[::-1], 0, 0, *delay.as_integer_ratio(), 0, 0),
            )
            number += 1
        for part in _compressed(frame):
            yield (b"fdAT", number.to_bytes(4) + part) if index else (b"IDAT", part)
            number += index > 0


def _compressed(frame: np.ndarray) -> Iterator[bytes]:
    """The parts of one zlib stream. Strips that end on a whole byte can be made on all cores."""

    def deflated(rows: range) -> tuple[memoryview, bytes]:
        # libpng chooses each row's filter, for which it needs the row above too.
        strip = frame[max(rows.start - 1, 0) : rows.stop]
        stored = bytes(imagecodecs.png_encode(strip, level=0, filter=imagecodecs.PNG.FILTER.ALL))
        lines = zlib.decompress(b"".join(part for kind, part in split(stored) if kind == b"IDAT"))
        own = memoryview(lines)[-len(rows) * (1 + frame[0].nbytes) :]
        packer = zlib.compressobj(LEVEL, wbits=-15, strategy=zlib.Z_FILTERED)
        end = zlib.Z_FINISH if rows.stop == len(frame) else zlib.Z_SYNC_FLUSH
        return own, packer.compress(own) + packer.flush(end)

    strips, checksum = strips_of(frame), zlib.adler32(b"")
    for rows, (lines, part) in zip(strips, in_parallel(deflated, strips), strict=True):
        checksum = zlib.adler32(lines, checksum)
        yield ZLIB_HEADER * (rows is strips[0]) + part + checksum.to_bytes(4) * (rows is strips[-1])
