"""A step is a task with its model; a chain of them is what a recipe, a batch or the window applies."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.models.model import SparseModel
from ..engine.restoring.restoration import Restoration
from ..engine.tasks.task import Task
from ..files import library
from ..files.pictures.picture import Picture


@dataclass(frozen=True)
class Step:
    task: Task
    model_name: str  # an included model, one in the library, or the absolute path of a file
    model: SparseModel
    files: tuple[Path, ...] = field(default=(), compare=False)  # that it was read from

    @classmethod
    def using(cls, task: Task, model: str | PathLike[str] | None = None, *files: Path) -> Self:
        """`files` are what the task came from, such as its recipe and its mask."""
        name = library.DEFAULT if model is None else model
        path = library.locate(name)
        is_named = isinstance(name, str) and name.lower() in map(str.lower, library.names())
        model_name = path.stem if is_named else str(path.resolve())
        return cls(task, model_name, library.load(name), (path, *files))

    def title(self) -> str:
        return f"{self.task.describe()} · {Path(self.model_name).name}"

    def note(self) -> str:
        """One line of ASCII for a file's metadata, which must not give away the user's folders."""
        settings = {**self.task.changes(), "model": Path(self.model_name).name}
        line = " ".join([self.task.name, *(f"{name}={value}" for name, value in settings.items())])
        return line.encode("ascii", "backslashreplace").decode()


@dataclass(frozen=True)
class Applied:
    progress: float
    picture: Picture | None = None  # the result, in the last snapshot
    results: Sequence[tuple[Step, Picture]] = ()


def foreseen(picture: Picture, steps: Sequence[Step]) -> Picture:
    """A stand-in with the size, type and metadata that the result will have, made without work."""

    def resized(page: Image, task: Task) -> Image:
        page.check_resized(shape := task.degradation(page.shape).result_shape(page.shape))
        return page if shape == page.shape else page.blank(shape)

    for step in steps:
        picture = picture.after(step.note(), [resized(page, step.task) for page in picture.pages])
    return picture


def apply_steps(
    picture: Picture, steps: Sequence[Step], previewed: Mapping[Image, Image] | None = None
) -> Run[Applied]:
    """`previewed` holds what the first step is already known to make of some pages."""
    for done, step in enumerate(steps):
        pages = []
        for page in picture.pages:
            if previewed and page in previewed:
                pages.append(previewed[page])
                continue
            restoration = Restoration.of(page, step.task, step.model)
            pages.append(page.blank(restoration.shape))
            with closing(restoration.run()) as run:
                for snapshot in run:
                    for piece in snapshot.pieces:
                        piece.paste_into(pages[-1])
                    share = (len(pages) - 1 + snapshot.progress) / len(picture.pages)
                    yield Applied(0.99 * (done + share) / len(steps))
                    if snapshot.progress >= 1:
                        break
        picture = picture.after(step.note(), pages)
    yield Applied(1.0, picture)


def apply_each(picture: Picture, steps: Sequence[Step]) -> Run[Applied]:
    """The same, for a history: the last snapshot also holds the picture after every step."""
    results: list[tuple[Step, Picture]] = []
    for step in steps:
        for snapshot in apply_steps(picture, [step]):
            yield Applied(0.99 * (len(results) + snapshot.progress) / len(steps))
        assert snapshot.picture
        results.append((step, picture := snapshot.picture))
    yield Applied(1.0, picture, results)
