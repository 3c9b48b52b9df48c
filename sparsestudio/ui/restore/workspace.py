"""Restore: keeps the panel, the preview and the canvas in step with the current document."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QStackedLayout

from ...engine.evaluation.scores import scores
from ...engine.restoring.scheduling import Piece
from ...engine.restoring.tiles import Tile
from ...files.samples import samples
from ...lessons.frames import Opening
from ...workflows.previewing import Area, Prepared, View, mean_curves
from ...workflows.viewing import Viewer, Wanted
from .. import dialogs, jobs
from ..model_dialogs import keep_in_library
from ..session import Session
from ..widgets.basics import splitter
from ..workspace import Workspace
from .output import Output
from .panel import TaskPanel
from .preview import Preview
from .reuse import Reuse
from .sidebar import Sidebar
from .stage import Stage
from .tallier import Tallier
from .welcome import Welcome

STEERING_MILLISECONDS = 80  # between messages to the preview or the tallies, as things change


class RestoreWorkspace(Workspace):
    """The workspace for restoring pictures."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.preview, self.viewer = Preview(self), Viewer(session.choices)
        self.sidebar, self.panel = Sidebar(session), TaskPanel(session)
        self.stage = Stage(session, self.viewer)
        self.output = Output(self, session, self.preview)
        self.reuse, self.choices = Reuse(self, session), session.choices
        self.welcome = Welcome(session, lambda: session.open(dialogs.choose_files(self, "Open")))
        self.bench = splitter(self.sidebar, self.stage, self.panel, sizes=(200, 800, 330))
        self.pages = QStackedLayout(self)
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.bench)
        session.remember("restore/panes", self.bench)
        self._subject: tuple[object, ...] = (None,)
        self.tallier = Tallier(self, session)
        self._steering = QTimer(self, singleShot=True, interval=STEERING_MILLISECONDS)
        self.stage.planes.may_go_on = self._is_frame_finished

        canvas = self.stage.canvas
        for signal, slot in (
            (session.current_changed, self._show_document),
            (self.panel.changed, self.refresh),
            (session.model_chosen, self.refresh),
            (self.panel.look_changed, self._show_scene),
            (self.panel.apply.clicked, self.output.apply),
            (self.panel.batch.clicked, self.reuse.open_batch),
            (self.panel.keep.clicked, self._keep_adapted),
            (self.output.busy_changed, self._lock),
            (self.output.position_wanted, self.go_to),
            (self.sidebar.close_wanted, self.close_document),
            (self.sidebar.undo_wanted, self.undo),
            (self.sidebar.redo_wanted, self.redo),
            (self.sidebar.step_chosen, self.go_to),
            (self.sidebar.apart_chosen, self._take_apart),
            (self.sidebar.contrast.changed, self._show_scene),
            (self.sidebar.composite.changed, self._move),
            (self.stage.planes.moved, self._move),
            (self.stage.outlook_changed, self._show_outlook),
            (self.panel.tasks.chosen, self._free_the_brush),
            (self.tallier.answered, self._show_sights),
            (self._steering.timeout, self._steer),
            (canvas.view_changed, self._look),
            (canvas.hovered, self._steer_soon),
            (canvas.stroked, self._paint),
            (canvas.stroke_ended, self._end_stroke),
            (self.preview.prepared, self._show_prepared),
            (self.preview.arrived, self._show_pieces),
            (self.preview.aged, self._show_sights),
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
        return names + ["a batch that is under way"] * bool(
            self.reuse.batch and self.reuse.batch.stop
        )

    def close_document(self) -> None:
        """Closes the current document, asking first if its work has not been exported."""
        document = self.session.current
        question = f"Your work on {document and document.name} has not been exported."
        if document and (
            not document.is_unsaved or dialogs.confirm(self, question, "Close anyway")
        ):
            self.session.close(document)

    def undo(self) -> None:
        """Takes back the last stroke, or else the last step."""
        self._travel(-1)

    def redo(self) -> None:
        """Brings back the stroke or the step that was undone last."""
        self._travel(1)

    def _travel(self, direction: int) -> None:
        """Through the mask's strokes while there are any, and then through the steps."""
        if not (document := self.session.current) or self.output.doing:
            return
        editor = self.panel.tools.editor()
        if editor and (editor.done if direction < 0 else editor.undone):
            self.preview.stop()
            (editor.undo if direction < 0 else editor.redo)()
            self.refresh()
        elif 0 <= document.history.position + direction <= len(document.history.steps):
            self.go_to(document.history.position + direction)

    def go_to(self, position: int) -> None:
        """Shows the document as it was after so many steps, with no task chosen."""
        document = self.session.current
        assert document
        document.history.go_to(position)
        self.choices.select("")
        self.refresh()

    def _show_document(self) -> None:
        self.preview.clear()
        self.viewer.clear()
        self.stage.clear()
        self.tallier.catch_up(self.viewer.tallies)
        document = self.session.current
        self.pages.setCurrentWidget(self.bench if document else self.welcome)
        if document and not self.sidebar.images.hasFocus():
            self.stage.canvas.setFocus()
        self.stage.planes.show_document(document)
        if document:
            self.sidebar.show_channels(document)
            self.refresh()

    def _take_apart(self, is_apart: bool) -> None:
        if document := self.session.current:
            document.take_apart(is_apart)
            self.sidebar.show_channels(document)
            self.stage.planes.show_document(document)
            self.refresh()

    def refresh(self) -> None:
        """Shows the choices, and asks for their preview."""
        if not (document := self.session.current):
            return
        self.output.cancel()
        self.choices.has_failed = False
        self.panel.show_choices()
        request = self.choices.request()
        tried_plane = document.plane if self.viewer.is_alone else None
        subject = document.image, self.choices.task, tried_plane
        if not request or subject != self._subject:
            self.preview.clear()
        self._subject = subject
        self._show_scene()
        if request:
            self._look()
            self.preview.request(request)
        else:
            self.stage.show_curves({})
        self.sidebar.show_steps(document, self.panel.tools.editor())

    def _move(self) -> None:
        """Shows other planes. A running preview goes on, and keeps what it has done."""
        document, current = self.viewer.document, self.preview.current
        if is_turned := document.image is not self._subject[0]:
            self.sidebar.show_channels(document)
        if is_turned or not current or current.trial:
            self.refresh()
            return
        if current.request.plane == document.plane:
            self.panel.show_prepared(current)
        elif not document.outlook.playing:
            self.panel.tools.findings.show_choices(self.choices)
        self._show_outlook()

    def _show_outlook(self) -> None:
        self._show_scene()
        self._look()

    def _free_the_brush(self) -> None:
        """A task that paints needs the drag for itself."""
        if self.panel.tools.brush() and self.viewer.document.outlook.tool:
            self.stage.take_tool("")

    def _lock(self, is_locked: bool) -> None:
        if is_locked:
            self._pause()
        for part in (self.panel, self.sidebar, self.stage.planes):
            part.setEnabled(not is_locked)

    def _pause(self) -> None:
        self.stage.planes.pause()
        self.stage.planes.show_state(self.viewer.is_alone)

    def showEvent(self, event: object) -> None:
        self._look()

    def hideEvent(self, event: object) -> None:
        self._pause()
        self._look()

    def _wanted(self) -> Wanted:
        canvas = self.stage.canvas
        return canvas.wanted() if canvas.scene else [(Area.box, Area.focus)]

    def _look(self) -> None:
        """Out of sight, the preview leaves the cores to the other workspaces."""
        if document := self.session.current:
            areas = self.viewer.areas(self._wanted()) if self.isVisible() else []
            shown = self.preview.shown
            plane = shown.request.plane if shown and document.outlook.playing else document.plane
            self.preview.look(View(plane, areas))

    def _is_frame_finished(self) -> bool:
        preview = self.preview
        if self.choices.has_failed or (preview.shown and not preview.is_active):  # or was stopped
            self._pause()
            return False
        if preview.is_active and not preview.current:
            return False
        return self.viewer.is_finished(self._wanted(), preview.current, preview.patchwork)

    def _steer_soon(self) -> None:
        if not self._steering.isActive():
            self._steering.start()

    def _steer(self) -> None:
        self._look()
        self.tallier.catch_up(self.viewer.tallies)

    def _show_scene(self) -> None:
        if not (document := self.session.current):
            return
        self._show_sights()
        self.tallier.catch_up(self.viewer.tallies)
        self.stage.planes.show_state(self.viewer.is_alone)
        self.sidebar.composite.show_document(document)
        self.sidebar.contrast.refresh()
        self._adorn()

    def _show_sights(self, arrived: Sequence[Tile] = ()) -> None:
        if not self.session.current:
            return
        viewer, canvas, scene = self.viewer, self.stage.canvas, self.stage.canvas.scene
        viewer.update(self.preview.shown, self.preview.patchwork, self.panel.tools.comparison)
        self.stage.show_sights(arrived)
        if canvas.scene is not scene:
            self._adorn()
        if viewer.projection is not self.sidebar.contrast.projection:
            self.sidebar.contrast.projection = viewer.projection
            self.sidebar.contrast.refresh()
        if not all(each.is_up_to_date for each in viewer.tallies):
            self._steer_soon()

    def _adorn(self) -> None:
        canvas, tools = self.stage.canvas, self.panel.tools
        if canvas.scene:
            tools.adorn(canvas.scene)
        canvas.brush = 0.01 if self.viewer.document.outlook.tool else tools.brush()

    def _keep_adapted(self) -> None:
        prepared = self.preview.shown
        if prepared and (model := prepared.restoration.adaptations[prepared.plane].model):
            keep_in_library(self, self.session, model)

    def _paint(self, start: QPointF, end: QPointF, begins: bool) -> None:
        if self.session.current and self.session.current.outlook.tool:
            self.stage.draw_mark(end, begins)
        elif (scene := self.stage.canvas.scene) and not self.output.doing:
            self.panel.tools.stroke(scene, start, end, begins)
            self.stage.canvas.update()

    def _end_stroke(self) -> None:
        is_measuring = self.session.current and self.session.current.outlook.tool
        if self.panel.tools.editor() and not (self.output.doing or is_measuring):
            self.refresh()

    def _show_prepared(self, prepared: Prepared) -> None:
        self.panel.show_prepared(prepared)
        self._show_scene()
        step = prepared.step
        has_cost = prepared.request.with_cost and step.model.defaults(step.task.kind)
        if not (prepared.trial or has_cost):
            self.stage.show_curves({})

    def _show_pieces(self, pieces: list[Piece]) -> None:
        prepared, result = self.preview.current, self.preview.result
        assert prepared and result
        if shown := [piece.tile for piece in pieces if piece.tile.plane in self.viewer.planes]:
            self._show_sights(shown)
        elif self.viewer.tallies:
            self._steer_soon()
        if not any(piece.curves for piece in pieces):
            return
        self.stage.show_curves(mean_curves(self.preview.done, prepared.trial))
        if (trial := prepared.trial) and self.preview.is_complete:
            pixels = result.pixels.copy()

            def show(text: str) -> None:
                if prepared is self.preview.current:
                    self.panel.scores.setText(text)

            jobs.call(lambda: scores(trial, pixels), show, self.session.fail)

    def _fail(self, message: str) -> None:
        self.output.cancel()
        self.choices.has_failed = True
        self.panel.show_choices()
        self._show_scene()
        self.session.fail(message)
