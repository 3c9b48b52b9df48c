"""Arrays as things to paint. Only what is on screen is converted, at the detail that shows."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColorSpace, QColorTransform, QIcon, QImage, QPainter, QPixmap

from ...engine.core.image import Plane, Window, enlarged, opaque
from ...engine.tasks.task import Trial

SIDE = 256  # of a cached square, in its own pixels
CACHED = 400
COLOUR_MAPS = ("grey", "viridis", "inferno", "magma", "cividis", "turbo")


@cache
def colour_table(name: str) -> np.ndarray:
    import pyqtgraph

    return pyqtgraph.colormap.get(name).getLookupTable(nPts=256, alpha=False)


@cache
def _to_srgb(icc: bytes | None) -> QColorTransform | None:
    space = QColorSpace.fromIccProfile(icc or b"") if icc else None
    if space is None or not space.isValid() or space.colorModel() != QColorSpace.ColorModel.Rgb:
        return None
    return space.transformationToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))


@cache
def _greys_in_srgb(icc: bytes | None) -> np.ndarray | None:
    """What each of the 256 greys looks like under a profile."""
    space = QColorSpace.fromIccProfile(icc) if icc else QColorSpace()
    if space.colorModel() != QColorSpace.ColorModel.Gray:
        return None
    ramp = QImage(bytes(range(256)), 256, 1, QImage.Format.Format_Grayscale8).copy()
    ramp.setColorSpace(space)
    ramp.convertToColorSpace(QColorSpace.NamedColorSpace.SRgb, QImage.Format.Format_RGBX8888)
    return np.frombuffer(ramp.constBits(), np.uint8)[::4].copy()


def to_qimage(pixels: np.ndarray) -> QImage:
    """From uint8 (height, width, 1, 3 or 4), in the format that Qt paints fastest."""
    pixels, formats = np.ascontiguousarray(pixels), QImage.Format
    height, width, samples = pixels.shape
    kinds = {1: formats.Format_Grayscale8, 3: formats.Format_RGB888, 4: formats.Format_RGBA8888}
    image = QImage(pixels.data, width, height, width * samples, kinds[samples])
    return image.convertToFormat(
        formats.Format_ARGB32_Premultiplied if samples == 4 else formats.Format_RGB32
    )


@dataclass(frozen=True)
class Display:
    """How values become colours on screen. It never touches what is saved."""

    low: float
    high: float
    colour_map: str = "grey"
    icc: bytes | None = None
    is_depth: bool = False  # 0 and NaN are holes
    relief: bool = False

    @classmethod
    def of_trial(cls, trial: Trial) -> "Display":
        is_depth = trial.bad is not None
        return cls(*trial.levels, "viridis" if is_depth else "grey", is_depth=is_depth)

    def bytes_of(self, values: np.ndarray) -> np.ndarray:
        if values.dtype == np.uint8 and (self.low, self.high) == (0, 255):
            return values
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (values - np.float64(self.low)) * (255 / (self.high - self.low)) + 0.5
        return np.fmin(np.fmax(scaled, 0), 255).astype(np.uint8)  # NaN becomes 0

    def image(self, plane: Plane, window: Window) -> QImage:
        colours = plane.colours[window]
        if plane.no_data is not None:
            colours = np.where(plane.is_no_data(window)[..., None], np.nan, colours)
        pixels = self.bytes_of(colours)
        is_grey = pixels.shape[2] == 1
        if is_grey and self.colour_map != "grey":
            pixels = colour_table(self.colour_map)[pixels[..., 0]]
        elif is_grey and (greys := _greys_in_srgb(self.icc)) is not None:
            pixels = greys[pixels]
        if is_grey and self.is_depth:
            pixels = self._surface(pixels, colours[..., 0], plane.shape[1] / (window[1].step or 1))
        if plane.alpha is not None:
            alpha = Display(0, opaque(plane.alpha)).bytes_of(plane.alpha[window])
            pixels = np.dstack([np.broadcast_to(pixels, (*alpha.shape, 3)), alpha])
        image = to_qimage(pixels)
        if not is_grey and (transform := _to_srgb(self.icc)):
            image.applyColorTransform(transform)
        return image

    def _surface(self, pixels: np.ndarray, depth: np.ndarray, width: float) -> np.ndarray:
        """Holes are black. Relief is lit from the top left."""
        is_hole = ~np.isfinite(depth) | (depth == 0)
        if self.relief and min(depth.shape) > 1:
            heights = np.where(is_hole, np.nan, depth) * (0.6 * width / (self.high - self.low))
            down, across = np.nan_to_num(np.gradient(heights))
            light = (1 - 0.8 * (down + across)) / np.sqrt(1 + down**2 + across**2)
            shade = 0.35 + 0.5 * light.clip(-0.3, 1.3)
            pixels = ((0.6 * pixels + 100) * shade[..., None]).astype(np.uint8)
        return pixels * ~is_hole[..., None]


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
    def of(cls, plane: Plane, display: Display) -> "Layer":
        return cls(plane.shape, lambda window: display.image(plane, window), plane.samples)

    def invalidate(self, window: Window | None = None) -> None:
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
        density = across * painter.device().devicePixelRatioF()
        step = 2 ** max(0, math.floor(-math.log2(density) + 0.2))
        reach, is_complete = SIDE * step, True
        painter.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, density < 2 and abs(density - 1) > 1e-3
        )
        tops = _starts(part.top() / down, part.bottom() / down, reach)
        lefts = _starts(part.left() / across, part.right() / across, reach)
        for top, left in product(tops, lefts):
            height, width = min(reach, self.shape[0] - top), min(reach, self.shape[1] - left)
            target = QRectF(
                frame.left() + left * across,
                frame.top() + top * down,
                width * across,
                height * down,
            )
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


def difference_layer(before: Plane, after: Plane, display: Display, gain: float) -> Layer:
    """What was removed, amplified, around a middle grey."""
    half = (display.high - display.low) / (2 * gain)

    def render(window: Window) -> QImage:
        source = enlarged(before.colours, after.shape, window).astype(np.float32)
        with np.errstate(invalid="ignore"):
            removed = source - after.colours[window]
        return to_qimage(Display(-half, half).bytes_of(np.nan_to_num(removed)))

    return Layer(after.shape, render)


def edge_layer(plane: Plane) -> Layer:
    """White where the picture's brightness changes fast."""

    def render(window: Window) -> QImage:
        grey = np.pad(plane.read(window)[0], ((0, 1), (0, 1)), "edge")
        steepness = np.hypot(np.diff(grey, axis=0)[:, :-1], np.diff(grey, axis=1)[:-1])
        opacity = Display(0.04, 0.25).bytes_of(steepness)
        return to_qimage(np.dstack([np.full_like(opacity, 255)] * 3 + [opacity]))

    return Layer(plane.shape, render)


def mask_layer(mask: np.ndarray, colour: tuple[int, int, int] = (255, 70, 90)) -> Layer:
    tint = np.array([[0, 0, 0, 0], [*colour, 150]], np.uint8)
    return Layer(
        mask.shape, lambda window: to_qimage(tint.take(mask[window].view(np.uint8), axis=0))
    )


def cropped_icon(image: QImage, width: int, height: int) -> QIcon:
    """The middle of the picture, or its upper part where heads are, with rounded corners."""
    scaled = image.scaled(
        width,
        height,
        Qt.AspectRatioMode.KeepAspectRatioByExpanding,
        Qt.TransformationMode.SmoothTransformation,
    )
    middle = scaled.copy(
        (scaled.width() - width) // 2, (scaled.height() - height) // 8, width, height
    )
    rounded = QPixmap(width, height)
    rounded.fill(Qt.GlobalColor.transparent)
    with QPainter(rounded) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(middle)
        painter.drawRoundedRect(rounded.rect(), 10, 10)
    icon = QIcon(rounded)
    icon.addPixmap(rounded, QIcon.Mode.Selected)  # or Qt would tint it
    return icon
