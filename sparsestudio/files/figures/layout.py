"""How high each part of a figure wants to be, and where it goes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from . import charts, diagrams, pictures
from .formulas import set_formula
from .parts import (
    Atoms,
    Chart,
    Column,
    Curves,
    Diagram,
    Equation,
    Gram,
    Key,
    Matrix,
    Part,
    Picture,
    Points,
    Row,
    Stems,
    Table,
    Text,
    Titled,
)
from .sheet import GREY, INK, POINT, Box, Crowded, Font, Sheet

STYLES = {
    "title": (1.6, "bold", INK),
    "section": (1.2, "bold", INK),
    "heading": (1.0, "bold", INK),
    "plain": (1.0, "normal", INK),
    "note": (1.0, "normal", GREY),
}
ROW_HEIGHT = 1.25  # of a table, in lines
PLOTS = {
    Curves: charts.draw_curves,
    Stems: charts.draw_stems,
    Points: charts.draw_points,
    Diagram: diagrams.draw_diagram,
    Matrix: pictures.draw_matrix,
    Gram: pictures.draw_gram,
    Atoms: pictures.draw_atoms,
    Picture: pictures.draw_picture,
}


class Layout:
    """Measures and places parts, for one size of type."""

    def __init__(self, points: float) -> None:
        self.font = Font(points)
        self.gap = self.font.line

    def heights(self, part: Part, width: float) -> tuple[float, float]:
        """The height that a part's text needs, and the further height that suits its plots."""
        line = self.font.line
        match part:
            case Text():
                font = self._font(part)
                return sum(sum(font.reach(each)) for each in font.wrapped(part.text, width)), 0
            case Equation():
                formula = set_formula(part.tex)
                return (formula.above + formula.below) * self._em(part, width) + line / 2, 0
            case Key():
                return len(part.colours) * line, 0
            case Table():
                return (len(part.rows) * ROW_HEIGHT + 0.2) * line, 0
            case Titled():
                text, plots = self.heights(part.part, width)
                return text + self._head_height(part, width), plots
            case Column():
                each = np.array([self.heights(each, width) for each in part.parts]).reshape(-1, 2)
                return each[:, 0].sum() + sum(self._gaps(part.parts)), each[:, 1].sum()
            case Row():
                each = np.array([*map(self.heights, part.parts, self._widths(part, width))])
                return each[:, 0].max(), each.sum(axis=1).max() - each[:, 0].max()
            case Atoms():
                aspect = pictures.arrangement(part.atoms, width, 0.8 * width)[1]
                return 0, width * min(aspect, 1.2)
            case Picture():
                beside = 4 * line * bool(part.scale)
                aspect = min(len(part.pixels) / part.pixels.shape[1], 1.5)
                return line * (1.6 * bool(part.ruler) + bool(beside)), (width - beside) * aspect
            case Gram():
                return pictures.gram_heights(width, self.font)
            case Diagram():
                return diagrams.heights(part, width, self.font)
            case Chart():
                key = charts.key_height(part, width, self.font) if isinstance(part, Curves) else 0
                return 3 * line + key, min(max(0.5 * width, 5 * line), 15 * line)

    def draw(self, part: Part, sheet: Sheet, box: Box, head: float = 0) -> None:
        """Draws a part within a box. `head` is the least height for its heading."""
        match part:
            case Text():
                self._draw_text(part, sheet, box)
            case Equation():
                self._draw_equation(part, sheet, box)
            case Key():
                for index, (name, colour) in enumerate(part.colours.items()):
                    middle = box.top + (index + 0.5) * self.font.line
                    sheet.write(f"● {name}", box.left, middle, replace(self.font, colour=colour))
            case Table():
                self._draw_table(part, sheet, box)
            case Titled():
                self._draw_head(part, sheet, box)
                head = max(head, self._head_height(part, box.width))
                self.draw(part.part, sheet, box.inset(top=head))
            case Column():
                self._draw_column(part, sheet, box)
            case Row():
                placed = list(zip(part.parts, self._widths(part, box.width), strict=True))
                heads = (self._head_height(p, width) for p, width in placed if type(p) is Titled)
                left, head = box.left, max(heads, default=0)
                for each, width in placed:
                    self.draw(each, sheet, Box(left, box.top, width, box.height), head)
                    left += width + self.gap
            case _:
                PLOTS[type(part)](part, sheet, box)  # type: ignore[operator]

    def _font(self, text: Text) -> Font:
        size, weight, colour = STYLES[text.style]
        return Font(size * self.font.points, weight, colour, text.has_formulas)

    def _widths(self, row: Row, width: float) -> list[float]:
        shares = np.array(row.shares or [1] * len(row.parts))
        widths = (width - self.gap * (len(shares) - 1)) * shares / shares.sum()
        if widths.min() < self.font.line:
            raise Crowded
        return widths.tolist()

    def _gaps(self, parts: Sequence[Part]) -> list[float]:
        """The room after each part of a column: less beside text, and none at the end."""
        gaps = [
            self.gap / (2 if {Text, Key} & {*map(type, pair)} else 1) for pair in pairwise(parts)
        ]
        starts_section = [isinstance(part, Text) and part.style == "section" for part in parts[1:]]
        return [*np.where(starts_section, 1.5 * self.gap, gaps).tolist(), 0]

    def _draw_column(self, column: Column, sheet: Sheet, box: Box) -> None:
        text, plots = self.heights(column, box.width)
        if text > box.height + 1e-6:
            raise Crowded
        top, stretch = box.top, (box.height - text) / (plots or 1)
        for part, gap in zip(column.parts, self._gaps(column.parts), strict=False):
            text, plots = self.heights(part, box.width)
            self.draw(part, sheet, Box(box.left, top, box.width, text + stretch * plots))
            top += text + stretch * plots + gap

    def _draw_text(self, text: Text, sheet: Sheet, box: Box) -> None:
        font, top = self._font(text), box.top
        for line in font.wrapped(text.text, box.width):
            above, below = font.reach(line)
            sheet.write(line, box.left, top + above, font)
            top += above + below
        if top > box.bottom + 1e-6:
            raise Crowded

    def _em(self, equation: Equation, width: float) -> float:
        return min(self.font.points * POINT, width / max(set_formula(equation.tex).width, 1))

    def _draw_equation(self, equation: Equation, sheet: Sheet, box: Box) -> None:
        formula, em = set_formula(equation.tex), self._em(equation, box.width)
        left = box.left + (box.width - formula.width * em) / 2
        baseline = box.top + self.font.line / 4 + formula.above * em
        for outline, term in formula.outlines:
            sheet.fill(outline, left, baseline, em, equation.colours.get(term, INK))

    def _head(self, part: Titled, width: float) -> tuple[Text, Text, float, float]:
        """A heading and its note, and how far in and down that starts: on one line, if both fit."""
        title, note = Text(part.title, "heading"), Text(part.note, "note")
        start = self._font(title).width(part.title) + self.gap * bool(part.title)
        if "\n" not in part.note and start + self.font.width(part.note) <= width:
            return title, note, start, 0
        return title, note, 0, self.heights(title, width)[0]

    def _head_height(self, part: Titled, width: float) -> float:
        title, note, _, down = self._head(part, width)
        return max(self.heights(title, width)[0], down + self.heights(note, width)[0]) + 0.8

    def _draw_head(self, part: Titled, sheet: Sheet, box: Box) -> None:
        title, note, across, down = self._head(part, box.width)
        self._draw_text(title, sheet, box)
        self._draw_text(note, sheet, replace(box, left=box.left + across, top=box.top + down))

    def _draw_table(self, table: Table, sheet: Sheet, box: Box) -> None:
        """Ruled as journals have it, with the first column to the left and the others to the right."""
        widths = [max(map(self.font.width, cells)) for cells in zip(*table.rows, strict=True)]
        gap = min((box.width - sum(widths)) / max(len(widths) - 1, 1), 2 * self.gap)
        if gap < self.gap / 2 or self.heights(table, box.width)[0] > box.height + 1e-6:
            raise Crowded
        ends = box.left + np.cumsum(np.add(widths, gap)) - gap
        top, step = box.top + 0.1 * self.font.line, ROW_HEIGHT * self.font.line
        for index, (first, *cells) in enumerate(table.rows):
            sheet.write(first, box.left, y := top + (index + 0.5) * step)
            for cell, end in zip(cells, ends[1:], strict=True):
                sheet.write(cell, end, y, ha="right")
        for index, width in ((0, 0.8), (1, 0.4), (len(table.rows), 0.8)):
            sheet.rule(box.left, ends[-1], top + index * step, color=INK, linewidth=width)
