"""PNG, JPEG, WebP, BMP, GIF and PNM, through Pillow; libpng where Pillow would drop bits."""

import io
import logging
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import PIL.Image
from PIL import ImageCms, ImageSequence, PngImagePlugin

from ...engine.errors import InputError
from ...engine.image import Image, check_size
from .exif import exif_for, with_exif
from .picture import Metadata, Picture

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "PPM")
COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
PNG_HEADER_BYTES = 33  # the signature and IHDR

PIL.Image.MAX_IMAGE_PIXELS = None  # check_size applies the stated limit instead
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())  # libpng's advice to programmers


def read(file: BinaryIO, name: str) -> Picture:
    with PIL.Image.open(file, formats=FORMATS) as source:
        # The further frames of a JPEG are previews and gain maps, not planes.
        frames = 1 if source.format == "MPO" else getattr(source, "n_frames", 1)
        check_size(name, (frames, source.height, source.width), "TYX", np.uint32)
        animation, chunks = {}, dict[bytes, bytes]()
        if frames > 1:
            stack, durations = [], []
            for frame in ImageSequence.Iterator(source):
                stack.append(np.asarray(frame.convert("RGBA")))
                durations.append(frame.info.get("duration", 100))
            image = Image(np.stack(stack), "TYXS")
            animation = {"duration": durations, "loop": source.info.get("loop", 0)}
        elif source.format == "PNG":
            file.seek(0)
            image, chunks = _read_png(file.read(), source)
        elif source.format == "PPM" and source.mode == "RGB" and _is_deep_ppm(source):
            return Picture(name, [read_colour_pnm(file)])
        else:
            image = as_image(as_viewed(source))
        info = source.info
        text = {key: value for key, value in info.items() if isinstance(value, str | bytes)}
        metadata = Metadata(
            icc=None if source.mode == "CMYK" else info.get("icc_profile"),
            xmp=info.get("xmp"),
            resolution=(float(info["dpi"][0]), float(info["dpi"][1]))
            if min(info.get("dpi", [0])) > 0
            else None,
            text=_texts(text, source.format),
            png_chunks=chunks,
            animation=animation,
        )
        # PNG's own getexif would decode the pixels a second time.
        return with_exif(Picture(name, [image], metadata), PIL.Image.Image.getexif(source))


def _texts(entries: dict[Any, Any], format: str | None) -> dict[str, str]:
    if format != "PNG":
        return (
            {"Comment": entries["comment"].decode(errors="replace")} if "comment" in entries else {}
        )
    own_fields = ("XML:com.adobe.xmp", "Raw profile type exif")
    return {k: v for k, v in entries.items() if isinstance(v, str) and k not in own_fields}


def as_image(pixels: np.ndarray) -> Image:
    return Image(pixels, "YXS"[: pixels.ndim])


