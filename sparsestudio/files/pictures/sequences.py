"""A folder of numbered frames as one picture with the axis T, and such a picture as frames again."""

import pickle
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from ...engine.core import scratch
from ...engine.core.errors import InputError
from ...engine.core.image import Image, check_size, outer_axes, size_of
from ...engine.core.threads import CORES, in_parallel
from ..atomic import Drafts, real_path
from .blocks.ome import Ome
from .fitting import fitted, pixel_losses
from .formats.tiff.layout import TiffLayout
from .formats.tiff.sets import check_not_in_set
from .metadata import Block, Metadata
from .picture import Picture
from .reading import NOT_READ, RAW, READ, read_picture
from .writing import encode, format_for, metadata_losses, writable_name

NUMBER = re.compile(r"(\d+)")
IN_HAND = 128 * 2**20  # bytes of frames that are decoded or encoded at once


@dataclass(frozen=True)
class Frames(Block):
    """The name and the metadata of each file that a sequence was read from."""

    names: Sequence[str]
    own: Sequence[Metadata]

    @property
    def title(self) -> str:
        first, *later = self.own
        differs = any(
            pickle.dumps(own) != pickle.dumps(first) and any(block.title for block in own.blocks)
            for own in later
        )
        return "the metadata of the frames after the first" * differs

    def enlarged(self, across: float, down: float) -> Self:
        return replace(self, own=[own.enlarged(across, down) for own in self.own])


def in_order(paths: Sequence[Path]) -> list[Path]:
    """Sorted by the values of their numbers, so that 9 comes before 10."""

    def parts(path: Path) -> list[object]:
        split = NUMBER.split(path.name.casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(split)]

    return sorted(sorted(paths), key=parts)


def find_frames(folder: Path) -> list[Path]:
    """The pictures in a folder that have a number in their name, in order."""
    if not folder.is_dir():
        raise InputError(f"There is no folder called {folder}.")
    frames = in_order([
        path for path in folder.iterdir()
        if path.suffix.lower() in READ + RAW + NOT_READ and NUMBER.search(path.stem)
        and not (path.name.startswith(".") or path.is_dir())
    ])  # fmt: skip
    if not frames:
        raise InputError(f"There are no numbered pictures in {folder}.")
    series = {NUMBER.sub("0", path.name.casefold()): path.name for path in reversed(frames)}
    if len(series) > 1:
        *_, second, first = series.values()
        raise InputError(
            f"{first} and {second} are not of one series; give each series a folder of its own."
        )
    return frames


def _kind(image: Image) -> str:
    """All that the frames of a sequence have in common, in words."""
    sides = zip(image.axes, image.pixels.shape, strict=True)
    others = [
        f"{side} {'channels' if axis in 'SC' else 'planes'}"
        for axis, side in sides
        if axis not in "YX"
    ]
    marked = [f"no-data value {image.no_data:g}"] if image.no_data is not None else []
    return ", ".join([size_of(image.shape), *others, image.pixels.dtype.name, *marked])


