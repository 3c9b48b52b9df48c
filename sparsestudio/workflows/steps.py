"""A step is a task with its model; a chain of them is what a recipe, a batch or the window applies."""

from collections.abc import Container, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..engine.core.image import Image
from ..engine.core.runs import Run, last_of
from ..engine.models.methods import Tuning
from ..engine.models.model import SparseModel
from ..engine.restoration import Restoration
from ..engine.restoring.scheduling import Piece
from ..engine.restoring.tiles import Tile
from ..engine.tasks.automatic import Remedy
from ..engine.tasks.deblur import Deblur
from ..engine.tasks.inpaint import as_mask
from ..engine.tasks.task import Task
from ..files import library
from ..files.pictures.picture import Picture
from .auto import NOTHING_WRONG, Auto, findings_line, surveying
from .local import check_where, local_pieces, resized


@dataclass(frozen=True, eq=False)
class Step:
    """A task with its model, and what is set for that model."""

    task: Task
    model_name: str  # an included model, one in the library, or the absolute path of a file
    model: SparseModel
    tuning: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()  # that it was read from
    axes: str | None = None  # how it takes a picture's axes, if not as the picture names them
    where: np.ndarray | None = None  # it acts only where this is true
    is_automatic: bool = False  # Auto chose it, and it has not been changed since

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
        others = [*names, "axes", "where"]
        task = kind.create({name: values[name] for name in values if name not in others}, others)
        if not isinstance(model, tuple):
            path = library.locate(name := library.DEFAULT if model is None else model)
            model = path.stem if library.named(name) else str(path.resolve()), library.load(name)
            files = (path, *files)
        where = None if values.get("where") is None else as_mask(values["where"])
        return cls(task, *model, tuning.changes(), tuple(files), axes and str(axes).upper(), where)

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """Its mask, kernel or guide, and its `where`, by name."""
        given = {self.task.attachment.name: self.task.array} if self.task.attachment else {}
        given["where"] = self.where
        return {name: array for name, array in given.items() if array is not None}

    def is_like(self, other: Step, image: Image | None = None) -> bool:
        """Whether both would do the same to any picture, or at least to that image."""

        def outline(step: Step) -> object:
            return type(step.task), step.model_name, step.model, step.changes(image), {*step.arrays}

        return outline(self) == outline(other) and all(
            _is_equal(array, other.arrays[name]) for name, array in self.arrays.items()
        )

    def fitted(self, shape: tuple[int, int]) -> Step:
        """The step for the same scene at another size: its masks are scaled to that."""
        masks = {
            name: resized(mask, shape)
            for name, mask in self.arrays.items()
            if name in ("mask", "where") and mask.shape != shape
        }
        if not masks:
            return self
        where = masks.pop("where", self.where)
        return replace(self, task=replace(self.task, **masks), where=where)  # type: ignore[arg-type]

    def result_shape(self, shape: tuple[int, int]) -> tuple[int, int]:
        """The size of what it makes of a picture of that size."""
        return self.task.degradation(shape).result_shape(shape)

    def answering(self, remedy: Remedy) -> Step:
        """Of an Auto step: the one that it has for a remedy."""
        assert isinstance(self.task, Auto)
        return replace(self, task=self.task.task_for(remedy), is_automatic=True)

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

    def title(self) -> str:
        """A few words for a list of steps."""
        model = [] if self.model_name == library.DEFAULT else [Path(self.model_name).name]
        return " · ".join([self.task.describe(), *model, *["in places"] * (self.where is not None)])

    def note(self, image: Image) -> str:
        """One line of ASCII for a file's metadata, which must not give away the user's folders."""
        settings = self.changes(image)
        settings |= {"model": Path(self.model_name).name} if self.task.uses_model(image) else {}
        settings |= {} if self.where is None else {"where": "mask"}
        line = " ".join([self.task.name, *(f"{name}={value}" for name, value in settings.items())])
        return line.encode("ascii", "backslashreplace").decode()


def roles_of(kind: type[Task]) -> dict[str, str]:
    """The values of a step that are pictures, and what each is read as."""
    own = {kind.attachment.name: kind.attachment.name} if kind.attachment else {}
    return own | {"where": "mask"}


def _is_equal(first: np.ndarray, second: np.ndarray) -> bool:
    is_float = first.dtype.kind == "f"
    return first is second or np.array_equal(first, second, equal_nan=is_float)


@dataclass(frozen=True)
class Known:
    """What a step is already known to make of an image: all of it, or some tiles."""

    step: Step
    image: Image
    result: Image
    tiles: Container[Tile] | None = None


class StepRestoration(Restoration):
    """One step on one image. It keeps to the step's places, and solves no tile that is known."""

    def __init__(
        self, step: Step, image: Image, known: Known | None = None, with_cost: bool = False
    ) -> None:
        super().__init__(image, step.task, step.model, step.tuning, with_cost)
        self.where, self.known = step.where, known
        if self.where is not None:
            check_where(self.where, image.shape)

    def pieces(self, tile: Tile, drafts: bool = False) -> Iterator[Piece | None]:
        if (known := self.known) and (known.tiles is None or tile in known.tiles):
            return iter([Piece(tile, known.result.planes[tile.plane].samples[tile.window])])
        pieces = super().pieces(tile, drafts)
        return pieces if self.where is None else local_pieces(pieces, self, tile, self.where)


@dataclass(frozen=True)
class Applied:
    """A snapshot of a chain of steps that is being applied to a picture."""

    progress: float
    picture: Picture | None = None  # the result, in the last snapshot
    results: Sequence[Picture] = ()  # after each step
    remarks: Sequence[str] = ()  # for the user, on what the steps found
    decisions: Sequence[str] = ()  # what each Auto step found, and what it did about that


