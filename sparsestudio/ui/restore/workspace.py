"""Restore: keeps the panel, the preview and the canvas in step with the current document."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QStackedLayout

from ...engine.evaluation.scores import scores
from ...engine.restoring.scheduling import Piece
from ...files.samples import samples
from ...lessons.frames import Opening
from ...workflows.previewing import Area, Prepared, View, mean_curves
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
from .welcome import Welcome


class RestoreWorkspace(Workspace):
    """The workspace for restoring pictures."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.preview = Preview(self)
        self.sidebar, self.stage, self.panel = Sidebar(session), Stage(session), TaskPanel(session)
        self.output = Output(self, session, self.preview)
        self.reuse, self.choices = Reuse(self, session), session.choices
        self.welcome = Welcome(session, lambda: session.open(dialogs.choose_files(self, "Open")))
        self.bench = splitter(self.sidebar, self.stage, self.panel, sizes=(200, 800, 330))
        self.pages = QStackedLayout(self)
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.bench)
        session.remember("restore/panes", self.bench)
        self._subject: object = None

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
            (self.stage.planes.moved, self.refresh),
            (canvas.view_changed, self._look),
            (canvas.hovered, self._look),
            (canvas.stroked, self._paint),
            (canvas.stroke_ended, self._end_stroke),
            (self.preview.prepared, self._show_prepared),
            (self.preview.arrived, self._show_pieces),
            (self.preview.aged, self._show_tiles),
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
        self.stage.clear()
        document = self.session.current
        self.pages.setCurrentWidget(self.bench if document else self.welcome)
        if document and not self.sidebar.images.hasFocus():
            self.stage.canvas.setFocus()
        if document:
            self.sidebar.show_channels(document)
            self.stage.planes.show_document(document)
            self.refresh()

    def _take_apart(self, is_apart: bool) -> None:
        if document := self.session.current:
            document.take_apart(is_apart)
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
        subject = (document.image, document.plane, self.choices.task)
        if not request or subject != self._subject:
            self.preview.clear()
        self._subject = subject
        self._show_tools() if self.preview.shown else self._show_scene()
        if request:
            self._look()
            self.preview.request(request)
        else:
            self.stage.show_curves({})
        self.sidebar.show_steps(document, self.panel.tools.editor())

    def _lock(self, is_locked: bool) -> None:
        for part in (self.panel, self.sidebar, self.stage.planes):
            part.setEnabled(not is_locked)

    def showEvent(self, event: object) -> None:
        self._look()

    hideEvent = showEvent

    def _look(self) -> None:
        """Out of sight, the preview leaves the cores to the other workspaces."""
        if document := self.session.current:
            wanted = self.stage.canvas.wanted() if self.isVisible() else []
            areas = [Area([[document.plane]], *each) for each in wanted]
            self.preview.look(View(document.plane, areas))

    def _show_scene(self) -> None:
        if not (document := self.session.current):
            return
        history, prepared, result = document.history, self.preview.shown, self.preview.result
        before, after, truth = document.image.planes[document.plane], None, None
        titles = {}
        if prepared and result:
            index = prepared.plane
            before, after = prepared.restoration.image.planes[index], result.planes[index]
            if prepared.trial:
                truth = prepared.trial.clean.planes[0]
                titles = {"before": "Degraded", "after": "Restored"}
            if comparison := self.panel.tools.comparison:
                titles["before"], before = comparison
        elif history.position and not self.choices.task:
            before, after = document.original.planes[document.plane], before
            titles = {"before": "Original"}
        self.stage.show_planes(before, after, document.display, truth, titles)
        self._show_tiles()
        self.sidebar.contrast.refresh()
        self._show_tools()

    def _show_tiles(self, pieces: Sequence[Piece] = ()) -> None:
        if prepared := self.preview.shown:
            planes, patchwork = [prepared.plane], self.preview.patchwork
            arrived = [piece.tile for piece in pieces if piece.tile.plane in planes]
            self.stage.show_tiles(patchwork.held(planes), patchwork.fresh(planes), arrived)

    def _show_tools(self) -> None:
        canvas, tools = self.stage.canvas, self.panel.tools
        if canvas.scene:
            tools.adorn(canvas.scene)
        canvas.brush = tools.brush()
        self._show_profile()

    def _show_profile(self) -> None:
        self.stage.show_profile(self.panel.tools.profiles(self.stage.shown[1]))
        self.stage.canvas.update()

    def _keep_adapted(self) -> None:
        prepared = self.preview.shown
        if prepared and (model := prepared.restoration.adaptations[prepared.plane].model):
            keep_in_library(self, self.session, model)

    def _paint(self, start: QPointF, end: QPointF, begins: bool) -> None:
        if (scene := self.stage.canvas.scene) and not self.output.doing:
            self.panel.tools.stroke(scene, start, end, begins)
            self._show_profile()

    def _end_stroke(self) -> None:
        if self.panel.tools.editor() and not self.output.doing:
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
        self._show_tiles(pieces)
        self._show_profile()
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
