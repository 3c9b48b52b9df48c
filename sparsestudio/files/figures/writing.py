"""Figures as PDF, SVG or PNG files. matplotlib is imported only when one is made."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...engine.core.errors import InputError
from ..atomic import write_bytes
from .formulas import ONE_AT_A_TIME
from .paper import Paper
from .parts import Column, Part, Text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".pdf", ".svg", ".png")
DPI, MOST_PIXELS = 600, 40e6
EDGE = 0.6  # millimetres, so that no line or letter is cut
A4, PAGE_MARGIN = Paper(width=210, height=297, text_size=10), 20
STYLE = {
    "pdf.fonttype": 42,  # TrueType: many journals refuse matplotlib's usual Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "figure",
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.linewidth": 0.5,
    "lines.linewidth": 1.1,
    **{
        f"{axis}tick.major.{name}": points
        for axis in "xy"
        for name, points in (("size", 2.2), ("width", 0.5), ("pad", 2))
    },
}
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}  # so that a rerun is the same


@contextmanager
def _styled(paper: Paper) -> Iterator[None]:
    """Whatever style the caller has given matplotlib is put aside, and comes back."""
    import matplotlib.style

    from .sheet import Crowded

    style: list[Any] = ["default", STYLE, {"font.size": paper.text_size}]
    with ONE_AT_A_TIME, matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        try:
            yield
        except Crowded:
            raise InputError(
                f"The figure has no room for text of {paper.text_size:g} points. "
                "Make it larger, or its text smaller."
            ) from None


def set_figure(part: Part, paper: Paper, margin: float = EDGE, fills: bool = True) -> Figure:
    """A part on a sheet. Unless it `fills` that, it is only as high as suits it."""
    with _styled(paper):
        from .layout import Layout
        from .sheet import Box, Sheet

        layout = Layout(paper.text_size)
        suited = sum(layout.heights(part, paper.width - 2 * margin)) + 2 * margin
        sheet = Sheet(paper.width, paper.height or suited, layout.font)
        box = Box(0, 0, sheet.width, sheet.height if fills else min(suited, sheet.height))
        layout.draw(part, sheet, box.inset(*[margin] * 4))
        return sheet.figure


def figure_bytes(part: Part, paper: Paper, suffix: str, dpi: float = DPI) -> bytes:
    """A figure as the content of a file with that ending."""
    with _styled(paper):
        figure, file = set_figure(part, paper), io.BytesIO()
        dpi = min(dpi, (MOST_PIXELS / figure.get_size_inches().prod()) ** 0.5)
        if (
            suffix == ".png"
        ):  # which has pixels of its own, so that large pictures are averaged down
            for image in (image for axes in figure.axes for image in axes.images):
                image.set_interpolation("auto")
        figure.savefig(file, format=suffix[1:], dpi=dpi, metadata=_UNDATED.get(suffix))
        return file.getvalue()


def write_figure(part: Part, path: Path, paper: Paper, overwrite: bool = True) -> None:
    """Saves a figure in the format that the path's ending names."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} does not end in one of {' '.join(SUFFIXES)}")
    write_bytes(figure_bytes(part, paper, path.suffix.lower()), path, overwrite)


def _paged(parts: Sequence[Part], paper: Paper) -> Iterator[Column]:
    """As many parts to a page as fit. A title or a heading stays with what follows it."""
    from .layout import Layout

    layout, page = Layout(paper.text_size), list[Part]()
    width, height = paper.width - 2 * PAGE_MARGIN, (paper.height or 297) - 2 * PAGE_MARGIN
    heads = 0  # at the end of the page so far
    for part in parts:
        if len(page) > heads and sum(layout.heights(Column([*page, part]), width)) > height:
            yield Column(page[: len(page) - heads])
            page = page[len(page) - heads :]
        page.append(part)
        heads = heads + 1 if isinstance(part, Text) and part.style not in ("plain", "note") else 0
    yield Column(page)


def write_pages(parts: Sequence[Part], path: Path, paper: Paper = A4) -> None:
    """Saves text and figures as a PDF, on as many pages as they need."""
    from matplotlib.backends.backend_pdf import PdfPages

    with _styled(paper), PdfPages(file := io.BytesIO(), metadata=_UNDATED[".pdf"]) as pages:
        for page in _paged(parts, paper):
            pages.savefig(set_figure(page, paper, PAGE_MARGIN, fills=False), dpi=DPI)
    write_bytes(file.getvalue(), path)
