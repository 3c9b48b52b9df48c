"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
from collections.abc import Iterable


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
    return f"'{cell}" if is_formula else cell


def csv_bytes(rows: Iterable[Iterable[object]], encoding: str = "utf-8-sig") -> bytes:
    """Rows as a CSV file. Excel needs the default byte-order mark to take it for UTF-8."""
    csv.writer(text := io.StringIO()).writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode(encoding, "backslashreplace")
