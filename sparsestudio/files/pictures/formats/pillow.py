"""What the formats share in handing pixels to and from Pillow, which is loaded on first use."""

from typing import Any, BinaryIO

import numpy as np

from ....engine.core.errors import InputError
from ....engine.core.image import Image, check_size
from ..metadata import Animation

STRIP = 2**19  # pixels that one core encodes


def opened(
    reader: Any, file: BinaryIO, name: str
) -> tuple[Image, Animation | None, dict[Any, Any]]:
    """The pixels as a viewer shows them, the timing if there are frames, and Pillow's `info`.

    `reader` is the format's own class in Pillow, which leaves the limit on size to `check_size`.
    """
    import PIL.Image
    from PIL import ImageSequence

    try:
        with reader(file) as source:
            info, frames = dict(source.info), getattr(source, "n_frames", 1)
            check_size(name, (frames, source.height, source.width), "TYX", np.uint32)
            if frames == 1:
                if source.mode in ("1", "P"):
                    colours = "RGBA" if source.has_transparency_data else "RGB"
                    source = source.convert("L" if source.mode == "1" else colours)
                return as_image(np.asarray(source)), None, info
            stack, durations = [], []
            for frame in ImageSequence.Iterator(source):
                stack.append(np.asarray(frame.convert("RGBA")))
                durations.append(frame.info.get("duration", 100))
            return Image(np.stack(stack), "TYXS"), Animation(durations, info.get("loop", 1)), info
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"{name} is beyond this format's limit: {error}") from error


def as_image(pixels: np.ndarray) -> Image:
    """An image from an array of (height, width) or (height, width, samples)."""
    return Image(pixels, "YXS"[: pixels.ndim])


def save(image: Image, file: BinaryIO, format: str, **options: Any) -> None:
    """Saves every plane, the further ones as frames."""
    import PIL.Image

    first, *others = map(PIL.Image.fromarray, frames_of(image))
    first.save(file, format, save_all=bool(others), append_images=others, **options)


def strips_of(frame: np.ndarray) -> list[range]:
    """The rows of strips that can be encoded side by side. They start on multiples of 8."""
    height, step = len(frame), 8 * max(STRIP // (8 * frame.shape[1]), 1)
    return [range(top, min(top + step, height)) for top in range(0, height, step)]


def frames_of(image: Image) -> list[np.ndarray]:
    """Each plane as encoders take it: contiguous, and without an axis of one sample."""
    samples = [plane.samples for plane in image.planes]
    native = image.pixels.dtype.newbyteorder("=")
    return [np.ascontiguousarray(s[..., 0] if s.shape[2] == 1 else s, native) for s in samples]
