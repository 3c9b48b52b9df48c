"""Restore: keeps the panel, the preview and the canvas in step with the current document."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QStackedLayout

from ...engine.core.errors import InputError, explain
from ...engine.evaluation.scores import scores
from ...engine.restoring.scheduling import Piece
from ...engine.restoring.tiles import Tile
from ...files.samples import samples
from ...lessons.frames import Opening
from ...workflows.auto import Auto
from ...workflows.document import Document
from ...workflows.mask import MaskEditor
from ...workflows.previewing import Area, Prepared, Request, View, mean_curves
from ...workflows.steps import result_of
from ...workflows.viewing import Viewer, Wanted
from .. import dialogs, jobs
from ..model_dialogs import keep_in_library
from ..session import Session
from ..widgets.basics import splitter
from ..workspace import Workspace
from .follower import WORKING, Follower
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
        self.follower = Follower(self, session)
        self.reuse, self.choices = Reuse(self, session), session.choices
        self.welcome = Welcome(session, self._choose_files)
        self.bench = splitter(self.sidebar, self.stage, self.panel, sizes=(200, 800, 330))
        self.pages = QStackedLayout(self)
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.bench)
        session.remember("restore/panes", self.bench)
        self._subject: tuple[object, ...] = (None,)
        self._request: Request | None = None
        self._previewed: Document | None = None  # whose request that is
        self.tallier = Tallier(self, session)
        self._steering = QTimer(self, singleShot=True, interval=STEERING_MILLISECONDS)
        self.stage.planes.may_go_on = self._is_frame_finished

        canvas = self.stage.canvas
        for signal, slot in (
            (session.current_changed, self._show_document),
            (self.panel.changed, self.refresh),
            (session.model_chosen, self.refresh),
            (self.panel.look_changed, self._show_scene),
            (self.panel.apply.clicked, self.apply),
            (self.panel.batch.clicked, self.reuse.open_batch),
            (self.panel.keep.clicked, self._keep_adapted),
            (self.panel.move_wanted, self.move_step),
            (self.panel.delete_wanted, self.delete_step),
            (self.output.changed, self.refresh),
            (self.follower.advanced, self.refresh),
            (self.follower.failed, self._fail),
            (self.sidebar.close_wanted, self.close_document),
            (self.sidebar.undo_wanted, self.undo),
            (self.sidebar.redo_wanted, self.redo),
            (self.sidebar.steps.opened, self.open_step),
            (self.sidebar.steps.switched, self.switch_step),
            (self.sidebar.steps.moved, self.move_step),
            (self.sidebar.steps.deleted, self.delete_step),
            (self.sidebar.apart_chosen, self._take_apart),
            (self.sidebar.contrast.changed, self._show_scene),
            (self.sidebar.composite.changed, self._move),
            (self.stage.planes.moved, self._move),
            (self.stage.outlook_changed, self._show_outlook),
            (self.panel.tasks.chosen, self._free_the_brush),
            (self.panel.places.toggled, self._free_the_brush),
            (self.tallier.answered, self._show_sights),
            (self._steering.timeout, self._steer),
            (canvas.view_changed, self._look),
            (canvas.hovered, self._steer_soon),
            (canvas.stroked, self._paint),
            (canvas.stroke_ended, self._end_stroke),
            (self.preview.prepared, self._show_prepared),
            (self.preview.arrived, self._show_pieces),
            (self.preview.aged, self._show_sights),
            (self.preview.advanced, self._show_progress),
            (self.preview.completed, self._catch_up),
            (self.preview.failed, self._fail),
        ):
            signal.connect(slot)

    def _choose_files(self) -> None:
        if paths := dialogs.choose_documents(self):
            self.receive(paths)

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
        """The pictures and their steps come back at the next start."""
        is_batching = bool(self.reuse.batch and self.reuse.batch.stop)
        under_way = ["a batch"] * is_batching + ["an export"] * bool(self.output.exporting)
        return [f"{work} that is under way" for work in under_way]

    def close_document(self) -> None:
        """Closes the current document."""
        self._close([self.session.current] if self.session.current else [])

    def close_all(self) -> None:
        """Closes every document."""
        self._close(sorted(self.session.documents, key=lambda each: each is self.session.current))

    def _close(self, documents: Sequence[Document]) -> None:
        """Asks first if there is work that neither an export nor a project holds."""
        names = ", ".join(each.name for each in documents if each.is_unsaved)
        question = f"Your work on {names} has not been exported."
        if not names or dialogs.confirm(self, question, "Close anyway"):
            for document in documents:
                self.session.close(document)

    def apply(self) -> None:
        """Makes the preview a step; or leaves the step that is opened."""
        if self.choices.is_editing:
            self.open_step(None)
        elif self.choices.can_apply:
            self.choices.apply()
            self.refresh()

    def open_step(self, index: int | None) -> None:
        """Shows a step with its settings; or with None, the result of all."""
        if index != self.viewer.document.opened:
            if index is None:
                self.choices.close_step()
            else:
                self.choices.open_step(index)
            self._show_axes()

    def switch_step(self, index: int) -> None:
        """Switches a step off or on, and shows the result of all."""
        if self.choices.is_editing:
            self.choices.close_step()
        self.viewer.document.history.switch(index)
        self.refresh()

    def move_step(self, index: int, place: int) -> None:
        """Moves a step, and opens it there."""
        self.viewer.document.history.move(index, place)
        self.choices.open_step(place)
        self._show_axes()

    def delete_step(self, index: int) -> None:
        """Deletes a step, and shows the result of the rest."""
        self.choices.close_step()
        self.viewer.document.history.delete(index)
        self.refresh()

    def undo(self) -> None:
        """Takes back the last stroke, or else the last change of the steps."""
        self._travel(is_back=True)

    def redo(self) -> None:
        """Brings back the stroke or the change that was undone last."""
        self._travel(is_back=False)

    def _editor(self) -> MaskEditor | None:
        return painter.editor() if (painter := self.panel.painter) else None

    def _travel(self, is_back: bool) -> None:
        if not (document := self.session.current):
            return
        if (editor := self._editor()) and (editor.done if is_back else editor.undone):
            (editor.undo if is_back else editor.redo)()
            self.refresh()
        elif document.history.done if is_back else document.history.undone:
            self.choices.travel(is_back)
            self._show_axes()

    def _show_document(self) -> None:
        self._keep_preview()
        self._request = None
        self.follower.keep_to(None)
        self.panel.rest()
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

    def _keep_preview(self) -> None:
        """Keeps the finished preview of the picture that is left; in a large album, on disk."""
        document, request, known = self._previewed, self._request, self.preview.hand_over()
        self._previewed, documents = self.session.current, self.session.documents
        if not document or document not in documents:
            return
        history = document.history
        if request and known and known.tiles is None and known.step is request.step:
            picture, left = history.reached(request.steps)
            if len(left) == len(picture.pages) == 1:
                history.learn(request.steps, [result_of(picture, known)])
        spill = partial(history.spill, history.original, 1 / len(documents))
        jobs.call(spill, lambda _: None, self.session.fail)

    def show_next(self, places: int) -> None:
        """Shows the picture that lies so many places further in the list."""
        if self.session.current:
            documents = self.session.documents
            self.session.show(
                documents[(documents.index(self.session.current) + places) % len(documents)]
            )

    def _take_apart(self, is_apart: bool) -> None:
        if document := self.session.current:
            document.take_apart(is_apart)
            self._show_axes()

    def _show_axes(self) -> None:
        self.sidebar.show_channels(self.viewer.document)
        self.stage.planes.show_document(self.viewer.document)
        self.refresh()

    def refresh(self) -> None:
        """Shows the choices, and asks for their preview or for the step that is due before it."""
        if not (document := self.session.current):
            return
        self.choices.has_failed, failure = False, ""
        try:
            self.choices.update_step()
            self._request = self.choices.request()
        except (InputError, OSError) as error:
            self._request, failure = None, explain(error)
        self.panel.show_choices()
        self._ask_for_preview(document)
        self.sidebar.show_steps(document, self._editor())
        self.follower.keep_to(self._request)
        self._catch_up()
        if failure:
            self._fail(failure)

    def _ask_for_preview(self, document: Document) -> None:
        request, preview = self._request if self._has_preview() else None, self.preview
        tried_plane = document.plane if self.viewer.is_alone else None
        subject = document.image, self.choices.task, tried_plane
        goes_on = request and request.is_served_by(preview.asked)
        if not request or (subject != self._subject and not goes_on):
            preview.clear()
            self.stage.show_curves({})
        self._subject = subject
        if goes_on and preview.current:
            self._show_prepared(preview.current)
        else:
            self._show_scene()
        if request:
            self._look()
            preview.request(request)

    def _has_preview(self) -> bool:
        """Auto decides unseen; and so works a step that takes the channels in another way."""
        if not (request := self._request) or isinstance(request.step.task, Auto):
            return False
        return request.image.axes == self.viewer.document.image.axes

    def _catch_up(self) -> None:
        request = self._request
        if not (request and request.is_due) or self.output.is_working_out(request.step):
            return
        if self.preview.is_complete or not self._has_preview():
            self.follower.finish(self.viewer.document, request, self.preview.hand_over())

    def _show_progress(self, progress: float) -> None:
        doing = WORKING if self._request and self._request.is_due else "Previewing"
        self.session.busy.emit(self, doing, progress, self.preview.stop)

    def _move(self) -> None:
        """Shows other planes. A running preview goes on, and keeps what it has done."""
        document, current = self.viewer.document, self.preview.current
        if is_turned := document.image is not self._subject[0]:
            self.sidebar.show_channels(document)
        if is_turned or not current or current.trial:
            self.refresh()
            return
        if current.request.plane == document.plane:
            self._show_measured(current)
        elif not document.outlook.playing:
            self.panel.tools.findings.show_choices(self.choices)
        self._show_outlook()

    def _show_outlook(self) -> None:
        self._show_scene()
        self._look()

    def _free_the_brush(self) -> None:
        """A task that paints needs the drag for itself."""
        if (
            (painter := self.panel.painter)
            and painter.brush()
            and self.viewer.document.outlook.tool
        ):
            self.stage.take_tool("")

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
            request, shown = self._request, self.preview.shown
            is_needed = not (request and self.output.is_working_out(request.step))
            areas = self.viewer.areas(self._wanted()) if is_needed and self.isVisible() else []
            plane = shown.request.plane if shown and document.outlook.playing else document.plane
            self.preview.look(View(plane, areas, bool(is_needed and request and request.is_due)))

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
        comparison = None if self.viewer.document.is_behind else self.panel.tools.comparison
        viewer.update(self.preview.shown, self.preview.patchwork, comparison)
        self.stage.show_sights(arrived)
        if canvas.scene is not scene:
            self._adorn()
        if viewer.projection is not self.sidebar.contrast.projection:
            self.sidebar.contrast.projection = viewer.projection
            self.sidebar.contrast.refresh()
        if not all(each.is_up_to_date for each in viewer.tallies):
            self._steer_soon()

    def _adorn(self) -> None:
        canvas, painter = self.stage.canvas, self.panel.painter
        if scene := canvas.scene:
            scene.mask = None
            if painter:
                self.panel.tools.adorn(scene)
                self.panel.places.adorn(scene)
        brush = painter.brush() if painter else 0
        canvas.brush = 0.01 if self.viewer.document.outlook.tool else brush

    def _keep_adapted(self) -> None:
        prepared = self.preview.shown
        if prepared and (model := prepared.restoration.adaptations[prepared.plane].last):
            keep_in_library(self, self.session, model)

    def _paint(self, start: QPointF, end: QPointF, begins: bool) -> None:
        if self.session.current and self.session.current.outlook.tool:
            self.stage.draw_mark(end, begins)
        elif (scene := self.stage.canvas.scene) and (painter := self.panel.painter):
            painter.stroke(scene, start, end, begins)
            self.stage.canvas.update()

    def _end_stroke(self) -> None:
        is_measuring = self.session.current and self.session.current.outlook.tool
        if self._editor() and not is_measuring:
            self.refresh()

    def _show_measured(self, prepared: Prepared) -> None:
        is_due = self._request and self._request.is_due
        if type(prepared.step.task) is self.choices.kind and not is_due:
            self.panel.show_prepared(prepared)

    def _show_prepared(self, prepared: Prepared) -> None:
        self._show_measured(prepared)
        self._show_scene()
        step = prepared.step
        has_cost = (
            self.choices.task and self.choices.with_cost and step.model.defaults(step.task.kind)
        )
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
        if prepared.trial or (self.choices.task and self.choices.with_cost):
            # Until a tile is finished, the curves are those of a draft, and grow with it.
            curves = self.preview.done or {pieces[0].tile: pieces[0].curves}
            self.stage.show_curves(mean_curves(curves, prepared.trial))
        if (trial := prepared.trial) and self.preview.is_complete:
            pixels = result.pixels.copy()

            def show(text: str) -> None:
                if prepared is self.preview.current:
                    self.panel.scores.setText(text)

            jobs.call(lambda: scores(trial, pixels), show, self.session.fail)

    def _fail(self, message: str) -> None:
        self.choices.has_failed = True
        self.panel.show_choices()
        self._show_scene()
        self.session.fail(message)
