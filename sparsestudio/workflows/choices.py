"""What the user has chosen in Restore, and what follows from it. The panel only shows this."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..engine.core.errors import InputError
from ..engine.models.methods import Tuning
from ..engine.models.model import SparseModel
from ..engine.tasks.register import TASKS
from ..engine.tasks.task import Task
from ..files import library
from .document import Document
from .previewing import Request
from .steps import Step


class Choices:
    """The task, its values and its model for the next step, and the document that they are for.

    Each task keeps its own values. The model's settings last until the task or the model changes.
    """

    def __init__(self) -> None:
        self.document: Document | None = None
        self.task, self.last_task = "", next(iter(TASKS))  # "": no step is being prepared
        self.model = library.DEFAULT
        self.is_experiment = self.with_cost = False
        self.has_failed = False  # the preview of these choices
        self._values: dict[str, dict[str, Any]] = defaultdict(dict)
        self._alternatives: dict[str, str] = {}
        self._tuning: dict[str, Any] = {}

    def open(self, document: Document | None) -> None:
        """Turns to a document, with the task that its sample, mask, guide or steps suggest."""
        self.document = document
        if not document:
            return
        takers = {kind.attachment.name: name for name, kind in TASKS.items() if kind.attachment}
        if sample := document.sample:
            document.sample = None
            self.select(sample.task, sample.settings)
        elif document.mask.is_unsaved:
            self.select(takers["mask"])
        elif document.history.position:
            self.select("")
        else:
            self.select(takers["guide"] if document.guide else self.last_task)

    def select(self, task: str, values: Mapping[str, Any] | None = None) -> None:
        """Chooses a task. Values that name a model, as a lesson's do, also set up the experiment."""
        self.task, values = task, dict(values or {})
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
        (self._tuning if name in Tuning.specs() else self._values[self.task])[name] = value
        if name in self.kind.alternatives:
            self._alternatives[self.task] = name

    def choose_model(self, name: str) -> None:
        """Chooses a model by its name or path, with its own settings."""
        self.model, self._tuning = name, {}

    def adopt(self, name: str, model: SparseModel) -> bool:
        """Chooses a model that was just saved, if it suits the task; and says whether it does."""
        if suits := self._serves(library.Entry(type(model), name)):
            self.choose_model(name)
        self._leave_unsuited_model()  # it may have replaced the one that was chosen
        return suits

    def suits(self, entry: library.Entry) -> bool:
        """Whether to offer a model for the task, or for the last one while none is chosen."""
        return entry.suits(TASKS[self.last_task].kind)

    def ignores_guide(self, entry: library.Entry) -> bool:
        """Whether the task has a guide, and this model would do without it."""
        kind, usual = TASKS[self.last_task], library.included()[library.DEFAULT].family
        if not (kind.attachment and kind.attachment.name == "guide" and entry.family):
            return False
        return entry.family is not usual and entry.family.usual_kind != kind.kind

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
        return TASKS.get(self.task, Task)

    @property
    def alternative(self) -> str:
        """Which of the task's alternatives is chosen, if it has any."""
        return self._alternatives.get(self.task, next(iter(self.kind.alternatives), ""))

    @property
    def values(self) -> dict[str, Any]:
        """Every setting of the task, its damage and the model, whether it acts or not."""
        owners = self.kind, self.kind.damage, Tuning
        usual = {name: owner.default(name) for owner in owners for name in owner.specs()}
        return {**usual, **self.kind.alternatives, **self._values[self.task], **self._tuning}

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
            return "Choose a task for the next step, or export the picture as it is."
        if (given := self.kind.attachment) and self._attached().get(given.name, "") is None:
            return given.prompt or f"Load the {given.name}: {given.help}."
        return ""

    @property
    def can_apply(self) -> bool:
        """Whether these choices make a step that can be added to the document."""
        return bool(self.document) and not (self.missing or self.is_experiment or self.has_failed)

    def request(self) -> Request | None:
        """The preview that these choices ask for; None while something is missing."""
        if not (document := self.document) or self.missing:
            return None
        kind, values = self.kind, self.values
        given = {name: values[name] for name in self.acting()} | self._attached() | self._tuning
        given |= {"axes": document.axes} if document.axes else {}
        damage = {name: values[name] for name in kind.damage.specs()}
        tried = kind.damage(**damage) if self.is_experiment else None
        return Request(
            document.image, document.plane, kind, given, self.model, self.with_cost, tried
        )

    def chain(self) -> list[Step]:
        """The document's steps, and the one that these choices would add."""
        applied = self.document.history.applied if self.document else []
        request = self.request() if self.can_apply else None
        return [*applied, request.step()] if request else applied
