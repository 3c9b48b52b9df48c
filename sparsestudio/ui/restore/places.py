"""Painting a step in or out."""

from PySide6.QtCore import QPointF, Signal

from ...engine.core.settings import Spec
from ...workflows.auto import Auto
from ...workflows.choices import Choices
from ...workflows.local import Places
from ..widgets.basics import Fold, Segments, expanding, row, tool
from ..widgets.layers import mask_layer
from ..widgets.sliders import NumberControl
from ..widgets.viewport import Scene

MODES = {
    "in": ("Paint in", "paint-brush", "The step acts where you paint"),
    "out": ("Paint out", "eraser", "The picture stays as it was where you paint"),
}
SIZE = Spec("Brush size", "The brush's width, in pixels.", span=(4, 2000), log=True, whole=True)
TINTS = {False: (70, 200, 130), True: (255, 70, 90)}  # of places that are painted in, and out
BRUSHES_ACROSS = 12  # a picture's long side, unless a size is set


class PlacesFold(Fold):
    """A brush for the step's places. While this is open, a drag on the picture paints."""

    changed = Signal()
    look_changed = Signal()

    def __init__(self, choices: Choices) -> None:
        mode, size = Segments(MODES), NumberControl(SIZE, None)
        clear = tool("trash", "Let the step act everywhere", lambda: self._clear())
        super().__init__("Paint in or out", row(expanding(mode), clear), size)
        self.choices, self.mode, self.brush_size = choices, mode, size
        self.toggled.connect(lambda is_open: setattr(choices, "is_painting", is_open))
        self.toggled.connect(self.changed)
        size.changed.connect(self.look_changed)

    def show_choices(self) -> None:
        """It is hidden for a step that cannot be painted, and while Advanced needs its room."""
        choices = self.choices
        is_idle = choices.kind is Auto and not choices.remedies()
        is_crowded = choices.with_cost and choices.kind is not Auto and not choices.is_painting
        self.setVisible(choices.places is not None and not (is_idle or is_crowded))
        self.set_open(choices.is_painting)
        if choices.document:
            self.brush_size.set_fallback(
                max(max(choices.document.image.shape) // BRUSHES_ACROSS, 4)
            )

    def editor(self) -> Places | None:
        """What is being painted."""
        return self.choices.places if self.choices.is_painting else None

    def brush(self) -> float:
        """The radius with which a drag paints."""
        return (self.brush_size.value or self.brush_size.fallback) / 2

    def stroke(self, scene: Scene, start: QPointF, end: QPointF, begins: bool) -> None:
        """Takes one piece of a drag."""
        places, document, paints_in = (
            self.editor(),
            self.choices.document,
            self.mode.current == "in",
        )
        assert places and document
        if begins:
            places.fit(document.image.shape)
            places.begin_painting(paints_in)
            self.adorn(scene)
        across = places.pixels.shape[1] / scene.before.shape[1]  # a comparison may be larger
        ends = [(across * each.x(), across * each.y()) for each in (start, end)]
        window = places.paint(ends[0], ends[1], self.brush(), paints_in != places.is_inverted)
        if scene.mask:
            scene.mask.invalidate(window)

    def adorn(self, scene: Scene) -> None:
        """Tints what is painted."""
        if (places := self.editor()) and places.pixels.size:
            scene.mask = mask_layer(places.pixels, TINTS[places.is_inverted])

    def _clear(self) -> None:
        if places := self.editor():
            places.replace(places.pixels & False)
            self.changed.emit()
