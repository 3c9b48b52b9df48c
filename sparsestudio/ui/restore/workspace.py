"""Restore: keeps the panel, the preview and the canvas in step with the current document."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QPointF
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QStackedLayout

from ...engine.evaluation.scores import scores
from ...engine.restoring.scheduling import Piece
from ...files.samples import samples
from ...lessons.frames import Opening
from .. import dialogs, jobs
from ..model_dialogs import keep_in_library
from ..session import Session
from ..widgets.basics import splitter
from ..widgets.layers import mask_layer
from ..workspace import Workspace
from .depth import DepthTools
from .output import Output
from .panel import TaskPanel
from .preview import Preview, View
from .sidebar import Sidebar
from .stage import Stage
from .tools import MaskTools
from .welcome import Welcome


class RestoreWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.preview = Preview(self)
        self.sidebar, self.stage, self.panel = Sidebar(session), Stage(session), TaskPanel(session)
        self.output = Output(self)
        self.welcome = Welcome(session, lambda: session.open(dialogs.choose_files(self, "Open")))
        self.bench = splitter(self.sidebar, self.stage, self.panel, sizes=(200, 800, 330))
        self.pages = QStackedLayout(self)
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.bench)
        session.remember("restore/panes", self.bench)
        self.mask_tools = cast(MaskTools, self.panel.tools["inpaint"])
        self.depth_tools = cast(DepthTools, self.panel.tools["depth"])
        self._was_experiment = False
        self._subject: object = None

        canvas = self.stage.canvas
        for signal, slot in (
            (session.current_changed, self._show_document),
            (self.panel.changed, self.refresh),
            (self.panel.applied, self.output.apply),
            (self.panel.batch_wanted, self.output.open_batch),
            (self.sidebar.close_wanted, self.close_document),
            (self.sidebar.undo_wanted, self.undo),
            (self.sidebar.redo_wanted, self.redo),
            (self.sidebar.step_chosen, self.go_to),
            (self.sidebar.contrast.changed, self._show_scene),
            (self.stage.planes.moved, self.refresh),
            (self.mask_tools.brush_changed, self._show_brush),
            (canvas.view_changed, self._look),
            (canvas.stroked, self._paint),
            (canvas.stroke_ended, lambda: self.refresh() if self.is_painting else None),
            (self.depth_tools.look_changed, self._show_scene),
            (self.panel.keep_wanted, self._keep_adapted),
            (self.preview.prepared, self._show_prepared),
            (self.preview.arrived, self._show_pieces),
            (self.preview.advanced, self.output.show_progress),
            (self.preview.failed, self._fail),
        ):
            signal.connect(slot)

    def receive(self, paths: Sequence[Path]) -> None:
        if paths[0].suffix.lower() in (".npz", ".mat"):
            self.panel.picker.choose(str(paths[0]))
        elif paths[0].suffix.lower() == ".toml" and self.session.current:
            self.output.apply_recipe(paths[0])
        else:
            super().receive(paths)

    def present(self, opening: Opening) -> None:
        sample = next(each for each in samples() if each.title == opening.sample)
        self.session.open_sample(
            replace(sample, task=opening.task, settings={**opening.values, "model": opening.model})
        )

    def export(self) -> None:
        self.output.export()

    def unsaved(self) -> list[str]:
        names = [document.name for document in self.session.documents if document.is_unsaved]
        return names + ["a batch that is under way"] * self.output.is_batching

    def close_document(self) -> None:
        document = self.session.current
        question = f"Your work on {document and document.name} has not been exported."
        if document and (
            not document.is_unsaved or dialogs.confirm(self, question, "Close anyway")
        ):
            self.session.close(document)

    @property
    def is_painting(self) -> bool:
        return self.panel.task == "inpaint" and not self.panel.experiment.is_open

    def undo(self) -> None:
        self._travel(-1)

    def redo(self) -> None:
        self._travel(1)

    def _travel(self, direction: int) -> None:
        """Through the mask's strokes while there are any, and then through the steps."""
        if not (document := self.session.current) or self.output.is_busy:
            return
        if self.is_painting and (document.mask.done if direction < 0 else document.mask.undone):
            self.preview.stop()
            (document.mask.undo if direction < 0 else document.mask.redo)()
            self.refresh()
        elif 0 <= document.history.position + direction <= len(document.history.steps):
            self.go_to(document.history.position + direction)

    def go_to(self, position: int) -> None:
        document = self.session.current
        assert document
        document.history.go_to(position)
        self.panel.select("")
        self.refresh()

    def _show_document(self) -> None:
        self.preview.clear()
        self.stage.clear()
        document = self.session.current
        self.pages.setCurrentWidget(self.bench if document else self.welcome)
        if document and not self.sidebar.images.hasFocus():
            self.stage.canvas.setFocus()
        if document:
            sample, document.sample = document.sample, None
            if sample:
                self.panel.select(sample.task, sample.settings)
            else:
                task = "depth" if document.guide else self.panel.last_task
                task = "" if document.history.position else task
                self.panel.select("inpaint" if document.mask.is_unsaved else task)
            self.stage.planes.show_document(document)
            self.refresh()

    def refresh(self) -> None:
        """Asks for the preview that the controls describe."""
        if not (document := self.session.current):
            return
        self.output.cancel()
        request = self.panel.request(document)
        subject = (document.image, document.plane, self.panel.task)
        if not request or subject != self._subject:
            self.preview.clear()
        self._subject = subject
        if self.is_painting or not self.preview.shown:
            self._show_scene()
        if request:
            self._look()
            self.preview.request(request)
        else:
            self.stage.show_curves({})
        history, mask = document.history, document.mask
        self.sidebar.show_steps(
            document,
            can_undo=bool(history.position or (self.is_painting and mask.done)),
            can_redo=bool(
                history.position < len(history.steps) or (self.is_painting and mask.undone)
            ),
        )
        self._show_brush()

    def showEvent(self, event: object) -> None:
        self._look()

    hideEvent = showEvent

    def _look(self) -> None:
        """Out of sight, the preview leaves the cores to the other workspaces."""
        if (document := self.session.current) and (scene := self.stage.canvas.scene):
            to_shares = QTransform.fromScale(1 / scene.before.shape[1], 1 / scene.before.shape[0])
            areas = self.stage.canvas.looked_at() if self.isVisible() else []
            self.preview.look(View(document.plane, [*map(to_shares.mapRect, areas)]))

    def _show_scene(self) -> None:
        document = self.session.current
        assert document
        history, prepared, index = document.history, self.preview.shown, document.plane
        before, after, trial = document.image.planes[index], None, prepared and prepared.trial
        extras: dict[str, Any] = (
            {"mask": mask_layer(self.mask_tools.mask)} if self.is_painting else {}
        )
        if prepared and self.preview.result:
            index = 0 if trial else index
            before = prepared.restoration.image.planes[index]
            after = self.preview.result.planes[index]
            extras["ready"] = {tile for tile in self.preview.ready if tile.plane == index}
            extras["titles"] = {"before": "Degraded", "after": "Restored"} if trial else {}
            if self.panel.task == "depth" and self.depth_tools.before:
                before, extras["overlay"] = self.depth_tools.before, self.depth_tools.overlay()
                extras["titles"]["before"] = self.depth_tools.comparison.currentText()
        elif history.position and not self.panel.task:
            before, after = history.states[0].pages[document.page].planes[index], before
            extras["titles"] = {"before": "Original"}
        refit, self._was_experiment = bool(trial) != self._was_experiment, bool(trial)
        truth = trial.clean.planes[0] if trial else None
        self.stage.show_planes(before, after, document.display, truth, refit, **extras)
        self.sidebar.contrast.refresh()
        self._show_brush()
        self._show_profile()

    @property
    def is_profiling(self) -> bool:
        return self.panel.task == "depth" and self.depth_tools.profile.isChecked()

    def _show_brush(self) -> None:
        self.stage.canvas.brush = (
            self.mask_tools.radius if self.is_painting else 0.01 * self.is_profiling
        )

    def _show_profile(self) -> None:
        (before, after, _), scene, tools = (
            self.stage.shown,
            self.stage.canvas.scene,
            self.depth_tools,
        )
        if scene:
            scene.line = tools.line if self.is_profiling else None
            self.stage.canvas.update()
        self.stage.show_profile(tools.profiles(before, after) if self.is_profiling else {})

    def _keep_adapted(self) -> None:
        if prepared := self.preview.shown:
            index = 0 if prepared.trial else prepared.request.plane
            if model := prepared.restoration.adaptations[index].model:
                keep_in_library(self, self.session, model)

    def _paint(self, start: QPointF, end: QPointF, begins: bool) -> None:
        scene = self.stage.canvas.scene
        if self.is_profiling:
            self.depth_tools.draw_line(start, end, begins)
            self._show_profile()
        elif scene and scene.mask and not self.output.is_busy:
            scene.mask.invalidate(self.mask_tools.paint(start, end, begins))
            self.stage.canvas.update()

    def _show_prepared(self) -> None:
        prepared = self.preview.current
        assert prepared
        self.panel.show_found(prepared)
        if prepared.step.task.name == "depth":
            self.depth_tools.compare(prepared)
        self._show_scene()
        if not (
            prepared.trial
            or (
                prepared.request.with_cost and prepared.step.model.defaults(prepared.step.task.kind)
            )
        ):
            self.stage.show_curves({})

    def _show_pieces(self, pieces: list[Piece]) -> None:
        prepared, result = self.preview.current, self.preview.result
        assert prepared and result
        self.stage.show_pieces(
            [p for p in pieces if prepared.trial or p.tile.plane == prepared.request.plane]
        )
        self._show_profile()
        if not any(piece.curves for piece in pieces):
            return
        self.stage.show_curves(self.preview.curves())
        if (trial := prepared.trial) and self.preview.is_complete:
            pixels = result.pixels.copy()

            def show(text: str) -> None:
                if prepared is self.preview.current:
                    self.panel.scores.setText(text)

            jobs.call(lambda: scores(trial, pixels), show, self.session.fail)

    def _fail(self, message: str) -> None:
        self.output.cancel()
        self.panel.apply.setEnabled(False)
        self._show_scene()
        self.session.fail(message)
