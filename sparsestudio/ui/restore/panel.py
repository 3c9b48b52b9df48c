"""The task, its model and its settings. Only controls that act are shown."""

from dataclasses import make_dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...engine.models.methods import Tuning
from ...engine.tasks.denoise import Denoise
from ...engine.tasks.depth.task import SamplingDamage
from ...engine.tasks.inpaint import MissingDamage
from ...engine.tasks.register import TASKS
from ...files.pictures.ranges import full_scale
from ..document import Document
from ..session import Session
from ..widgets.basics import (
    STRETCH,
    Fold,
    Segments,
    button,
    column,
    fill,
    label,
    row,
    scrolling,
    with_keys,
)
from ..widgets.picker import ModelPicker
from ..widgets.sliders import Form, short
from .depth import DepthTools
from .preview import Prepared, Request
from .tools import DeblurTools, MaskTools, Tools, UpscaleTools

TUNING = ("lam", "p", "nu", "coder", "slices")
TOOLS = {"inpaint": MaskTools, "upscale": UpscaleTools, "deblur": DeblurTools, "depth": DepthTools}


class TaskPanel(QFrame):
    changed = Signal()
    applied = Signal()
    keep_wanted = Signal()
    batch_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.last_task = session, "denoise"
        self.measured = 0.0
        options = {
            name: (name.capitalize(), task.icon, task.summary) for name, task in TASKS.items()
        }
        self.tasks = Segments(options, look="tiles")
        self.picker = ModelPicker(session, "Model")
        self.tools = {name: TOOLS.get(name, Tools)(session) for name in TASKS}
        self.noise = Form(Denoise, ["sigma", "strength", "colour_strength", "grain"])
        self.sigma = self.noise.controls["sigma"]
        self.measure = button("", lambda: self.sigma.choose(float(f"{self.measured:.3g}")))
        self.tuning = Form(Tuning, TUNING)
        self.untuned = label(
            "λ, p and ν act on analysis operators, such as GOAL. This model has none to set.",
            "muted",
            wrap=True,
        )
        self.advanced = Fold("Advanced", self.tuning, self.untuned)
        self.keep = button("Keep what it learned here…", self.keep_wanted.emit, "floppy-disk")
        self.keep.hide()
        self.damage = Form(
            make_dataclass("AnyDamage", [], bases=(SamplingDamage, MissingDamage), frozen=True)
        )
        self.scores = label(role="figure", wrap=True)
        purpose = label(
            "Degrades this picture on purpose, and scores the restoration against it.",
            "muted",
            wrap=True,
        )
        self.experiment = Fold("Experiment", self.scores, self.damage, purpose)
        self.hint = label(role="hint", wrap=True)
        self.apply = button("Apply", self.applied.emit, "check", primary=True)
        self.apply.setToolTip(
            with_keys("Add this as a step, so that another can follow", "Ctrl+Return")
        )
        self.settings = column(
            self.picker,
            *self.tools.values(),
            self.noise,
            self.measure,
            self.keep,
            self.advanced,
            self.experiment,
            gap=12,
        )
        fill(
            self,
            column(self.tasks, margin=12),
            scrolling(column(self.settings, self.hint, STRETCH, margin=(14, 0), gap=12)),
            row(self.apply, button("Batch…", self.batch_wanted.emit, "stack"), margin=12),
            gap=0,
        )
        self.setMinimumWidth(330)
        self.tasks.chosen.connect(self._chosen)
        self._sigmas: dict[str, float | None] = {}
        self._damages = {"denoise": 25.0, "deblur": 2.55}
        self._shown = ""
        self.picker.changed.connect(self.changed)
        for tools in self.tools.values():
            tools.changed.connect(self.changed)
        for form in (self.noise, self.tuning, self.damage):
            form.changed.connect(self.changed)
            form.refused.connect(session.fail)
        self.picker.changed.connect(self._forget_tuning)
        self.advanced.toggled.connect(self.changed)
        self.experiment.toggled.connect(self.changed)
        session.model_chosen.connect(self.picker.choose)

    @property
    def task(self) -> str:
        return self.tasks.current

    def select(self, task: str, values: dict[str, Any] | None = None) -> None:
        """An empty name selects no task. Each task keeps its own noise."""
        self.tasks.set_current(task)
        if task and task != self._shown:
            noise = self.damage.controls["noise"]
            if self._shown:
                self._sigmas[self._shown] = self.sigma.value
                self._damages[self._shown] = noise.value
            self.sigma.set_value(self._sigmas.get(task))
            noise.set_value(self._damages.get(task, 0.0))
            self.tuning.set_values(dict.fromkeys(TUNING))
            self.picker.offer(lambda entry: entry.suits(TASKS[task].kind))
            self._shown = self.last_task = task
        if values:
            self.tools[task].set_values(values)
            if "model" in values:
                self.picker.choose(values["model"])
                self.experiment.set_open("noise" in values)
            for form in (self.noise, self.tuning, self.damage):
                form.set_values(values)

    def _chosen(self, task: str) -> None:
        self.select(task)
        self.changed.emit()

    def _forget_tuning(self) -> None:
        if any(value is not None for value in self.tuning.values().values()):
            self.tuning.set_values(dict.fromkeys(TUNING))
            self.changed.emit()

    def request(self, document: Document) -> Request | None:
        """Shows the controls that act on this document, and returns what they ask for."""
        self.settings.setVisible(bool(self.task))
        self.apply.setEnabled(False)
        if not self.task:
            self._hint("Choose a task for the next step, or export the picture as it is.")
            return None
        kind, is_experiment = TASKS[self.task], self.experiment.is_open
        for name, tools in self.tools.items():
            tools.setVisible(
                name == self.task and name in TOOLS and not (is_experiment and name == "inpaint")
            )
        self.damage.show_only(kind.damage.specs())
        damage = kind.damage(**self.damage.values()) if is_experiment else None
        is_noisy = (
            kind.measures_noise or bool(damage and damage.noise)
            if self.sigma.value is None
            else self.sigma.value > 0
        )
        has_colour = document.image.planes[document.plane].colours.shape[2] == 3
        shown = {
            "strength": is_noisy,
            "colour_strength": is_noisy and has_colour,
            "grain": is_noisy and kind is Denoise,
        }
        self.noise.show_only(["sigma", *(name for name in shown if shown[name])])
        self.scores.setText("…\n")
        tools = self.tools[self.task]
        self._hint("" if is_experiment and self.task == "inpaint" else tools.missing())
        if self.hint.text():
            self.measure.hide()
            self.sigma.set_fallback(0, "", self.sigma.spec.span)
            return None
        self.apply.setEnabled(not is_experiment)
        values = (
            self.noise.values()
            | {n: c.value for n, c in self.tuning.controls.items()}
            | tools.values()
        )
        return Request(
            document.image,
            document.plane,
            kind,
            values,
            self.picker.name,
            self.advanced.is_open,
            damage,
        )

    def _hint(self, text: str) -> None:
        self.hint.setText(text)
        self.hint.setVisible(bool(text))

    def show_found(self, prepared: Prepared) -> None:
        """What was measured in the picture, and what the model would choose."""
        task, self.measured = prepared.restoration.task, prepared.sigma
        scale = full_scale(prepared.request.image)
        span = (0, max(0.25 * scale, 2 * self.measured))
        if task.measures_noise:
            self.sigma.set_fallback(float(f"{self.measured:.3g}"), "measured", span)
        else:
            self.sigma.set_fallback(
                task.sigma or 0, "as added" if task.sigma else "taken as clean", span
            )
        self.measure.setText(f"Remove the noise too (σ ≈ {short(float(f'{self.measured:.2g}'))})")
        self.measure.setVisible(
            not task.is_noisy and not task.measures_noise and self.measured > 0.008 * scale
        )
        tuning = prepared.step.model.defaults(task.kind)
        is_stack = len(prepared.restoration.image.stack_through(0)) > 1
        self.tuning.show_only(name for name in tuning if name != "slices" or is_stack)
        self.keep.setVisible(bool(prepared.step.model.record.get("adapts")))
        if prepared.trial and prepared.trial.bad is not None:
            self.damage.controls["bad"].set_fallback(prepared.trial.bad)
        self.untuned.setVisible(not tuning)
        for name, value in tuning.items():
            self.tuning.controls[name].set_fallback(value)
