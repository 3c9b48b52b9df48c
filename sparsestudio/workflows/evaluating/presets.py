"""The published tables, remade on the user's own copies of their pictures."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...engine.core.errors import InputError
from ...engine.core.image import Image, size_of, to_dtype
from ...engine.measuring.compression import LUMA
from ...engine.tasks.register import TASKS
from ...engine.tasks.task import Task
from ...files.finding import find_pictures
from ...files.pairs import Source, find_groups
from ...files.places import RESOURCES
from .cases import Case, images_of, is_guided
from .recovering import recovery_table
from .restoring import Named, table_of
from .tables import Row, Table

PUBLISHED = "{} (published)"


@dataclass(frozen=True)
class Preset:
    """A published table: what it was made of, and its figures by method, metric, level and picture."""

    title: str
    task: str
    level: str
    levels: Sequence[float]
    pictures: Sequence[str]
    models: Sequence[str]
    metrics: Sequence[str]
    published: Mapping[str, Mapping[str, Sequence[Sequence[float | str]]]]
    note: str = ""

    @property
    def kind(self) -> type[Task] | None:
        """The task; None for the table that restores no pictures."""
        return TASKS.get(self.task)

    def rows(self) -> Iterator[Row]:
        """The published figures. One that stands for all pictures has no image."""
        for method, metrics in self.published.items():
            for index, level in enumerate(self.levels):
                lines = {metric: table[index] for metric, table in metrics.items()}
                is_single = len(next(iter(lines.values()))) < len(self.pictures)
                for place, image in enumerate([""] if is_single else self.pictures):
                    labels = {"image": image, "model": PUBLISHED.format(method), self.level: level}
                    yield labels | {metric: line[place] for metric, line in lines.items()}


@cache
def _stored() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "published.toml").read_text(encoding="utf-8"))


def presets() -> dict[str, Preset]:
    """The presets, by their tables' numbers."""
    return {name: Preset(**table) for name, table in _stored()["tables"].items()}


def preset_called(name: object) -> Preset:
    """The preset for the table of that number."""
    if (preset := presets().get(str(name).upper())) is None:
        raise InputError(f"There is no table called {name!r}; there are {', '.join(presets())}.")
    return preset


def preset_table(
    preset: Preset, sources: Sequence[Source], models: Sequence[Named] | None, values: Mapping[str, Any]
) -> Table:  # fmt: skip
    """Plans a published table. Models and levels that are given replace its own."""
    models = preset.models if models is None else models
    values = {preset.level: preset.levels, **values}
    if preset.kind:
        cases, remarks = _copies(preset.pictures, sources, is_guided(preset.kind))
        table = table_of(cases, preset.kind, models, values)
    else:
        table, remarks = recovery_table(models, values), []
    made = {
        (image, cell.settings[preset.level]) for cell in table.cells for image in (cell.image, "")
    }
    published = [row for row in preset.rows() if (row["image"], row[preset.level]) in made]
    remarks = [*table.remarks, *remarks, *filter(None, [preset.note])]
    return Table(preset.title, table.cells, preset.metrics, published, remarks)


def _copies(
    names: Sequence[str], sources: Sequence[Source], is_paired: bool
) -> tuple[list[Case], list[str]]:
    """The user's copies of some pictures, and remarks on those that are missing or different."""
    paths = [each for each in sources if isinstance(each, Path)]
    files: list[Source] = [each for each in sources if not isinstance(each, Path)]
    files += find_pictures(paths) if paths else []
    cases, remarks = [], []
    for seed, name in enumerate(names):
        known = _stored()["pictures"][name]
        found = [each for each in files if _is_named(each, known, is_paired)]
        if is_paired and found and len(found) != 2:
            remarks.append(f"{name} needs one picture and its depth map, not {len(found)} files.")
            continue
        groups = find_groups(found) if is_paired and found else [[each] for each in found]
        shapes = [images_of(group)[-1].shape for group in groups]
        if not groups:
            remarks.append(f"No copy of {name} was found.")
            continue
        wanted = tuple(known.get("size", shapes[0][::-1]))[::-1]
        if wanted not in shapes:
            remarks.append(
                f"Your {name} is {size_of(shapes[0])}, not {size_of(wanted)} as published."
            )
        group = groups[shapes.index(wanted) if wanted in shapes else 0]
        case = Case(name, partial(_in_grey, group), seed)
        cases.append(replace(case, values={"scale": known["scale"]}) if is_paired else case)
    if not cases:
        raise InputError(f"This table needs your copies of {', '.join(names)}, named after them.")
    return cases, remarks


def _is_named(source: Source, known: Mapping[str, Any], is_paired: bool) -> bool:
    """By a word of its name, or of a pair's folder; or by its number in a folder called Set12."""
    folder = source.absolute().parent.name.lower() if isinstance(source, Path) else ""
    stem = Path(source.name).stem.lower()
    if folder == "set12" and stem.isdecimal():
        return int(stem) == known.get("set12")
    return bool({*re.findall("[a-z]+", f"{folder * is_paired} {stem}")} & {*known["words"]})


def _in_grey(group: Sequence[Source]) -> list[Image]:
    """The papers' pictures are grey, though a guide keeps its colours."""
    *guides, image = images_of(group)
    colours = image.planes[0].colours
    if colours.shape[2] == 3:
        image = Image(to_dtype(colours @ LUMA, colours.dtype))
    return [*guides, image]
