"""Arrays as things to paint. Only what is on screen is converted, at the detail that shows."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from ...engine.core.image import Plane, Window, enlarged
from ...workflows.display import Display
from .drawing import colours_of, composite, to_qimage

SIDE = 256  # of a cached square, in its own pixels
CACHED = 400


def _starts(first: float, last: float, reach: int) -> range:
    """Of the squares that lie between two places on an axis."""
    return range(int(first) // reach * reach, math.ceil(last - 1e-6), reach)


class Layer:
    """A picture that `render` can make any strided window of, cached in squares."""

    def __init__(
        self,
        shape: tuple[int, ...],
        render: Callable[[Window], QImage],
        values: np.ndarray | None = None,
    ) -> None:
        self.shape, self.render, self.values = shape, render, values
        self.squares: OrderedDict[tuple[int, int, int], QImage] = OrderedDict()
        self.stale: set[tuple[int, int, int]] = set()

    @classmethod
    def of(cls, plane: Plane, display: Display) -> Layer:
        """A layer that shows a plane."""
        return cls.of_channels([plane], [display])

    @classmethod
    def of_channels(cls, planes: Sequence[Plane], displays: Sequence[Display]) -> Layer:
        """A layer that shows some planes as a composite."""
        return cls(planes[0].shape, partial(composite, planes, displays), planes[0].samples)

    def invalidate(self, window: Window | None = None) -> None:
        """Has a window of it, or all of it, rendered anew when it is next painted."""
        rows, columns = window or (slice(0, self.shape[0]), slice(0, self.shape[1]))
        for step, top, left in self.squares:
            reach = SIDE * step
            if rows.start - reach < top < rows.stop and columns.start - reach < left < columns.stop:
                self.stale.add((step, top, left))

    def paint(self, painter: QPainter, frame: QRectF, visible: QRectF, deadline: float) -> bool:
        """Draws the part in `visible` of the picture laid over `frame`; False if time ran out."""
        part = visible.intersected(frame).translated(-frame.topLeft())
        if part.isEmpty():
            return True
        across, down = frame.width() / self.shape[1], frame.height() / self.shape[0]
        density = max(across, down) * painter.device().devicePixelRatioF()
        step = 2 ** max(0, math.floor(-math.log2(density) + 0.2))
        reach, is_complete = SIDE * step, True
        painter.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, density < 2 and abs(density - 1) > 1e-3
        )
        tops = _starts(part.top() / down, part.bottom() / down, reach)
        lefts = _starts(part.left() / across, part.right() / across, reach)
        for top, left in product(tops, lefts):
            height, width = min(reach, self.shape[0] - top), min(reach, self.shape[1] - left)
            target = QRectF(left * across, top * down, width * across, height * down)
            target.translate(frame.topLeft())
            key = (step, top, left)
            is_due = key in self.stale or key not in self.squares
            if is_due and time.perf_counter() > deadline:
                is_complete = False
            elif is_due:
                self._refresh(key)
            if key in self.squares:
                self.squares.move_to_end(key)
                painter.drawImage(target, self.squares[key])
            else:  # a glimpse, until there is time
                painter.drawImage(target, self._rendered(top, left, reach, 8 * step))
        return is_complete

    def _rendered(self, top: int, left: int, reach: int, step: int) -> QImage:
        return self.render((slice(top, top + reach, step), slice(left, left + reach, step)))

    def _refresh(self, key: tuple[int, int, int]) -> None:
        step, top, left = key
        # The mean of four samples, as one alone would make lines jagged and noise coarser.
        fine = self._rendered(top, left, SIDE * step, max(step // 2, 1))
        smooth = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
        self.squares[key] = fine.scaled(fine.size() / 2, *smooth) if step > 1 else fine
        self.stale.discard(key)
        if len(self.squares) > CACHED:
            self.stale.discard(self.squares.popitem(last=False)[0])


def difference_layer(
    befores: Sequence[Plane], afters: Sequence[Plane], displays: Sequence[Display], gain: float
) -> Layer:
    """A layer of what was removed, amplified, around a middle grey. Channels keep their colours."""

    def render(window: Window) -> QImage:
        total = np.zeros(1)
        for before, after, display in zip(befores, afters, displays, strict=True):
            source = enlarged(before.colours, after.shape, window).astype(np.float32)
            with np.errstate(invalid="ignore", over="ignore"):
                removed = (source - after.colours[window]) / np.float32(display.high - display.low)
            tint = np.ptp(colours_of(display), axis=0) / 255 if displays[1:] else 1
            total = total + np.nan_to_num(removed).clip(-1, 1) * tint
        return to_qimage(Display(-0.5 / gain, 0.5 / gain).bytes_of(total))

    return Layer(afters[0].shape, render)


def edge_layer(plane: Plane) -> Layer:
    """A layer that is white where the picture's brightness changes fast, and else clear."""

    def render(window: Window) -> QImage:
        grey = np.pad(plane.read(window)[0], ((0, 1), (0, 1)), "edge")
        steepness = np.hypot(np.diff(grey, axis=0)[:, :-1], np.diff(grey, axis=1)[:-1])
        opacity = Display(0.04, 0.25).bytes_of(steepness)
        return to_qimage(np.dstack([np.full_like(opacity, 255)] * 3 + [opacity]))

    return Layer(plane.shape, render)


def mask_layer(mask: np.ndarray, colour: tuple[int, int, int] = (255, 70, 90)) -> Layer:
    """A layer that tints the pixels of a mask."""
    tint = np.array([[0, 0, 0, 0], [*colour, 150]], np.uint8)
    return Layer(
        mask.shape, lambda window: to_qimage(tint.take(mask[window].view(np.uint8), axis=0))
    )
