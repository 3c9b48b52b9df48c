"""The figures and the chart of a region or a line."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from ...files.figures import parts
from ...workflows.tallies import MEASURES
from ...workflows.viewing import Readings
from ..widgets.basics import Segments, expanding, fill, label, row, styled, tool
from ..widgets.cards import card
from ..widgets.figures import copy_numbers
from ..widgets.plots import Chart

INSTRUCTIONS = {
    "region": "Draw around something in the picture, or drag straight across it for a box.",
    "line": "Drag a line across the picture.",
}
PENDING = "…"


def _written(value: float) -> str:
    if math.isnan(value):
        return PENDING
    return f"{value:,.0f}".replace(",", "\u202f") if 1e4 <= abs(value) < 1e12 else f"{value:.5g}"


class Table(QFrame):
    """A row for each measure, and columns for before, after and the change."""

    def __init__(self) -> None:
        super().__init__()
        self.figures: Mapping[str, Mapping[str, float]] = {}
        self.columns: list[list[QLabel]] = []
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 16, 0)
        grid.setHorizontalSpacing(14)
        for line, measure in enumerate(MEASURES, 1):
            grid.addWidget(label(measure, "muted"), line, 0)
        for place, digits in enumerate((9, 9, 7), 1):
            self.columns.append([label(role="muted"), *(label() for _ in MEASURES)])
            for line, cell in enumerate(self.columns[-1]):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                cell.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * digits))
                grid.addWidget(cell, line, place)
        grid.setRowStretch(len(MEASURES) + 1, 1)
        grid.setColumnStretch(len(self.columns) + 1, 1)

    def show_figures(self, figures: Mapping[str, Mapping[str, float]]) -> None:
        """Shows the measures under each title, and how the second differ from the first."""
        self.figures = figures
        texts = [[title, *(_written(each[m]) for m in MEASURES)] for title, each in figures.items()]
        if len(figures) == 2:
            before, after = figures.values()
            shares = ((after[m] - before[m]) / (abs(before[m]) or math.nan) for m in MEASURES)
            texts.append(
                ["Change", *("" if math.isnan(s) else f"{100 * s:+z.1f} %" for s in shares)]
            )
        for place, cells in enumerate(self.columns):
            for line, cell in enumerate(cells):
                cell.setVisible(place < len(texts))
                cell.setText(texts[place][line].replace("-", "−") if place < len(texts) else "")

    def printed(self) -> parts.Table:
        """The table as a figure."""
        shown = ([c.text() for c in cells] for cells in self.columns if cells[0].isVisibleTo(self))
        return parts.Table(list(zip(["", *MEASURES], *shown, strict=True)))

    def numbers(self) -> Mapping[str, Sequence[object]]:
        """The figures by column, for exporting."""
        names = [*MEASURES, "Pixels"]
        return {"Measure": names} | {
            t: [f[name] for name in names] for t, f in self.figures.items()
        }


class ReadingsCard(QFrame):
    """What a mark measures, before and after, ready to be copied or saved."""

    def __init__(self) -> None:
        super().__init__()
        self.tool_name = ""
        self.readings: Readings | None = None
        self.title, self.subject = label(role="heading"), label(role="muted")
        self.subject.setMinimumWidth(1)
        self.instruction = label(role="instruction", wrap=True)
        self.instruction.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table, self.chart = Table(), Chart("", "")
        self.measures = Segments(
            {name: (name, "", f"Plot the {name.lower()}") for name in MEASURES}
        )
        self.measures.chosen.connect(lambda: self.show_readings(self.tool_name, self.readings))
        self.copy = styled(tool("copy", "Copy the numbers", lambda: copy_numbers(self)), "small")
        body = expanding(row(self.instruction, self.table, self.chart, gap=0))
        self.chart.key.setWordWrap(False)
        tools = row(self.subject, self.chart.key, self.measures, self.copy, gap=14)
        fill(self, card(self.title, tools, body, suffix=".csv"), margin=(8, 4))

    def show_readings(self, tool_name: str, readings: Readings | None) -> None:
        """Shows what was measured; or with nothing, how to draw that kind of mark."""
        self.tool_name, self.readings = tool_name, readings
        self.title.setText(tool_name.capitalize())
        self.instruction.setText(INSTRUCTIONS[tool_name])
        has_figures, has_curves = (
            bool(readings and readings.figures),
            bool(readings and readings.curves),
        )
        for part, is_shown in (
            (self.instruction, not readings), (self.copy, bool(readings)),
            (self.table, has_figures), (self.chart, has_curves),
            (self.chart.key, has_curves), (self.measures, has_figures and has_curves),
        ):  # fmt: skip
            part.setVisible(is_shown)
        if not readings:
            self.subject.clear()
            return
        self.table.show_figures(readings.figures)
        count = next((each["Pixels"] for each in readings.figures.values()), math.nan)
        size = "" if math.isnan(count) else f"{_written(count)} pixel{'s' * (count != 1)}"
        self.subject.setText(" · ".join(filter(None, (readings.subject, size))))
        if has_curves:
            measure = self.measures.current if has_figures else "Value"
            self.chart.set_titles(readings.across, measure)
            curves = {title: each[measure] for title, each in readings.curves.items()}
            self.chart.show_curves(curves, readings.places)
            self.chart.point_at(readings.cursor)
            self.chart.table = readings.columns()
