"""Shapes on a plane, on paper."""

import numpy as np

from .axes import Axis, Bar, colour_map, framed
from .charts import draw_key, key_height
from .parts import Curves, Diagram
from .sheet import GREY, Box, Font, Sheet

MARKERS = {"cloud": 1.2, "dots": 4, "rings": 7}  # their sizes, in points


def _key(diagram: Diagram) -> Curves:
    return Curves("", "", dict.fromkeys(diagram.colours, ()))


def heights(diagram: Diagram, width: float, font: Font) -> tuple[float, float]:
    """The height of a diagram's key and labels, and the height that suits its plot."""
    plot = min(max(width - 4 * font.line, 5 * font.line), 15 * font.line)
    return 3 * font.line + key_height(_key(diagram), width, font), plot


def draw_diagram(diagram: Diagram, sheet: Sheet, box: Box) -> None:
    """Draws shapes over the cells, if there are any, with a key above them."""
    draw_key(key := _key(diagram), sheet, box, list(diagram.colours.values()))
    (left, right), (bottom, top) = diagram.spans
    axes, _ = framed(
        sheet,
        box.inset(top=key_height(key, box.width, sheet.font)),
        Axis(diagram.across, left, right),
        Axis(diagram.up, bottom, top),
        Bar(diagram.scale) if diagram.scale else None,
        (top - bottom) / (right - left) * diagram.is_to_scale,
    )
    if diagram.cells is not None and (scale := diagram.scale):
        rows, columns = diagram.cells.shape
        edges = np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1)
        axes.pcolormesh(
            *edges, diagram.cells, cmap=colour_map(scale), vmin=scale.low, vmax=scale.high
        )
    for shape in diagram.shapes:
        colour = diagram.colours.get(shape.name, GREY)
        if size := MARKERS.get(shape.style):
            face, edge = ("none", 0.8) if shape.style == "rings" else (colour, 0)
            axes.plot(*shape.points.T, "o", color=colour, ms=size, mfc=face, mew=edge)
            continue
        if shape.style == "area":
            axes.fill(*shape.points.T, color=colour, alpha=0.2, linewidth=0)
        dashes = "--" if shape.style == "dashes" else "-"
        axes.plot(*shape.points.T, dashes, color=colour, linewidth=1 if shape.name else 0.4)
