"""The clean pictures of a table. Files are read when their turn comes, so memory stays bounded."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...engine.core.errors import InputError
from ...engine.core.image import Image
from ...engine.tasks.task import Task
from ...files.finding import find_pictures
from ...files.pairs import Source, find_groups
from ...files.pictures.ranges import natural_range, sample_values
from ...files.pictures.reading import read_picture


@dataclass(frozen=True)
class Case:
    """A clean picture, or a guide and its depth map."""

    name: str
    read: Callable[[], Sequence[Image]]
    seed: int  # of its damage, which is then the same for every model
    values: Mapping[str, Any] = field(default_factory=dict)  # settings that are its own


def is_guided(kind: type[Task]) -> bool:
    """Whether a trial of the task needs a second picture."""
    needed = kind.attachment
    return bool(needed and needed.is_required and not needed.is_made_by_trials)


def images_of(group: Sequence[Source]) -> list[Image]:
    """The images of some files or pictures, each of which must be a single plane."""
    images = [(read_picture(each) if isinstance(each, Path) else each).image for each in group]
    if (count := len(images[-1].planes)) > 1:
        raise InputError(f"Only single pictures are scored, and this has {count} planes.")
    return images


def find_cases(sources: Sequence[Source], kind: type[Task]) -> list[Case]:
    """A case for each picture, or for each pair, under a name of its own."""
    if not sources:
        raise InputError("Evaluating needs at least one picture.")
    groups: list[list[Source]] = []
    if is_guided(kind):
        groups = find_groups(sources)
    else:
        for source in sources:
            found = find_pictures([source]) if isinstance(source, Path) else [source]
            groups += [[each] for each in found]
    names = [group[-1].name for group in groups]
    counts, seen, cases = Counter(names), Counter[str](), []
    for seed, (name, group) in enumerate(zip(names, groups, strict=True)):
        if counts[name] > 1 and isinstance(last := group[-1], Path):
            name = f"{last.parent.name}/{name}"
        seen[name] += 1
        case = Case(name, partial(images_of, group), seed)
        cases.append(case if seen[name] == 1 else replace(case, name=f"{name} ({seen[name]})"))
    return cases


def black_and_white(image: Image) -> tuple[float, float]:
    """The range that scores refer to. Clean floats lie from 0 to 1, or else to 255, if they can."""
    values = sample_values(image)
    if values.dtype.kind == "f" and values.size and values.min() >= 0 and values.max() <= 255:
        natural = natural_range(image)
        return (0, 1) if values.max() <= 1 or natural == (0, 1) else (0, 255)
    return natural_range(image)
