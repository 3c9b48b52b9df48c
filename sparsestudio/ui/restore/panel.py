"""The panel that shows the choices for the next step, and sends changes to them."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...engine.models.methods import Tuning
from ...workflows.auto import Auto, kinds
from ...workflows.previewing import Prepared
from ..session import Session
from ..widgets import basics
from ..widgets.basics import STRETCH, Fold, Segments, button, column, fill, label, row, tool
from ..widgets.picker import ModelPicker
from ..widgets.sliders import Form
from .places import PlacesFold
from .tools.auto import AutoTools
from .tools.base import Tools
from .tools.inpaint import InpaintTools
from .tools.register import TOOLS

UNTUNED = "λ, p and ν act on analysis operators, such as GOAL. This model has none to set."
WAITING = "The earlier steps are being worked out."
APPLYING = {
    False: ("Apply", "Add this as a step, so that another can follow"),
    True: ("Done", "Show the result of all steps"),
}
PURPOSE = "Degrades this picture on purpose, and scores the restoration against it."


class TaskPanel(QFrame):
    """The tasks' tiles, the model, the chosen task's tools, and Apply."""

    changed = Signal()
    look_changed = Signal()
    move_wanted = Signal(int, int)  # of the opened step, from and to
    delete_wanted = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.choices = session, session.choices
        self._tools: dict[str, Tools] = {}
        self._listed = "", ""  # the task and the model that the picker shows
        tiles = {
            name: ("Auto" if task is Auto else name.capitalize(), task.icon, task.summary)
            for name, task in kinds().items()
        }
        self.tasks = Segments(tiles, look="tiles")
        self.picker = ModelPicker(
            session, "Model", self.choices.suits, purpose=self.choices.purpose
        )
        self.own, self.damages = column(), column()
        self.keep = button("Keep what it learned here…", None, "floppy-disk")
        self.tuning, self.untuned = Form(Tuning), label(UNTUNED, "muted", wrap=True)
        self.advanced = Fold("Advanced", self.tuning, self.untuned)
        self.tuning.controls["solver"].setFixedWidth(170)
        basics.append(self.advanced.aside, self.tuning.controls["solver"])
        self.scores, self.hint = label(role="figure", wrap=True), label(role="hint", wrap=True)
        purpose = label(PURPOSE, "muted", wrap=True)
        self.experiment = Fold("Experiment", self.scores, self.damages, purpose)
        self.apply, self.batch = (
            button("Apply", None, "check", True),
            button("Batch…", None, "stack"),
        )
        self.places, self.title = PlacesFold(self.choices), label(role="heading")
        self.earlier = tool("arrow-up", "Do this step earlier", lambda: self._move(-1))
        self.later = tool("arrow-down", "Do this step later", lambda: self._move(1))
        delete = tool("trash", "Delete this step", lambda: self.delete_wanted.emit(self._opened))
        self.heading = row(self.title, STRETCH, self.earlier, self.later, delete, gap=0)
        folds = column(self.places, self.advanced, self.experiment, gap=2)
        self.settings = column(self.picker, self.own, self.keep, folds, gap=12)
        page = basics.scrolling(
            column(self.heading, self.settings, self.hint, STRETCH, margin=(14, 0), gap=6)
        )
        page.setMinimumWidth(330)
        fill(
            self, column(self.tasks, margin=12), page, row(self.apply, self.batch, margin=12), gap=0
        )
        self.places.changed.connect(self.changed)
        self.places.look_changed.connect(self.look_changed)
        self.keep.hide()
        self.tuning.show_only(())
        for signal, send in (
            (self.tasks.chosen, self.choices.select),
            (self.picker.changed, lambda: self.choices.choose_model(self.picker.name)),
            (self.tuning.edited, self.choices.set),
            (self.advanced.toggled, lambda is_on: setattr(self.choices, "with_cost", is_on)),
            (self.experiment.toggled, lambda is_on: setattr(self.choices, "is_experiment", is_on)),
        ):
            signal.connect(send)
            signal.connect(self.changed)

    @property
    def _opened(self) -> int:
        assert self.choices.document and self.choices.document.opened is not None
        return self.choices.document.opened

    def _move(self, places: int) -> None:
        self.move_wanted.emit(self._opened, self._opened + places)

    @property
    def tools(self) -> Tools:
        """The chosen task's tools, which are made when they are first needed."""
        if (task := self.choices.task) not in self._tools:
            self._tools[task] = tools = TOOLS.get(task, Tools)(self.session)
            tools.changed.connect(self.changed)
            tools.look_changed.connect(self.look_changed)
            if isinstance(tools, AutoTools):
                tools.dust_wanted.connect(self._find_dust)
            basics.append(self.own, tools)
            basics.append(self.damages, tools.damage)
        return self._tools[task]

    def _find_dust(self) -> None:
        """Dust goes first, or the other steps would smear or sharpen it."""
        self.choices.fill_first()
        self.changed.emit()
        assert isinstance(self.tools, InpaintTools)
        self.tools.finder.click()

    @property
    def painter(self) -> Tools | PlacesFold | None:
        """What a drag on the picture goes to; nothing, until the picture has its size."""
        if not self.choices.is_ready:
            return None
        return self.places if self.places.editor() else self.tools

    @property
    def controls(self) -> dict[str, Any]:
        """The control of each setting of the task, its damage and the model."""
        return self.tools.form.controls | self.tools.damage.controls | self.tuning.controls

    def show_choices(self) -> None:
        """Brings every control into line with the choices."""
        choices, is_ready = self.choices, self.choices.is_ready
        missing = choices.missing if is_ready or not choices.task else WAITING
        self.tasks.set_current("" if choices.is_editing else choices.task)
        self._show_heading()
        if self._listed != (listed := (choices.task, choices.model)):
            self._listed = listed
            self.picker.show_model(choices.model)
        if is_ready:
            self.tools.show_choices()
            self.places.show_choices()
        self.rest(but=choices.task)
        for task, tools in self._tools.items():
            tools.setVisible(task == choices.task)
            tools.damage.setVisible(task == choices.task)
        self.tuning.set_values(choices.values)
        self.advanced.set_open(choices.with_cost)
        self.experiment.set_open(choices.is_experiment)
        is_plain = choices.kind is Auto or self.places.editor()  # a brush takes these folds' room
        self.advanced.setVisible(not is_plain)
        self.picker.setVisible(not self.places.editor())
        self.experiment.setVisible(not (is_plain or choices.is_editing))
        if choices.kind is Auto:
            self.keep.hide()
        self.settings.setVisible(bool(choices.task) and is_ready)
        self.scores.setText("…\n")
        self.hint.setText(missing)
        self.hint.setVisible(bool(missing))
        self.apply.setEnabled(choices.can_apply or choices.is_editing)
        text, tip = APPLYING[choices.is_editing]
        self.apply.setText(text)
        self.apply.setToolTip(basics.with_keys(tip, "Ctrl+Return"))

    def rest(self, but: str | None = None) -> None:
        """Stops the work of every task's tools, or of all but one's."""
        for task in self._tools.keys() - {but}:
            self._tools[task].rest()

    def _show_heading(self) -> None:
        document = self.choices.document
        self.heading.setVisible(self.choices.is_editing)
        if document and (index := document.opened) is not None:
            history = document.history
            state = "" if history.is_on(index) else ", switched off"
            self.title.setText(f"Step {index + 1}: {self.choices.task.capitalize()}{state}")
            self.earlier.setEnabled(index > 0)
            self.later.setEnabled(index + 1 < len(history.steps))

    def show_prepared(self, prepared: Prepared) -> None:
        """Shows what was measured in the picture, and the model's settings that act."""
        step = prepared.step
        usual = step.model.defaults(step.task.kind)
        self.tools.show_prepared(prepared)
        self.tuning.show_only(usual.keys() - step.idle(prepared.restoration.image))
        self.untuned.setVisible(not usual)
        if not step.task.uses_model(prepared.restoration.image):
            self.picker.hide()
            self.advanced.hide()
        if self.places.editor() or (usual and self.choices.with_cost):  # to make room
            self.tools.findings.hide()
        self.keep.setVisible(bool(step.model.record.get("adapts")))
        for name, value in usual.items():
            self.tuning.controls[name].set_fallback(value)
