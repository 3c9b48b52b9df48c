"""A learning run on files, folders or pictures, whose models record what they were learned from."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.core.runs import Run, relayed
from ..engine.core.settings import Settings
from ..engine.models.costs import CostHistory
from ..engine.models.methods import Method
from ..engine.models.model import Learned, SparseModel
from ..files import library
from ..files.finding import find_pictures
from ..files.pairs import read_groups
from ..files.pictures.picture import Picture
from ..files.pictures.reading import read_picture

NAMES_RECORDED = 8


def starting_model(method: Method, name: str | PathLike[str] | None) -> SparseModel | None:
    """The model that training continues from, if any.

    `None` is the method's usual start, and "random" is none at all.
    """
    name = name or method.usual_start
    return None if name in (None, "random") else library.load(name)


def read_images(sources: Sequence[Path | Picture]) -> list[Image]:
    """Every page of the given pictures, files and folders."""
    if not sources:
        raise InputError("Training needs at least one image.")
    paths = [source for source in sources if isinstance(source, Path)]
    pictures = [source for source in sources if isinstance(source, Picture)]
    pictures += [read_picture(path) for path in (find_pictures(paths) if paths else [])]
    return [page for picture in pictures for page in picture.pages]


def learn(
    method: Method,
    sources: Sequence[Path | Picture],
    settings: Settings,
    start: SparseModel | None,
    modalities: int | None = None,
) -> Run[Learned]:
    """Runs a learning method on pictures, and records their names in each model that it yields."""
    images = read_groups(sources, modalities) if method.paired else read_images(sources)
    names = list(dict.fromkeys(source.name for source in sources))[:NAMES_RECORDED]
    data = {"images": len(images), "from": names}
    yield from relayed(
        relayed(method.learn(images, settings, start), CostHistory().noted),
        lambda snapshot: replace(snapshot, model=snapshot.model.with_record(data=data)),
    )
