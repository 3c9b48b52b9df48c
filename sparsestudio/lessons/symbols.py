"""Finding the symbols and words that lessons define, in what they say."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from ..files.figures.formulas import without_terms
from .markup import paragraphs

_UPRIGHT = re.compile(r"\\(?:mathrm|text|operatorname)\s*\{([^{}]*)\}")
_SPACING = {r"\left", r"\right", r"\,", r"\;", r"\!", "\\ "}


def is_word(symbol: str) -> bool:
    """Whether a symbol is written among the words, and not as TeX."""
    return bool(re.fullmatch(r"[^\W_][^\\_^{}()|]+", symbol))


def shown(symbol: str) -> str:
    """A symbol as it is written in a text."""
    return f"*{symbol}*" if is_word(symbol) else f"${symbol}$"


def _letter(token: str) -> str:
    """A Greek letter for its name in TeX, so that both spellings are one symbol."""
    if name := token.startswith("\\") and token[1:].removeprefix("var").replace("lambda", "lamda"):
        with suppress(KeyError):
            case = "CAPITAL" if name[0].isupper() else "SMALL"
            return unicodedata.lookup(f"GREEK {case} LETTER {name.replace('Lambda', 'Lamda')}")
    return token


@lru_cache(4096)
def tokens(tex: str) -> tuple[str, ...]:
    """A formula's letters, signs and commands. What is upright counts as one command."""
    tex = _UPRIGHT.sub(lambda found: f"\\{re.sub(r'[^A-Za-z]', '', found[1])} ", without_terms(tex))
    found = re.findall(r"\\[A-Za-z]+|\\.|[^\s{}]", tex)
    return tuple(_letter(each) for each in found if each not in _SPACING)


def in_formula(symbols: Iterable[str], tex: str) -> list[str]:
    """Those of the symbols that a formula holds, in its order."""
    whole = f" {' '.join(tokens(tex))} "
    places = {
        symbol: whole.find(f" \\{symbol} " if is_word(symbol) else f" {' '.join(tokens(symbol))} ")
        for symbol in symbols
    }
    return sorted((each for each in places if places[each] >= 0), key=places.__getitem__)


def in_words(symbols: Iterable[str], words: str) -> list[tuple[str, int, int]]:
    """Each symbol that is among some words, also in the plural, with its start and its end."""
    found = [
        (symbol, *match.span())
        for symbol in symbols
        if symbol.lower() in words.lower() and (is_word(symbol) or not symbol.isascii())
        for match in re.finditer(rf"(?i)(?<![\w-]){re.escape(symbol)}(e?s)?\b", words)
    ]
    return sorted(found, key=lambda each: (each[1], -each[2]))


def used(symbols: Iterable[str], text: str) -> list[str]:
    """Those of the symbols that a text uses, in its order."""
    symbols, found = list(symbols), []
    for span in (span for spans in paragraphs(text) for span in spans):
        if span.is_formula:
            found += in_formula(symbols, span.text)
        else:
            found += [symbol for symbol, _, _ in in_words(symbols, span.text)]
    return list(dict.fromkeys(found))


def first_used(symbols: Mapping[str, str], steps: Iterable[Sequence[str]]) -> list[dict[str, str]]:
    """For the texts of each step, the symbols that no earlier one uses, with their meanings."""
    left = dict(symbols)
    return [{each: left.pop(each) for each in used(left, "\n\n".join(texts))} for texts in steps]


def defined(meanings: Mapping[str, str]) -> str:
    """A text with a paragraph for each symbol and its meaning."""
    return "\n\n".join(f"{shown(each)}: {meaning}" for each, meaning in meanings.items())
