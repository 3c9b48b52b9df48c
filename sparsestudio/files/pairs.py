"""Finding which files belong together: aligned images of one scene, with its depth map last."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..engine.core.errors import InputError
from ..engine.core.image import Image, size_of
from .finding import find_pictures
from .pictures.picture import Picture
from .pictures.reading import read_picture

Source = Path | Picture
DEPTH = re.compile(r"depth|disp(arity)?", re.IGNORECASE)
MODALITY = re.compile(
    rf"{DEPTH.pattern}|colou?r|rgb|intensity|guide|image|view|infrared", re.IGNORECASE
)


def find_groups(sources: Sequence[Source], modalities: int | None = None) -> list[list[Source]]:
    """Sorts files, pictures or folders into groups that each show one scene, with depth last.

    Files and pictures pair up in the order given. In folders, names are matched once words such as
    colour and depth are taken out. Depth is what is named so, or else what is given last.
    """
    folders = [source for source in sources if isinstance(source, Path) and source.is_dir()]
    if modalities or not folders:
        size = modalities or 2
        if len(sources) % size or not sources:
            raise InputError(
                f"Depth is learned from groups of {size} aligned images, but there are {len(sources)}."
            )
        groups = [list(sources[first : first + size]) for first in range(0, len(sources), size)]
        return [sorted(group, key=lambda each: bool(DEPTH.search(each.name))) for group in groups]
    if len(folders) < len(sources):
        raise InputError("Give either files or folders of pairs, not both.")

    scenes = defaultdict(list)
    for folder in folders:
        found = find_pictures([folder])
        # A folder that holds both kinds is complete in itself.
        is_complete = len({bool(DEPTH.search(str(name))) for name in found.values()}) == 2
        for path, name in found.items():
            scene = re.sub(r"[\W_]+", "", MODALITY.sub("", str(name.with_suffix("")))).casefold()
            is_depth = bool(DEPTH.search(str(name if is_complete else folder.name / name)))
            scenes[folder if is_complete else None, scene].append((is_depth, path))
    groups = [
        [path for _, path in sorted(members, key=lambda member: member[0])]
        for members in scenes.values()
    ]
    size = max(map(len, groups))
    if odd := next((group for group in groups if len(group) < max(size, 2)), None):
        raise InputError(f"{odd[0]} has no partner of a matching name.")
    return groups


def read_group(group: Sequence[Source]) -> list[Image]:
    """The images of one scene, which must be of one size."""
    pictures = [read_picture(each) if isinstance(each, Path) else each for each in group]
    if len({picture.image.shape for picture in pictures}) > 1:
        sizes = " and ".join(f"{each.name} is {size_of(each.image.shape)}" for each in pictures)
        raise InputError(f"Training needs aligned images of one size, but {sizes}.")
    return [picture.image for picture in pictures]


def read_groups(sources: Sequence[Source], modalities: int | None = None) -> list[list[Image]]:
    """The images of each scene among the sources, grouped as by `find_groups`."""
    return [read_group(group) for group in find_groups(sources, modalities)]
