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
    axes: str | None = None  # how it takes a picture's axes, if not as the picture names them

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
        names, axes = Tuning.specs(), values.get("axes")
        tuning = Tuning(**{name: values[name] for name in values if name in names})
        others = [*names, "axes"]
        task = kind.create({name: values[name] for name in values if name not in others}, others)
        if not isinstance(model, tuple):
            path = library.locate(name := library.DEFAULT if model is None else model)
            model = path.stem if library.named(name) else str(path.resolve()), library.load(name)
            files = (path, *files)
        return cls(task, *model, tuning.changes(), tuple(files), axes and str(axes).upper())

    def idle(self, image: Image | None = None) -> set[str]:
        """The names of the settings that do nothing with this task and model, or on `image`."""
        idle = Tuning.specs().keys() - self.model.defaults(self.task.kind).keys()
        return idle | self.task.idle(image)

    def changes(self, image: Image | None = None) -> dict[str, Any]:
        """The settings that differ from their defaults and have an effect."""
        given, idle = {**self.task.changes(), **self.tuning, "axes": self.axes}, self.idle(image)
        return {
            name: value for name, value in given.items() if name not in idle and value is not None
        }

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
    remarks: Sequence[str] = ()  # for the user, on what the steps found


def foreseen(picture: Picture, steps: Sequence[Step]) -> Picture:
    """A stand-in with the size, type and metadata that the result will have, made without work."""
    for step in steps:
        given = picture.with_axes(step.axes)
        picture = _after(picture, given, step, [*map(step.task.blank, given.pages)])
    return picture


def _after(picture: Picture, given: Picture, step: Step, results: Sequence[Image]) -> Picture:
    """What a step made of a picture. Its axes are named as before, whatever the step was `given`."""
    if given is not picture:
        pairs = zip(picture.pages, results, strict=True)
        results = [page.with_pixels(result.pixels) for page, result in pairs]
    return picture.after(step.note(given.image), results)


def apply_steps(
    picture: Picture, steps: Sequence[Step], previewed: Mapping[Image, Image] | None = None
) -> Run[Applied]:
    """Restores every page of a picture with each step in turn.

    `previewed` holds what the first step is already known to make of some pages.
    """
    remarks = []
    for done, step in enumerate(steps):
        given, pages = picture.with_axes(step.axes), []
        for page in given.pages:
            if previewed and page in previewed:
                pages.append(previewed[page])
                continue
            page.measure_levels()
            pages.append(step.task.blank(page))
            with closing(step.restoration(page).run()) as run:
                for snapshot in run:
                    for piece in snapshot.pieces:
                        piece.paste_into(pages[-1])
                    share = (len(pages) - 1 + snapshot.progress) / len(picture.pages)
                    yield Applied(0.99 * (done + share) / len(steps))
                    if snapshot.progress >= 1:
                        break
        said = [step.task.remarks(page) for page in given.pages]
        remarks += [remark for remark in said[0] if all(remark in each for each in said)]
        picture = _after(picture, given, step, pages)
        del given, page  # a large input need not outlive its step
    yield Applied(1.0, picture, remarks=remarks)


def apply_each(picture: Picture, steps: Sequence[Step]) -> Run[Applied]:
    """Applies steps for a history: the last snapshot also holds the picture after each of them."""
    results: list[tuple[Step, Picture]] = []
    remarks: list[str] = []
    for step in steps:
        for snapshot in apply_steps(picture, [step]):
            yield Applied(0.99 * (len(results) + snapshot.progress) / len(steps))
        assert snapshot.picture
        results.append((step, picture := snapshot.picture))
        remarks += snapshot.remarks
    yield Applied(1.0, picture, results, remarks)
