"""The canvas with its view controls, the plane sliders, and the chart under it."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFrame, QSizePolicy

from ...engine.core.image import Plane, size_of
from ...engine.restoring.tiles import Tile
from ...files.pictures.ranges import natural_range
from ...workflows.display import Display
from ..session import Session
from ..widgets.basics import (
    STRETCH,
    Fold,
    Segments,
    column,
    fill,
    label,
    refill,
    row,
    tool,
    with_keys,
)
from ..widgets.canvas import Canvas
from ..widgets.cards import card
from ..widgets.layers import Layer, difference_layer
from ..widgets.viewport import Scene
from .planes import PlaneSliders

if TYPE_CHECKING:
    from ..widgets.plots import Chart, Progress

REMOVED_GAIN = 4


class Stage(QFrame):
    """The middle of Restore: the canvas, and the bars and charts around it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.canvas, self.planes = Canvas(), PlaneSliders()
        self.shown: tuple[Plane | None, Plane | None, Display | None] = (None, None, None)
        self._had_truth = False
        self.modes = Segments(
            {
                "wipe": ("Wipe", "square-half", "Drag the divider between before and after"),
                "side": ("Side by side", "columns", "Before and after, moving in step"),
                "removed": ("Removed", "circle-half", "What the restoration took away, amplified"),
            }
        )
        self.modes.chosen.connect(self.canvas.set_mode)
        self.facts, self.zoom = label(role="muted"), label(role="muted")
        self.facts.setMinimumWidth(1)
        actual = with_keys("Actual pixels", "Ctrl+1")
        bar = row(
            self.modes, label(" "), self.facts, STRETCH, self.zoom,
            tool("corners-out", with_keys("Fit", "Ctrl+0"), self.canvas.fit),
            tool("magnifying-glass-plus", actual, self.canvas.show_actual_pixels),
            margin=(10, 6),
        )  # fmt: skip
        self.progress: Progress | None = None
        self.profile: Chart | None = None
        self.chart = Fold("By iteration")
        self.chart.set_open(True)
        self.chart_frame = column(self.chart, margin=(12, 2))
        self.profile_frame = column(margin=(12, 6))
        for frame in (self.chart_frame, self.profile_frame):
            frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            frame.hide()
        fill(self, bar, self.canvas, self.planes, self.chart_frame, self.profile_frame, gap=0)
        self.canvas.view_changed.connect(self._show_zoom)
        self.canvas.hovered.connect(self._point)

    def show_planes(
        self,
        before: Plane,
        after: Plane | None,
        display: Display,
        truth: Plane | None,
        titles: dict[str, str],
    ) -> None:
        """Puts two planes on the canvas. Layers that were on show are kept, with their caches."""
        old, (old_before, old_after, old_display) = self.canvas.scene, self.shown
        kept = (
            {old_before: old.before, old_after: old.after} if old and display == old_display else {}
        )
        is_guide = display.is_depth and after is not None and before.colours.shape[2] == 3
        own = Display(*natural_range(before.as_image())) if is_guide else display
        scene = Scene(kept.get(before) or Layer.of(before, own))
        if after:
            scene.after = kept.get(after) or Layer.of(after, display)
            if truth or not is_guide:
                scene.removed = difference_layer(truth or before, after, display, REMOVED_GAIN)
        difference = "Error" if truth else "Removed"
        self.modes.buttons["removed"].setText(difference)
        scene.titles = {"removed": f"{difference}, ×{REMOVED_GAIN}", **titles}
        scene.has_alpha = before.alpha is not None
        if display.colour_map != "grey" and (after or before).colours.shape[2] == 1:
            scene.legend = display
        self.shown = before, after, display
        self.canvas.set_scene(scene, refit=bool(truth) != self._had_truth)
        self._had_truth = bool(truth)
        self.modes.setEnabled(after is not None)
        sizes = dict.fromkeys(size_of(plane.shape) for plane in (before, after or before))
        samples = (after or before).samples
        kind = ("grey", "grey and alpha", "RGB", "RGBA")[samples.shape[2] - 1]
        self.facts.setText(f"{' → '.join(sizes)} · {kind} · {samples.dtype}")
        self._show_zoom()

    def show_profile(self, curves: dict[str, np.ndarray]) -> None:
        """Charts the values along a line; without curves, the chart is hidden."""
        if curves and self.profile is None:
            from ..widgets.plots import Chart

            self.profile = Chart("Pixels along the line", "Depth")
            self.profile.setFixedHeight(130)
            refill(self.profile_frame, card("Profile", None, self.profile))
        if self.profile:
            self.profile_frame.setVisible(bool(curves))
            self.profile.show_curves(curves)

    def clear(self) -> None:
        """Empties the canvas."""
        self.shown = (None, None, None)
        self.canvas.set_scene(None)

    def show_tiles(self, ready: set[Tile], fresh: set[Tile], arrived: list[Tile]) -> None:
        """Shows how far the preview is, and redraws the tiles that have just arrived."""
        if scene := self.canvas.scene:
            scene.ready, scene.fresh = ready, fresh
            for tile in arrived:
                for layer in filter(None, (scene.after, scene.removed)):
                    layer.invalidate(tile.window)
            self.canvas.update()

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
        before, after, _ = self.shown
        x, y = (place.x(), place.y()) if place else (-1, -1)
        if not (before and 0 <= x < before.shape[1] and 0 <= y < before.shape[0]):
            self.session.pointed.emit("")
            return
        text = f"x {int(x)}, y {int(y)}:  {_written(before.samples[int(y), int(x)])}"
        if after and self.canvas.scene:
            row = int(y * after.shape[0] / before.shape[0])
            column = int(x * after.shape[1] / before.shape[1])
            ready = self.canvas.scene.ready
            if ready is None or any(
                t.top <= row < t.bottom and t.left <= column < t.right for t in ready
            ):
                text += f"  →  {_written(after.samples[row, column])}"
        self.session.pointed.emit(text)


def _written(samples: np.ndarray) -> str:
    return ", ".join(
        f"{value:.6g}" if isinstance(value, float) else str(int(value))
        for value in samples.tolist()
    )
