"""A learning run on files, folders or pictures, whose models record what they were learned from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.core.runs import Run, relayed
from ..engine.core.settings import Settings
from ..engine.core.signals import Signals
from ..engine.models.costs import CostHistory
from ..engine.models.course import Course, course_to_replay, fingerprint, recorded, replayed
from ..engine.models.methods import Method
from ..engine.models.model import Learned, SparseModel
from ..files import library
from ..files.finding import find_pictures
from ..files.pairs import read_groups
from ..files.pictures.picture import Picture
from ..files.pictures.reading import read_picture
from .kept_runs import kept_runs
from .sources import (
    Source,
    are_signals,
    check_no_matrix,
    noted,
    pictures_in,
    read_signals,
    recognised,
)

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


def read_data(
    method: Method, sources: Sequence[Source], modalities: int | None = None
) -> Sequence[Any] | Signals:
    """What a method learns from: signals, images, or groups of aligned ones."""
    if method.paired and not are_signals(sources):
        return read_groups(pictures_in(sources), modalities)
    if are_signals(sources := recognised(sources)):
        return read_signals(method, sources)
    if paths := [each for each in sources if isinstance(each, Path)]:
        check_no_matrix(paths)
    return read_images(pictures_in(sources))


def learner(
    method: Method, images: Sequence[Any] | Signals, sources: Sequence[Source]
) -> Callable[[Settings, SparseModel | None], Run[Learned]]:
    """Gives what begins runs on these images, whose models record their sources, cost and course."""
    names = list(dict.fromkeys(source.name for source in sources))[:NAMES_RECORDED]
    if isinstance(images, Signals):
        data = {"signals": len(images.values), "from": names, **noted(sources[0])}
        data |= {"remark": images.remark} if images.remark else {}
    else:
        data = {"images": len(images), "from": names}
    digest = fingerprint(images)

    def begin(settings: Settings, start: SparseModel | None) -> Run[Learned]:
        run = relayed(method.learn(images, settings, start), CostHistory().noted)
        return relayed(
            recorded(run, method.name, digest, settings, start),
            lambda snapshot: replace(snapshot, model=snapshot.model.with_record(data=data)),
        )

    return begin


def learn(
    method: Method,
    sources: Sequence[Source],
    settings: Settings,
    start: SparseModel | None,
    modalities: int | None = None,
) -> Run[Learned]:
    """Runs a learning method on pictures or signals, and records their names in each model that it yields."""
    yield from learner(method, read_data(method, sources, modalities), sources)(settings, start)


def replay(
    method: Method,
    sources: Sequence[Source],
    model: SparseModel,
    start: SparseModel | None = None,
    modalities: int | None = None,
) -> Run[Learned]:
    """Runs a model's course again, from `start` or else from the model that it began with."""
    course = course_to_replay(model, method.name)
    begin = learner(method, read_data(method, sources, modalities), sources)
    yield from replayed(course, method.settings, begin, start or _start_of(course))


def _start_of(course: Course) -> SparseModel | None:
    if not course.start:
        return None
    for name in (*library.names(), *map(str, kept_runs())):
        with suppress(InputError, OSError):
            if fingerprint(model := library.load(name)) == course.start:
                return model
    raise InputError(
        "This run began with a model that is not in your library; put it there, or give it as start."
    )
