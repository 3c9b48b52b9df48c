"""Train: a learning run that the sliders bend, and everything that can be seen of it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QFrame

from ...engine.core.errors import InputError
from ...engine.core.runs import Run
from ...engine.core.settings import Settings
from ...engine.models.course import Course, departure
from ...engine.models.model import Learned, SparseModel
from ...files import samples
from ...files.signals import SignalFile
from ...lessons.frames import Opening
from ...workflows import training
from ...workflows.kept_runs import keep_run
from ...workflows.projects import Training
from ...workflows.sources import as_noted, storable
from .. import dialogs, jobs
from ..model_dialogs import keep_as_file, keep_in_library
from ..session import Session
from ..theme import icon
from ..widgets.basics import button, column, fill, label, row, scrolling, splitter, tool
from ..widgets.cards import board, card
from ..widgets.plots import Progress
from ..widgets.sliders import Slider
from ..workspace import Workspace
from .crop import CropView, TrainingSet
from .history import ANIMATIONS, RunHistory, write_animation
from .panel import TrainPanel
from .views import ModelViews

FRAME_SECONDS = 1 / 36


class TrainWorkspace(Workspace):
    """The workspace for learning a model."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.job: jobs.Job[Learned] | None = None
        self.latest: Learned | None = None
        self.settings: Settings | None = None
        self.saved: SparseModel | None = None
        self.has_begun = False
        self.kept: SparseModel | None = None  # the run's model as it was last put among the runs
        self.kept_at: Path | None = None
        self.replayable: SparseModel | None = None  # the start, if this method made it
        self.original: SparseModel | None = None  # of the replay that is running
        self.iterations: list[int] = []
        self.curves: dict[str, list[float]] = defaultdict(list)

        self.panel, self.views, self.crop = (TrainPanel(session), ModelViews(session), CropView())
        self.progress, self.state = Progress(), label(role="figure")
        self.play = button("Start", self.toggle, "play-fill", primary=True)
        self.step = tool("skip-forward", "One step", lambda: self._allow(1))
        self.reset = tool(
            "arrow-counter-clockwise", "Reset: back to the start", self._confirm_reset
        )
        self.replay = button("Replay", self._replay, "repeat")
        self.replay.setToolTip(
            "Make the start's run again, with each slider moved at its iteration"
        )
        self.compare = tool("columns", "Compare with earlier runs", self._compare)
        self.save = button("Save model…", lambda: self._keep(keep_in_library), "floppy-disk")

        controls = column(
            row(self.play, self.replay, self.step, self.reset),
            row(self.save, self.compare),
            margin=12,
        )
        side = column(scrolling(self.panel), controls, gap=0)
        side.setMinimumWidth(280)

        self.history, self.scrubber = RunHistory(), Slider()
        self.scrubber.setAccessibleName("History")
        self.scrubber.setToolTip("Drag back to see the model as it was")
        self.scrubber.setRange(0, 1000)
        self.scrubber.setValue(1000)
        self.scrubber.valueChanged.connect(self._draw)
        film = tool("film-strip", "Export the run as an animation…", self.export_animation)
        cost = card("Cost", self.state, self.progress, row(label("History"), self.scrubber, film))
        atoms, gram, spectrum = self.views.cards
        cards = [[atoms, atoms, gram], [cost, spectrum, self.crop.card]]
        plots = board(QFrame(), cards, rows=(3, 2), columns=(15, 12, 14))
        fill(self, panes := splitter(side, plots, sizes=(300, 1000)))
        session.remember("train/panes", panes)

        self._restart = QTimer(self, singleShot=True, interval=150)
        self._restart.timeout.connect(self.prepare)
        self.panel.setup_changed.connect(self._restart.start)
        self.panel.start_changed.connect(self._adopt_start)
        self.panel.tuned.connect(self._tune)
        self.crop.noise_found.connect(self.panel.show_noise)
        self.crop.signals_found.connect(self.panel.show_signals)
        self.prepare()

    def receive(self, paths: Sequence[Path]) -> None:
        if self.has_begun:
            self.session.fail("Reset the run first, to train on other images.")
        elif paths[0].suffix.lower() == ".npz" or SignalFile(path=paths[0]).may_be_a_model:
            self.panel.start.choose(str(paths[0]))
        else:
            self.panel.set_sources(paths)

    def unsaved(self) -> list[str]:
        is_unsaved = self.has_begun and self.latest and self.latest.model is not self.saved
        return ["the model in Train"] if is_unsaved else []

    def unsaved_training(self) -> Training | None:
        if not (self.latest and self.unsaved()):
            return None
        return Training(self.latest.model, self.panel.method.name, storable(self.panel.sources))

    def resume_training(self, run: Training) -> bool:
        if not self._may_drop("Recover anyway"):
            return False
        with QSignalBlocker(self.panel):  # each of these changes would start a new run
            self.panel.choose_method(run.method)
            self.panel.use_samples()
            self.panel.set_sources(as_noted(run.sources, run.model.record))
            self.panel.form.set_values(self.panel.method.settings_from({}, run.model).values())
        self._continue_from(run.model)
        return True

    def _continue_from(self, model: SparseModel) -> None:
        """A run that counts as begun, and holds its model even if its images have gone."""
        self._keep_run()
        self.prepare(model)
        self.has_begun, self.latest = True, Learned(model, 0, {}, 0.0)
        self.history.add(self.latest)
        self._draw()
        self._show_state()

    def _may_drop(self, action: str) -> bool:
        question = "The model in Train has not been saved."
        return self._keep_run() or not self.unsaved() or dialogs.confirm(self, question, action)

    def _keep_run(self) -> bool:
        """Puts the run among those that Explore compares, and returns whether it is there."""
        if self.latest and self.has_begun and self.latest.model is not self.kept:
            try:
                self.kept_at = keep_run(self.latest.model, self.panel.method.name, self.kept_at)
            except InputError as error:
                self.session.tell(f"The run could not be kept: {error}")
                return False
            self.kept = self.latest.model
        return True

    def _compare(self) -> None:
        if self._keep_run() and self.kept_at:
            self.session.opening_wanted.emit(Opening("explore", str(self.kept_at), page="compare"))

    @property
    def is_running(self) -> bool:
        """Whether the run is taking steps, rather than paused or at rest."""
        return bool(
            self.job and not self.job.is_paused and not (self.latest and self.latest.progress >= 1)
        )

    def _adopt_start(self) -> None:
        """Continuing from a model begins with the settings that made it."""
        method, name = self.panel.method, self.panel.start.name

        def adopted(start: SparseModel | None) -> None:
            if (method, name) == (self.panel.method, self.panel.start.name) and not self.has_begun:
                if start:
                    self.panel.form.set_values(method.settings_from({}, start).values())
                course = Course.of(start) if start else None
                self.replayable = start if course and course.method == method.name else None
                self.prepare()

        self.replayable = None
        self._forget()
        jobs.call(lambda: training.starting_model(method, name), adopted, self._fail)

    def _forget(self) -> None:
        if self.job:
            self.job.stop()
        self.job = self.latest = self.original = self.kept = self.kept_at = None
        self.has_begun = False
        self.iterations, self.curves = [], defaultdict(list)
        self.history = RunHistory()
        self.scrubber.setValue(self.scrubber.maximum())
        self.progress.clear()
        self._restart.stop()
        self._show_state()

    def prepare(
        self, first: SparseModel | None = None, original: SparseModel | None = None
    ) -> None:
        """Makes a new run, paused on its first snapshot: from `first`, or else the chosen start.

        With an `original`, the run is a replay of that.
        """
        self._forget()
        self.original = original
        method, start = self.panel.method, self.panel.start.name
        try:
            self.settings = settings = method.settings(**self.panel.form.values())
        except InputError as error:
            self._fail(str(error))
            return
        in_colour = settings.values().get("colours") == "rgb"
        sources = self.panel.sources or samples.training(method.paired, in_colour)

        def run() -> Run[Learned]:
            if original:
                yield from training.replay(method, sources, original)
            else:
                begin = first or training.starting_model(method, start)
                yield from training.learn(method, sources, settings, begin)

        self.crop.begin(TrainingSet(self.panel.sources, method.paired))
        self.job = jobs.Job(
            run(), self._receive, self._fail, resident=True, interval=FRAME_SECONDS, steps=0
        )
        self._show_state()

    def _replay(self) -> None:
        self.prepare(original=self.replayable)
        self._allow(jobs.FOREVER)

    def toggle(self) -> None:
        """Starts, pauses or continues the run."""
        self._allow(0 if self.is_running else jobs.FOREVER)

    def _allow(self, steps: float) -> None:
        if not self.job and self.has_begun and self.latest:  # after a failure
            self._continue_from(self.latest.model)
        elif not self.job or self._restart.isActive():
            self.prepare()
        if self.job:
            self.has_begun = True
            if steps and self.latest and self.latest.progress >= 1:
                self.job.send(self.settings)  # a run that has come to rest starts another stretch
                self.latest = replace(self.latest, progress=0.0)
            self.job.allow(steps)
            if steps:
                self.scrubber.setValue(self.scrubber.maximum())
            else:
                self._keep_run()
            self._show_state()

    def _confirm_reset(self) -> None:
        if self._may_drop("Reset anyway"):
            self.prepare()

    def _tune(self) -> None:
        if not (self.job and self.settings):
            return
        self.original = None  # a hand on a slider takes a replay over
        settings = replace(self.settings, **self.panel.form.live.values())
        self.job.send(settings)
        self._note(settings, self.latest if self.has_begun else None)

    def _note(self, settings: Settings, after: Learned | None) -> None:
        """Takes new settings, and marks those that changed after that snapshot."""
        earlier, self.settings = self.settings, settings
        for name, spec in settings.specs().items():
            if after and getattr(settings, name) != getattr(earlier, name):
                self.progress.cost.mark(after.iteration, spec.symbol or spec.label)

    def _follow_replay(self, original: SparseModel, snapshot: Learned) -> None:
        """Moves the sliders as the replay does, and says at its end how it came out."""
        if self.latest and snapshot.iteration <= self.latest.iteration:  # the course's next leg
            self.iterations, self.curves, self.latest = [], defaultdict(list), None
            self.history = RunHistory()
            self.progress.clear()
        if course := Course.of(snapshot.model):
            values = course.legs[-1].last_settings
            self._note(self.panel.method.settings(**values), self.latest)
            self.panel.form.set_values(values)
        if snapshot.progress >= 1:
            self.original = None
            remark = departure(original, snapshot.model)
            self.session.tell(remark or "The replay gave the same atoms.")

    def _receive(self, snapshots: list[Learned]) -> None:
        for snapshot in snapshots:
            if self.original:
                self._follow_replay(self.original, snapshot)
            self.latest = snapshot
            self.history.add(snapshot)
            self.iterations.append(snapshot.iteration)
            for name, value in snapshot.curves.items():
                self.curves[name].append(value)
        if snapshots[-1].progress >= 1:
            self._keep_run()
        if self.isVisible() or not self.has_begun:
            self._draw()
        self._show_state()

    def showEvent(self, event: object) -> None:
        self._draw()

    def hideEvent(self, event: object) -> None:
        self._keep_run()

    @property
    def shown(self) -> Learned | None:
        """The latest snapshot, or the one that the history has been dragged back to."""
        share = self.scrubber.value() / self.scrubber.maximum()
        kept = self.history.kept
        return kept[int(share * len(kept))] if share < 1 and self.latest else self.latest

    def _draw(self) -> None:
        if shown := self.shown:
            self.views.show_model(shown.model)
            self.crop.show_snapshot(shown)
            self.progress.show_curves(self.curves, self.iterations)
            self.progress.cost.point_at(None if shown is self.latest else shown.iteration)
            self.state.setText(
                f"iteration {shown.iteration}" + " · at rest" * (shown.progress >= 1)
            )

    def present(self, opening: Opening) -> None:
        if not self._may_drop("Start anew"):
            return
        self.panel.choose_method(opening.model)
        self.panel.set_sources(opening.sources)  # first, since planted signals set sizes
        self.panel.form.set_values(dict(opening.values))
        if opening.start:
            self.panel.start.choose(opening.start)

    def export_animation(self) -> None:
        """Asks for a path, and saves the run there as an animation."""
        snapshots, stage = list(self.history.kept), self.views.stage.value()
        if snapshots and (
            path := dialogs.choose_target(self, "Export the run", "training.gif", ANIMATIONS)
        ):
            self.session.save(path, lambda: write_animation(snapshots, stage, path))

    def _fail(self, message: str) -> None:
        self.job = None
        self.has_begun &= self.latest is not None
        self._show_state()
        self.session.fail(message)

    def _show_state(self) -> None:
        latest, is_running = self.latest, self.is_running
        text = "Pause" if is_running else "Continue" if self.has_begun else "Start"
        if text != self.play.text():
            self.play.setText(text)
            self.play.setIcon(icon("pause-fill" if is_running else "play-fill", "white"))
        if not latest:
            self.state.setText("getting ready…" if self.job else "")
        self.panel.set_locked(self.has_begun)
        self.replay.setVisible(bool(self.replayable) and not self.has_begun)
        self.reset.setEnabled(self.has_begun)
        self.compare.setEnabled(self.has_begun and latest is not None)
        self.save.setEnabled(latest is not None)
        progress = (latest.progress if latest else -1.0) if is_running else 1.0
        self.session.busy.emit(self, "Training", progress, self.toggle)

    def export(self) -> None:
        self._keep(keep_as_file)

    def _keep(self, how: Callable[..., None]) -> None:
        if self.shown:
            model = self.shown.model
            how(self, self.session, model, lambda: setattr(self, "saved", model))
