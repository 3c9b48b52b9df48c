"""Depth in Restore: its guide, and the ways of looking at a depth map."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QCheckBox

from ...engine.core.image import Image, Plane, enlarged
from ...engine.restoration import Restoration
from ...engine.tasks.depth.task import Depth
from ...files import library
from ...files.pictures.picture import Picture
from ...files.pictures.reading import read_picture
from .. import dialogs, jobs
from ..session import Session
from ..widgets.basics import Fold, button, combo, fill, label, row
from ..widgets.layers import Layer, edge_layer
from ..widgets.sliders import Form
from .preview import Prepared
from .tools import Tools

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


def along(plane: Plane, start: QPointF, end: QPointF) -> np.ndarray:
    """The depth under a line, a pixel apart; NaN in holes."""
    steps = int(np.hypot(end.x() - start.x(), end.y() - start.y())) + 1
    rows, columns = (
        np.linspace(a, b, steps).astype(int).clip(0, side - 1)
        for a, b, side in zip((start.y(), start.x()), (end.y(), end.x()), plane.shape, strict=True)
    )
    depths = plane.colours[rows, columns, 0].astype(float)
    return np.where(depths == 0, np.nan, depths)


class DepthTools(Tools):
    look_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.prepared: Prepared | None = None
        self.before: Plane | None = None
        self.line: tuple[QPointF, QPointF] | None = None
        self._edges: tuple[Image, Layer] | None = None
        self._comparing: jobs.Job[Any] | None = None
        self.guides, self.comparison = combo("Guide"), combo("Compare with", COMPARISONS)
        self.relief, self.edges = QCheckBox("Shaded relief"), QCheckBox("Guide's edges")
        self.profile = QCheckBox("Profile: drag a line across the map")
        self.form = self._connected(Form(Depth, ["max_hole", "guide_sigma"]))
        self.form.controls["max_hole"].set_fallback(300, "all are filled")
        self.form.controls["guide_sigma"].set_fallback(0, "measured")
        fill(
            self,
            row(label("Guide"), self.guides, gap=8),
            row(label("Compare with"), self.comparison, gap=8),
            row(self.relief, self.edges),
            self.profile,
            Fold(
                "Holes and guide",
                self.form,
                button("Export the mask of filled pixels…", self._export_mask),
            ),
        )
        self.guides.activated.connect(self._choose_guide)
        self.comparison.activated.connect(lambda: self.prepared and self.compare(self.prepared))
        self.relief.clicked.connect(self._shade)
        self.edges.clicked.connect(self.look_changed)
        self.profile.clicked.connect(self.look_changed)
        session.documents_changed.connect(self._list_guides)
        session.current_changed.connect(self._list_guides)

    @property
    def guide(self) -> Picture | None:
        return self.session.current.guide if self.session.current else None

    def values(self) -> dict[str, Any]:
        return {"guide": self.guide and self.guide.image, **self.form.values()}

    def missing(self) -> str:
        return (
            ""
            if self.guide
            else "Open the depth map, and choose its guide: a picture of the same view."
        )

    def draw_line(self, start: QPointF, end: QPointF, begins: bool) -> None:
        self.line = start if begins or not self.line else self.line[0], end

    def profiles(self, before: Plane | None, after: Plane | None) -> dict[str, np.ndarray]:
        """Never empty: the chart is there before the line is, or the picture would shift under the drag."""
        if not (self.line and before and after and before is self.before):
            return {"Restored": np.zeros(0)}
        planes = {"Restored": after, self.comparison.currentText(): before}
        depths = {name: each for name, each in planes.items() if each.colours.shape[2] == 1}
        return {name: along(each, *self.line) for name, each in depths.items()}

    def overlay(self) -> Layer | None:
        if not (self.edges.isChecked() and self.prepared):
            return None
        guide = cast(Depth, self.prepared.restoration.task).guide
        if not (self._edges and self._edges[0] is guide):
            self._edges = guide, edge_layer(guide.planes[0])
        return self._edges[1]

    def compare(self, prepared: Prepared) -> None:
        def made(plane: Plane) -> None:
            self.before = plane
            self.look_changed.emit()

        if self._comparing:
            self._comparing.stop()
        if self.before and self.before.shape != prepared.restoration.shape:
            self.before = None
        self.prepared = prepared
        name = self.comparison.currentData()
        index = 0 if prepared.trial else prepared.request.plane
        self._comparing = jobs.call(
            lambda: compared(prepared.restoration, index, name), made, self.session.fail
        )

    def _list_guides(self) -> None:
        current, self.prepared, self.before, self.line = self.session.current, None, None, None
        others = [each.history.current for each in self.session.documents if each is not current]
        self.guides.clear()
        for picture in [self.guide, *(each for each in others if each is not self.guide)]:
            self.guides.addItem(picture.name if picture else "None yet", picture)
        self.guides.addItem("From a file…")
        self.relief.setChecked(bool(current and current.display.relief))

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
        if (document := self.session.current) and self.guide:
            image, values = document.image, self.values()
            self.export_mask(
                lambda: Depth(**values).marked(image), f"{Path(document.name).stem}-filled.png"
            )
