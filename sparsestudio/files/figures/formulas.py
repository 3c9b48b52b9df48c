"""TeX as outlines, which are sharp at any size. `\\term{NAME}{TeX}` names a part of a formula."""

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ...engine.core.errors import InputError
from .parts import SQUARE

if TYPE_CHECKING:
    from matplotlib.path import Path

ONE_AT_A_TIME = threading.RLock()  # matplotlib's style, fonts and parser are global
FONTS, ENLARGED = "stix", 1.2  # its letters are small beside those of a sans-serif text
MOST_CHARACTERS = 500
TERM = re.compile(r"\\term\s*\{([^{}]*)\}\s*(?=\{)")
_SIZE, _MISSING = 100, 0xA4  # in points; and what mathtext puts for a character that it lacks


@dataclass(frozen=True, eq=False)
class Formula:
    """Outlines in units of the text's size, from the left end of the baseline, with y upwards."""

    width: float
    above: float
    below: float
    outlines: Sequence[tuple[Path, str]]  # each with the name of its term, or ""


def without_terms(tex: str) -> str:
    """A formula as plain mathtext."""
    return TERM.sub("", tex)


@lru_cache(2048)
def set_formula(tex: str) -> Formula:
    """Sets what stood between dollar signs, or says what is wrong with it."""
    if len(tex) > MOST_CHARACTERS:
        raise InputError(f"the formula ${tex[:30]}…$ has over {MOST_CHARACTERS} characters.")
    with ONE_AT_A_TIME:
        try:
            whole, names = _parsed(without_terms(tex)), dict[int, str]()
            for term in TERM.finditer(tex):  # a term is what goes when it is made invisible
                hidden = without_terms(_hidden(term))
                names |= dict.fromkeys(_gone(whole, _parsed(hidden)), term[1])
        except (ValueError, RecursionError) as error:
            found = re.search(r"Exception: (.*?)(, found|\s+\(at char|$)", str(error), re.MULTILINE)
            reason = found[1].rstrip(".") if found else "it is not understood"
            raise InputError(f"the formula ${tex}$ cannot be set: {reason}.") from None
        if any(glyph[2] == _MISSING for glyph in whole.glyphs):
            raise InputError(f"the formula ${tex}$ has a character that formulas lack.")
        outlines = [(path, names.get(index, "")) for index, path in enumerate(_outlines(whole))]
    scale = ENLARGED / _SIZE
    return Formula(
        scale * whole.width, scale * (whole.height - whole.depth), scale * whole.depth, outlines
    )


def _hidden(term: re.Match[str]) -> str:
    """The formula with a term invisible. Without braces around that, a superscript undoes it."""
    tex, depth = term.string, 0
    for brace in re.finditer(r"\\.|[{}]", rest := tex[term.end() :]):
        if not (depth := depth + {"{": 1, "}": -1}.get(brace[0], 0)):
            break
    return f"{tex[: term.start()]}{{\\phantom{rest[: brace.end()]}}}{rest[brace.end() :]}"


def _parsed(tex: str) -> Any:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family="STIXGeneral", size=_SIZE, math_fontfamily=FONTS)
    tex = re.sub(r"\\top\b", r"{\\mathsf{T}}", tex)  # which mathtext would space as a relation
    return text_to_path.mathtext_parser.parse(f"${' '.join(tex.splitlines())}$", 72, font)


def _gone(whole: Any, rest: Any) -> list[int]:
    """Which of a formula's glyphs and rules, counted in that order, the rest lacks."""

    def places(parsed: Any) -> list[tuple[float, float]]:
        return [glyph[-2:] for glyph in parsed.glyphs] + [rule[:2] for rule in parsed.rects]

    kept = places(rest)
    return [
        index
        for index, (x, y) in enumerate(places(whole))
        if not any(abs(x - across) + abs(y - up) < _SIZE / 8 for across, up in kept)
    ]


def _outlines(parsed: Any) -> Iterator[Path]:
    from matplotlib.ft2font import LoadFlags
    from matplotlib.path import Path

    scale = ENLARGED / _SIZE
    for font, size, _, glyph, x, y in parsed.glyphs:
        font.clear()
        font.set_size(_SIZE, 72)
        font.load_glyph(glyph, flags=LoadFlags.NO_HINTING)
        points, codes = font.get_path()
        yield Path(scale * (points * size / _SIZE + (x, y)), codes)
    for x, y, width, height in parsed.rects:
        yield Path(scale * (SQUARE * (width, height) + (x, y)), Path.unit_rectangle().codes)