def as_viewed(source: PIL.Image.Image) -> np.ndarray:
    """Palettes, inks and single bits become the grey or RGB that a viewer shows."""
    if source.mode == "CMYK" and (icc := source.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        return np.asarray(
            ImageCms.profileToProfile(source, io.BytesIO(icc), srgb, outputMode="RGB")
        )
    if source.mode == "1":
        source = source.convert("L")
    elif source.mode in ("P", "PA", "CMYK", "LAB", "YCbCr"):
        source = source.convert("RGBA" if source.has_transparency_data else "RGB")
    pixels = np.asarray(source)
    return pixels.astype(np.uint16) if source.mode == "I" else pixels


def _read_png(data: bytes, source: PIL.Image.Image) -> tuple[Image, dict[bytes, bytes]]:
    """The pixels and colour chunks; text and EXIF after the pixels are added to `source.info`."""
    stream, chunks = PngImagePlugin.PngStream(file := io.BytesIO(data)), {}
    file.seek(8)
    while (chunk := stream.read())[0] != b"IEND":
        kind, start, length = chunk
        if kind in COLOUR_CHUNKS:
            chunks[kind] = data[start : start + length]
        elif kind in (b"tEXt", b"zTXt", b"iTXt", b"eXIf"):
            stream.call(kind, start, length)
        file.seek(start + length + 4)
    source.info.update(stream.im_info)
    return as_image(imagecodecs.png_decode(data)), chunks


def _is_deep_ppm(source: Any) -> bool:
    return source.tile[0].codec_name != "raw" and source.tile[0].args[-1] > 255


def read_colour_pnm(file: BinaryIO) -> Image:
    """Pillow has 16-bit and float PNM only in grey, so read RGB as grey of three times the width."""
    file.seek(0)
    data = file.read()
    grey_kind = {b"PF": b"Pf", b"P6": b"P5", b"P3": b"P2"}[data[:2]]
    with PIL.Image.open(io.BytesIO(grey_kind + data[2:])) as header:
        check_size("The picture", (header.height, header.width), "YX", np.float32)
        fields = data[: header.tile[0].offset].split()
        size = b" %d %d " % (3 * header.width, header.height)
        wide = grey_kind + size + fields[-1] + b"\n" + data[header.tile[0].offset :]
    with PIL.Image.open(io.BytesIO(wide)) as grey:
        return as_image(as_viewed(grey).reshape(grey.height, -1, 3))


def _options(metadata: Metadata, shape: tuple[int, int]) -> dict[str, Any]:
    exif = exif_for(metadata, shape)
    options = {
        "icc_profile": metadata.icc,
        "exif": exif.tobytes() if len(exif) else None,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
    }
    return {name: value for name, value in options.items() if value}


def _frames(picture: Picture) -> list[np.ndarray]:
    samples = [plane.samples for plane in picture.image.planes]
    return [np.ascontiguousarray(s[..., 0] if s.shape[2] == 1 else s) for s in samples]


def write_png(file: BinaryIO, picture: Picture) -> None:
    metadata, extras = picture.metadata, PngImagePlugin.PngInfo()
    for kind, content in metadata.png_chunks.items():
        extras.add(kind, content)
    for key, text in metadata.text.items():
        extras.add_text(key, text)
    if metadata.xmp:
        extras.add_itxt("XML:com.adobe.xmp", metadata.xmp)
    if len(picture.image.planes) > 1:
        write_with_pillow(file, picture, "PNG", pnginfo=extras)
        return
    # libpng writes all bit depths but no metadata, and Pillow the reverse: join the two.
    encoded = memoryview(imagecodecs.png_encode(_frames(picture)[0], level=2))
    file.write(encoded[:PNG_HEADER_BYTES])
    options = _options(metadata, picture.image.shape)
    for kind, content, _ in PngImagePlugin.getchunks(
        PIL.Image.new("L", (1, 1)), pnginfo=extras, **options
    ):
        if kind not in (b"IHDR", b"IDAT", b"IEND"):
            PngImagePlugin.putchunk(file, kind, content)
    file.write(encoded[PNG_HEADER_BYTES:])


def write_with_pillow(file: BinaryIO, picture: Picture, format: str, **options: Any) -> None:
    first, *others = (PIL.Image.fromarray(frame) for frame in _frames(picture))
    options |= _options(picture.metadata, picture.image.shape)
    if others:
        options |= {"save_all": True, "append_images": others, **picture.metadata.animation}
    if format == "JPEG":
        options["comment"] = picture.metadata.text.get("Comment")
    try:
        first.save(file, format, **options)
    except ValueError as error:
        raise InputError(f"{picture.name} cannot be saved as {format}: {error}.") from error


def write_pnm(file: BinaryIO, picture: Picture) -> None:
    pixels = _frames(picture)[0]
    height, width = picture.image.shape
    PIL.Image.fromarray(pixels.reshape(height, -1)).save(grey := io.BytesIO(), "PPM")
    kind, _, rest = grey.getvalue().split(b"\n", 2)
    kind = kind if pixels.ndim == 2 else {b"Pf": b"PF", b"P5": b"P6"}[kind]
    file.write(kind + b"\n%d %d\n" % (width, height) + rest)
