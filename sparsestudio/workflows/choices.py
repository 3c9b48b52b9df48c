"""What the user has chosen in Restore, and what follows from it. The panel only shows this."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import zip_longest
from typing import Any
from weakref import WeakKeyDictionary

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.models.methods import Tuning
from ..engine.models.model import SparseModel
from ..engine.tasks.automatic import Remedy
from ..engine.tasks.microscopy import OpticsSettings
from ..engine.tasks.task import Task
from ..files import library
from .auto import Auto, Survey, kinds
from .document import Document
from .history import Steps
from .local import Places
from .previewing import Request
from .steps import Known, Step

# Like a task's alternatives and its attachment, these describe one picture, and stay with it.
DESCRIBING = {"sigma", "guide_sigma", "angle", "subject_y", "off", *OpticsSettings.specs()}
ALTERNATIVE = "alternative"  # among a picture's values: the name of the one that is chosen


def _taker(role: str) -> str:
    """The name of the task that takes a mask, or a guide."""
    given = {name: kind.attachment for name, kind in kinds().items()}
    return next(name for name, each in given.items() if each and each.name == role)


class Choices:
    """The task, the values and the model of a document's next step, or of the one that is opened.

    Each task keeps its own values. The model's settings last until the task or the model changes.
    """

    def __init__(self) -> None:
        self.document: Document | None = None
        self.task, self.last_task = "", Auto.name  # "": no step is being prepared
        self.first_task = self.last_task  # for a picture that has no steps
        self.model = library.DEFAULT
        self.is_experiment = self.with_cost = self.is_painting = False
        self.has_failed = False  # the preview of these choices
        self._values: dict[str, dict[str, Any]] = defaultdict(dict)  # that go to the next picture
        self._tuning: dict[str, Any] = {}
        self._aside: tuple[Any, ...] = ()  # the last task, model and tuning, while a step is opened
        self._next_task = ""  # after Apply
        self._gesture: object = None  # changes of a step that are undone together
        self.surveys: WeakKeyDictionary[Image, Survey] = WeakKeyDictionary()

    def open(self, document: Document | None) -> None:
        """Turns to a document, with the task that its sample, mask, guide or steps suggest."""
        self._close_step()
        self.document, self.is_painting = document, False
        if not document:
            return
        if sample := document.sample:
            document.sample = None
            self._turn_to(sample.task, sample.settings)
        elif not self._resume_painting():
            taker = _taker("guide") if document.guide else self.first_task
            self._turn_to("" if document.history.steps else taker)

    def _resume_painting(self) -> bool:
        """Turns to a task for which something is painted and not applied, if there is one."""
        assert self.document
        editors = {_taker("mask"): self.document.mask, **self.document.places}
        task = next((task for task, editor in editors.items() if editor.pixels.any()), "")
        self._turn_to(task)
        return bool(task)

    def select(self, task: str, values: Mapping[str, Any] | None = None) -> None:
        """Chooses the task of a new step. Values that name a model also set up the experiment."""
        self._close_step()
        if task and not (self.document and self.document.history.steps):
            self.first_task = task
        self._turn_to(task, values)

    def fill_first(self) -> None:
        """Turns to the task that takes a mask. After Apply, the present task is chosen again."""
        present = self.task
        self._turn_to(_taker("mask"))
        self._next_task = present

    def _turn_to(self, task: str, values: Mapping[str, Any] | None = None) -> None:
        self.task, self._next_task, values = task, "", dict(values or {})
        self.is_experiment &= task != Auto.name
        self.is_painting = bool(self.places and self.places.pixels.any())
        if task and task != self.last_task:
            self.last_task, self._tuning = task, {}
            self._leave_unsuited_model()
        if "model" in values:
            self.choose_model(values.pop("model"))
            self.is_experiment = "noise" in values
        for name, value in values.items():
            self.set(name, value)

    def set(self, name: str, value: Any) -> None:
        """Sets one setting of the task, its damage or the model. Setting an alternative chooses it."""
        kind, self._gesture = self.kind, name
        is_own = name in (*DESCRIBING, *kind.alternatives, kind.attachment and kind.attachment.name)
        if name in Tuning.specs():
            self._tuning[name] = value
        else:
            (self._own if is_own or self.is_editing else self._values[self.task])[name] = value
        if name in kind.alternatives:
            self._own[ALTERNATIVE] = name

    @property
    def _own(self) -> dict[str, Any]:
        """The task's values that belong to the document, or to its opened step."""
        return self.document.values[self.task] if self.document else {}

    def choose_model(self, name: str) -> None:
        """Chooses a model by its name or path, with its own settings."""
        self.model, self._tuning, self._gesture = name, {}, "model"

    @property
    def is_editing(self) -> bool:
        """Whether the choices are those of a step in the history."""
        return bool(self._aside)

    def open_step(self, index: int) -> None:
        """Takes up a step's settings, model and masks. From now on, changes are made to that step."""
        assert self.document
        if isinstance(self.document.history.steps[index].task, Auto):  # it is about to give way
            self.close_step()
            return
        self._aside = self._aside or (self.last_task, self.model, self._tuning)
        self.document.open_step(index)
        step = self.document.history.steps[index]
        self.task = self.last_task = step.task.name
        self.model, self._tuning, self.is_experiment = step.model_name, dict(step.tuning), False
        arrays = {
            name: each for name, each in step.arrays.items() if name in self.kind.alternatives
        }
        self._turn_to(self.task, step.task.changes() | arrays)

    def _close_step(self) -> None:
        if self.document and self._aside:
            self.document.open_step(None)
            (self.last_task, self.model, self._tuning), self._aside, self.task = self._aside, (), ""

    def close_step(self) -> None:
        """Turns from the opened step to the result of all."""
        self._close_step()
        self._resume_painting()

    def travel(self, is_back: bool) -> None:
        """Undoes or redoes a change of the steps. An opened step stays so, if only it was changed."""
        assert self.document
        history, index = self.document.history, self.document.opened
        before = history.chain.steps
        (history.undo if is_back else history.redo)()
        pairs = zip_longest(before, history.chain.steps)
        changed = [at for at, (old, new) in enumerate(pairs) if old is not new]
        if index is not None and changed == [index] and len(before) == len(history.steps):
            self.open_step(index)
        else:
            self.close_step()

    def update_step(self) -> None:
        """Puts the choices into the opened step, if they differ from it."""
        document = self.document
        if document and document.opened is not None and not self.missing:
            # Undo goes through the strokes first, so all else must be one change with them.
            is_painted = any(e.done or e.undone for e in (document.mask, *document.places.values()))
            gesture = document.mask, "paint" if is_painted else self._gesture
            step, history = self._made_step(), document.history
            if not step.is_like(history.steps[document.opened], document.image):
                history.edit(document.opened, step, gesture)

    def adopt(self, name: str, model: SparseModel) -> bool:
        """Chooses a model that was just saved, if it suits the task; and says whether it does."""
        if self.is_editing:  # or that step would change unasked
            self.close_step()
        if suits := self._serves(library.Entry(type(model), name)):
            self.choose_model(name)
        self._leave_unsuited_model()  # it may have replaced the one that was chosen
        return suits

    def suits(self, entry: library.Entry) -> bool:
        """Whether to offer a model for the task, or for the last one while none is chosen."""
        return entry.suits(kinds()[self.last_task].kind)

    def ignores_guide(self, entry: library.Entry) -> bool:
        """Whether the task has a guide, and this model would do without it."""
        kind, usual = kinds()[self.last_task], library.included()[library.DEFAULT].family
        if not (kind.attachment and kind.attachment.name == "guide" and entry.family):
            return False
        return entry.family is not usual and entry.family.usual_kind != kind.kind

    def purpose(self, entry: library.Entry) -> str:
        """What a model is for, in plain words."""
        return (
            "Ignores the guide, so edges stay soft." if self.ignores_guide(entry) else entry.summary
        )

    def _serves(self, entry: library.Entry) -> bool:
        """Whether a model may come to be the task's without being picked for it."""
        return self.suits(entry) and not self.ignores_guide(entry)

    def _leave_unsuited_model(self) -> None:
        entries = library.entries()
        if self.model in entries and not self._serves(entries[self.model]):
            self.choose_model(next(name for name in entries if self._serves(entries[name])))

    @property
    def kind(self) -> type[Task]:
        """The chosen task's class; plain `Task` while there is none."""
        return kinds().get(self.task, Task)

    @property
    def alternative(self) -> str:
        """Which of the task's alternatives is chosen, if it has any."""
        return self._own.get(ALTERNATIVE, next(iter(self.kind.alternatives), ""))

    @property
    def values(self) -> dict[str, Any]:
        """Every setting of the task, its damage and the model, whether it acts or not."""
        owners = self.kind, self.kind.damage, Tuning
        usual = {name: owner.default(name) for owner in owners for name in owner.specs()}
        lasting = {} if self.is_editing else self._values[self.task]
        return {**usual, **self.kind.alternatives, **lasting, **self._own, **self._tuning}

    @property
    def places(self) -> Places | None:
        """Where the step is painted in or out; None if it cannot be, or has a mask of its own."""
        if not (self.document and self.task) or self.is_experiment or self.task == _taker("mask"):
            return None
        return self.document.places[self.task]

    @property
    def _unchosen(self) -> dict[str, Any]:
        return {name: None for name in self.kind.alternatives if name != self.alternative}

    def stand_in(self) -> Task:
        """The task as it is set, with its example standing in for whatever has not been given."""
        assert self.document
        kind, values = self.kind, self.values
        example = kind.example([self.document.plane_image], 1.0)
        settings = {name: values[name] for name in (*kind.specs(), *kind.alternatives)}
        try:
            return replace(example, **settings | self._unchosen)
        except InputError:
            return example

    def acting(self) -> list[str]:
        """The task's settings that do something, given the others and the picture."""
        assert self.document
        task = self.stand_in()
        if self.is_experiment and task.sigma is None and not task.measures_noise:
            task = replace(task, sigma=self.values["noise"])  # as a trial tells it
        image = self.document.plane_image if self.is_experiment else self.document.image
        idle = task.idle(image) | self._unchosen.keys()
        return [name for name in task.specs() if name not in idle]

    def _attached(self) -> dict[str, Any]:
        """The attachment by its name, if the task needs one now. None: it has not been given."""
        given = self.kind.attachment
        if not (given and self.document) or given.name in self._unchosen:
            return {}
        if self.is_experiment and given.is_made_by_trials:
            return {given.name: self.stand_in().array}
        found = self.values.get(given.name, self.document.attachment(given.name))
        is_needed = given.is_required or given.name == self.alternative
        return {given.name: found} if is_needed or found is not None else {}

    @property
    def missing(self) -> str:
        """A sentence on what the user has yet to supply, or else nothing."""
        if not self.task:
            has_steps = self.document and self.document.history.steps
            advice = " Click a step to change it." if has_steps else ""
            return f"Choose a task for the next step, or export the picture as it is.{advice}"
        if (given := self.kind.attachment) and self._attached().get(given.name, "") is None:
            return given.prompt or f"Load the {given.name}: {given.help}."
        return ""

    @property
    def is_ready(self) -> bool:
        """Whether the picture has the size yet on which this step's masks are painted."""
        return bool(self.document and self.document.shape == self.document.image.shape)

    @property
    def can_apply(self) -> bool:
        """Whether these choices make a step that can be added to the document."""
        is_barred = self.missing or self.is_experiment or self.has_failed or self.is_editing
        is_empty = self.kind is Auto and not (self.is_undecided or self.remedies())
        return bool(self.document) and not (is_barred or is_empty)

    def _made_step(self) -> Step:
        """The step that these choices make. This loads the model."""
        document = self.document
        assert document
        values, places = self.values, self.places
        document.fit_masks()
        given = {name: values[name] for name in self.acting()} | self._attached() | self._tuning
        given |= {"skip": min(self.off)} if self.off else {}
        given |= {"axes": document.axes, "where": places and places.where}
        opened = None if document.opened is None else document.history.steps[document.opened]
        if opened and opened.model_name == self.model:  # its file may have gone, or been replaced
            return Step.of(self.kind, given, (self.model, opened.model), opened.files)
        return Step.of(self.kind, given, self.model)

    def drafts(self) -> Steps:
        """The steps that these choices stand for. They stay the same objects until those change."""
        if not self.document or self.missing:
            return ()
        if self.document.opened is not None:
            return (self.document.history.steps[self.document.opened],)
        if self.kind is not Auto:
            return self._kept([self._made_step()])
        return tuple(step for step in self._proposed() if step.task.name not in self.off)

    def is_last(self, step: Step) -> bool:
        """Whether no other step is to follow this one in what is shown."""
        assert self.document
        if self.is_editing:
            return True
        drafts = [each for each in self.document.drafts if each.task.name not in self.off]
        return step in [*self.document.earlier, *(drafts if self.task else ())][-1:]

    def _kept(self, steps: Sequence[Step]) -> Steps:
        """For each step, an earlier draft that is like it; for results are known by their steps."""
        document = self.document
        assert document
        document.drafts = tuple(next(filter(step.is_like, document.drafts), step) for step in steps)
        return document.drafts

    @property
    def surveyed(self) -> Image | None:
        """What Auto is to look at, once the earlier steps have made it."""
        document = self.document
        if not document or document.is_behind:
            return None
        return document.picture.image.with_axes(document.axes)

    @property
    def survey(self) -> Survey | None:
        """What Auto has found so far."""
        return self.surveys.get(image) if (image := self.surveyed) else None

    @property
    def off(self) -> frozenset[str]:
        """The tasks that Auto is not to do on this picture."""
        return self._own.get("off", frozenset())

    def remedies(self) -> list[Remedy]:
        """What Auto offers so far, whether ticked or not."""
        return self.survey.offered(self.off) if self.survey else []

    def _proposed(self) -> Steps:
        return self._kept([*map(self._made_step().answering, self.remedies())])

    @property
    def is_undecided(self) -> bool:
        """Whether Auto is chosen, and may yet find more."""
        return self.kind is Auto and not (self.survey and self.survey.progress == 1)

    def request(self) -> Request | None:
        """The preview to work on: of the first step that others wait for, or else of the last draft."""
        if not (document := self.document):
            return None
        history, drafts = document.history, self.drafts()
        steps = (*document.earlier, *drafts)
        picture, due = history.reached(needed := steps[:-1] if drafts else steps)
        if due:
            image = picture.pages[document.page].with_axes(due[0].axes)
            return Request(image, document.plane, needed[: len(needed) - len(due) + 1], is_due=True)
        if not drafts:
            return None
        image, values = picture.pages[document.page].with_axes(document.axes), self.values
        request = Request(image, document.plane, steps, self.with_cost)
        if self.is_experiment:
            damage = {name: values[name] for name in self.kind.damage.specs()}
            return replace(request, damage=self.kind.damage(**damage))
        result, left = history.reached(steps)
        known = Known(steps[-1], image, result.pages[document.page].with_axes(document.axes))
        return request if left or self.with_cost else replace(request, known=known)

    def chain(self) -> Steps:
        """The document's steps that are on, and any that these choices would add."""
        applied = self.document.history.applied if self.document else ()
        if not self.can_apply:
            return applied
        return (*applied, self._made_step()) if self.is_undecided else (*applied, *self.drafts())

    def chain_of(self, document: Document) -> Steps:
        """What exporting a document means: for any but this one, its steps, or else Auto's."""
        if document is self.document:
            return self.chain()
        other = copy(self)
        if self._aside:
            other.last_task, other.model, other._tuning = self._aside
        other.document, other._aside, other.first_task = None, (), Auto.name
        other.is_experiment = other.has_failed = False
        other.open(document)
        return other.chain()

    def reusable(self) -> Steps:
        """The same for other pictures, on which a chosen Auto decides anew."""
        if self.kind is Auto and self.document and not self.off >= {*Auto.specs()["skip"].choices}:
            return (*self.document.history.applied, self._made_step())
        return self.chain()

    def apply(self) -> None:
        """Adds the drafts to the document. What described the picture before them is forgotten."""
        if self.is_undecided:  # it gives way to its steps when those are known
            self._add([self._made_step()])
        else:
            self._add(self._proposed() if self.kind is Auto else self.drafts())

    def _add(self, steps: Sequence[Step]) -> None:
        assert self.document
        self.document.add(steps, [step for step in steps if step.task.name in self.off])
        self.document.places.pop(self.task, None)
        self.document.values.clear()
        self._turn_to(self._next_task)

    def adjust(self, task: str) -> None:
        """Applies what Auto has found so far, and opens its step of that task."""
        assert self.document
        self._add(self._proposed())
        names = [step.task.name for step in self.document.history.steps]
        self.open_step(len(names) - 1 - names[::-1].index(task))
