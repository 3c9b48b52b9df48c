"""A table as people read it: a line for each damage and model, and a column for each picture."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ...files.spreadsheets import csv_bytes
from .tables import Cell, Evaluated, Row

# Each metric's title and format.
METRICS = {
    "psnr": ("PSNR", ".2f"), "mssim": ("MSSIM", ".3f"), "bad_percent": ("Bad %", ".2f"),
    "rmse": ("RMSE", ".3f"), "distance": ("C2", ".2f"), "found_percent": ("C1 %", ".0f"),
    "condition_number": ("Condition", ".2f"), "mu_squared": ("μ²", ".4f"),
    "data_percent": ("Data %", ".0f"), "seconds": ("Seconds", ".2f"),
}  # fmt: skip
MEAN = "Mean"
MOST_PRINTED = 7  # pictures; of more, only the mean is printed


def written(value: Any, metric: str) -> str:
    """A figure with as many digits as its metric is worth."""
    return format(value, METRICS[metric][1]) if isinstance(value, int | float) else value or ""


def described(settings: Mapping[str, Any]) -> str:
    """Some settings in a few words."""
    return ", ".join(
        f"{name} {value if isinstance(value, str) else format(value, 'g')}"
        for name, value in settings.items()
    )


@dataclass
class Line:
    """One model under one damage, or under all of them, with its rows by picture."""

    damage: str
    model: str
    rows: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    cells: dict[str, Cell] = field(default_factory=dict)  # if it is of one damage, and measured
    is_published: bool = False

    def figure(self, metric: str, image: str | None = None) -> Any:
        """On one picture, or the mean of all. None until all that it is the mean of are there."""
        groups = self.rows.values() if image is None else [self.rows.get(image, [])]
        values = [row.get(metric) for rows in groups for row in rows]
        if len(values) == 1 or not values:
            return next(iter(values), None)
        return None if None in values else fmean(values)  # type: ignore[arg-type]


def lines_of(state: Evaluated) -> tuple[list[str], list[Line]]:
    """The pictures' names, and the lines. With several damages, the means over them come last."""
    table, is_over = state.table, state.progress >= 1
    cells = [cell for cell in table.cells if cell in state.figures or not is_over]
    names = [*cells[0].settings]
    # A setting that is the same throughout is no label, unless it is the only one.
    labels = [name for name in names if len({cell.settings[name] for cell in cells}) > 1]
    levels = [name for name in names if table.published and name in table.published[0]]
    labels = [*dict.fromkeys([*levels, *labels])] or names
    entries = [(cell.labels | dict(state.figures.get(cell, {})), cell) for cell in cells]
    lines: dict[tuple[str, str], Line] = {}
    means: dict[tuple[str, str], Line] = {}
    for row, cell in (*entries, *((row, None) for row in table.published)):
        damage = {name: row[name] for name in labels if name in row}
        rest = described({name: damage[name] for name in labels[1:] if name in damage})
        overall = f"All, {rest}" if rest else "All"
        for found, text in ((means, overall), (lines, described(damage))):
            line = found.setdefault((text, row["model"]), Line(text, row["model"]))
            line.rows[row["image"]].append(row)
            line.is_published = cell is None
        if cell:
            line.cells[cell.image] = cell
    first = [*dict.fromkeys(line.damage.split(",")[0] for line in lines.values())]
    ordered = sorted(lines.values(), key=lambda line: first.index(line.damage.split(",")[0]))
    images = [*dict.fromkeys(cell.image for cell in cells)]
    return images, [*ordered, *means.values()] if len(first) > 1 else ordered


def as_text(state: Evaluated) -> list[str]:
    """The table's lines for a terminal."""
    (images, lines), metrics = lines_of(state), state.table.metrics
    shown = images if 1 < len(images) <= MOST_PRINTED else []
    columns = [(image, metric) for image in shown for metric in metrics]
    means = [(None, metric) for metric in dict.fromkeys([*metrics, "seconds"])]
    heads = [(image or MEAN) * (metric == metrics[0]) for image, metric in columns + means]
    grid = [["", "", *heads], ["", "", *(METRICS[metric][0] for _, metric in columns + means)]]
    for line in lines:
        figures = (written(line.figure(metric, image), metric) for image, metric in columns + means)
        grid.append([line.damage, line.model, *figures])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.ljust, each, widths)).rstrip() for each in grid]


def as_csv(state: Evaluated) -> bytes:
    """The rows as a CSV file. Plain ASCII gets no byte-order mark, which would upset scripts."""
    rows = state.rows
    table = [rows[0], *(row.values() for row in rows)]
    plain = csv_bytes(table, "utf-8")
    return plain if plain.isascii() else csv_bytes(table)
