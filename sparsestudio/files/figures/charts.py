"""Curves, stems and points on paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .axes import Axis, Bar, colour_map, framed
from .colours import SERIES
from .parts import Curves, Points, Stems, Values
from .sheet import GREY, Box, Font, Sheet

SAMPLE = 5  # the millimetres that a curve's sample takes in the key


def _axis(name: str, log: bool, values: Sequence[Values], margin: float = 0.05) -> Axis:
    """An axis that holds all of some values that it can show."""
    shown = np.concatenate([np.zeros(0), *values])
    shown = shown[np.isfinite(shown) & ((shown > 0) | (not log))]
    ends = np.array([shown.min(), shown.max()] if shown.size else [1.0, 1.0])
    low, high = np.log10(ends) if log else ends
    is_flat = high - low <= 1e-8 * abs(high)
    room = max(abs(high) / 10, 0.1) if is_flat else margin * (high - low)
    ends = np.array([low - room, high + room])
    is_whole = not log and bool(np.all(shown % 1 == 0))
    low, high = (10**ends if log else ends).tolist()
    return Axis(name, low, high, log, is_whole)


def _pens(colours: Sequence[str] = SERIES) -> Iterator[dict[str, Any]]:
    return cycle({"color": c, "linestyle": s} for s, c in product(("-", "--", ":", "-."), colours))


def key_lines(chart: Curves, width: float, font: Font) -> list[tuple[float, int, list[str]]]:
    """Each entry of a chart's key: how far in it starts, on which line, and its own lines."""
    entries, x, line = list[tuple[float, int, list[str]]](), 0.0, 0
    for name in chart.curves if len(chart.curves) > 1 else ():
        lines = font.wrapped(name, width - SAMPLE) or [""]
        length = SAMPLE + max(map(font.width, lines))
        if x and x + length > width:
            x, line = 0, max(first + len(own) for _, first, own in entries)
        entries.append((x, line, lines))
        x += length + font.line
    return entries


def key_height(chart: Curves, width: float, font: Font) -> float:
    """The room that a chart's key takes above it."""
    ends = (first + len(lines) for _, first, lines in key_lines(chart, width, font))
    return max(ends, default=0) * font.line


def draw_key(chart: Curves, sheet: Sheet, box: Box, colours: Sequence[str] = SERIES) -> None:
    """Draws a sample and the name of each curve, at the top of a box."""
    for (x, first, lines), pen in zip(
        key_lines(chart, box.width, sheet.font), _pens(colours), strict=False
    ):
        x, y = box.left + x, box.top + (first + 0.5) * sheet.font.line
        sheet.rule(x + 0.3, x + SAMPLE - 1.2, y, **pen)
        for index, line in enumerate(lines):
            sheet.write(line, x + SAMPLE, y + index * sheet.font.line)


def _draw_marks(chart: Curves, sheet: Sheet, axes: Axes, plot: Box, across: Axis) -> None:
    """A name goes on the first line that has room for it. Where none has, it is left out."""
    font = replace(sheet.font, colour=GREY)
    taken = [plot.left] * max(int(plot.height / 2 / font.line), 1)
    for x, name in sorted(chart.marks):
        axes.axvline(x, color=GREY, linewidth=0.5, linestyle=(0, (4, 3)))
        left, width = plot.left + across.share(x) * plot.width + 0.6, font.width(name)
        left -= (width + 1.2) * (left + width > plot.right)
        if free := [index for index, end in enumerate(taken) if end <= left]:
            taken[free[0]] = left + width + 0.6
            ground = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.8}
            sheet.write(name, left, plot.top + (free[0] + 0.5) * font.line, font, bbox=ground)


def draw_curves(chart: Curves, sheet: Sheet, box: Box) -> None:
    """Draws curves, with a key above them if there are several."""
    places, heights = [], []
    for name, curve in chart.curves.items():
        x = chart.x[name] if isinstance(chart.x, Mapping) else chart.x
        places.append(np.asarray(range(1, len(curve) + 1) if x is None else x, float)[: len(curve)])
        heights.append(np.asarray(curve, float)[: len(places[-1])])
    across = _axis(chart.across, chart.log_across, [*places, [x for x, _ in chart.marks]], 0.02)
    up = _axis(chart.up, chart.log, [*heights, [end for end in chart.span if end is not None]])
    low, high = chart.span
    up = replace(up, low=up.low if low is None else low, high=up.high if high is None else high)
    draw_key(chart, sheet, box)
    axes, plot = framed(sheet, box.inset(top=key_height(chart, box.width, sheet.font)), across, up)
    axes.spines[["top", "right"]].set_visible(False)
    for x, y, pen in zip(places, heights, _pens(), strict=False):
        y = np.where(y > 0, y, np.nan) if chart.log else y
        is_known = np.pad(np.isfinite(y), 1)
        is_alone = is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]  # which no line would show
        axes.plot(x, y, marker="." * bool(is_alone.any()), markevery=is_alone.tolist(), **pen)
    _draw_marks(chart, sheet, axes, plot, across)


def draw_stems(chart: Stems, sheet: Sheet, box: Box) -> None:
    """Draws stems around a zero in the middle."""
    places, values, is_zero = np.arange(1, len(chart.values) + 1), chart.values, chart.is_zero
    across = Axis(chart.across, 0, len(places) + 1, is_whole=True)
    axes, _ = framed(sheet, box, across, _axis(chart.up, False, [values, -values]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.vlines(places[~is_zero], 0, values[~is_zero], SERIES[0], linewidth=0.8)
    axes.plot(places[is_zero], values[is_zero], ".", color=SERIES[1], markersize=2)


def draw_points(chart: Points, sheet: Sheet, box: Box) -> None:
    """Draws points, with the scale of their colours."""
    across = _axis(chart.across, chart.log_across, [chart.x], 0.08)
    up, scale = _axis(chart.up, chart.log, [chart.y], 0.08), chart.scale
    axes, _ = framed(sheet, box, across, up, Bar(scale))
    axes.scatter(
        chart.x, chart.y, 30, chart.values, cmap=colour_map(scale), vmin=scale.low, vmax=scale.high,
        edgecolors=GREY, linewidths=0.4,
    )  # fmt: skip
