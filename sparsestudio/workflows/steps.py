"""A step is a task with its model; a chain of them is what a recipe, a batch or the window applies."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.models.methods import Tuning
from ..engine.models.model import SparseModel
from ..engine.restoration import Restoration
from ..engine.tasks.task import Task
from ..files import library
from ..files.pictures.picture import Picture


@dataclass(frozen=True)
class Step:
    """A task with its model, and what is set for that model."""

    task: Task
    model_name: str  # an included model, one in the library, or the absolute path of a file
    model: SparseModel
    tuning: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = field(default=(), compare=False)  # that it was read from

    @classmethod
    def of(
        cls,
        kind: type[Task],
        values: Mapping[str, Any],
        model: str | PathLike[str] | tuple[str, SparseModel] | None = None,
        files: Sequence[Path] = (),
    ) -> Self:
        """Makes a step from the task's and the model's settings, and a model or its name.

        `files` are what the values came from, such as a recipe and a mask.
        """
        names = Tuning.specs()
        tuning = Tuning(**{name: values[name] for name in values if name in names})
        task = kind.create({name: values[name] for name in values if name not in names}, names)
        if not isinstance(model, tuple):
            path = library.locate(name := library.DEFAULT if model is None else model)
            model = path.stem if library.named(name) else str(path.resolve()), library.load(name)
            files = (path, *files)
        return cls(task, *model, tuning.changes(), tuple(files))

    def idle(self, image: Image | None = None) -> set[str]:
        """The names of the settings that do nothing with this task and model, or on `image`."""
        idle = Tuning.specs().keys() - self.model.defaults(self.task.kind).keys()
        is_single = image and len(image.stack_through(0)) == 1
        return idle | self.task.idle(image) | ({"slices"} if is_single else set())

    def changes(self, image: Image | None = None) -> dict[str, Any]:
        """The settings that differ from their defaults and have an effect."""
        given, idle = {**self.task.changes(), **self.tuning}, self.idle(image)
        return {name: value for name, value in given.items() if name not in idle}

    def remarks(self, image: Image | None = None) -> list[str]:
        """A sentence for each setting that was given in vain."""
        model, acting = Path(self.model_name).name, self.changes(image)
        reasons = dict.fromkeys(self.task.changes(), f"in {self.task.name} with these settings")
        reasons |= dict.fromkeys(self.tuning, f"in {self.task.name} with the model {model}")
        reasons |= dict.fromkeys(self.changes(), "on this picture")
        return [
            f"{name} does nothing {why}." for name, why in reasons.items() if name not in acting
        ]

    def restoration(self, image: Image) -> Restoration:
        """The restoration of one image by this step, ready to be run."""
        return Restoration(image, self.task, self.model, self.tuning)

    def title(self) -> str:
        """A few words for a list of steps."""
        return f"{self.task.describe()} · {Path(self.model_name).name}"

    def note(self, image: Image) -> str:
        """One line of ASCII for a file's metadata, which must not give away the user's folders."""
        settings = {**self.changes(image), "model": Path(self.model_name).name}
        line = " ".join([self.task.name, *(f"{name}={value}" for name, value in settings.items())])
        return line.encode("ascii", "backslashreplace").decode()


@dataclass(frozen=True)
class Applied:
    """A snapshot of a chain of steps that is being applied to a picture."""

    progress: float
    picture: Picture | None = None  # the result, in the last snapshot
    results: Sequence[tuple[Step, Picture]] = ()


def foreseen(picture: Picture, steps: Sequence[Step]) -> Picture:
    """A stand-in with the size, type and metadata that the result will have, made without work."""
    for step in steps:
        picture = picture.after(step.note(picture.image), [*map(step.task.blank, picture.pages)])
    return picture


def apply_steps(
    picture: Picture, steps: Sequence[Step], previewed: Mapping[Image, Image] | None = None
) -> Run[Applied]:
    """Restores every page of a picture with each step in turn.

    `previewed` holds what the first step is already known to make of some pages.
    """
    for done, step in enumerate(steps):
        pages = []
        for page in picture.pages:
            if previewed and page in previewed:
                pages.append(previewed[page])
                continue
            pages.append(step.task.blank(page))
            with closing(step.restoration(page).run()) as run:
                for snapshot in run:
                    for piece in snapshot.pieces:
                        piece.paste_into(pages[-1])
                    share = (len(pages) - 1 + snapshot.progress) / len(picture.pages)
                    yield Applied(0.99 * (done + share) / len(steps))
                    if snapshot.progress >= 1:
                        break
        picture = picture.after(step.note(picture.image), pages)
    yield Applied(1.0, picture)


def apply_each(picture: Picture, steps: Sequence[Step]) -> Run[Applied]:
    """Applies steps for a history: the last snapshot also holds the picture after each of them."""
    results: list[tuple[Step, Picture]] = []
    for step in steps:
        for snapshot in apply_steps(picture, [step]):
            yield Applied(0.99 * (len(results) + snapshot.progress) / len(steps))
        assert snapshot.picture
        results.append((step, picture := snapshot.picture))
    yield Applied(1.0, picture, results)
