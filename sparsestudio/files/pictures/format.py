"""What a picture format declares about itself."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import get_ident
from typing import BinaryIO

from ...engine.core.errors import InputError
from ...engine.core.settings import Spec
from .metadata import Block
from .picture import Picture

QUALITY = Spec(
    "Quality", "Raising it keeps more of the picture, in a larger file.", (1, 100), whole=True
)


@dataclass(frozen=True)
class Lossy:
    """How a format trades a picture's detail for a smaller file."""

    write: Callable[[BinaryIO, Picture, int], None]  # at a quality
    usual: int  # the quality of the format's plain `write`
    advice: str


@dataclass(frozen=True)
class Format:
    """How files of one kind are recognised, read and written, and what they can hold.

    `write` is given only what the format declares that it holds. Whatever else a picture has
    is converted or left out beforehand, and stated by `losses`.
    """

    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression for a file's first bytes
    read: Callable[[BinaryIO, str], Picture]  # from an open file and its name
    write: Callable[[BinaryIO, Picture], None] | None = None
    dtypes: tuple[str, ...] | None = ("uint8",)  # the deepest last; None: all
    max_side: int = 2**31 - 1
    alpha: bool = False
    stacks: bool = False  # planes along any axes; a format that keeps `Animation` holds frames
    pages: bool = False
    profile: bool = False
    resolution: bool = False
    no_data: bool = False
    blocks: tuple[type[Block], ...] = ()
    own_losses: Callable[[Picture], list[str]] = lambda picture: []  # titles of what else is lost
    lossy: Lossy | None = None


def not_read(name: str, format: str) -> InputError:
    """The refusal of a file in a format that is known, but not read."""
    return InputError(f"{name} is {format}, which is not read; export it as 16-bit TIFF or PNG.")


@contextmanager
def quiet_decoders() -> Iterator[None]:
    """Holds back the decoders' advice to programmers, on this thread and for this file only."""
    reader = get_ident()

    def is_of_others(record: logging.LogRecord) -> bool:
        return record.thread != reader

    loggers = [logging.getLogger(name) for name in ("tifffile", "imagecodecs")]
    for logger in loggers:
        logger.addFilter(is_of_others)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_of_others)
