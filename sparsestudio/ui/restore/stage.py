"""The canvas with its view controls, the side view, the plane sliders, and the charts under them."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy

from ...engine.core.image import Plane, size_of
from ...engine.restoring.tiles import Tile
from ...files.pictures.ranges import natural_range
from ...workflows.display import Display
from ...workflows.document import Document
from ...workflows.marks import MARKS
from ...workflows.viewing import Sight, Viewer
from ..session import Session
from ..widgets import basics
from ..widgets.basics import STRETCH, Fold, Segments, column, fill, label, refill, row, tool
from ..widgets.canvas import FRAME_SECONDS, Canvas
from ..widgets.cards import card
from ..widgets.layers import Layer, difference_layer
from ..widgets.side_view import SideView
from ..widgets.viewport import Scene
from .planes import PlaneSliders

if TYPE_CHECKING:
    from ..widgets.plots import Progress
    from .readings import ReadingsCard

REMOVED_GAIN = 4
STEADY_SECONDS = 0.1  # for painting pictures that replace each other, where a glimpse would flicker
MARK_TOOLS = {
    "region": (
        "Region",
        "selection",
        "Measure a region's mean, sum and deviation, before and after",
    ),
    "line": ("Line", "line-segment", "Plot the values along a line, before and after"),
}


def _scene_of(sight: Sight, old_sight: Sight | None, old: Scene | None) -> Scene:
    """Layers that were on show are kept, with their caches."""
    before, after, displays, truth = sight.before, sight.after, sight.displays, sight.truth
    kept = {}
    if old and old_sight and old_sight.displays == displays:
        kept = {old_sight.before: old.before, old_sight.after: old.after}
    is_guide = displays[0].is_depth and bool(after) and before[0].colours.shape[2] == 3
    own = (Display(*natural_range(before[0].as_image())),) if is_guide else displays
    scene = Scene(kept.get(before) or Layer.of_channels(before, own))
    if after:
        scene.after = kept.get(after) or Layer.of_channels(after, displays)
        if truth or not is_guide:
            sources = (truth,) if truth else before
            scene.removed = difference_layer(sources, after, displays, REMOVED_GAIN)
    if sight.meanwhile:
        scene.meanwhile = kept.get(sight.meanwhile) or Layer.of_channels(sight.meanwhile, displays)
    scene.titles = {
        "removed": f"{'Error' if truth else 'Removed'}, ×{REMOVED_GAIN}",
        **sight.titles,
    }
    scene.has_alpha = before[0].alpha is not None
    return scene


class Stage(QFrame):
    """The middle of Restore: the canvas, and the bars and charts around it."""

    outlook_changed = Signal()

    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__()
        self.session, self.viewer = session, viewer
        self.canvas, self.planes = Canvas(), PlaneSliders()
        self.side = SideView(self.canvas)
        self.sights: dict[Canvas, Sight] = {}
        self._had_truth = False
        self.modes = Segments(
            {
                "wipe": ("Wipe", "square-half", "Drag the divider between before and after"),
                "side": ("Side by side", "columns", "Before and after, moving in step"),
                "removed": ("Removed", "circle-half", "What the restoration took away, amplified"),
            }
        )
        self.modes.chosen.connect(self.canvas.set_mode)
        self.tools = {
            name: basics.toggle(*looks, partial(self.take_tool, name))
            for name, looks in MARK_TOOLS.items()
        }
        self.facts, self.zoom = label(role="muted"), label(role="muted")
        self.facts.setMinimumWidth(1)
        actual = basics.with_keys("Actual pixels", "Ctrl+1")
        bar = row(
            self.modes, row(*self.tools.values(), gap=2), self.facts, STRETCH, self.zoom,
            tool("corners-out", basics.with_keys("Fit", "Ctrl+0"), self.canvas.fit),
            tool("magnifying-glass-plus", actual, self.canvas.show_actual_pixels),
            margin=(10, 6),
        )  # fmt: skip
        self.progress: Progress | None = None
        self.readings: ReadingsCard | None = None
        self.chart = Fold("By iteration")
        self.chart.set_open(True)
        self.chart_frame, self.readings_frame = column(self.chart, margin=(12, 2)), column()
        for frame in (self.chart_frame, self.readings_frame):
            frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            frame.hide()
        self.canvas.setMinimumHeight(64)
        self.views = basics.splitter(self.canvas, self.side, sizes=(400, 200), across=False)
        self.views.setStretchFactor(0, 0)  # so both keep their shares
        self.side.hide()
        fill(self, bar, self.views, self.planes, self.chart_frame, self.readings_frame, gap=0)
        self.canvas.view_changed.connect(self._show_zoom)
        self.canvas.hovered.connect(self._point)
        self.canvas.row_chosen.connect(self._cut_at)
        self.side.row_chosen.connect(self._go_to_depth)

    @property
    def document(self) -> Document:
        """The document on show."""
        return self.viewer.document

    def show_sights(self, arrived: Sequence[Tile] = ()) -> None:
        """Shows what the viewer has. `arrived` tiles were pasted into the planes that are on show."""
        viewer, outlook = self.viewer, self.document.outlook
        has_side = bool(outlook.cut) and not viewer.is_alone
        if has_side and self.side.isHidden():
            self._open_side()
        self.side.setVisible(has_side)
        for canvas, sight in ((self.canvas, viewer.main), (self.side, viewer.side)):
            if sight and sight != self.sights.get(canvas):
                self._show_sight(canvas, sight)
            if sight and canvas.scene:
                canvas.scene.ready, canvas.scene.fresh = sight.ready, sight.fresh
            is_changing = outlook.playing or outlook.projected or canvas is self.side
            canvas.patience = STEADY_SECONDS if is_changing else FRAME_SECONDS
            canvas.update()
        if scene := self.canvas.scene:
            for layer in filter(None, (scene.after, scene.removed)):
                for tile in arrived:
                    layer.invalidate(tile.window)
            scene.outline = outlook.mark.outline if outlook.mark else None
            scene.row = outlook.row if has_side else None
        if has_side and self.side.scene:
            depth = (self.document.place[outlook.cut] + 0.5) / self.side.scene.before.shape[0]
            self.side.scene.row = None if outlook.projected == outlook.cut else depth
            self.side.title = f"Section at y = {int(outlook.row * self.document.image.shape[0])}"
            self.side.depth_share = self.document.depth_share(outlook.cut)
        if not arrived:  # those change no reading until they are tallied
            self._show_readings()

    def _open_side(self) -> None:
        """With as much room as keeps both in proportion, within reason."""
        height, width = self.document.image.shape
        depth = self.document.depth_share(self.document.outlook.cut)
        share = min(max(depth / (depth + height / width), 0.2), 0.5) if depth else 0.3
        self.side.set_scene(None)
        self.sights.pop(self.side, None)
        self.side.show()
        self.views.setSizes([round(self.views.height() * each) for each in (1 - share, share)])

    def _show_sight(self, canvas: Canvas, sight: Sight) -> None:
        scene = _scene_of(sight, self.sights.get(canvas), canvas.scene)
        self.sights[canvas] = sight
        if canvas is self.side:
            scene.titles = dict.fromkeys(scene.titles, "")
            canvas.set_scene(scene)
            return
        document, before, last = self.document, sight.before[0], (sight.after or sight.before)[0]
        (display, *others), is_grey = sight.displays, last.colours.shape[2] == 1
        if is_grey and display.colour_map != "grey" and not others:
            scene.legend = display
        scene.metres = None if sight.truth else document.presentation.width
        canvas.set_scene(scene, refit=bool(sight.truth) != self._had_truth)
        self._had_truth = bool(sight.truth)
        self.modes.buttons["removed"].setText("Error" if sight.truth else "Removed")
        self.modes.setEnabled(bool(sight.after))
        sizes = dict.fromkeys(size_of(plane.shape) for plane in (before, last))
        kind = ("grey", "grey and alpha", "RGB", "RGBA")[last.samples.shape[2] - 1]
        kinds = [] if document.channels[1:] else [kind]
        self.facts.setText(" · ".join([" → ".join(sizes), *kinds, str(self.viewer.dtype)]))
        self._show_zoom()

    def _show_readings(self) -> None:
        """The card is there before the mark is, or the picture would shift under the drag."""
        outlook, readings = self.document.outlook, self.viewer.readings
        for name, button in self.tools.items():
            button.setChecked(name == outlook.tool)
        if outlook.tool and self.readings is None:
            from .readings import ReadingsCard

            self.readings = ReadingsCard()
            refill(self.readings_frame, self.readings)
        self.readings_frame.setVisible(bool(outlook.tool))
        if outlook.tool and self.readings and (readings or not outlook.mark):
            has_chart = outlook.tool == "line" or self.viewer.course_axis
            self.readings.setFixedHeight(
                int(self.fontMetrics().height() * (13 if has_chart else 9.5))
            )
            self.readings.show_readings(outlook.tool, readings)

    def take_tool(self, name: str) -> None:
        """Takes up a tool for marks; or puts it away with its mark, if it is in hand."""
        outlook = self.document.outlook
        outlook.tool, outlook.mark = "" if name == outlook.tool else name, None
        self.outlook_changed.emit()

    def draw_mark(self, place: QPointF, begins: bool) -> None:
        """Takes one piece of a drag with the tool in hand."""
        outlook = self.document.outlook
        mark = outlook.mark if outlook.mark and not begins else MARKS[outlook.tool](())
        outlook.mark = mark.through(self.canvas.shares(place))
        self.outlook_changed.emit()

    def _cut_at(self, share: float) -> None:
        self.document.cut_at(share)
        self.outlook_changed.emit()

    def _go_to_depth(self, share: float) -> None:
        if self.planes.isEnabled() and (
            slider := self.planes.sliders.get(self.document.outlook.cut)
        ):
            slider.setValue(int(share * slider.maximum()) + 1)

    def clear(self) -> None:
        """Empties the canvas and the side view."""
        self.sights = {}
        self.canvas.set_scene(None)
        self.side.hide()
        self.readings_frame.hide()

    def show_curves(self, curves: dict[str, np.ndarray]) -> None:
        """Charts cost and score by iteration; without curves, the chart is hidden."""
        self.chart_frame.setVisible(bool(curves))
        if curves and self.progress is None:
            from ..widgets.plots import Progress

            self.progress = Progress()
            self.progress.setFixedHeight(124)
            refill(self.chart.body, card("Cost and score", None, self.progress))
        if curves and self.progress:
            self.progress.show_curves(curves)

    def _show_zoom(self) -> None:
        percent = 100 * self.canvas.zoom / self.canvas.actual_zoom
        self.zoom.setText(f"{percent:.0f} %")

    def _point(self, place: QPointF | None) -> None:
        sight, scene = self.sights.get(self.canvas), self.canvas.scene
        x, y = (place.x(), place.y()) if place else (-1, -1)
        height, width = scene.before.shape if scene else (0, 0)
        if not (sight and scene and 0 <= x < width and 0 <= y < height):
            self.session.pointed.emit("")
            return
        text = f"x {int(x)}, y {int(y)}:  {_written(sight.before, int(y), int(x))}"
        if scene.after:
            row = int(y * scene.after.shape[0] / height)
            column = int(x * scene.after.shape[1] / width)
            if scene.ready is None or any(
                t.top <= row < t.bottom and t.left <= column < t.right for t in scene.ready
            ):
                text += f"  →  {_written(sight.after, row, column)}"
        self.session.pointed.emit(text)


def _written(planes: Sequence[Plane], row: int, column: int) -> str:
    return ", ".join(
        f"{value:.6g}" if isinstance(value, float) else str(int(value))
        for plane in planes
        for value in plane.samples[row, column].tolist()
    )
