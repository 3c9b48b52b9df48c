"""A table of numbers in a text file, as spreadsheets, pandas, R, MATLAB and instruments save it."""

import codecs
import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

import numpy as np

from ..engine.core.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_BYTES = 256 * 2**20
GAPS = {"", "na", "n/a", "#n/a", "null", "none", "-", "?"}
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+|[-+]?\d{1,3}")

type Line = tuple[int, list[str]]  # its number in the file, and its cells


@dataclass(frozen=True)
class Numbers:
    """The numbers of a table, and what was left out around them."""

    values: np.ndarray
    left_out: list[str]


def read_numbers(path: Path) -> Numbers:
    """Reads a table without its title, header, comments and columns of labels.

    Commas, semicolons, tabs or spaces part the cells. Unless it is commas, those may be decimal.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it has more than {MAX_BYTES >> 20} MiB; save it as .npy.")
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("−", "-")
    lines = _lines(unicodedata.normalize("NFKC", text))
    widths = Counter(len(cells) for _, cells in lines if _has_numbers(cells))
    if not widths:
        raise InputError("it holds no table of numbers.")
    width = max(widths, key=widths.__getitem__)
    start, stop = _columns_of_numbers([cells for _, cells in lines if len(cells) == width])

    def is_heading(line: Line) -> bool:
        cells = line[1][start:stop]
        is_title = len(line[1]) < width and not all(map(_is_number, cells or ["text"]))
        return is_title or not _has_numbers(cells)

    if not (body := [*dropwhile(is_heading, lines)]):
        raise InputError("it holds no table of numbers.")
    # A header of numbers counts the columns as pandas does, or has no label of its own.
    top, is_numbered = body[0][1], len(body) > 4 and _counts([row[0] for _, row in body[1:]])
    is_corner = not top[0] if start else is_numbered and not _is_number(top[0])
    if len(body) > 2 and (is_corner or (stop - start > 2 and _counts(top[start:stop]))):
        body = body[1:]
    if not start and len(body) > 3 and _counts([cells[0] for _, cells in body]):
        start = 1
    values = _values(body, width, slice(start, stop))
    if _is_axis(values):
        body, values = body[1:], values[1:]
    left_out = [f"what is above line {body[0][0]}"] * (len(body) < len(lines))
    for end, count in (("first", start), ("last", width - stop)):
        left_out += [f"the {end} {f'{count} columns' if count > 1 else 'column'}"] * bool(count)
    return Numbers(values, left_out)


def _lines(text: str) -> list[Line]:
    """The lines that hold anything, without empty cells at their ends."""
    numbered = enumerate(text.splitlines(), 1)
    kept = {n: line for n, line in numbered if line.strip() and line.lstrip()[0] not in "#%"}
    sample = [*kept.values()][-50:]
    is_spaced = all(
        re.fullmatch(r"\s*([-+\d.eE]+(,[\deE+-]+)?(\s+|$)){2,}", s) for s in sample[-3:]
    )
    shares = {mark: sum(mark in line for line in sample) / (len(sample) or 1) for mark in "\t;,"}
    mark = next((mark for mark, share in shares.items() if share > 0.5), None)
    lines = []
    for number, line in kept.items():
        if mark is None or (mark == "," and is_spaced):
            cells = line.split()
        else:
            cells = [each.strip() for each in next(csv.reader([line], delimiter=mark))]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            lines.append((number, cells))
    return lines


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _has_numbers(cells: list[str]) -> bool:
    """Whether most cells that hold anything hold a number."""
    some = [cell for cell in cells[-8:] if cell.lower() not in GAPS]
    return bool(some) and 2 * sum(map(_is_number, some)) >= len(some)


def _columns_of_numbers(rows: list[list[str]]) -> tuple[int, int]:
    """Where the columns start and stop that lie between any of names, dates or classes."""
    last = rows[-min(len(rows) // 2 + 1, 50) :]
    found = [n for n in range(len(last[0])) if any(_is_number(row[n]) for row in last)]
    return (found[0], found[-1] + 1) if found else (0, len(last[0]))


def _counts(cells: list[str]) -> bool:
    """Whether cells count up from 0 or 1."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))


def _is_axis(values: np.ndarray) -> bool:
    """Whether the first row heads the columns as wavelengths do: in order, and far from the rest."""
    if min(values.shape) < 4:
        return False
    first, rest = values[0], values[1:]
    is_far = np.abs(first - rest.mean(axis=0)) > 10 * np.ptp(rest, axis=0)
    return bool(abs(np.sign(np.diff(first)).sum()) == len(first) - 1 and is_far.mean() > 0.5)


def _values(body: list[Line], width: int, columns: slice) -> np.ndarray:
    values = np.empty((len(body), columns.stop - columns.start))
    with_commas = next((line for line in body if "," in "".join(line[1][columns])), None)
    if with_commas:
        cells = [cell for _, cells in body for cell in cells[columns]]
        if any("." in cell for cell in cells) or all(map(THOUSANDS.fullmatch, cells)):
            raise InputError(
                f"the commas in line {with_commas[0]} may be decimal or mark thousands; "
                "save it with decimal points, and no thousands separators."
            )
    for row, (number, cells) in zip(values, body, strict=True):
        if len(cells) != width:
            raise InputError(f"line {number} has {len(cells)} cells, and most others {width}.")
        try:
            row[:] = [float(cell.replace(",", ".")) for cell in cells[columns]]
        except ValueError:
            wrong = next(cell for cell in cells[columns] if not _is_number(cell))
            raise InputError(
                f"line {number} has {repr(wrong[:30]) if wrong else 'an empty cell'} "
                "where a number should be."
            ) from None
        if not np.isfinite(row).all():
            raise InputError(f"line {number} holds NaN or infinity.")
    return values