def foreseen(picture: Picture, steps: Sequence[Step]) -> Picture:
    """A stand-in with the size, type and metadata that the result will have, made without work."""
    for step in steps:
        given = picture.with_axes(step.axes)
        if step.where is not None:
            check_where(step.where, given.image.shape)
        picture = _after(picture, given, step, [*map(step.task.blank, given.pages)])
    return picture


def result_of(picture: Picture, known: Known) -> Picture:
    """What a step makes of a picture of one page, when all of that is known."""
    return _after(picture, picture.with_axes(known.step.axes), known.step, [known.result])


def _after(picture: Picture, given: Picture, step: Step, results: Sequence[Image]) -> Picture:
    """What a step made of a picture. Its axes are named as before, whatever the step was `given`."""
    if given is not picture:
        pairs = zip(picture.pages, results, strict=True)
        results = [page.with_pixels(result.pixels) for page, result in pairs]
    return picture.after(step.note(given.image), results)


@dataclass(frozen=True)
class Decided:
    """A snapshot of an Auto step that looks at a picture. The last has the steps that it stands for."""

    progress: float
    steps: Sequence[Step] = ()
    found: str = ""

    @property
    def sentence(self) -> str:
        """What was found, and what is done about it."""
        done = ", then ".join(step.task.name for step in self.steps) or "left as it is"
        return f"{self.found}: {done}." if self.found else NOTHING_WRONG


def deciding(picture: Picture, step: Step) -> Run[Decided]:
    """Finds the steps that an Auto step stands for, on a picture's first page."""
    assert isinstance(step.task, Auto)
    skip = step.task.skip
    for survey in surveying(picture.with_axes(step.axes).image, skip != Deblur.name):
        yield Decided(0.99 * survey.progress)
    offered = survey.offered({skip})
    steps = [step.answering(each) for each in offered if each.task.name != skip]
    yield Decided(1.0, steps, findings_line(offered))


def _restoring(
    picture: Picture, step: Step, known: Known | None, start: float, share: float
) -> Generator[Applied, None, tuple[Picture, list[str]]]:
    """One step on every page, as a share of a run. Returns the result, and the step's remarks."""
    given, pages = picture.with_axes(step.axes), []
    for page in given.pages:
        own = known if known and known.step is step and known.image is page else None
        if own and own.tiles is None:
            pages.append(own.result)
            continue
        page.measure_levels()
        pages.append(step.task.blank(page))
        with closing(StepRestoration(step, page, own).run()) as run:
            for snapshot in run:
                for piece in snapshot.pieces:
                    piece.paste_into(pages[-1])
                yield Applied(
                    start + share * (len(pages) - 1 + snapshot.progress) / len(given.pages)
                )
                if snapshot.progress >= 1:
                    break
    said = [step.task.remarks(page) for page in given.pages]
    remarks = [remark for remark in said[0] if all(remark in each for each in said)]
    return _after(picture, given, step, pages), remarks


def apply_steps(
    picture: Picture, steps: Sequence[Step], known: Known | None = None
) -> Run[Applied]:
    """Restores every page of a picture with each step in turn. Auto decides when its turn comes."""
    remarks, decisions = list[str](), list[str]()
    for done, step in enumerate(steps):
        parts: Sequence[Step] = [step]
        if isinstance(step.task, Auto):
            decided = yield from last_of(deciding(picture, step), Applied(0.99 * done / len(steps)))
            (decisions if (parts := decided.steps) else remarks).append(decided.sentence)
        for index, part in enumerate(parts):
            share = 0.99 / len(steps) / len(parts)
            start = share * (done * len(parts) + index)
            picture, said = yield from _restoring(picture, part, known, start, share)
            remarks += said
    yield Applied(1.0, picture, remarks=remarks, decisions=decisions)


def apply_each(picture: Picture, steps: Sequence[Step], known: Known | None = None) -> Run[Applied]:
    """Applies steps for a history: the last snapshot also holds the picture after each of them."""
    results: list[Picture] = []
    remarks: list[str] = []
    for step in steps:
        for snapshot in apply_steps(picture, [step], known):
            yield Applied(0.99 * (len(results) + snapshot.progress) / len(steps))
        assert snapshot.picture
        results.append(picture := snapshot.picture)
        remarks += snapshot.remarks
    yield Applied(1.0, picture, results, remarks)


def apply_all(work: Sequence[tuple[Picture, Sequence[Step]]]) -> Run[Applied]:
    """Applies its own steps to each of some pictures. The last snapshot holds their results."""
    results: list[Picture] = []
    for picture, steps in work:
        for snapshot in apply_steps(picture, steps):
            yield Applied(0.99 * (len(results) + snapshot.progress) / len(work))
        assert snapshot.picture
        results.append(snapshot.picture)
    yield Applied(1.0, results=results)


def deciding_anew(steps: Sequence[Step], off: Sequence[Step] = ()) -> list[Step]:
    """For other pictures: the steps that Auto chose become Auto again.

    It leaves out a task whose step was changed, or is among those that are `off`.
    """
    settled = {
        step.task.name for step in (*off, *(each for each in steps if not each.is_automatic))
    }
    skip = next(iter(settled & set(Auto.specs()["skip"].choices)), None)
    found: list[Step] = []
    for is_automatic, group in groupby(steps, attrgetter("is_automatic")):
        first, *others = group
        if is_automatic and first.task.name not in settled:
            strengths = {name: getattr(first.task, name) for name in Auto.specs().keys() - {"skip"}}
            found.append(replace(first, task=Auto(skip=skip, **strengths), is_automatic=False))
        else:
            found += [first, *others]
    return found