def _ahead(frame: np.ndarray) -> int:
    return min(CORES, max(IN_HAND // frame.nbytes, 1))


def read_frames(paths: Sequence[Path]) -> Picture:
    """The files as one sequence, which is named after their folder. A long one lies on disk."""
    first, own = read_picture(paths[0]), list[Metadata]()
    name, image = real_path(paths[0].parent).name, first.image

    def checked(frame: Picture) -> np.ndarray:
        if len(frame.pages) > 1 or "T" in frame.image.axes:
            raise InputError(f"{frame.name} holds several pictures, so it cannot be one frame.")
        if _kind(frame.image) != _kind(image) or frame.image.pixels.shape != image.pixels.shape:
            raise InputError(
                f"{frame.name} ({_kind(frame.image)}) does not fit a sequence that begins with "
                f"{first.name} ({_kind(image)})."
            )
        own.append(frame.metadata)
        return frame.image.pixels[None]

    axes = "T" + image.axes
    check_size(name, (len(paths), *image.pixels.shape), axes, image.pixels.dtype, streams=True)
    with closing(in_parallel(read_picture, paths[1:], _ahead(image.pixels))) as later:
        pixels = scratch.gathered(map(checked, chain([first], later)), len(paths))
    metadata = _for_stack(first.metadata).adding(Frames([path.name for path in paths], own))
    return Picture(name, [Image(pixels, axes, image.no_data, image.acquisitions)], metadata)


def _for_stack(first: Metadata) -> Metadata:
    """The first frame's metadata, without what counts its pages."""
    if first.block(Ome):  # the pixel size then comes from the metadata itself
        blocks = [block for block in first.blocks if not isinstance(block, Ome | TiffLayout)]
        return replace(first, blocks=blocks).dropping("the OME metadata")
    blocks = [replace(b, later=()) if isinstance(b, TiffLayout) else b for b in first.blocks]
    return replace(first, blocks=blocks)


def read_file_or_frames(path: Path) -> Picture:
    """The picture in a file, or the sequence in a folder."""
    return read_frames(find_frames(path)) if path.is_dir() else read_picture(path)


def renamed(names: Sequence[str], suffix: str | None) -> list[str]:
    """What frames are saved as: with that ending, or else with their own if it is written."""
    results = [
        (Path(n).with_suffix(suffix) if suffix else writable_name(Path(n))).name for n in names
    ]
    if len({name.casefold() for name in results}) < len(results):
        raise InputError("Several of the frames would be saved under one name; rename them.")
    if len({format_for(name).name for name in results}) > 1:
        raise InputError("The frames are in several formats; choose one to save them in.")
    return results


def has_frames(picture: Picture) -> bool:
    """Whether a picture can be saved as frames."""
    return len(picture.pages) == 1 and outer_axes(picture.image.axes) > 0


def frame_names(picture: Picture, suffix: str | None = None) -> list[str]:
    """The names that a sequence's frames were read from; or numbers, along a stack's first axis."""
    if not has_frames(picture):
        raise InputError(f"{picture.name} is not a sequence or a stack, so it has no frames.")
    count, frames = len(picture.image.pixels), picture.metadata.block(Frames)
    numbered = [f"{number:0{len(str(count))}}.tif" for number in range(1, count + 1)]
    return renamed(frames.names if frames else numbered, suffix)


def _described(image: Image, metadata: Metadata) -> Iterator[tuple[Image, Metadata]]:
    """Each frame with its own metadata, to which the sequence's steps are added."""
    shared = Metadata(metadata.icc, metadata.resolution, metadata.unit)
    if frames := metadata.block(Frames):
        owns = frames.own
    else:  # a stack's blocks count its planes
        owns = [shared.dropping(*metadata.dropped, *(b.title for b in metadata.blocks))] * len(
            image.pixels
        )
    steps = metadata.history.removeprefix(owns[0].history).strip()
    for pixels, own in zip(scratch.in_turn(image.pixels, 1), owns, strict=True):
        history = f"{own.history}\n{steps}".strip()
        yield Image(pixels, image.axes[1:], image.no_data), replace(own, history=history)


def frame_losses(picture: Picture, names: Sequence[str]) -> list[str]:
    """What saving as frames of these names loses; raises for what cannot be saved at all."""
    found = pixel_losses(picture.image, format := format_for(names[0]))
    for name, page in zip(names, _described(picture.image, picture.metadata), strict=True):
        found += metadata_losses(Picture.of(name, [page]), format)
    return list(dict.fromkeys(found))


def draft_frames(
    picture: Picture, paths: Sequence[Path], drafts: Drafts, quality: int | None = None
) -> None:
    """Writes a file for each frame. Values that must be scaled are scaled alike in all of them."""

    def write(frame: tuple[Path, tuple[Image, Metadata]]) -> None:
        path, page = frame
        check_not_in_set(path)
        with drafts.writing(path) as file:
            encode(file, Picture.of(path.name, [page]), path.name, quality)

    image, metadata = fitted(picture.image, picture.metadata, format_for(paths[0].name))
    frames = zip(paths, _described(image, metadata), strict=True)
    for _ in in_parallel(write, frames, _ahead(image.pixels[0])):
        pass


def write_frames(
    picture: Picture, paths: Sequence[Path], overwrite: bool = False, quality: int | None = None
) -> None:
    """Saves a file for each frame. None takes its place until all are safely on disk."""
    with closing(Drafts(overwrite)) as drafts:
        draft_frames(picture, paths, drafts, quality)
        drafts.commit()
