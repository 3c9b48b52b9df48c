"""Auto: the task that stands for whichever others a picture's findings call for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ..engine.core.image import Image
from ..engine.core.runs import Run
from ..engine.core.settings import setting
from ..engine.restoring.degradations import Degradation, Identity
from ..engine.tasks.automatic import Remedy, remedies
from ..engine.tasks.deblur import Deblur
from ..engine.tasks.denoise import Denoise
from ..engine.tasks.register import TASKS, task_called
from ..engine.tasks.task import Task

NOTHING_WRONG = "No noise, compression or blur was found, so the picture is unchanged."


@dataclass(frozen=True, kw_only=True, eq=False)
class Auto(Task):
    """Never solved itself: each picture gets the tasks of its own remedies in its place."""

    name = function = "restore"
    summary, kind = "Find what is wrong, and fix that", Deblur.kind
    sigma: ClassVar[None] = None  # type: ignore[misc]  # each remedy measures its own

    skip: str | None = setting(
        None, "Skip", "A task to leave out, whatever is found.", choices=(Denoise.name, Deblur.name)
    )

    def degradation(self, shape: tuple[int, int]) -> Degradation:
        return Identity()

    def blank(self, image: Image) -> Image:
        return image.blank(image.shape) if self.skip == Denoise.name else Denoise().blank(image)

    def describe(self) -> str:
        return "Auto" + f", without {self.skip}" * bool(self.skip)

    def task_for(self, remedy: Remedy) -> Task:
        """A remedy's task with the strengths that are set here."""
        strengths = {name: value for name, value in self.changes().items() if name != "skip"}
        return replace(remedy.task, **strengths)


def kinds() -> dict[str, type[Task]]:
    """All that can be a step's task, by name."""
    return {Auto.name: Auto, **TASKS}


def kind_called(name: object) -> type[Task]:
    """The task of that name, which may be Auto's."""
    return Auto if str(name).strip().lower() == Auto.name else task_called(name)


@dataclass(frozen=True)
class Survey:
    """What has been found in an image so far: at a quick look, and then with its blur."""

    quick: Sequence[Remedy]
    full: Sequence[Remedy] | None = None

    @property
    def progress(self) -> float:
        """Only the blur takes long."""
        return 0.3 if self.full is None else 1.0

    def offered(self, off: Collection[str | None]) -> list[Remedy]:
        """The remedies in their order. What Deblur sees to besides is not lost when that is off."""
        if self.full is None or Deblur.name in off:
            return [
                *self.quick,
                *(each for each in self.full or () if each.task.name == Deblur.name),
            ]
        return [*self.full]


def surveying(image: Image, with_blur: bool = True) -> Run[Survey]:
    """Looks at an image. It can be stopped while it searches for the blur."""
    survey = Survey(remedies(image, with_blur=False))
    if with_blur:
        yield survey
        for _ in () if image.planes[1:] else Deblur().searching(image.planes[0]):
            yield survey
    yield replace(survey, full=remedies(image) if with_blur else survey.quick)


def findings_line(found: Sequence[Remedy], space: str = " ") -> str:
    """As in "Noise, strong · Shaken, 9 px", with that `space` within each finding."""
    labels = (each.label.replace(" ", space) for remedy in found for each in remedy.findings)
    return " · ".join(dict.fromkeys(labels))
