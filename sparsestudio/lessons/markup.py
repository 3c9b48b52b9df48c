"""The marks in a lesson's texts: empty lines between paragraphs, *bold* and $formulas$."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

FORMULA = re.compile(r"(?<!\\)\$((?:\\.|[^$\\])+)\$", re.DOTALL)
_BOLD = re.compile(r"\*([^*]+)\*")
_GAP = "\0"  # holds a formula's place, so that a star in it is not taken for bold
_LITERAL = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "√": "{√}", "½": r"\frac{1}{2}"}


@dataclass(frozen=True)
class Span:
    """Some words, or the TeX of a formula."""

    text: str
    is_formula: bool = False
    is_bold: bool = False


def paragraphs(text: str) -> list[list[Span]]:
    """The spans of each paragraph."""
    return [[*_spans(each)] for each in _split(text.replace(_GAP, "").strip()) if each]


def _split(text: str) -> list[str]:
    return re.split(r"\n\s*\n", text)


def _spans(paragraph: str) -> Iterator[Span]:
    paragraph = re.sub(r"\s*\n\s*", " ", paragraph.strip())
    found = iter(FORMULA.findall(paragraph))
    for index, stretch in enumerate(_BOLD.split(FORMULA.sub(_GAP, paragraph))):
        for piece in filter(None, re.split(f"({_GAP})", stretch)):
            if piece == _GAP:
                yield Span(next(found), is_formula=True)
            else:
                yield Span(piece.replace(r"\$", "$"), is_bold=index % 2 == 1)


def formulas(text: str) -> list[str]:
    """The TeX of each formula in a text."""
    return [span.text for spans in paragraphs(text) for span in spans if span.is_formula]


def upgraded(text: str) -> str:
    """A text of version 1, with its formulas as TeX."""
    return "\n\n".join(
        re.sub(r"\$([^$]+)\$", lambda found: f"${_as_tex(found[1])}$", each)
        for each in _split(text)
    )


def _as_tex(old: str) -> str:
    """Words were upright, and _ and ^ lowered and raised one character or what was in braces."""

    def translated(found: re.Match[str]) -> str:
        if found["mark"]:
            return f"{found['mark']}{{{_as_tex(found['group'] or found['one'])}}}"
        if found["bold"]:
            return rf"\mathbf{{{_as_tex(found['bold'])}}}"
        if found["word"]:
            return rf"\mathrm{{{found['word']}}}"
        return r"\," if found[0].isspace() else _LITERAL.get(found[0], f"\\{found[0]}")

    return re.sub(
        r"(?P<mark>[_^])(?:\{(?P<group>.+?)\}|(?P<one>.))|\*(?P<bold>[^*]+)\*"
        r"|(?P<word>[A-Za-z]{2,})|(?<=[\w,}])\s+(?=\w)|[\\^~√½_{}%#]",
        translated,
        old,
    )
