"""Depth in Restore: its guide, and the ways of looking at a depth map."""

from dataclasses import replace
from typing import Any, cast

from PySide6.QtWidgets import QCheckBox, QWidget

from ....engine.core.image import Image, Plane, enlarged
from ....engine.restoration import Restoration
from ....engine.tasks.depth.task import Depth
from ....files import library
from ....files.pictures.picture import Picture
from ....files.pictures.reading import read_picture
from ....workflows.previewing import Prepared
from ... import dialogs, jobs
from ...widgets.basics import Fold, button, column, combo, label, row
from ...widgets.layers import Layer, edge_layer
from ...widgets.viewport import Scene
from .base import Tools

COMPARISONS = {
    "nearest": "Nearest",
    "bicubic": "Bicubic",
    "unguided": "Unguided GOAL",
    "guide": "The guide",
}


def compared(restoration: Restoration, index: int, name: str) -> Plane:
    """What a plainer method makes of the same depth map, at the guide's size."""
    plane, task = restoration.image.planes[index], restoration.task
    assert isinstance(task, Depth)
    if name == "unguided":
        unguided = Restoration(plane.as_image(), task, library.load("goal"))
        return unguided.result().planes[0]
    if name == "nearest":  # which keeps the holes
        return Plane(enlarged(plane.colours[..., :1], restoration.shape))
    return task.guide_plane if name == "guide" else Plane(task.plain(plane))


class DepthTools(Tools):
    """The guide, plainer methods to compare with, relief and edges."""

    def own_controls(self) -> list[QWidget]:
        self.prepared: Prepared | None = None
        self._edges: tuple[Image, Layer] | None = None
        self._comparing: jobs.Job[Any] | None = None
        self.guides, self.methods = combo("Guide"), combo("Compare with", COMPARISONS)
        self.relief, self.edges = QCheckBox("Shaded relief"), QCheckBox("Guide's edges")
        holes, noise = self.form.controls["max_hole"], self.form.controls["guide_sigma"]
        holes.set_fallback(300, "all are filled")
        noise.set_fallback(0, "measured")
        self.guides.activated.connect(self._choose_guide)
        self.methods.activated.connect(lambda: self.prepared and self._compare(self.prepared))
        self.relief.clicked.connect(self._shade)
        self.edges.clicked.connect(self.look_changed)
        self.session.documents_changed.connect(self._list_guides)
        self.session.current_changed.connect(self._list_guides)
        self._list_guides()
        guides = row(label("Guide"), self.guides, gap=8)
        methods = row(label("Compare with"), self.methods, gap=8)
        filled = button("Export the mask of filled pixels…", self._export_mask)
        rare = Fold("Holes and guide", holes, noise, filled)
        return [column(guides, methods, row(self.relief, self.edges), rare)]

    def show_prepared(self, prepared: Prepared) -> None:
        super().show_prepared(prepared)
        if prepared.trial:
            self.damage.controls["bad"].set_fallback(prepared.trial.bad)
        self._compare(prepared)

    def adorn(self, scene: Scene) -> None:
        scene.overlay = None
        if self.edges.isChecked() and self.prepared and self.comparison:
            guide = cast(Depth, self.prepared.restoration.task).guide
            if not (self._edges and self._edges[0] is guide):
                self._edges = guide, edge_layer(guide.planes[0])
            scene.overlay = self._edges[1]

    def _compare(self, prepared: Prepared) -> None:
        def made(plane: Plane) -> None:
            if prepared is self.prepared:
                self.comparison = COMPARISONS[name], plane
                self.look_changed.emit()

        if self._comparing:
            self._comparing.stop()
        if self.comparison and self.comparison[1].shape != prepared.restoration.shape:
            self.comparison = None
        self.prepared, name = prepared, self.methods.currentData()
        self._comparing = jobs.call(
            lambda: compared(prepared.restoration, prepared.plane, name), made, self.session.fail
        )

    def _list_guides(self) -> None:
        current, self.prepared, self.comparison = self.session.current, None, None
        guide = current and current.guide
        others = [each.history.current for each in self.session.documents if each is not current]
        self.guides.clear()
        for picture in [guide, *(each for each in others if each is not guide)]:
            self.guides.addItem(picture.name if picture else "None yet", picture)
        self.guides.addItem("From a file…")
        self.relief.setChecked(bool(current and current.display.relief))
        self.look_changed.emit()

    def _choose_guide(self) -> None:
        document = self.session.current

        def chosen(picture: Picture | None) -> None:
            if document and picture:
                document.set_guide(picture)
            self._list_guides()
            self.changed.emit()

        if self.guides.currentIndex() < self.guides.count() - 1:
            chosen(self.guides.currentData())
        elif paths := dialogs.choose_files(self, "Open the guide"):
            self.session.in_background("Opening", lambda: read_picture(paths[0]), chosen)
        else:
            chosen(None)

    def _shade(self, relief: bool) -> None:
        if document := self.session.current:
            document.display = replace(document.display, relief=relief)
            self.look_changed.emit()

    def _export_mask(self) -> None:
        if (request := self.choices.request()) and not request.is_due:
            self.export_mask(lambda: request.step.task.marked(request.image), "filled")
