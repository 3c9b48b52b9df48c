"""OME sets: one picture whose planes lie in several TIFFs of a folder."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from xml.parsers.expat import ExpatError

import tifffile

from .....engine.core.errors import InputError
from ...blocks.ome import Ome
from ...format import quiet_decoders


def ome_in(file: BinaryIO, name: str) -> Ome | None:
    """A TIFF's OME-XML, if that says where the planes are."""
    with tifffile.TiffFile(file, name=name) as tiff:
        xml = tiff.ome_metadata or ""
    with suppress(ExpatError):  # the pages can be read without it
        return Ome.of(xml, name) if "TiffData" in xml else None
    return None


def checked_set(ome: Ome, path: Path | None, name: str) -> list[Path]:
    """The other files of a picture's set; raises unless all of them are beside it.

    tifffile takes any file of the right name for a part of the set, and zeros for a missing one.
    """
    others = []
    for other, identifier in ome.other_files().items():
        if path is None:
            raise InputError(
                f"{name} is part of a set of files, which is read only from its folder."
            )
        if not (sibling := path.resolve().parent / other).is_file():
            raise InputError(f"{name} is part of a set of files, and {other} is not beside it.")
        own = tifffile.tiffcomment(sibling) or ""
        if f'UUID="{identifier}"' not in own.replace("'", '"') and 'UUID="' in own:
            raise InputError(
                f"{name} is part of a set, but the {other} beside it is of another set."
            )
        others.append(sibling)
    return others


def rest_of_set(path: Path) -> list[Path]:
    """The other files that opening this one reads. Most files have none."""
    # Opening the file says what is wrong with it, if anything.
    with suppress(Exception), quiet_decoders():
        if path.suffix.lower() in (".tif", ".tiff") and path.is_file():
            with path.open("rb") as file:
                if ome := ome_in(file, path.name):
                    return checked_set(ome, path, path.name)
    return []


def check_not_in_set(target: Path) -> None:
    """Refuses to replace one file of a set, as the others could no longer be opened."""
    if others := rest_of_set(target):
        raise InputError(
            f"{target} is part of a set with {others[0].name}, which replacing it would break; "
            "choose another name or folder."
        )
