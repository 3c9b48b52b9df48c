"""Reads back what matplotlib has set."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def texts(figure):
    """Each text that shows, with its box in pixels."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    ticks = [axes.get_xticklabels() + axes.get_yticklabels() for axes in figure.axes if axes.axison]
    shown = [each for each in sum(ticks, [*figure.texts]) if isinstance(each, Text)]
    return [
        (each.get_text(), each.get_window_extent(renderer)) for each in shown if each.get_text()
    ]


def clashes(figure):
    """The texts that lie on another text, or beyond the sheet."""
    placed, sheet = texts(figure), figure.bbox.padded(1)
    outside = [text for text, box in placed if sheet.count_contains(box.corners()) < 4]
    pairs = combinations(placed, 2)
    return outside + [(a, b) for (a, one), (b, other) in pairs if one.padded(-0.5).overlaps(other)]
